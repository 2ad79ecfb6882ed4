"""The on-disk cache. It holds faces, so it is private to the user."""

import hashlib
import os
import re
import zipfile
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

import platformdirs

SECTIONS = ("crops", "features", "checkpoints")
# A key, or what `files.replacing` leaves of one after a kill.
_ENTRY = re.compile(r"[0-9a-f]{32}\.\w+|\.[0-9a-f]{32}\.partial\.\w+")


def cache_folder() -> Path:
    return Path(os.environ.get("FACEPAD_CACHE") or platformdirs.user_cache_dir("facepad"))


def cache_section(name: str) -> Path:
    """One of `SECTIONS`, made if need be."""
    section = cache_folder() / name
    section.mkdir(mode=0o700, parents=True, exist_ok=True)
    return section


def cache_size() -> int:
    """In bytes."""
    return sum(file.stat().st_size for file in _entries())


def clear_cache() -> None:
    """Remove facepad's own entries alone: FACEPAD_CACHE may name a folder in which the user keeps checkpoints too."""
    for file in _entries():
        file.unlink(missing_ok=True)
    for name in SECTIONS:
        with suppress(OSError):
            (cache_folder() / name).rmdir()


def _entries() -> list[Path]:
    return [file for name in SECTIONS for file in (cache_folder() / name).glob("*") if _ENTRY.fullmatch(file.name)]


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
    root = Path(__file__).parents[1]
    patterns = (part if "." in part else f"{part}/*.py" for part in parts)
    return key_of([content_digest(file) for pattern in patterns for file in sorted(root.glob(pattern))])
