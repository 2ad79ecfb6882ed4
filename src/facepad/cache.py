"""The on-disk cache of crops, features and checkpoints. It is private to the user, and by default keeps no face."""

import hashlib
import os
import re
import zipfile
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

import platformdirs

from facepad.scratch import current_scratch, folders_in, remove_unclaimed

KEEP_VARIABLE = "FACEPAD_KEEP_CACHE"
SECTIONS = ("crops", "features", "checkpoints")
_TEMPORARY = "in-use"
# A key, or what `files.replacing` leaves of one after a kill.
_ENTRY = re.compile(r"[0-9a-f]{32}\.\w+|\.[0-9a-f]{32}\.partial\.\w+")


def cache_folder() -> Path:
    return Path(os.environ.get("FACEPAD_CACHE") or platformdirs.user_cache_dir("facepad"))


def cache_section(name: str) -> Path:
    """One of `SECTIONS`, made if need be. Checkpoints hold no face, and resuming a training needs nothing else."""
    section = (cache_folder() if name == "checkpoints" else folder_for_faces()) / name
    section.mkdir(mode=0o700, parents=True, exist_ok=True)
    return section


def folder_for_faces() -> Path:
    """Unless the user keeps the cache, it goes with the current scratch: when the command or the program ends."""
    if os.environ.get(KEEP_VARIABLE, "").strip().lower() in ("1", "true", "yes"):
        return cache_folder()
    return current_scratch.get().folder_in(cache_folder() / _TEMPORARY)


def remove_leftovers() -> None:
    """Remove the faces of commands that were killed."""
    remove_unclaimed(cache_folder() / _TEMPORARY)


def cache_size() -> int:
    """In bytes."""
    total = 0
    for file in _entries(cache_folder(), *folders_in(cache_folder() / _TEMPORARY)):
        # A running command may remove its own at any time.
        with suppress(FileNotFoundError):
            total += file.stat().st_size
    return total


def clear_cache() -> None:
    """Remove facepad's own entries alone: FACEPAD_CACHE may name a folder in which the user keeps checkpoints too."""
    remove_leftovers()
    for file in _entries(cache_folder()):
        file.unlink(missing_ok=True)
    for name in SECTIONS:
        with suppress(OSError):
            (cache_folder() / name).rmdir()


def _entries(*folders: Path) -> list[Path]:
    sections = (folder / name for folder in folders for name in SECTIONS)
    return [file for section in sections for file in section.glob("*") if _ENTRY.fullmatch(file.name)]


def is_whole(entry: Path) -> bool:
    """Whether an entry, which is a ZIP archive, exists and matches its checksums. Any other is simply made again."""
    try:
        with zipfile.ZipFile(entry) as archive:
            return bool(archive.namelist()) and archive.testzip() is None
    except Exception:  # A damaged header raises anything from EOFError to NotImplementedError.
        return False


def key_of(*parts: object) -> str:
    """A name for an entry, from everything that decides its content."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def content_digest(path: Path) -> str:
    status = path.stat()
    return _digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=2**14)
def _digest(path: Path, *version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_digest(*parts: str) -> str:
    """Changes with some of facepad's packages or files, so that an upgrade never meets an entry made the old way."""
    root = Path(__file__).parent
    patterns = (part if "." in part else f"{part}/*.py" for part in parts)
    return key_of([content_digest(file) for pattern in patterns for file in sorted(root.glob(pattern))])
