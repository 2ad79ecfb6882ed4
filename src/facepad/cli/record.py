"""`facepad record`."""

import os
import shlex
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facepad.cli.console import say
from facepad.cli.options import CaFile, DetectorOption
from facepad.errors import InputError

if TYPE_CHECKING:
    from facepad.data.recorder import Skip
    from facepad.data.takes import Take
    from facepad.faces import Detector
    from facepad.media import Frame

GUIDED_TAKES = ("live", "replay", "print")
LONGEST_TAKE_SECONDS = 60.0
"""Beyond what its captures need at the least."""
_TAKE_HELP = "live, or an attack such as replay, print or paper_mask. May be repeated. Default: it asks for each."


def record(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to make, or to add to.")],
    camera: Annotated[str, typer.Option(help="A camera's number or URL, or a video file, which is one take.")] = "0",
    kinds: Annotated[list[str] | None, typer.Option("--take", metavar="KIND", help=_TAKE_HELP)] = None,
    subject: Annotated[str, typer.Option(metavar="NAME", help="Whose face it is, live or in the attack.")] = "someone",
    count: Annotated[int, typer.Option(min=1, max=9999, help="Captures in each take.")] = 40,
    pause: Annotated[int, typer.Option(min=0, metavar="SECONDS", help="Time to get ready for each take.")] = 5,
    prompt: Annotated[bool, typer.Option(help="In a terminal, wait for Enter before each take.")] = True,
    ca_file: CaFile = None,
    detector: DetectorOption = None,
) -> None:
    """Record live captures and then attacks, with advice as you go, into a folder for `adapt` and `train`.

    A take is saved as whole frames in DIR/CLASS/SUBJECT/take-001/, at most four a second. Ctrl-C keeps them.

    Without a terminal or with --no-prompt, only the live take is recorded, unless --take names others.
    """
    from facepad.data.takes import Take, require_recordable
    from facepad.faces import DEFAULT_DETECTOR, open_detector

    is_file = not camera.isdecimal() and "://" not in camera
    asks = prompt and not is_file and sys.stdin is not None and sys.stdin.isatty()
    if is_file and not os.path.isfile(camera):  # noqa: PTH113
        # Not quoted: it may be a mistyped URL with a password.
        raise InputError("--camera names no video file, no camera's number and no URL such as rtsp://host/path.")
    if is_file and len(kinds or ()) != 1:
        raise InputError("Say what the whole video shows, with one --take: live, replay, print or another attack.")
    # Unasked, a person with no photo at hand would be recorded as the attack.
    takes = [Take(folder, kind, subject) for kind in kinds or (GUIDED_TAKES if asks else GUIDED_TAKES[:1])]
    require_recordable(folder)
    finder = open_detector(detector or DEFAULT_DETECTOR)
    if is_file:
        _from_video(takes[0], camera, finder, count)
    else:
        from facepad.media import live_frames

        with closing(live_frames(camera, ca_file=ca_file)) as frames:
            # A camera that does not open is reported before anyone poses for it.
            next(frames)
            takes = [_from_camera(take, frames, finder, count, pause) for take in takes if _introduce(take, asks)]
    if empty := [take.category for take in takes if not take.count]:
        raise InputError(f"No usable capture of {' or '.join(empty)} was recorded.")
    if takes:
        name = shlex.quote(str(folder))
        say(f"Record again to add a person (--subject) or an attack (--take). Then: facepad adapt {name} -o door.onnx")


def _introduce(take: Take, asks: bool) -> bool:
    """Say what comes next, and give whether to record it."""
    from facepad.cli.guidance import instruction

    say(f"Next, {take.category}. {instruction(take)}", "bold")
    return not asks or typer.confirm("Record it now?", default=True, err=True)


def _from_video(take: Take, file: str, detector: Detector, count: int) -> None:
    from facepad.data.recorder import record_take
    from facepad.media import open_recording

    frames = open_recording(file, max_frames=count).frames
    _finish(take, record_take(take, frames, detector, count=count, apart=0))


def _from_camera(take: Take, frames: Iterator[Frame], detector: Detector, count: int, pause: int) -> Take:
    from facepad.cli.guidance import coach
    from facepad.data.recorder import SECONDS_APART, record_take

    if pause:
        say(f"Starting in {pause} s.")
    for _ in _for_seconds(frames, pause):
        pass
    frames = _for_seconds(frames, count * SECONDS_APART + LONGEST_TAKE_SECONDS)
    _finish(take, coach(take, record_take(take, frames, detector, count=count), count))
    return take


def _for_seconds(frames: Iterator[Frame], seconds: float) -> Iterator[Frame]:
    if (first := next(frames, None)) is not None:
        for frame in chain([first], frames):
            if (frame.time or 0) - (first.time or 0) >= seconds:
                return
            yield frame


def _finish(take: Take, outcomes: Iterable[Skip | None]) -> None:
    """Run a take. What it saved is kept and reported, also after Ctrl-C or a lost camera."""
    from facepad.cli.guidance import report

    skipped: Counter[Skip] = Counter()
    try:
        skipped.update(filter(None, outcomes))
    finally:
        report(take, skipped)
