"""Choosing a threshold on development scores."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from facepad.errors import InputError
from facepad.metrics.scores import Curve, Scores
from facepad.vocabulary import as_word

EPC_WEIGHTS = np.linspace(0, 1, 21)


@dataclass(frozen=True)
class Rule:
    """How a threshold is chosen: `eer`, `min-hter`, `bpcer=R`, `apcer=R` (the worst attack type) or `threshold=T`."""

    name: str
    value: float = 0.0

    @classmethod
    def parse(cls, text: str) -> Rule:
        name, equals, number = text.strip().partition("=")
        name = as_word(name).replace("_", "-")
        if name in ("eer", "min-hter") and not equals:
            return cls(name)
        is_rate = name in ("bpcer", "apcer")
        try:
            value = float(f"{number[:-1].strip()}e-2" if is_rate and number.endswith("%") else number)
        except ValueError:
            value = math.nan
        if not (math.isfinite(value) and (is_rate or name == "threshold")):
            raise InputError(f"'{text}' is not a rule. Use eer, min-hter, bpcer=0.01, apcer=0.01 or threshold=0.5.")
        if is_rate and not 0 <= value < 1:
            raise InputError(f"In '{text}', the rate must be a fraction from 0 to below 1. For 1%, write {name}=0.01.")
        return cls(name, value)

    @classmethod
    def of(cls, at: str | float) -> Rule:
        """A rule's text, or a number for the threshold itself."""
        return cls.parse(at if isinstance(at, str) else f"threshold={at}")

    def __str__(self) -> str:
        return self.name if self.name in ("eer", "min-hter") else f"{self.name}={self.value}"


def choose_threshold(dev: Scores, rule: Rule) -> float:
    """The threshold that `rule` gives on `dev`. A target rate is never exceeded, and equal choices go to the higher."""
    if rule.name == "threshold":
        return rule.value
    if rule.name != "apcer" and not len(dev.sorted_bona_fide):
        raise InputError(f"The rule {rule} needs bona fide samples with a score. Add some, or use threshold=T.")
    if rule.name == "bpcer":
        return float(dev.sorted_bona_fide[_errors_allowed(rule.value, len(dev.sorted_bona_fide))])
    if not len(dev.sorted_attacks):
        raise InputError(f"The rule {rule} needs attacks with a score. Add some, or use a rule like bpcer=0.01.")
    if rule.name == "apcer":
        return max(_threshold_for_apcer(scores, rule.value) for scores in dev.sorted_by_type.values() if len(scores))
    assert dev.curve is not None
    if rule.name == "eer":
        return float(dev.curve.thresholds[equal_error_index(dev.curve)])
    apcer, bpcer = dev.curve.comparable_errors()
    return float(dev.curve.thresholds[_last_minimum(apcer + bpcer)])


def equal_error_index(curve: Curve) -> int:
    """The operating point at which APCER and BPCER are closest. Their gap grows at every point, so it is bisected."""

    def gap(index: int) -> int:
        apcer, bpcer = curve.comparable_errors(index)
        return int(bpcer - apcer)

    above = bisect_left(range(len(curve.thresholds)), 0, key=gap)
    return above if gap(above) <= -gap(above - 1) else above - 1


def epc_thresholds(dev: Scores) -> list[float]:
    """For each of `EPC_WEIGHTS`, the threshold that minimises w * APCER + (1 - w) * BPCER. Empty with one class."""
    if dev.curve is None:
        return []
    # The ends are nudged inwards, so that the rate without weight still breaks ties.
    weights = EPC_WEIGHTS.clip(1e-9, 1 - 1e-9)
    apcer, bpcer = dev.curve.apcer, dev.curve.bpcer
    return [float(dev.curve.thresholds[_last_minimum(w * apcer + (1 - w) * bpcer)]) for w in weights]


def _threshold_for_apcer(attacks: np.ndarray, rate: float) -> float:
    """The lowest of the sorted attack scores that meets the rate, or else just above them all."""
    highest_rejected = attacks[-1 - _errors_allowed(rate, len(attacks))]
    above = attacks.searchsorted(highest_rejected, side="right")
    return float(attacks[above] if above < len(attacks) else np.nextafter(highest_rejected, np.inf))


def _errors_allowed(rate: float, count: int) -> int:
    # In floats, 0.29 * 100 is just under 29.
    return math.floor(Fraction(str(rate)) * count)


def _last_minimum(costs: np.ndarray) -> int:
    return int(np.flatnonzero(costs == costs.min())[-1])
