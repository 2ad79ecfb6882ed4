"""Folders that last as long as some process works in them, and that the next one removes if that process is killed."""

import atexit
import re
import shutil
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from filelock import BaseFileLock

_NAME = re.compile(r"[0-9a-f]{32}")


class Scratch:
    """Nothing is made until a folder is asked for. Processes that use the same name share their folders."""

    def __init__(self, name: str | None = None) -> None:
        self.name = name or uuid.uuid4().hex
        self._claims: dict[Path, BaseFileLock] = {}
        self._claiming = threading.Lock()

    def folder_in(self, parent: Path) -> Path:
        folder = parent.absolute() / self.name
        with self._claiming:
            if folder not in self._claims:
                parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with _guard(parent):
                    folder.mkdir(mode=0o700, exist_ok=True)
                    # The system lets go of a lock when its process dies, however it dies.
                    self._claims[folder] = claim = _lock(folder / f"{uuid.uuid4().hex}.lock")
                    claim.acquire()
                remove_unclaimed(parent)
        return folder

    def close(self) -> None:
        while self._claims:
            folder, claim = self._claims.popitem()
            claim.release()
            remove_unclaimed(folder.parent)


_of_process = Scratch()
atexit.register(_of_process.close)
current_scratch = ContextVar("scratch", default=_of_process)


@contextmanager
def own_scratch(name: str | None = None) -> Iterator[None]:
    """What the block caches of faces is removed when it ends, or when the last process that shares `name` is done."""
    scratch = Scratch(name)
    token = current_scratch.set(scratch)
    try:
        yield
    finally:
        current_scratch.reset(token)
        scratch.close()


def folders_in(parent: Path) -> list[Path]:
    return [folder for folder in parent.glob("*") if _NAME.fullmatch(folder.name)]


def remove_unclaimed(parent: Path) -> None:
    if folders_in(parent):
        with _guard(parent):
            for folder in folders_in(parent):
                if not any(map(_is_held, folder.glob("*.lock"))):
                    shutil.rmtree(folder, ignore_errors=True)


def _guard(parent: Path) -> BaseFileLock:
    """Keeps a folder from being removed between its making and its claim."""
    return _lock(parent / "guard.lock")


def _is_held(file: Path) -> bool:
    try:
        with _lock(file).acquire(blocking=False):
            return False
    except TimeoutError:
        return True


def _lock(file: Path) -> BaseFileLock:
    from filelock import FileLock

    return FileLock(file, thread_local=False)
