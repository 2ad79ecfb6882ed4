"""Still and animated pictures, through Pillow."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib import import_module

import numpy as np
from PIL import ExifTags, Image, ImageSequence

from facepad.errors import InputError
from facepad.media import tiff
from facepad.media.color_tags import tagged_in_srgb
from facepad.media.content import CUT_SHORT
from facepad.media.frames import Decoding, Plane, Track
from facepad.media.limits import MAX_SLOW_PIXELS, Limits, check_limit
from facepad.media.planes import as_plane, check_sixteen_bit_range, upright
from facepad.media.profiles import in_srgb

# Image.open would import every plugin, and needs process-wide settings for HEIF and for the pixel limit.
_READERS = {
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


def picture_track(encoded: bytes, format_name: str, decoding: Decoding) -> Track:
    module, reader = _READERS[format_name]
    stream = io.BytesIO(encoded)
    try:
        image = getattr(import_module(module), reader)(stream)
    except SyntaxError:
        # Pillow's only float mode is 32-bit gray.
        if format_name == "tiff" and (track := tiff.float_track(encoded, decoding)):
            return track
        raise
    # Pillow takes zeros for picture data, drops a GIF's lost frames, and any program can tell it to accept stumps.
    if not _has_ending(encoded, format_name, stream.tell()):
        raise InputError(CUT_SHORT)
    return image_track(image, decoding)


def image_track(image: Image.Image, decoding: Decoding) -> Track:
    """An animation or a multi-page TIFF is a video."""
    if not isinstance(image, Image.Image):
        raise InputError(f"it is of type {type(image).__name__}. Pass a path, bytes, a PIL image or a NumPy array.")
    _check_size(image, decoding.limits)
    stored = 1 if image.format in _SINGLE_PICTURE_FORMATS else getattr(image, "n_frames", 1)
    decoding.limits.check_length(stored)
    pages: Sequence[int] = range(stored)
    if image.format == "TIFF" and stored > 1:
        pages = tiff.frame_pages(page.getexif() for page in ImageSequence.Iterator(image))
        image.seek(pages[0])
        _check_size(image, decoding.limits)
    decoding.limits.check_animation(len(pages) * image.width * image.height)

    def read(positions: Sequence[int]) -> Iterator[Plane]:
        for position in positions:
            if stored > 1:
                image.seek(pages[position])
                _check_size(image, decoding.limits)
            yield _decode(image, decoding)

    return Track(read, len(pages), is_video=len(pages) > 1)


def _has_ending(encoded: bytes, format_name: str, header_end: int) -> bool:
    if format_name == "gif":
        return encoded.rstrip(b"\0\r\n").endswith(b"\0;")
    # Searched for, since phones append further data.
    return format_name != "png" or encoded.rfind(b"IEND") >= header_end


def _check_size(image: Image.Image, limits: Limits) -> None:
    if 0 in image.size:
        raise InputError("it has no pixels.")
    check_limit(image.width * image.height, limits.pixels, "pixels")
    if any(tile.codec_name in Image.DECODERS for tile in getattr(image, "tile", ())):
        check_limit(image.width * image.height, MAX_SLOW_PIXELS, "pixels in a rare encoding")


def _decode(image: Image.Image, decoding: Decoding) -> Plane:
    loses_low_bytes = any(re.search(r"(RGB.?|LA);16[BLN]", str(tile.args)) for tile in getattr(image, "tile", ()))
    image.load()
    orientation = image.getexif().get(ExifTags.Base.Orientation)
    decoding = replace(decoding, color="rgb")
    if image.mode.startswith(("I", "F")):
        pixels, factor = as_plane(np.asarray(image), decoding)
        return upright(pixels, orientation), factor

    stated = image.info if decoding.channel == "color" else {}
    if image.mode == "P":
        image = image.convert("RGBA")
    if image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("L" if image.mode == "LA" else "RGB")
    if loses_low_bytes:
        if decoding.channel != "color":
            raise InputError(f"it has several 16-bit planes. Save {decoding.channel} as one 16-bit gray plane.")
        check_sixteen_bit_range(int(np.max(image.getextrema())) * 256 + 255)
    factor = decoding.reduction(*image.size)
    image = in_srgb(image.reduce(factor) if factor > 1 else image, stated.get("icc_profile"))
    if "nclx_profile" in stated and not stated.get("icc_profile"):
        image = tagged_in_srgb(image, stated["nclx_profile"])
    pixels, _ = as_plane(np.asarray(image), replace(decoding, reduce=False))
    return upright(pixels, orientation), factor
