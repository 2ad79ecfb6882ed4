"""Confidence intervals that allow for frames of one video, and captures of one subject, erring together."""

from statistics import NormalDist
from typing import Any

import numpy as np

from facepad.metrics.scores import Scores
from facepad.metrics.tails import beta_below, student_above
from facepad.metrics.units import independent_units

LEVEL = 0.95
_TAIL = (1 - LEVEL) / 2
_RESAMPLES = 1000
_SEED = 0
_FEWEST_UNITS_TO_RESAMPLE = 5

Interval = list[float]


def intervals(scores: Scores, threshold: float) -> dict[str, Any]:
    """[low, high] for each rate at a fixed threshold, under the keys of `rates`; None where a class is absent."""
    units, kind = independent_units(scores)
    wrong = (scores.score >= threshold) != scores.bona_fide

    def interval(rows: np.ndarray) -> Interval | None:
        rows = rows[scores.responded[rows]]
        return _rate_interval(wrong[rows], units[rows]) if len(rows) else None

    live = np.flatnonzero(scores.bona_fide)
    bpcer, pooled = interval(live), interval(np.flatnonzero(~scores.bona_fide))
    by_type = {name: bounds for name, rows in scores.rows_by_type.items() if (bounds := interval(rows))}
    worst = np.max(list(by_type.values()), axis=0).tolist() if by_type else None
    return {
        "level": LEVEL,
        "resampled": kind,
        "units": len(np.unique(units[scores.responded])),
        "bpcer": bpcer,
        "bpcer_fail_closed": _rate_interval(wrong[live], units[live]) if len(live) else None,
        "apcer": worst,
        "apcer_pooled": pooled,
        "apcer_by_type": by_type,
        # Averaging the bounds is on the safe side however the two rates depend on each other.
        "acer": np.mean([worst, bpcer], axis=0).tolist() if worst and bpcer else None,
        "hter": np.mean([pooled, bpcer], axis=0).tolist() if pooled and bpcer else None,
    }


def _rate_interval(wrong: np.ndarray, units: np.ndarray) -> Interval:
    """A Clopper-Pearson interval on as many independent samples as these are worth.

    Percentiles of the resamples would give 0% to 0% whenever no error was seen.
    """
    _, unit_of_row, sizes = np.unique(units, return_inverse=True, return_counts=True)
    rate = float(wrong.mean())
    worth = _effective_size(np.bincount(unit_of_row[wrong], minlength=len(sizes)), sizes)
    low = beta_below(rate * worth, (1 - rate) * worth + 1, _TAIL) if rate > 0 else 0.0
    high = 1 - beta_below((1 - rate) * worth, rate * worth + 1, _TAIL) if rate < 1 else 1.0
    # However many frames each unit has, this share of units could behave quite otherwise and not have been met.
    unmet = 1 - _TAIL ** (1 / len(sizes))
    return [float(min(low, 1 - unmet)), float(max(high, unmet))]


def _effective_size(errors: np.ndarray, sizes: np.ndarray) -> float:
    """The number of independent samples whose rate would vary as much as it does when units are resampled."""
    count, total = len(sizes), int(sizes.sum())
    rate = errors.sum() / total
    if count < _FEWEST_UNITS_TO_RESAMPLE or count == total or rate in (0, 1):
        return count
    # Units with the same errors and size are interchangeable, so the cost does not grow with their number.
    _, first, alike = np.unique(sizes * (total + 1) + errors, return_index=True, return_counts=True)
    drawn = np.random.default_rng(_SEED).multinomial(count, alike / count, size=_RESAMPLES)
    variance = np.var((drawn @ errors[first]) / (drawn @ sizes[first])) * count / (count - 1)
    worth = rate * (1 - rate) / max(variance, rate * (1 - rate) / total)
    # The variance is itself an estimate from few units, which Student's t allows for.
    return float(worth * (NormalDist().inv_cdf(_TAIL) / student_above(count - 1, _TAIL)) ** 2)
