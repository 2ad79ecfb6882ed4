"""A correction to a model's score that holds near the captures it was fitted on, and is zero away from them.

Each class is a region of signatures. Inside the bona fide one, scores rise by just enough for the shown captures to
pass. Around the attacks' one, and on their side of the discriminant, they fall by enough for the shown attacks to fail.
"""

import numpy as np
import onnx

from facepad.heads import GraphBuilder
from facepad.training.likeness import TINY, Measured, Units

# Each pair is a ramp: no effect at the first value, and the whole effect from the second on.
NEAR_BONA_FIDE = (1.2, 0.95)
AROUND_BONA_FIDE = (1.6, 1.2)
"""Here a rise of the threshold is given back. That admits only what the earlier model did, so it may reach further."""
NEAR_ATTACKS = (2.5, 1.8)
ATTACKS_SIDE = (0.3, 0.6)
"""Along the discriminant, on which the bona fide captures' mean is 0 and the attacks' is 1."""

CLEARANCE = 2.0
"""How far past the threshold the worst shown capture is moved, in standard deviations of its class's scores."""
LEAST_CLEARANCE = 0.05
"""As a share of the move, for captures that all score alike."""
NOISE = 0.1
"""The variance that a class is given in every direction. With less, a region runs on into any blur or darkness."""
MOST_AXES = 16
"""With more, a varied set of captures spans a region that attacks fall into."""
HEADROOM_USED = 0.6
"""The share of the way to the low bona fide scores that the threshold may rise."""


def raised_threshold(bona_fide: np.ndarray, attacks: np.ndarray, units: Units, threshold: float) -> float:
    """A threshold clear of the shown attacks' scores, as far as the bona fide scores leave room.

    The next attack may show another photo, and so lie outside their region, but it tends to score as they do.
    """
    if not len(attacks):
        return threshold
    room = HEADROOM_USED * float(np.quantile(units.margins(bona_fide, threshold), 0.1))
    rise = min(_needed(-units.margins(attacks, threshold), units.score_change), room)
    if rise <= 0:
        return threshold
    return (
        float(threshold / (threshold + (1 - threshold) * np.exp(-rise))) if units.is_probability else threshold + rise
    )


def fit_correction(
    bona_fide: Measured, attacks: Measured, units: Units, threshold: float, *, gives_back: float, lifts: bool
) -> onnx.ModelProto:
    """A graph from the `earlier` score [N] and the `signature` [N, D] to a `score` [N] for this threshold.

    Around the bona fide captures, scores also get back a margin that a rise of the threshold took.
    """
    graph = GraphBuilder("adapt")
    op, constant = graph.op, graph.constant
    weights = units.weights(bona_fide.signatures.var(axis=0))
    live, hostile, changes = bona_fide.signatures * weights, attacks.signatures * weights, units.changes * weights
    scaled = op("Mul", "signature", constant(weights))

    to_bona_fide = _distance(graph, scaled, live, changes)
    lift = _needed(units.margins(bona_fide.scores, threshold) + gives_back, 0) if lifts else 0
    lifted = op("Mul", _ramp(graph, to_bona_fide, NEAR_BONA_FIDE), constant(lift))
    shift = op("Add", lifted, op("Mul", _ramp(graph, to_bona_fide, AROUND_BONA_FIDE), constant(gives_back)))
    if len(hostile):
        side = _ramp(graph, _discriminant(graph, scaled, live, hostile, changes), ATTACKS_SIDE)
        # Only the safe direction allows for scores that vary more than those shown.
        drop = _needed(-units.margins(attacks.scores, threshold), units.score_change)
        downwards = op("Mul", _ramp(graph, _distance(graph, scaled, hostile, changes), NEAR_ATTACKS), constant(drop))
        shift = op("Sub", shift, op("Mul", side, op("Add", shift, downwards)))
    score = _shift_logit(graph, "earlier", shift) if units.is_probability else op("Add", "earlier", shift)
    return graph.model({"earlier": ["batch"], "signature": ["batch", len(weights)]}, {"score": (score, ["batch"])})


def _needed(margins: np.ndarray, further_deviation: float) -> float:
    """The move that puts every margin clear of zero."""
    shortfall = -float(margins.min())
    clearance = max(CLEARANCE * float(np.hypot(margins.std(), further_deviation)), LEAST_CLEARANCE * shortfall)
    return max(shortfall + clearance, 0)


def _discounts(changes: np.ndarray, *classes: np.ndarray) -> np.ndarray:
    """Axes A, [D, K] with the main ones first, such that I - A A' is the inverse of the covariance, up to scale.

    The covariance is the sum of the changes', each class's, and `NOISE`.
    """
    parts = [changes, *(members - members.mean(axis=0) for members in classes)]
    scatter = np.concatenate([part / np.sqrt(len(part)) for part in parts])
    variances, mixtures = np.linalg.eigh(scatter @ scatter.T)
    return (scatter.T @ mixtures / np.sqrt(variances + NOISE))[:, ::-1]


def _distance(graph: GraphBuilder, point: str, members: np.ndarray, changes: np.ndarray) -> str:
    """A Mahalanobis distance: the plain one from the members' mean, shortened along the ways in which they may vary."""
    op, constant = graph.op, graph.constant
    offset = op("Sub", point, constant(members.mean(axis=0)))
    along = op("MatMul", offset, constant(_discounts(changes, members)[:, :MOST_AXES]))
    whole, explained = (op("ReduceSumSquare", each, axes=[1], keepdims=0) for each in (offset, along))
    return op("Sqrt", op("Add", op("Abs", op("Sub", whole, explained)), constant(TINY)))


def _discriminant(graph: GraphBuilder, point: str, live: np.ndarray, hostile: np.ndarray, changes: np.ndarray) -> str:
    """Fisher's: other light or a turn of the head moves a point far from both classes, but hardly along this."""
    gap, axes = hostile.mean(axis=0) - live.mean(axis=0), _discounts(changes, live, hostile)
    direction = gap - axes @ (gap @ axes)
    offset = graph.op("Sub", point, graph.constant(live.mean(axis=0)))
    return graph.op("MatMul", offset, graph.constant(direction / (direction @ gap + TINY)))


def _ramp(graph: GraphBuilder, value: str, ends: tuple[float, float]) -> str:
    op, constant = graph.op, graph.constant
    share = op("Div", op("Sub", value, constant(ends[0])), constant(ends[1] - ends[0]))
    return op("Clip", share, constant(0), constant(1))


def _shift_logit(graph: GraphBuilder, score: str, shift: str) -> str:
    """sigmoid(logit(score) + shift), written so that a shift of zero changes nothing."""
    op, constant = graph.op, graph.constant
    inside = op("Clip", score, constant(0), constant(1))
    against = op("Mul", op("Sub", constant(1), inside), op("Exp", op("Neg", shift)))
    # The second term is zero for a probability, and keeps an infinite score from becoming a finite one.
    return op("Add", op("Div", inside, op("Add", inside, against)), op("Sub", score, inside))
