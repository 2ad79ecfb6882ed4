"""Quantiles of the beta and t distributions, since SciPy is too large for the base install."""

import math
from itertools import count

_MOST_NEWTON_STEPS = 50


def beta_below(a: float, b: float, tail: float) -> float:
    """The value that Beta(a, b) falls below with this small probability."""
    return math.exp(_log_expit(_log_odds_below(a, b, tail)))


def student_above(freedom: float, tail: float) -> float:
    """The value that Student's t exceeds with this small probability."""
    return math.sqrt(freedom * math.exp(-_log_odds_below(freedom / 2, 0.5, 2 * tail)))


def _log_odds_below(a: float, b: float, tail: float) -> float:
    """Newton's method. It cannot go astray here: over log odds, the logarithm of the distribution is concave."""
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    log_odds = math.log(a / (b + 1))
    for _ in range(_MOST_NEWTON_STEPS):
        log_x, log_rest = _log_expit(log_odds), _log_expit(-log_odds)
        slope = a * _continued_fraction(a, b, math.exp(log_x))
        excess = a * log_x + b * log_rest - log_beta - math.log(slope) - math.log(tail)
        log_odds -= excess / slope
        if abs(excess) < 1e-6:
            break
    return log_odds


def _continued_fraction(a: float, b: float, x: float) -> float:
    """x^a (1 - x)^b / (a B(a, b)) over the incomplete beta ratio at x, by Lentz's method."""
    value, upper, lower = 1.0, 1.0, math.inf
    for m in count():
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))
        earlier = value
        for term in (odd, even):
            upper, lower = 1 + term / upper, 1 + term / lower
            value *= upper / lower
        if math.isclose(value, earlier, rel_tol=1e-13):
            break
    return value


def _log_expit(log_odds: float) -> float:
    return min(log_odds, 0) - math.log1p(math.exp(-abs(log_odds)))
