"""Writing files so that a kill or a full disk leaves the old one whole, and naming them in reports."""

import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` once the block ends without an error.

    A symbolic link stays, and the file that it leads to is replaced.
    """
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    # The suffix is kept because writers choose their format by it.
    partial = target.with_name(f".{uuid.uuid4().hex}.partial{path.suffix}")
    try:
        yield partial
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        if path.is_file():
            shutil.copymode(path, partial)
        partial.replace(target)
    except OSError as error:
        # A full disk names no file, and the temporary one would mean nothing to the user.
        if error.errno and error.filename in (None, str(partial)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes | str) -> None:
    """Write bytes, or text as UTF-8."""
    with replacing(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def short_names(paths: Iterable[object]) -> dict[str, str]:
    """Each path with just enough folders to tell it from the others. Those further up may name the user."""
    parts = {path: re.split(r"[/\\]", path) for path in set(map(str, paths))}
    # The last folder often is the label, so it stays unless every file is in it.
    least = 2 if len({tuple(each[:-1]) for each in parts.values()}) > 1 else 1
    for kept in range(least, max(map(len, parts.values()), default=0) + 1):
        names = {path: "/".join(each[-kept:]) for path, each in parts.items()}
        if len(set(names.values())) == len(names):
            return names
    return {path: path for path in parts}


def file_word(text: str) -> str:
    """A part of a file's name that any system accepts."""
    return re.sub(r"[^a-z0-9_-]+", "-", text[:40].lower())
