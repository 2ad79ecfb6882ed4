"""How a model's held-out scores are spread: enough to give the error rates at any threshold without the data."""

import math
from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import Self

import numpy as np
from pydantic import model_validator

from facepad.settings import Settings

# Thresholds lie in the tails, so the quantiles are closest there.
_LOWER_HALF = (*range(10), *range(10, 100, 5), *range(100, 501, 25))
_PER_MILLE = (*_LOWER_HALF, *(1000 - level for level in _LOWER_HALF))


class Quantiles(Settings):
    """Of one class's scores in rising order, counted from 0, those at `ranks`. The lowest and highest are included."""

    count: int
    ranks: tuple[int, ...]
    scores: tuple[float, ...]

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        whole = len(self.ranks) == len(self.scores) > 0 and (self.ranks[0], self.ranks[-1]) == (0, self.count - 1)
        rising = all(a < b for a, b in pairwise(self.ranks)) and all(a <= b for a, b in pairwise(self.scores))
        if not (whole and rising):
            raise ValueError("the quantiles must rise from the first rank to the last")
        return self

    @classmethod
    def of(cls, sorted_scores: np.ndarray, exact_at: float) -> Self:
        """The two neighbours of the threshold `exact_at` are kept too, so that its rate needs no interpolation."""
        last, above = len(sorted_scores) - 1, int(sorted_scores.searchsorted(exact_at))
        ranks = sorted({level * last // 1000 for level in _PER_MILLE} | {max(above - 1, 0), min(above, last)})
        return cls(count=last + 1, ranks=tuple(ranks), scores=tuple(sorted_scores[ranks].tolist()))

    def rejected(self, threshold: float) -> int:
        """How many scores lie below a threshold."""
        above = bisect_left(self.scores, threshold)
        if above in (0, len(self.scores)):
            return self.count if above else 0
        fewest, most = self.ranks[above - 1] + 1, self.ranks[above]
        return round(np.interp(threshold, self.scores[above - 1 : above + 1], (fewest, most)))

    def accepted(self, threshold: float) -> int:
        return self.count - self.rejected(threshold)

    def highest_rejecting_at_most(self, number: int) -> float:
        return self.scores[bisect_right(self.ranks, number) - 1]

    def lowest_accepting_at_most(self, number: int) -> float:
        if number >= self.count:
            return -math.inf
        return math.nextafter(self.scores[bisect_left(self.ranks, self.count - 1 - number)], math.inf)


class ScoreDistribution(Settings):
    """The scores of pictures and frames that the model was not trained on. Those without a score are left out."""

    data: str
    bona_fide: Quantiles | None = None
    attacks: dict[str, Quantiles] = {}

    def bpcer(self, threshold: float) -> float | None:
        return self.bona_fide.rejected(threshold) / self.bona_fide.count if self.bona_fide else None

    def apcer_by_type(self, threshold: float) -> dict[str, float]:
        return {name: scores.accepted(threshold) / scores.count for name, scores in self.attacks.items()}
