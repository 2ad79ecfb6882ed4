"""The one scorer behind the library, the CLI, evaluation and the service."""

import os
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np

from facepad.arguments import Count, Expected, PathLike, about, checked
from facepad.errors import ArgumentError, InputError
from facepad.faces import BoxLike, Crop, Cropper, DetectorChoice, Reason, detector_kind, open_detector
from facepad.faces.cropper import refuse_unread
from facepad.files import write_atomically
from facepad.inference import RUNTIME_ERRORS, Device, open_session
from facepad.media import DEFAULT_LIMITS, ColorOrder, Limits, Source
from facepad.runtime.card import CARD_KEY, FORMAT, Card, parse_card
from facepad.runtime.channels import by_channel
from facepad.runtime.checksum import require_checksum, verify_checksum
from facepad.runtime.decision import PixelBox, decide, undetermined
from facepad.runtime.each_face import FaceResults, check_faces
from facepad.runtime.evidence import Sighting, pool
from facepad.runtime.modelfile import model_file, read_model, with_card
from facepad.runtime.operating_points import operating_at
from facepad.runtime.result import Result
from facepad.runtime.stream import Stream

if TYPE_CHECKING:
    import onnx


@checked
class Model:
    """A loaded model. One instance may be shared between threads."""

    def __init__(
        self,
        content: Annotated[bytes, Expected("a model file's bytes (facepad.load opens a path)")],
        *,
        at: str | float | None = None,
        threads: Count | None = None,
        detector: DetectorChoice | None = None,
        device: Device = "cpu",
        origin: str = "model",
    ) -> None:
        verify_checksum(content, origin)
        try:
            self._session = open_session(content, threads, device)
            card = self._session.get_modelmeta().custom_metadata_map.get(CARD_KEY)
        except RUNTIME_ERRORS as error:
            raise InputError(f"{origin}: not a whole, self-contained ONNX model ({error})") from None
        self.card = parse_card(card, origin)
        require_checksum(content, self.card.format, origin)
        if self.card.descriptor:
            from facepad.descriptors import require_descriptor

            require_descriptor(self.card.descriptor)
        self._stored, self._stored_threshold = content, self.card.threshold
        with about("at"):
            if at is not None and (moved := operating_at(self.card, at)) is not self.card:
                self.card = moved.but(format=FORMAT)
        self.outputs = tuple(output.name for output in self._session.get_outputs())
        self.detector_name = self.card.detector if detector is None else detector
        self.detector = open_detector(self.detector_name)
        self.device = device
        self.limits = DEFAULT_LIMITS
        self._origin = origin
        self._verdict_outputs = ["score", "attack_scores"] if self.card.attack_families else ["score"]

    @cached_property
    def content(self) -> bytes:
        """The bytes of the model file. A threshold chosen with `at` is in them, and so in all that is made of them."""
        return self._stored if self.card.threshold == self._stored_threshold else with_card(self._stored, self.card)

    @property
    def threshold(self) -> float:
        """Scores from this up are accepted."""
        return self.card.threshold

    def __repr__(self) -> str:
        card, channels = self.card, ",".join(self.card.cropping.channels)
        return f"{type(self).__name__}({card.recipe_name!r}, channels={channels!r}, threshold={card.threshold:.4g})"

    def check(
        self,
        source: Source,
        *,
        color: ColorOrder | None = None,
        box: BoxLike | None = None,
        region: BoxLike | None = None,
        aligned: bool = False,
    ) -> Result:
        """Judge a picture or a video: a path, bytes, a PIL image, an array, or a dict of those by channel.

        A bare source is the model's only channel, or else colour. A colour array must name its order in `color`. `box`
        (x, y, width, height) names the face to judge and skips the search; `region`, in the same form, leaves out the
        faces outside it. `aligned` takes the input as a finished face crop. An unreadable input, or a channel that
        the model would ignore, raises `InputError`.
        """
        return self.conclude(*self.crop(source, color=color, box=box, region=region, aligned=aligned))

    def check_faces(self, source: Source, *, color: ColorOrder | None = None) -> FaceResults:
        """A result for each sizeable face of a picture or a video, largest first. Each speaks for its own box alone."""
        return check_faces(self, by_channel(source, self.card.cropping.sensors), color)

    def stream(self, *, box: BoxLike | None = None, region: BoxLike | None = None) -> Stream:
        """Start judging live frames, one by one. Use one stream for each camera."""
        return Stream(self, box=box, region=region)

    def within(self, limits: Limits) -> Model:
        """The same loaded model, with other limits on its inputs."""
        limited = copy(self)
        limited.limits = limits
        return limited

    def save(self, path: PathLike) -> None:
        """Write the model file. One that is already there stays whole unless this succeeds."""
        if Path(path).is_dir():
            raise ArgumentError(f"Model.save(): path must name a file, and {path} is a folder.")
        write_atomically(Path(path), self.content)

    def revised(self, card: Card, graph: bytes | onnx.ModelProto | None = None, *, threads: int | None = None) -> Model:
        """A model with another card, and perhaps another graph."""
        return Model(revised_content(self, card, graph), threads=threads, detector=self.detector_name)

    def crop(
        self,
        source: Source,
        *,
        color: ColorOrder | None = None,
        box: BoxLike | None = None,
        region: BoxLike | None = None,
        aligned: bool = False,
    ) -> tuple[bool, Iterator[Crop]]:
        """Whether a source is a video, and the crops that `check` would score."""
        source = by_channel(source, self.card.cropping.sensors)
        refuse_unread(source, self.card.cropping.sensors)
        cropper = Cropper(self.card.cropping, self.detector, box=box, within=region, aligned=aligned)
        return cropper.crop_source(source, self.card.pooling.max_frames, color, self.limits)

    def conclude(self, is_video: bool, crops: Iterator[Crop]) -> Result:
        """The verdict on what `crop` gave."""
        if not is_video:
            return self.judge(next(crops))
        return pool(self.card, [Sighting.of(crop, self.judge(crop)) for crop in crops])

    def judge(self, crop: Crop) -> Result:
        """The verdict on one crop."""
        if crop.reason or crop.pixels is None:
            return undetermined(self.card, crop.reason or Reason.NO_FACE, crop.box)
        return self.verdicts(self.infer(crop.pixels[None], self._verdict_outputs), [crop.box], [crop.close])[0]

    def verdicts(
        self, outputs: dict[str, np.ndarray], boxes: Sequence[PixelBox], close: Sequence[bool]
    ) -> list[Result]:
        """The verdict for each row of what `infer` gave."""
        branches = outputs.get("attack_scores", np.empty((len(boxes), 0)))
        if outputs["score"].shape != (len(boxes),) or branches.shape != (len(boxes), len(self.card.attack_families)):
            raise InputError(f"{self._origin}: the model's outputs do not match its card.")
        rows = zip(outputs["score"].tolist(), branches, boxes, close, strict=True)
        return [decide(self.card, *row) for row in rows]

    def infer(self, crops: np.ndarray, outputs: Sequence[str]) -> dict[str, np.ndarray]:
        """Run the graph on uint8 crops [N, V, S, S, P] and give the named outputs."""
        try:
            values = self._session.run(list(outputs), graph_input(crops, self.card.descriptor))
        except RUNTIME_ERRORS as error:
            raise InputError(f"{self._origin}: the model's graph does not match its card ({error})") from None
        return dict(zip(outputs, values, strict=True))


def revised_content(model: Model, card: Card, graph: bytes | onnx.ModelProto | None) -> bytes:
    """The file of a model that is made from `model`. Its card records the detector in use there."""
    return with_card(model.content if graph is None else graph, card.with_detector(detector_kind(model.detector_name)))


def graph_input(crops: np.ndarray, descriptor: str | None) -> dict[str, np.ndarray]:
    """A graph reads the crops themselves, or a descriptor of them."""
    if descriptor is None:
        return {"crops": crops}
    from facepad.descriptors import describe

    return {"features": describe(descriptor, crops)}


ModelLike = Annotated[Model | PathLike, Expected("a Model, a model file's path or a name such as 'bundled'")]


@checked
def load(
    path: ModelLike | bytes | None = None,
    *,
    at: str | float | None = None,
    threads: Count | None = None,
    detector: DetectorChoice | None = None,
    device: Device | None = None,
) -> Model:
    """Load a model file, "bundled-small", or by default "bundled". A file's bytes serve too, and so does a `Model`.

    `at` chooses the threshold: "convenient", "balanced" (the model's own), "strict", "threshold=T" or a number.
    `threads` bounds the threads of one check. `detector` replaces the one on the model's card: "blazeface", "mtcnn",
    "blazeface-quick", the path of a YuNet file, "box" when every check brings its own box, or any `Detector`.
    """
    return open_model("bundled" if path is None else path, "path", at, threads, detector, device)


def as_model(
    model: ModelLike,
    *,
    at: str | float | None = None,
    threads: int | None = 1,
    detector: DetectorChoice | None = None,
    device: Device | None = None,
) -> Model:
    """One thread suits the calls that score many samples side by side. A loaded model is left as it is."""
    if isinstance(model, Model) and at is None and detector is None and device is None:
        return model
    return open_model(model, "model", at, threads, detector, device)


def open_model(
    model: ModelLike | bytes,
    argument: str,
    at: str | float | None = None,
    threads: int | None = None,
    detector: DetectorChoice | None = None,
    device: Device | None = None,
) -> Model:
    """`argument` is what the public call names the model. One that is loaded hands on what is not replaced."""
    if isinstance(model, Model):
        detector = model.detector_name if detector is None else detector
        return open_model(model.content, argument, at, threads, detector, device or model.device).within(model.limits)
    origin = "model"
    if isinstance(model, str | os.PathLike):
        with about(argument):
            origin, model = str(file := model_file(model)), read_model(file)
    return Model(bytes(model), at=at, threads=threads, detector=detector, device=device or "cpu", origin=origin)
