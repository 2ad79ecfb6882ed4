"""Measuring someone else's detector, given as a function, on the pictures and frames that facepad would score."""

import reprlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple, SupportsFloat

import numpy as np

from facepad.data import Sample
from facepad.data.splits import stated_sides
from facepad.errors import ArgumentError, InputError
from facepad.evaluation.result import Evaluation
from facepad.evaluation.scoring import as_scores
from facepad.evaluation.testing import unreadable_warnings
from facepad.faces import Cropping, Reason, as_picture
from facepad.faces.cropper import sampled
from facepad.media import open_recording
from facepad.metrics import Rule, Scores, choose_threshold, summarize
from facepad.progress import track
from facepad.runtime import Pooling
from facepad.runtime.decision import EVEN_ODDS

Peer = Callable[[np.ndarray], SupportsFloat | None]
"""From a whole uint8 RGB picture [H, W, 3] to a score that rises towards bona fide, or to None for no verdict."""

_ASSUMED = (
    f"Neither a threshold nor a dev split was given, so the threshold is {EVEN_ODDS}. "
    "EER and AUC do not depend on it, but the other rates do."
)


class _Row(NamedTuple):
    sample: Sample
    place: int = 0
    frame: str = ""
    score: float | None = None
    error: str = ""


def evaluate_peer(peer: Peer, samples: Sequence[Sample], rule: Rule | None) -> Evaluation:
    """The function is called from this thread alone. Without a rule, the threshold is that of `eer` on dev."""
    sides, _ = stated_sides(samples)
    tested, dev = (sides["eval"], sides["dev"]) if sides["eval"] else (samples, [])
    warnings = [] if rule or dev else [_ASSUMED]
    rule = rule or (Rule("eer") if dev else Rule("threshold", EVEN_ODDS))
    if rule.name != "threshold" and not dev:
        raise ArgumentError(
            f"at='{rule}' needs data with a dev and an eval split, since a threshold is never chosen on test data. "
            "Split the data, or give the threshold as a number."
        )
    dev_rows, rows = _scored(peer, dev), _scored(peer, tested)
    if all(row.error for row in rows):
        raise InputError(f"None of the samples can be used, from {rows[0].sample.name} on: {rows[0].error}")
    warnings += unreadable_warnings([(row.sample, row.error) for row in dev_rows + rows], samples)
    on_dev, on_eval = _as_scores(dev_rows) if dev else None, _as_scores(rows)
    threshold = rule.value if on_dev is None else choose_threshold(on_dev, rule)
    summary = summarize(threshold, rule, on_dev, on_eval, warnings=warnings)
    return Evaluation(summary, on_dev, on_eval, thumbnail=lambda row: _picture_of(rows[row]))


def _scored(peer: Peer, samples: Sequence[Sample]) -> list[_Row]:
    return [row for sample in track(samples, "Scoring", len(samples)) for row in _rows(peer, sample)]


def _rows(peer: Peer, sample: Sample) -> list[_Row]:
    pictures = enumerate(_pictures(sample))
    rows: list[_Row] = []
    while True:
        # Only the reading is guarded: an error of the function's own is no fault of the file.
        try:
            place, (frame, picture) = next(pictures)
        except StopIteration:
            return rows
        except InputError as error:
            return [_Row(sample, error=str(error))]
        rows.append(_Row(sample, place, frame, _score(peer, picture, sample)))


def _pictures(sample: Sample) -> Iterator[tuple[str, np.ndarray]]:
    """Each sampled frame's number, if it is a video's, and its first channel at full size."""
    first = dict([next(iter(sample.files.items()))])
    recording = sampled(partial(open_recording, first, reduce=False), Cropping(), Pooling().max_frames)
    for frame in recording.frames:
        (plane,) = frame.planes.values()
        yield str(frame.index) if recording.is_video else "", as_picture(plane).copy()


def _picture_of(row: _Row) -> np.ndarray:
    return next(islice(_pictures(row.sample), row.place, None))[1]


def _score(peer: Peer, picture: np.ndarray, sample: Sample) -> float | None:
    try:
        answer = peer(picture)
    except Exception as error:
        error.add_note(f"The function given as model was scoring {sample.name}, a uint8 RGB array {picture.shape}.")
        raise
    try:
        # `item` also takes an array or a tensor of one value, whatever its shape.
        return None if answer is None else float(answer.item() if hasattr(answer, "item") else answer)
    except TypeError, ValueError, RuntimeError:
        raise ArgumentError(
            f"The function given as model must return one number or None, and not {reprlib.repr(answer)}."
        ) from None


def _as_scores(rows: Sequence[_Row]) -> Scores:
    columns = {"frame": [row.frame for row in rows], "reason": [Reason.UNREADABLE if r.error else "" for r in rows]}
    return as_scores([row.sample for row in rows], [row.score for row in rows], columns)
