"""Checking pictures, videos, streams and folders, from Python and from the command line."""

import compileall
import json
import shlex
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from inputs import Inputs
from timing import Row, in_turns, process, seconds, side_by_side

import facepad

PEER = "the peer"
FRAMES, PEOPLE = 50, 5
SHARES = {"bundled": {"picture": 2, "frames": 1}, "bundled-small": {"picture": 0.5, "frames": 0.33, "video": 0.33}}
"""The most of the peer's time that each model should take."""
FILES = {"bundled": 150, "bundled-small": 600}


class Peer:
    """Any command that, for each line of JSON on its input, does that work and prints the seconds that it took.

    A line is {"picture": JPEG file}, timed from its bytes in memory; {"video": file}, all frames decoded and judged;
    or {"frames": .npy file of RGB frames}, timed from the array in memory.
    """

    def __init__(self, command: str) -> None:
        self._process = subprocess.Popen(shlex.split(command), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def time(self, kind: str, file: Path) -> float:
        assert self._process.stdin and self._process.stdout
        print(json.dumps({kind: str(file.resolve())}), file=self._process.stdin, flush=True)
        return float(self._process.stdout.readline())


def against_the_peer(inputs: Inputs, name: str, peer: Peer | None) -> Iterator[Row]:
    model = facepad.load(name, threads=1)

    def row(work: str, kind: str, ours: Callable[[Path], float], files: list[Path], per: int) -> Row:
        measures = [ours, lambda file: peer.time(kind, file)] if peer else [ours]
        in_turns(measures, files[:3])
        mine, *theirs = (value / per for value in in_turns(measures, files))
        return Row(work, mine, PEER, theirs[0] if theirs else None, SHARES[name].get(kind), note=f"{len(files)} inputs")

    def stream(file: Path) -> float:
        frames, live = np.load(file), model.stream()
        return seconds(lambda: [live.check(frame, color="rgb") for frame in frames])

    people = inputs.faces[:: len(inputs.faces) // PEOPLE + 1]
    arrays = [inputs.scratch / f"frames-{number}.npy" for number in range(len(people))]
    for picture, file in zip(people, arrays, strict=True):
        np.save(file, inputs.swaying(picture, FRAMES))
    videos = [inputs.video(FRAMES, picture) for picture in people]
    yield row("640x480 JPEG", "picture", lambda file: seconds(model.check, file.read_bytes()), inputs.faces, 1)
    yield row("Stream, per frame", "frames", stream, arrays, FRAMES)
    yield row("H.264 video, per frame", "video", lambda file: seconds(model.check, file), videos, FRAMES)


def large_picture(inputs: Inputs, name: str) -> Iterator[Row]:
    model, content = facepad.load(name, threads=1), inputs.phone_jpeg()
    assert model.check(content).score is not None
    ours, theirs = side_by_side(
        lambda: model.check(content), lambda: cv2.imdecode(np.frombuffer(content, np.uint8), 1), 15
    )
    yield Row("12-megapixel JPEG", ours, "OpenCV's decode alone", theirs, note=f"{len(content) / 1e6:.1f} MB")


def folder(inputs: Inputs, name: str) -> Iterator[Row]:
    command = ["-m", "facepad", "check", "--model", name, "--json", inputs.folder(FILES[name]), "--threads"]
    two, one = in_turns([lambda _, n=n: process(*command, n)[0] for n in (2, 1)], range(3))
    yield Row(f"{FILES[name]} files on 2 cores", two, "one thread", one, 1 / 1.7, note="start-up included")


def start_up(inputs: Inputs, name: str) -> Iterator[Row]:
    # pip compiles what it installs, as it has done for the other side, but not an editable checkout.
    compileall.compile_dir(Path(facepad.__file__).parent, quiet=1)
    check = ("-m", "facepad", "check", "--model", name, inputs.faces[0])
    ours, theirs = in_turns(
        [lambda _: process(*check)[0], lambda _: process("-c", "import cv2, onnxruntime")[0]], range(21)
    )
    yield Row("`facepad check one.jpg`, whole process", ours, "importing cv2 and onnxruntime", theirs, 2.5)
    yield Row("The same, peak memory", process(*check)[1], "the limit", 250, 1, "MB")


def growth(inputs: Inputs, name: str) -> Iterator[Row]:
    for work, small, large in [
        ("3,000 frames of video", inputs.video(300), inputs.video(3000)),
        (f"{FILES[name]} files", inputs.folder(FILES[name] // 10), inputs.folder(FILES[name])),
    ]:
        usual, tenfold = (process("-m", "facepad", "check", "--model", name, "--json", path) for path in (small, large))
        yield Row(work, tenfold[0], "a tenth of it", usual[0], 12)
        yield Row("The same, peak memory", tenfold[1], "a tenth of it", usual[1], 1.25, "MB")


def adapting(inputs: Inputs, name: str) -> Iterator[Row]:
    """Labels change no timing, so the captures are the frames of one picture that passes."""
    model = facepad.load(name)
    captures = inputs.captures(next(file for file in inputs.faces if model.check(file)), 20)
    checking, fitting = (
        process("-m", "facepad", *command, "--model", name)[0]
        for command in (("check", captures), ("adapt", captures, "-o", inputs.scratch / f"{name}.onnx"))
    )
    yield Row("`facepad adapt`, 20 captures", fitting, "checking them", checking)
