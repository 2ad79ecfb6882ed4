"""`facepad check`."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import cv2
import typer

from facepad.cli.console import say
from facepad.cli.inputs import Input, gather, with_channels
from facepad.cli.options import (
    Aligned,
    AtOption,
    BoxOption,
    CaFile,
    ChannelFile,
    DetectorOption,
    JsonFlag,
    ModelOption,
    Reconnect,
)
from facepad.cli.verdicts import print_results
from facepad.errors import InputError
from facepad.faces import Box, Reason, parse_box
from facepad.faces.continuity import time_of
from facepad.media import Frame, open_recording
from facepad.media.live import RECONNECT_SECONDS
from facepad.runtime import Card, Model, Result, check_many, load
from facepad.runtime.channels import by_channel, from_camera
from facepad.runtime.decision import undetermined
from facepad.vocabulary import Channel


def check(
    paths: Annotated[list[str] | None, typer.Argument(metavar="PATH...", help="Pictures, videos or folders.")] = None,
    model: ModelOption = None,
    at: AtOption = None,
    json: JsonFlag = False,
    annotate: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Draw verdicts on copies in this folder.")
    ] = None,
    camera: Annotated[str | None, typer.Option(help="A camera's number or URL, or a video to replay.")] = None,
    ca_file: CaFile = None,
    reconnect: Reconnect = RECONNECT_SECONDS,
    depth: ChannelFile = None,
    infrared: ChannelFile = None,
    thermal: ChannelFile = None,
    box: BoxOption = None,
    region: Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="Ignore faces outside this region.")] = None,
    aligned: Aligned = False,
    detector: DetectorOption = None,
    threads: Annotated[int | None, typer.Option(min=1, help="Default: one for each core.")] = None,
) -> None:
    """Say whether each face is live. Exits with 0 only if all are, 1 if any is not, 2 if an input is unreadable."""
    threads = threads or os.process_cpu_count() or 1
    # Files are checked side by side, and OpenCV's own threads would only get in their way.
    cv2.setNumThreads(0)
    face_box, within = parse_box(box), parse_box(region, "region")
    if within and (face_box or aligned):
        raise InputError("--region says where to look for a face, so it goes with neither --box nor --aligned.")
    if camera is not None:
        if paths or annotate or aligned or depth or infrared or thermal:
            raise InputError("--camera takes no files, and none of the options that describe files.")
        scorer = load(model, at=at, threads=threads, detector=detector)
        raise typer.Exit(_watch(scorer, camera, json, face_box, within, ca_file=ca_file, reconnect=reconnect))

    inputs = gather(paths or [], depth=depth, infrared=infrared, thermal=thermal)
    workers = min(threads, len(inputs))
    scorer = load(model, at=at, threads=threads // workers, detector=detector)
    inputs = with_channels(inputs, scorer.card.cropping.sensors)
    sources = [item.files for item in inputs]
    results = check_many(scorer, sources, workers=workers, box=face_box, region=within, aligned=aligned)
    rows: Iterable[tuple[Input, Result]] = zip(inputs, results, strict=True)
    if annotate:
        rows = _annotated(rows, annotate, scorer.card)
    statuses: set[int] = set()

    def named() -> Iterator[tuple[str, Result]]:
        for item, result in rows:
            statuses.add(2 if result.reason is Reason.UNREADABLE else 0 if result else 1)
            yield str(item.path), result

    print_results(named(), json, max(len(str(item.path)) for item in inputs))
    raise typer.Exit(max(statuses))


def _annotated(rows: Iterable[tuple[Input, Result]], folder: Path, card: Card) -> Iterator[tuple[Input, Result]]:
    from facepad.report.annotation import annotate_copy

    for item, result in rows:
        if result.reason is not Reason.UNREADABLE:
            try:
                annotate_copy(item.files, result, folder, item.path.relative_to(item.folder))
            except InputError as error:
                # A copy takes every frame of a video, and so can meet damage that the check stepped over.
                result = undetermined(card, Reason.UNREADABLE, advice=str(error))
        yield item, result
    say(f"The annotated copies are in {folder}")


def _watch(model: Model, camera: str, json: bool, box: Box | None, region: Box | None, **connection: Any) -> int:
    """Check a live source until it ends or Ctrl-C is pressed. The exit status follows the last verdict."""
    stream = model.stream(box=box, region=region)
    name, frames = _open_camera(camera, model.card.cropping.sensors, **connection)

    def rows() -> Iterator[tuple[str, Result]]:
        shown = None
        for frame in frames:
            result = stream.check(frame)
            if json or result.final or shown != (result.verdict, result.reason):
                shown = result.verdict, result.reason
                yield name, result

    try:
        print_results(rows(), json, len(name))
    except KeyboardInterrupt:
        say("Stopped.")
    return 0 if stream.latest else 1


def _open_camera(camera: str, sensors: tuple[Channel, ...], **connection: Any) -> tuple[str, Iterator[Frame]]:
    """A name that may be shown, and the frames."""
    from facepad.media import live_frames

    # Path.is_file raises on a name that is too long, as a URL may be.
    if not camera.isdecimal() and os.path.isfile(camera):  # noqa: PTH113
        recording = open_recording(by_channel(camera, sensors))
        if not recording.is_video:
            raise InputError(f"{camera} is one picture. --camera replays a video; check a picture without it.")
        return camera, (replace(frame, time=time_of(frame)) for frame in recording.frames)
    delivered = live_frames(int(camera) if camera.isdecimal() else camera, **connection)
    frames = (from_camera(frame, sensors) for frame in delivered)
    # A URL may hold a password, which must not reach a log.
    return f"camera {camera}" if camera.isdecimal() else "stream", frames
