"""The way in for every command that takes DATA."""

import mimetypes
import os
from pathlib import Path

from facepad.data.folders import read_folder
from facepad.data.manifest import read_manifest
from facepad.data.sample import Sample
from facepad.data.takes import with_takes
from facepad.errors import InputError


def read_samples(path: str | os.PathLike[str], *, bona_fide_label: str | None = None) -> list[Sample]:
    """Read a manifest, a folder with a manifest.csv in it, or a folder of class folders.

    `bona_fide_label` says which label is bona fide where labels are numbers.
    """
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path} does not exist. Name a folder of captures or a CSV manifest.")
    if not path.is_dir():
        if (mimetypes.guess_type(path.name)[0] or "").startswith(("image/", "video/")):
            raise InputError(f"{path} is one capture, with no label. Name a folder of class folders or a CSV manifest.")
        return read_manifest(path, bona_fide_label)
    manifest = next((file for file in path.glob("*") if file.name.casefold() == "manifest.csv"), None)
    return read_manifest(manifest, bona_fide_label) if manifest else with_takes(read_folder(path))
