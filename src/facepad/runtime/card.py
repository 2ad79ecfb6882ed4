"""The card: everything about a model that is not its graph. It is JSON in the ONNX file's metadata."""

import json
import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from facepad.descriptors import DescriptorName
from facepad.errors import InputError
from facepad.faces import Cropping, DetectorKind
from facepad.runtime.distribution import ScoreDistribution
from facepad.settings import Settings

FORMAT = 2
CARD_KEY = "facepad"

_DETECTOR_HEADING = "Face detector: "
_DETECTOR_TERMS: dict[DetectorKind, str] = {
    "blazeface": "BlazeFace and the face mesh from MediaPipe, under Apache-2.0.",
    "blazeface-quick": "BlazeFace, and smaller copies that learned from pictures for research only. "
    "BlazeFace alone can take its place.",
    "mtcnn": "MTCNN, whose weights are not for commercial use. BlazeFace can take its place.",
    "yunet": "a YuNet file that you supply, under its publisher's terms.",
    "box": "none, since the caller gives each face's box.",
    "own": "one that you supply in Python, under its own terms.",
}


class Pooling(Settings):
    """How many of a video's frames are scored, and how many of those must be usable."""

    max_frames: Annotated[int, Field(ge=1)] = 50
    min_frames: Annotated[int, Field(ge=1)] = 3
    min_share: Annotated[float, Field(ge=0, le=1)] = 0.4
    """It counts only where it asks more than `evidence.LEAST_USABLE` does."""


class Calibration(Settings):
    """Where the threshold came from."""

    rule: str
    data: str
    rates: dict[str, Any] = {}
    """Counts and error rates of that data at the threshold."""
    declined_threshold: float | None = None
    """The lower threshold that the rule gave, where the data was too little to justify it."""
    epc_thresholds: tuple[float, ...] = ()
    warnings: tuple[str, ...] = ()
    fingerprints: str = ""


class TrainingData(Settings):
    description: str
    counts: dict[str, int] = {}
    """Files used, for `bona_fide` and for each attack type."""
    simulated: bool = False
    fingerprints: str = ""
    """Short hashes of the files, so that an evaluation can tell what the model has seen."""


class EvidenceMap(Settings):
    name: str
    view: Annotated[int, Field(ge=0)] = 0


class Card(Settings):
    format: Literal[1, 2] = 2
    recipe_name: str
    threshold: float
    doubtful_when_close: tuple[float, float] | None = None
    """Scores between these two give no verdict on a picture that shows little besides the face."""
    detector: DetectorKind = "mtcnn"
    """What found the faces that set the threshold. Format 1 had no such key, and its default was MTCNN."""
    cropping: Cropping
    descriptor: DescriptorName | None = None
    pooling: Pooling = Pooling()
    attack_families: tuple[str, ...] = ()
    """The columns of the graph's `attack_scores`."""
    maps: tuple[EvidenceMap, ...] = ()
    """The planes of the graph's `map`."""
    calibration: Calibration
    distribution: ScoreDistribution | None = None
    """The scores behind the model's first threshold. Calibrating keeps them. Format 1 has none."""
    training_data: TrainingData
    tested_attack_types: tuple[str, ...] = ()
    """The types in the data that set the threshold, now or earlier. Nothing is known about others."""
    recipe: dict[str, Any] = {}
    """With `seed`, how to train the model again."""
    seed: int = 0
    licences: tuple[str, ...] = ()
    """Of the pretrained weights, the detector and the data."""
    notes: tuple[str, ...] = ()
    """What training chose, and what was done to the model since."""

    def with_detector(self, detector: DetectorKind) -> Self:
        """A copy that names this detector, among the licences too."""
        others = (licence for licence in self.licences if not licence.startswith(_DETECTOR_HEADING))
        return self.but(detector=detector, licences=(*others, _DETECTOR_HEADING + _DETECTOR_TERMS[detector]))

    def with_threshold(self, threshold: float) -> Self:
        """A copy with this threshold. Doubt reaches down to it, or a close face would pass by scoring lower."""
        doubtful = self.doubtful_when_close
        if doubtful and threshold <= doubtful[0]:
            doubtful = (math.nextafter(threshold, -math.inf), doubtful[1])
        return self.but(threshold=threshold, doubtful_when_close=doubtful)

    def public(self) -> dict[str, Any]:
        """The card as plain data, without the fingerprints, which are of no use to a reader."""
        hidden = {"fingerprints"}
        return self.model_dump(mode="json", exclude={"calibration": hidden, "training_data": hidden})


def parse_card(text: str | None, origin: str) -> Card:
    if text is None:
        raise InputError(f"{origin}: an ONNX file, but not a facepad model: it has no card. See facepad.wrap_onnx.")
    try:
        table = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin}: the model's card is damaged ({error}).") from None
    version = table.get("format") if isinstance(table, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"{origin}: a model of format {version}; this facepad reads up to {FORMAT}. Upgrade facepad.")
    card = Card.parse(table, f"{origin}: the model's card is damaged")
    return card.but(cropping=card.cropping.but(unit_free=False)) if card.format == 1 else card
