"""Decoded pixels of any type and layout, made into the planes that a Frame promises."""

import cv2
import numpy as np

from facepad.errors import InputError
from facepad.media.depth import with_holes_as_zero
from facepad.media.frames import Decoding, Plane

# Lossy codecs leave the planes of a gray picture a few levels apart.
_GRAY_TOLERANCE = 4 / 255
# Resampling a float picture overshoots its range a little.
_FLOAT_OVERSHOOT = 0.01


def as_plane(pixels: np.ndarray, decoding: Decoding) -> Plane:
    """From [H, W] or [H, W, C], where C is 1, 3, or 4 with alpha last. Alpha is ignored."""
    pixels = np.atleast_3d(pixels)[..., :3]
    decoding.limits.check_shape(*pixels.shape[:2])
    if decoding.channel != "color":
        values = _sensor_values(_only_plane(pixels, decoding.channel))
        return with_holes_as_zero(values) if decoding.channel == "depth" else values, 1
    pixels = np.ascontiguousarray(_eight_bit(pixels))
    height, width, planes = pixels.shape
    if planes == 3 and decoding.color is None and not (pixels == pixels[..., :1]).all():
        raise InputError(
            'the order of its colours is not known. In Python, pass color="bgr" (OpenCV) or color="rgb"; '
            "or save it as a picture or video."
        )
    factor = decoding.reduction(width, height)
    if factor > 1:
        pixels = cv2.resize(pixels, reduced_size(width, height, factor), interpolation=cv2.INTER_AREA)
    if planes == 1:
        return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB), factor
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB) if decoding.color == "bgr" else pixels, factor


def reduced_size(width: int, height: int, factor: int) -> tuple[int, int]:
    """Rounded up, as JPEG does."""
    return -(-width // factor), -(-height // factor)


def upright(pixels: np.ndarray, orientation: object) -> np.ndarray:
    """Apply an EXIF orientation. As in picture viewers, a value outside 2 to 8 changes nothing."""
    if orientation in (5, 6, 7, 8):
        pixels = cv2.transpose(pixels)
    if orientation in (2, 6):
        return cv2.flip(pixels, 1)
    if orientation in (4, 8):
        return cv2.flip(pixels, 0)
    return cv2.flip(pixels, -1) if orientation in (3, 7) else pixels


def check_sixteen_bit_range(highest: int) -> None:
    if highest < 2**14:
        raise InputError(
            f"its 16-bit colours stay below {highest + 1}, so it is either very dark or holds 8- to 14-bit data. "
            "Scale it to the full 16 bits, or save it with 8."
        )


def _eight_bit(pixels: np.ndarray) -> np.ndarray:
    if pixels.dtype == np.uint8:
        return pixels
    low, high = pixels.min(), pixels.max()
    if pixels.dtype.kind == "f":
        if not -_FLOAT_OVERSHOOT <= low <= high <= 1 + _FLOAT_OVERSHOOT:
            raise InputError(f"its float colours run from {low:g} to {high:g}. Scale them to 0 to 1, or use uint8.")
        return np.rint(pixels.clip(0, 1).astype(np.float32) * 255).astype(np.uint8)
    if pixels.dtype.kind == "u" and pixels.itemsize == 2:
        check_sixteen_bit_range(high)
        return (pixels >> 8).astype(np.uint8)
    if low < 0 or high > 255:
        raise InputError(f"its {pixels.dtype} colours run from {low} to {high}. Scale them to 0 to 255, as uint8.")
    return pixels.astype(np.uint8)


def _only_plane(pixels: np.ndarray, channel: str) -> np.ndarray:
    if pixels.shape[2] == 1:
        return pixels[..., 0]
    values = _sensor_values(pixels)
    full_scale = 255 if values.dtype == np.uint8 else np.abs(values).max()
    spread = np.maximum(cv2.absdiff(values[..., 0], values[..., 1]), cv2.absdiff(values[..., 1], values[..., 2]))
    if np.mean(spread > _GRAY_TOLERANCE * full_scale) > 0.01:
        raise InputError(
            f"it is in colour, but {channel} has one value a pixel, and a colourised view has lost those values. "
            "Save what the sensor gives, as a gray PNG, TIFF or .npy file."
        )
    return values[..., 1]


def _sensor_values(pixels: np.ndarray) -> np.ndarray:
    if pixels.dtype.kind == "u" and pixels.itemsize <= 2:
        return np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("="))
    with np.errstate(over="ignore"):
        return np.nan_to_num(pixels.astype(np.float32, order="C"), copy=False, posinf=0, neginf=0)
