"""Talking to the terminal. Results go to standard output; progress, notices and errors to standard error."""

import io
import json
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import typer

from facepad import progress
from facepad.phrases import printable


def say(text: object, style: str = "") -> None:
    # Through Rich, which keeps the line clear of a progress bar.
    from facepad.cli.layout import errors, plain

    errors.print(plain(text, style))


def styled(text: str, **style: Any) -> str:
    """A part of a line for `print_line`, in a style of `typer.style`."""
    return typer.style(printable(text), **style) if style else printable(text)


def print_line(line: str) -> None:
    """Styles reach a terminal alone, unless the usual variables say otherwise, which Typer does not read."""
    refused = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    typer.echo(line, sys.stdout, color=False if refused else True if os.environ.get("FORCE_COLOR") else None)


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

    from facepad.cli.layout import errors

    yield from track(items, description, total, console=errors, transient=True)
