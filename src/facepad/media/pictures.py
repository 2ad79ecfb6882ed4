"""Still and animated pictures."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from importlib import import_module

import cv2
import numpy as np
from PIL import ExifTags, Image

from facepad.errors import InputError
from facepad.media import limits
from facepad.media.content import CUT_SHORT, Content, open_content, size_of
from facepad.media.frames import Decoding, Plane, Track
from facepad.media.pillow_limit import room_for_large_jpegs
from facepad.media.planes import as_plane, check_sixteen_bit_range, upright
from facepad.media.profiles import in_srgb, is_srgb

# Image.open would import every plugin, and needs process-wide settings for HEIF and for the pixel limit.
PICTURE_READERS = {
    "jpeg": ("PIL.JpegImagePlugin", "JpegImageFile"),
    "png": ("PIL.PngImagePlugin", "PngImageFile"),
    "webp": ("PIL.WebPImagePlugin", "WebPImageFile"),
    "gif": ("PIL.GifImagePlugin", "GifImageFile"),
    "tiff": ("PIL.TiffImagePlugin", "TiffImageFile"),
    "bmp": ("PIL.BmpImagePlugin", "BmpImageFile"),
    "netpbm": ("PIL.PpmImagePlugin", "PpmImageFile"),
    "avif": ("PIL.AvifImagePlugin", "AvifImageFile"),
    "heif": ("pillow_heif", "HeifImageFile"),
}
# Their further pictures are previews, depth maps and gain maps of the main one.
_SINGLE_PICTURE_FORMATS = ("MPO", "HEIF")
# Despite their names, these set only the scale.
_REDUCED_BY = {
    1: 0,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
}


def picture_track(content: Content, format_name: str, decoding: Decoding) -> Track:
    limits.check_limit(size_of(content), limits.MAX_PICTURE_BYTES, "bytes")
    with open_content(content) as file:
        encoded = file.read()
    module, reader = PICTURE_READERS[format_name]
    stream = io.BytesIO(encoded)
    with room_for_large_jpegs() if format_name == "jpeg" else nullcontext():
        image = getattr(import_module(module), reader)(stream)
    # Pillow takes zeros for picture data, drops a GIF's lost frames, and any program can tell it to accept stumps.
    if not _has_ending(encoded, format_name, stream.tell()):
        raise InputError(CUT_SHORT)
    if format_name != "jpeg":
        return image_track(image, decoding)

    limits.check_limit(image.width * image.height, limits.MAX_JPEG_PIXELS, "pixels")
    factor = decoding.reduction(*image.size)
    if decoding.channel == "color" and image.mode == "RGB" and is_srgb(image.info.get("icc_profile")):
        pixels = upright(_decode_plain_jpeg(encoded, factor), _orientation(image))
    else:
        image.draft(None, (image.width // factor, image.height // factor))
        pixels, _ = _decode(image, replace(decoding, reduce=False))
    return Track(lambda positions: ((pixels, factor) for _ in positions), 1, is_video=False)


def _decode_plain_jpeg(encoded: bytes, factor: int) -> np.ndarray:
    """The commonest input. OpenCV decodes straight into an array, which spares Pillow's copies: a third of the time."""
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION | _REDUCED_BY[factor]
    pixels = cv2.imdecode(np.frombuffer(encoded, np.uint8), flags)
    if pixels is None:
        raise InputError(CUT_SHORT)
    return pixels


def _orientation(image: Image.Image) -> object:
    return image.getexif().get(ExifTags.Base.Orientation)


def image_track(image: Image.Image, decoding: Decoding) -> Track:
    """An animation or a multi-page TIFF is a video."""
    _check_size(image)
    length = 1 if image.format in _SINGLE_PICTURE_FORMATS else getattr(image, "n_frames", 1)
    limits.check_length(length)
    limits.check_limit(length * image.width * image.height, limits.MAX_ANIMATION_PIXELS, "pixels in all its frames")

    def read(positions: Sequence[int]) -> Iterator[Plane]:
        for position in positions:
            if length > 1:
                image.seek(position)
                _check_size(image)
            yield _decode(image, decoding)

    return Track(read, length, is_video=length > 1)


def _has_ending(encoded: bytes, format_name: str, header_end: int) -> bool:
    if format_name == "gif":
        return encoded.rstrip(b"\0\r\n").endswith(b"\0;")
    # Searched for, since phones append further data. A JPEG's header may hold a thumbnail with an ending of its own.
    ending = {"jpeg": b"\xff\xd9", "png": b"IEND"}.get(format_name)
    return ending is None or encoded.rfind(ending) >= header_end


def _check_size(image: Image.Image) -> None:
    if 0 in image.size:
        raise InputError("it has no pixels.")
    limits.check_limit(image.width * image.height, limits.MAX_PIXELS, "pixels")
    if any(tile.codec_name in Image.DECODERS for tile in getattr(image, "tile", ())):
        limits.check_limit(image.width * image.height, limits.MAX_SLOW_PIXELS, "pixels in a rare encoding")


def _decode(image: Image.Image, decoding: Decoding) -> Plane:
    loses_low_bytes = any(re.search(r"(RGB.?|LA);16[BLN]", str(tile.args)) for tile in getattr(image, "tile", ()))
    image.load()
    orientation = _orientation(image)
    decoding = replace(decoding, color="rgb")
    if image.mode.startswith(("I", "F")):
        pixels, factor = as_plane(np.asarray(image), decoding)
        return upright(pixels, orientation), factor

    profile = image.info.get("icc_profile") if decoding.channel == "color" else None
    if image.mode == "P":
        image = image.convert("RGBA")
    if image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("L" if image.mode == "LA" else "RGB")
    if loses_low_bytes:
        if decoding.channel != "color":
            raise InputError(f"it has several 16-bit planes. Save {decoding.channel} as one 16-bit gray plane.")
        check_sixteen_bit_range(int(np.max(image.getextrema())) * 256 + 255)
    factor = decoding.reduction(*image.size)
    image = in_srgb(image.reduce(factor) if factor > 1 else image, profile)
    pixels, _ = as_plane(np.asarray(image), replace(decoding, reduce=False))
    return upright(pixels, orientation), factor
