"""Still and animated pictures."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np
from PIL import ExifTags, Image

from facepad.errors import InputError
from facepad.media import limits
from facepad.media.content import Content, open_content, size_of
from facepad.media.frames import Decoding, Plane, Track
from facepad.media.planes import as_plane, upright

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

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


def picture_track(content: Content, format_name: str, decoding: Decoding) -> Track:
    limits.check_limit(size_of(content), limits.MAX_PICTURE_BYTES, "bytes")
    with open_content(content) as file:
        encoded = file.read()
    module, reader = PICTURE_READERS[format_name]
    stream = io.BytesIO(encoded)
    image = getattr(import_module(module), reader)(stream)
    if format_name != "jpeg":
        return image_track(image, decoding)

    limits.check_limit(image.width * image.height, limits.MAX_JPEG_PIXELS, "pixels")
    # libjpeg decodes the zeros of an interrupted download as if they were picture.
    if encoded.rfind(b"\xff\xd9") < stream.tell():
        raise InputError("it is cut short (the JPEG has no end). Copy or save it again.")
    factor = decoding.reduction(*image.size)
    image.draft(None, (image.width // factor, image.height // factor))
    pixels, _ = _decode(image, replace(decoding, reduce=False))
    return Track(lambda positions: ((pixels, factor) for _ in positions), 1, is_video=False)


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


def _check_size(image: Image.Image) -> None:
    if 0 in image.size:
        raise InputError("it has no pixels.")
    limits.check_limit(image.width * image.height, limits.MAX_PIXELS, "pixels")


def _decode(image: Image.Image, decoding: Decoding) -> Plane:
    image.load()
    orientation = image.getexif().get(ExifTags.Base.Orientation)
    decoding = replace(decoding, color="rgb")
    if image.mode.startswith(("I", "F")):
        pixels, factor = as_plane(np.asarray(image), decoding)
    else:
        factor = decoding.reduction(*image.size)
        profile = image.info.get("icc_profile") if decoding.channel == "color" else None
        if image.mode not in ("RGB", "L", "CMYK"):
            image = image.convert("L" if image.mode == "LA" else "RGBA" if image.has_transparency_data else "RGB")
            image = image.convert("RGB") if image.mode == "RGBA" else image
        image = _in_srgb(image.reduce(factor) if factor > 1 else image, profile)
        pixels, _ = as_plane(np.asarray(image), replace(decoding, reduce=False))
    return upright(pixels, orientation), factor


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    transform = _transform_to_srgb(profile, image.mode) if profile else None
    if transform:
        return transform.apply(image)
    return image.convert("RGB") if image.mode == "CMYK" else image


@lru_cache(maxsize=8)
def _transform_to_srgb(profile: bytes, mode: str) -> "ImageCmsTransform | None":
    from PIL import ImageCms

    try:
        return ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        # Editors often leave an RGB profile on a picture that they made gray. Viewers ignore it.
        return None
