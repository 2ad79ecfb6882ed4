"""Scoring labelled samples with the deployed scorer: to choose a threshold, and to measure error rates."""

from facepad.evaluation.calibration import calibrate, card_at, card_moved, crop_for, recalibrated_card
from facepad.evaluation.fingerprints import fingerprints_of
from facepad.evaluation.result import Evaluation
from facepad.evaluation.scoring import Scored, score_samples
from facepad.evaluation.testing import evaluate

__all__ = [
    "Evaluation", "Scored", "calibrate", "card_at", "card_moved", "crop_for", "evaluate",
    "fingerprints_of", "recalibrated_card", "score_samples",
]  # fmt: skip
