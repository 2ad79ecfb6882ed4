"""Cropping samples once and keeping the crops on disk, so that memory does not grow with the data."""

import json
import os
import uuid
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from facepad.cache import cache_section, code_digest, content_digest, is_whole, key_of
from facepad.data.registration import read_registration
from facepad.data.sample import Sample
from facepad.errors import InputError
from facepad.faces import (
    DEFAULT_DETECTOR,
    Crop,
    Cropper,
    Cropping,
    Detector,
    DetectorChoice,
    Face,
    Reason,
    Registration,
    Scene,
    Step,
    detector_kind,
    frame_sizes,
    open_detector,
)
from facepad.faces.detectors import is_named
from facepad.files import replacing
from facepad.media import jpeg
from facepad.phrases import counted, listing
from facepad.progress import track
from facepad.threads import READING_NPY, map_on_threads
from facepad.vocabulary import Channel

# Near to lossless, at a tenth of the raw size.
_SCENE_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 97, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)
_MAKERS = ("faces", "media", "data/crops.py", "models/mtcnn-*.onnx", "models/blazeface-*.onnx")
_detector = cache(open_detector)


class _Finder(NamedTuple):
    detector: Detector
    key: str


@dataclass(frozen=True, slots=True)
class CroppedFrame:
    index: int
    reason: Reason | None
    box: tuple[int, int, int, int] | None
    has_pixels: bool
    close: bool = False
    step: Step | None = None


@dataclass(frozen=True, slots=True)
class CroppedSample:
    sample: Sample
    digest: str = ""
    """Of the content of the sample's first file."""
    file: Path = Path()
    frames: tuple[CroppedFrame, ...] = ()
    is_video: bool = False
    sizes: dict[Channel, tuple[int, int]] | None = None
    """Each channel's width and height."""
    error: str | None = None
    """Why the sample could not be read; it then has no frames."""
    has_scenes: bool = False

    @property
    def cut_positions(self) -> list[int]:
        """The places in `frames` that have pixels."""
        return [position for position, frame in enumerate(self.frames) if frame.has_pixels]

    def pixels(self, position: int) -> np.ndarray:
        """The uint8 crops [V, S, S, P] of `frames[position]`."""
        with zipfile.ZipFile(self.file) as archive, READING_NPY:
            return np.lib.format.read_array(archive.open(f"{position}.npy"))

    def scene(self, position: int) -> Scene:
        """The surroundings of the face, if the sample `has_scenes`."""
        with zipfile.ZipFile(self.file) as archive:
            box, landmarks = json.loads(archive.read(f"{position}.json"))
            picture = jpeg.decode(archive.read(f"{position}.jpg"))
        return Scene(picture, Face(tuple(box), np.array(landmarks)))


def crop_samples(
    samples: Sequence[Sample],
    cropping: Cropping,
    *,
    max_frames: int = 50,
    detector: DetectorChoice = DEFAULT_DETECTOR,
    scenes: bool = False,
    jobs: int = -1,
) -> list[CroppedSample]:
    """Crop what the cache lacks, on `jobs` threads."""
    # A detector that cannot be opened is the fault of the call, not of each sample.
    finder = _finder(detector)
    folder = cache_section("crops")
    cropped = map_on_threads(
        lambda each: _crop_sample(each, cropping, max_frames, finder, scenes, folder), samples, jobs
    )
    return list(track(cropped, "Cropping faces", len(samples)))


def refuse_unreadable(cropped: Sequence[CroppedSample]) -> None:
    # The same fault in every file is a fault of the call.
    if len(cropped) > 1 and len({item.error for item in cropped}) == 1 and cropped[0].error:
        raise InputError(f"None of the samples can be used, from {cropped[0].sample.name} on: {cropped[0].error}")
    if errors := [f"{item.sample.name}: {item.error}" for item in cropped if item.error]:
        raise InputError(listing(f"{counted(len(errors), 'sample')} cannot be read. Mend or remove:", errors))


def _finder(detector: DetectorChoice) -> _Finder:
    if not is_named(detector):
        # Nothing tells what an object will find, so its crops are never taken for those of another call.
        return _Finder(open_detector(detector), uuid.uuid4().hex)
    opened = _detector(os.fspath(detector))
    return _Finder(opened, content_digest(Path(detector)) if detector_kind(detector) == "yunet" else str(detector))


def _crop_sample(
    sample: Sample, cropping: Cropping, max_frames: int, finder: _Finder, scenes: bool, folder: Path
) -> CroppedSample:
    try:
        if sample.registration:
            own = {name: matrix.tolist() for name, matrix in read_registration(sample.registration).items()}
            cropping = cropping.but(registration=Registration.parse({"homographies": own}, str(sample.registration)))
        # The face is found in colour or infrared even when the model reads neither.
        wanted = {*cropping.sensors, "color" if "color" in sample.files else "infrared"}
        files = {channel: file for channel, file in sample.files.items() if channel in wanted} or sample.files
        try:
            digests = {channel: content_digest(file) for channel, file in sample.files.items() if channel in files}
            digest = content_digest(Path(sample.name))
        except OSError as error:
            raise InputError(error.strerror) from None
        settings = (cropping.model_dump_json(), max_frames, finder.key, scenes, sample.box, sample.aligned)
        entry = folder / f"{key_of(digests, settings, code_digest(*_MAKERS))}.zip"
        if not is_whole(entry):
            cropper = Cropper(cropping, finder.detector, box=sample.box, aligned=sample.aligned)
            _write_entry(entry, *cropper.crop_source(files, max_frames), scenes=scenes)
    except InputError as error:
        return CroppedSample(sample, error=str(error).removeprefix(f"{sample.name}: "))
    return replace(_read_entry(sample, entry), digest=digest, has_scenes=scenes and not sample.aligned)


def _write_entry(entry: Path, is_video: bool, crops: Iterator[Crop], *, scenes: bool) -> None:
    index: dict[str, Any] = {"is_video": is_video, "frames": [], "sizes": {}}
    with replacing(entry) as partial, zipfile.ZipFile(partial, "w") as archive:
        for position, crop in enumerate(crops):
            has_pixels = crop.pixels is not None
            index["frames"].append((crop.frame.index, crop.reason, crop.box, has_pixels, crop.close, crop.step))
            index["sizes"] = frame_sizes(crop.frame)
            if crop.pixels is None:
                continue
            with archive.open(f"{position}.npy", "w") as member:
                np.lib.format.write_array(member, crop.pixels)
            if scenes and (scene := crop.scene()):
                _, jpeg = cv2.imencode(".jpg", cv2.cvtColor(scene.picture, cv2.COLOR_RGB2BGR), _SCENE_JPEG)
                archive.writestr(f"{position}.jpg", jpeg.tobytes())
                archive.writestr(f"{position}.json", json.dumps([scene.face.box, scene.face.landmarks.tolist()]))
        archive.writestr("index.json", json.dumps(index))


def _read_entry(sample: Sample, entry: Path) -> CroppedSample:
    with zipfile.ZipFile(entry) as archive:
        index = json.loads(archive.read("index.json"))
    frames = tuple(
        CroppedFrame(number, reason and Reason(reason), box and tuple(box), has_pixels, close, step and Step(step))
        for number, reason, box, has_pixels, close, step in index["frames"]
    )
    sizes = {channel: (width, height) for channel, (width, height) in index["sizes"].items()}
    return CroppedSample(sample, file=entry, frames=frames, is_video=index["is_video"], sizes=sizes)
