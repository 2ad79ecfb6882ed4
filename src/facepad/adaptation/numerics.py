"""The little that adapting needs of SciPy and scikit-learn, which are too large for the base install."""

from collections import deque
from collections.abc import Callable

import numpy as np

_SPARE_AXES = 10
_REMEMBERED_STEPS = 10
_MOST_STEPS = 1000
_FLAT = 1e-6
"""A gradient with no larger entry ends the search."""
_LEAST_GAIN = 1e-4
"""A step must bring this share of what the slope promises."""
_STEP_SIZES = 0.5 ** np.arange(40)


def expit(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -log_odds))


def logit(probability: np.ndarray | float) -> np.ndarray:
    return np.log(probability) - np.log1p(-probability)


def main_axes(rows: np.ndarray, count: int) -> np.ndarray:
    """The leading right singular vectors, [D, count], by Halko's randomised method with scikit-learn's settings."""
    is_wide = len(rows) < rows.shape[1]
    tall = rows.T if is_wide else rows
    span = np.random.RandomState(0).normal(size=(tall.shape[1], count + _SPARE_AXES))
    for _ in range(7 if count < 0.1 * tall.shape[1] else 4):
        span = np.linalg.qr(tall.T @ np.linalg.qr(tall @ span).Q).Q
    span = np.linalg.qr(tall @ span).Q
    left, _, right = np.linalg.svd(span.T @ tall, full_matrices=False)
    return (span @ left if is_wide else right.T)[:, :count]


def minimum_of(objective: Callable[[np.ndarray], tuple[float, np.ndarray]], start: np.ndarray) -> np.ndarray:
    """Where a smooth function, which gives its value and its gradient, is least near `start`. By L-BFGS."""
    point, (value, gradient) = start, objective(start)
    history: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=_REMEMBERED_STEPS)
    for _ in range(_MOST_STEPS):
        if np.abs(gradient).max(initial=0) <= _FLAT:
            break
        direction = -_over_curvature(gradient, history)
        for size in _STEP_SIZES:
            step = size * direction
            next_value, next_gradient = objective(point + step)
            if next_value < value + _LEAST_GAIN * (gradient @ step):
                break
        else:
            # Rounding hides whatever is left to gain.
            break
        if step @ (turn := next_gradient - gradient) > 0:
            history.append((step, turn))
        point, value, gradient = point + step, next_value, next_gradient
    return point


def _over_curvature(gradient: np.ndarray, history: deque[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """The gradient times the inverse Hessian that these steps, and the gradient's change over each, imply."""
    if not history:
        return gradient / np.linalg.norm(gradient)
    result, shares = gradient.copy(), []
    for step, turn in reversed(history):
        shares.append(step @ result / (step @ turn))
        result -= shares[-1] * turn
    step, turn = history[-1]
    result *= step @ turn / (turn @ turn)
    for (step, turn), share in zip(history, reversed(shares), strict=True):
        result += (share - turn @ result / (step @ turn)) * step
    return result
