"""Pictures that name facepad as their maker, so that it can tell them from the user's own."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from facepad.errors import InputError
from facepad.files import replacing
from facepad.ownership import require_replaceable

_SOFTWARE = "facepad"


def require_signable(path: Path, inputs: Collection[Path] = ()) -> None:
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{path}: name a .png or .jpg file.")
    require_replaceable(path, inputs, is_signed)


def save_signed(path: Path, rgb: np.ndarray) -> None:
    exif = Image.Exif()
    exif[ExifTags.Base.Software] = _SOFTWARE
    with replacing(path) as partial:
        Image.fromarray(rgb).save(partial, exif=exif)


def is_signed(path: Path) -> bool:
    try:
        with Image.open(path, formats=["PNG", "JPEG"]) as picture:
            return picture.getexif().get(ExifTags.Base.Software) == _SOFTWARE
    except Exception:  # On a damaged file Pillow raises nearly every built-in type.
        return False
