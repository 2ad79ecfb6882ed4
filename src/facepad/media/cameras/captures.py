"""What a live source gives, and the thread that keeps only the newest of it."""

import threading
from collections.abc import Callable, Generator
from contextlib import closing
from time import monotonic
from typing import NamedTuple

from facepad.errors import InputError
from facepad.media.frames import Plane

OLDEST_SECONDS = 1.0
"""No older capture is handed out."""
CLOSING_SECONDS = 1.0


class ConnectionLost(InputError):
    """A failure that connecting again may mend."""


class Capture(NamedTuple):
    number: int
    """From 0 for each connection. Dropped frames count."""
    captured: float
    convert: Callable[[], Plane]
    """Frames wait unconverted, since most may be dropped."""


Captures = Generator[Capture | None]
"""A source that is waiting gives None now and then, so that it can be closed."""


class Newest:
    """Drains a source on a thread of its own, and keeps only the last capture."""

    def __init__(self, captures: Captures) -> None:
        self._waiting: Capture | None = None
        self._changed = threading.Condition()
        self._ended = False
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._drain, args=(captures,), name="facepad-live", daemon=True)
        self._thread.start()

    def take(self, timeout: float) -> Capture | None:
        """A fresh capture, or None once the source has come to its proper end."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._ended or self._has_fresh(), timeout):
                raise ConnectionLost(f"no frame came for {timeout:g} s. Check the connection.")
            capture = self._waiting if not self._ended or self._has_fresh() else None
            self._waiting = None
        if capture is None and self._error:
            raise self._error
        return capture

    def close(self) -> None:
        self._ended = True
        self._thread.join(CLOSING_SECONDS)

    def _has_fresh(self) -> bool:
        return self._waiting is not None and monotonic() - self._waiting.captured <= OLDEST_SECONDS

    def _drain(self, captures: Captures) -> None:
        error = None
        try:
            with closing(captures):
                for capture in captures:
                    with self._changed:
                        if self._ended:
                            return
                        self._waiting = capture or self._waiting
                        self._changed.notify()
        except Exception as raised:
            error = raised
        finally:
            with self._changed:
                self._ended, self._error = True, error
                self._changed.notify()
