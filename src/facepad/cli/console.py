"""Talking to the terminal. Results go to standard output; progress, notices and errors to standard error."""

import io
import json
import logging
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from rich.console import Console
from rich.text import Text

from facepad import progress

console = Console(highlight=False)
_errors = Console(stderr=True, highlight=False, soft_wrap=True)

# Control characters, direction overrides, and the surrogates that stand for undecodable bytes in file names.
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: object, style: str = "") -> Text:
    """Text that can neither carry markup nor steer the terminal."""
    return Text(_UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text)), style)


def say(text: object, style: str = "") -> None:
    _errors.print(plain(text, style))


def print_json(value: Any) -> None:
    """One line of strict JSON."""
    print(json.dumps(value, allow_nan=False), flush=True)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), "yellow" if record.levelno >= logging.WARNING else "")


_notices = _Notices()


def prepare_terminal() -> None:
    """Show the library's notices and progress, and escape what the terminal's encoding lacks."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("facepad")
    logger.setLevel(logging.INFO)
    logger.addHandler(_notices)
    progress.display.set(_bar if sys.stderr.isatty() else None)


def _bar(items: Iterable[Any], description: str, total: int) -> Iterator[Any]:
    from rich.progress import track

    yield from track(items, description, total, console=_errors, transient=True)
