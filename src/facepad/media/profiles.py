"""Embedded colour profiles."""

import io
from functools import lru_cache
from itertools import product

import numpy as np
from PIL import Image, ImageCms

_PROBE = np.array([list(product((0, 24, 64, 128, 192, 255), repeat=3))], np.uint8)


def in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """From RGB, gray or CMYK to sRGB, or to gray with its curve."""
    transform = _transform_to_srgb(profile, image.mode) if profile else None
    if transform:
        return transform.apply(image)
    return image.convert("RGB") if image.mode == "CMYK" else image


def is_srgb(profile: bytes | None) -> bool:
    """Whether an RGB picture with this profile needs no conversion."""
    return not profile or _transform_to_srgb(profile, "RGB") is None


@lru_cache(maxsize=8)
def _transform_to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        # Editors often leave an RGB profile on a picture that they made gray. Viewers ignore it.
        return None
    # Most profiles are sRGB under one name or another, and applying one costs several times the decoding.
    if mode == "RGB" and np.allclose(np.asarray(transform.apply(Image.fromarray(_PROBE))), _PROBE, rtol=0, atol=1):
        return None
    return transform
