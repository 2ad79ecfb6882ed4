"""Finding the pictures and videos under a folder."""

import os
from pathlib import Path
from typing import NoReturn

from facepad.errors import InputError

_CLUTTER_NAMES = frozenset({"__macosx", "@eadir", "$recycle.bin", "thumbs.db", "icon\r", "readme", "license"})
# A list of what to leave out, so that a picture with a wrong or missing extension is never passed over in silence.
_OTHER_SUFFIXES = frozenset(
    {".txt", ".md", ".csv", ".tsv", ".json", ".jsonl", ".xml", ".yaml", ".yml", ".toml", ".ini", ".log", ".html"}
    | {".pdf", ".docx", ".xls", ".xlsx", ".py", ".ipynb", ".sh", ".onnx", ".db", ".zip", ".tar", ".gz", ".xmp", ".aae"}
)


def find_media(folder: str | os.PathLike[str]) -> list[Path]:
    """Every file at any depth that may be a picture, video or array, sorted. Linked folders are entered once."""
    found = []
    entered = set()
    for parent, folders, files in os.walk(folder, onerror=_refuse, followlinks=True):
        real = Path(parent).resolve()
        if real in entered:
            folders.clear()
            continue
        entered.add(real)
        folders[:] = sorted(name for name in folders if not _is_clutter(name))
        paths = (Path(parent, name) for name in files if not _is_clutter(name))
        found += [path for path in paths if path.suffix.lower() not in _OTHER_SUFFIXES]
    return sorted(found)


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _CLUTTER_NAMES


def _refuse(error: OSError) -> NoReturn:
    raise InputError(f"Cannot list the folder {error.filename}: {error.strerror}. Check the path.") from error
