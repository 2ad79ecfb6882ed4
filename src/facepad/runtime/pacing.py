"""Which frames of a stream can go without a score, because they look like one that passed with room to spare."""

import math

import numpy as np

from facepad.faces import Crop, Step
from facepad.runtime.card import Card
from facepad.runtime.evidence import Sighting
from facepad.runtime.operating_points import named_thresholds

CELLS, SAMPLES_A_CELL = 8, 4
"""Along a side of each view."""
MOST_CHANGE = 8.0
"""The root mean square change of the cells' levels, out of 255, up to which a frame shows nothing new."""


class Pacing:
    """Remembers the last frame that was judged. A model with no strict threshold scores every frame."""

    def __init__(self, card: Card) -> None:
        self._clear_pass = named_thresholds(card).get("strict", math.inf)
        self._cells: np.ndarray | None = None
        self._time = -math.inf

    def vouches_for(self, crop: Crop, seconds: float) -> bool:
        """Whether a clear pass from the last so many seconds speaks for this crop too."""
        if self._cells is None or crop.pixels is None or crop.frame.time is None:
            return False
        if not 0 <= crop.frame.time - self._time < seconds:
            return False
        return bool(np.sqrt(np.mean((_cells(crop.pixels) - self._cells) ** 2)) <= MOST_CHANGE)

    def note(self, crop: Crop, sighting: Sighting) -> None:
        score, is_first = sighting.result.score, self._time == -math.inf
        # An acceptance needs scored frames that moved, which a camera that repeats frames could otherwise withhold.
        is_fresh = is_first or sighting.step is Step.MOVED
        passed = is_fresh and score is not None and score >= self._clear_pass
        self._cells = _cells(crop.pixels) if passed and crop.pixels is not None else None
        self._time = crop.frame.time or 0.0


def _cells(pixels: np.ndarray) -> np.ndarray:
    """The mean level of each cell, in every view and plane."""
    places = np.linspace(0, pixels.shape[1] - 1, CELLS * SAMPLES_A_CELL).astype(int)
    samples = pixels[:, places[:, None], places]
    return samples.reshape(len(pixels), CELLS, SAMPLES_A_CELL, CELLS, SAMPLES_A_CELL, -1).mean(axis=(2, 4))
