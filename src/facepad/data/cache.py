"""The on-disk cache. It holds faces, so it is private to the user."""

import hashlib
import os
import shutil
from functools import cache, lru_cache
from pathlib import Path

import platformdirs

SECTIONS = ("crops", "features", "checkpoints")


def cache_folder() -> Path:
    return Path(os.environ.get("FACEPAD_CACHE") or platformdirs.user_cache_dir("facepad"))


def cache_section(name: str) -> Path:
    """One of `SECTIONS`, made if need be."""
    section = cache_folder() / name
    section.mkdir(mode=0o700, parents=True, exist_ok=True)
    return section


def cache_size() -> int:
    """In bytes."""
    return sum(file.stat().st_size for name in SECTIONS for file in (cache_folder() / name).rglob("*.*"))


def clear_cache() -> None:
    """Remove facepad's own sections, and nothing else that the folder may hold."""
    for name in SECTIONS:
        if (cache_folder() / name).exists():
            shutil.rmtree(cache_folder() / name)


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
def code_digest(*packages: str) -> str:
    """Changes with the source of facepad's packages, so that an upgrade never meets an entry made the old way."""
    root = Path(__file__).parents[1]
    return key_of([content_digest(file) for package in packages for file in sorted((root / package).glob("*.py"))])
