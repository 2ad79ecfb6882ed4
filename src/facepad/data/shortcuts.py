"""Properties that give the label away without a look at the face."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import sqrt
from pathlib import Path

import numpy as np

from facepad.data.crops import CroppedSample

_WORRYING_ACCURACY = 0.65
_FEWEST_IN_A_CLASS = 10
_SIZE_BANDS = 5
# These name single recordings or repeat the label, and no model sees them.
_BOOKKEEPING = {"video", "lists"}


@dataclass(frozen=True)
class Shortcut:
    feature: str
    balanced_accuracy: float
    """Of guessing each sample's label from the other samples with its value of the feature. Chance is 0.5."""
    worrying: bool


def find_shortcuts(items: Sequence[CroppedSample]) -> list[Shortcut]:
    """How well face size, resolution, file type and each group column alone predict the label, the best first."""
    found = []
    for feature, values in _features(items):
        cases = [(value, item.sample.bona_fide) for value, item in zip(values, items, strict=True) if value]
        fewest = min(sum(label == bona_fide for _, label in cases) for bona_fide in (False, True))
        if fewest >= _FEWEST_IN_A_CLASS:
            accuracy = max(_balanced_accuracy(cases), 0.5)
            # Three standard errors at chance, so that a small set does not raise false alarms.
            noise = 3 * sqrt(1 / fewest + 1 / (len(cases) - fewest)) / 4
            found.append(Shortcut(feature, accuracy, accuracy >= max(_WORRYING_ACCURACY, 0.5 + noise)))
    return sorted(found, key=lambda shortcut: -shortcut.balanced_accuracy)


def _features(items: Sequence[CroppedSample]) -> Iterator[tuple[str, Sequence[object]]]:
    """Each feature's value for every sample. A false value means that it has none."""
    widths = np.array([next((frame.box[2] for frame in item.frames if frame.box), 0) for item in items])
    if widths.any():
        edges = np.quantile(widths[widths > 0], np.arange(_SIZE_BANDS) / _SIZE_BANDS)
        yield "face size", np.digitize(widths, edges).tolist()
    yield "resolution", [next(iter((item.sizes or {}).values()), None) for item in items]
    yield "file type", [Path(item.sample.name).suffix.lower() for item in items]
    for column in sorted({column for item in items for column in item.sample.groups} - _BOOKKEEPING):
        yield column, [item.sample.value(column) for item in items]


def _balanced_accuracy(cases: Sequence[tuple[object, bool]]) -> float:
    cells, totals = Counter(cases), Counter(label for _, label in cases)
    accuracy = 0.0
    for (value, label), count in cells.items():
        # The sample itself is left out, or a value that is its own would always guess right.
        own, other = (count - 1) / (totals[label] - 1), cells[value, not label] / totals[not label]
        accuracy += count / totals[label] / 2 * (0.5 if own == other else own > other)
    return accuracy
