"""A JPEG as one upright sRGB frame. A plain one is spared Pillow, both its import and its parsing."""

import io
from dataclasses import replace

import numpy as np

from facepad.errors import InputError
from facepad.media import jpeg
from facepad.media.content import CUT_SHORT
from facepad.media.frames import Decoding, Track
from facepad.media.limits import check_limit
from facepad.media.planes import as_plane, upright


def jpeg_track(encoded: bytes, decoding: Decoding) -> Track:
    header = jpeg.read_header(encoded)
    check_limit(header.width * header.height, decoding.limits.jpeg_pixels, "pixels")
    factor = decoding.reduction(header.width, header.height)
    if header.is_plain:
        pixels, orientation = jpeg.decode(encoded, factor, is_gray=header.planes == 1), None
    else:
        pixels, orientation = _pixels_and_orientation(encoded, header, factor, decoding.channel == "color")
    pixels, _ = as_plane(pixels, replace(decoding, color="rgb", reduce=False))
    pixels = upright(pixels, orientation)
    return Track(lambda positions: ((pixels, factor) for _ in positions), 1, is_video=False)


def _pixels_and_orientation(
    encoded: bytes, header: jpeg.Header, factor: int, uses_profile: bool
) -> tuple[np.ndarray, object]:
    from PIL import ExifTags, Image
    from PIL.JpegImagePlugin import JpegImageFile

    from facepad.media.profiles import in_srgb, is_srgb

    metadata = JpegImageFile(io.BytesIO(header.as_one_pixel))
    # Pillow has then found another size than the one that was held against the limit.
    if metadata.size != (1, 1):
        raise InputError(CUT_SHORT)
    profile = metadata.info.get("icc_profile") if uses_profile else None
    if metadata.mode == "CMYK":
        # OpenCV would convert it without its profile.
        image = JpegImageFile(io.BytesIO(encoded))
        image.draft(None, (image.width // factor, image.height // factor))
        pixels = np.asarray(in_srgb(image, profile))
    else:
        pixels = jpeg.decode(encoded, factor, is_gray=metadata.mode == "L")
        if profile and not (metadata.mode == "RGB" and is_srgb(profile)):
            pixels = np.asarray(in_srgb(Image.fromarray(pixels), profile))
    return pixels, metadata.getexif().get(ExifTags.Base.Orientation)
