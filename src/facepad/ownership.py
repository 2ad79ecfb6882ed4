"""Telling the files that facepad wrote, which a command may replace, from all others.

A CSV or a PDF has no place for a mark. So beside it, in `.facepad`, lies an empty file named after its name and
content. A file that someone has changed no longer has one, and is theirs.
"""

import hashlib
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from facepad.errors import InputError

MARKS = ".facepad"


def mark_of(place: Path, content: Path | None = None) -> Path:
    """The mark of the file at `place`, or the one that `content` will have there."""
    place = Path(os.path.realpath(place))
    with (content or place).open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.sha256(os.fsencode(place.name) + b"\0"))
    return place.parent / MARKS / digest.hexdigest()[:32]


def set_mark(mark: Path) -> None:
    mark.parent.mkdir(parents=True, exist_ok=True)
    mark.touch()


def is_marked(path: Path) -> bool:
    return mark_of(path).exists()


def require_replaceable(path: Path, inputs: Collection[Path] = (), is_own: Callable[[Path], bool] = is_marked) -> None:
    """Refuse an output that is an input, or holds something that facepad did not write, or could not be written."""
    if path.exists():
        if any(given.exists() and path.samefile(given) for given in inputs):
            raise InputError(f"{path} is an input of this command, so it is kept. Name a file other than the input.")
        if not path.is_file() or (path.stat().st_size and not is_own(path)):
            raise InputError(
                f"{path} is not as facepad wrote it, so it is kept. Choose another output, or move or delete it."
            )
    folder = next(parent for parent in Path(os.path.realpath(path)).parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{path}: cannot write in {folder}.")


@contextmanager
def own_file(path: Path, inputs: Collection[Path] = ()) -> Iterator[None]:
    """Refuse `path` unless it may be replaced, and mark what the block writes there."""
    require_replaceable(path, inputs)
    earlier = mark_of(path) if path.exists() else None
    yield
    set_mark(mark := mark_of(path))
    if earlier and earlier != mark:
        earlier.unlink(missing_ok=True)
