"""Loading a model file and judging faces with it."""

from facepad.runtime.batch import check_many
from facepad.runtime.card import Calibration, Card, EvidenceMap, Pooling, TrainingData
from facepad.runtime.model import Model, load
from facepad.runtime.modelfile import with_card
from facepad.runtime.result import Result, Verdict
from facepad.runtime.stream import Stream

__all__ = [
    "Calibration", "Card", "EvidenceMap", "Model", "Pooling", "Result", "Stream", "TrainingData", "Verdict",
    "check_many", "load", "with_card",
]  # fmt: skip
