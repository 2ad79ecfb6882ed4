"""A correction to a model's score that holds near the captures it was fitted on, and is zero away from them.

Each class is a region of signatures. Inside the bona fide one, scores rise by just enough for the shown captures to
pass. Inside the attacks' one, and nearer to it than to the other, they fall by enough for the shown attacks to fail.
Distances are in units of what `signature.variations` does, so the constants mean the same for any network.
"""

from dataclasses import dataclass

import numpy as np
import onnx

from facepad.heads import GraphBuilder

# Each pair is a ramp: no effect at the first value, and the whole effect from the second on.
NEAR_BONA_FIDE = (1.45, 1.15)
NEAR_ATTACKS = (3.0, 2.0)
ATTACKS_SIDE = (0.5, 0.6)
"""Of the distance to the bona fide region, as a share of the distances to both."""

CLEARANCE = 2.0
"""How far past the threshold the worst shown capture is moved, in standard deviations of its class's scores."""
LEAST_CLEARANCE = 0.05
"""As a share of the move, for captures that all score alike."""
NOISE = 0.01
"""The variance that a region is given in every direction, beside that of its captures."""
MOST_AXES = 8
"""With more, a varied set of captures spans a region that attacks fall into."""
WIDEST = 1.5
"""Captures that mostly lie further than this from their middle are not of one camera and light."""
HEADROOM_USED = 0.4
"""The share of the way to the low bona fide scores that the threshold may rise."""
STRAY = 2.0
"""A bona fide capture is not trusted when it lies this many times as far from the middle as most."""
_TINY = 1e-7


@dataclass(frozen=True)
class Measured:
    """Scores [N] and signatures [N, D]."""

    scores: np.ndarray
    signatures: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Measured":
        return Measured(self.scores[rows], self.signatures[rows])


@dataclass(frozen=True)
class Units:
    """What a small change of the picture does to this model's outputs."""

    weights: np.ndarray
    """Scales a difference of signatures so that such a change has length 1, with an equal share from each block."""
    is_probability: bool
    score_change: float

    @classmethod
    def between(cls, plain: Measured, varied: Measured, block_sizes: list[int], threshold: float) -> "Units":
        squares = np.square(varied.signatures - plain.signatures, dtype=float) + _TINY * plain.signatures**2
        blocks = np.split(np.nanmean(squares, axis=0), np.cumsum(block_sizes)[:-1])
        weights = np.repeat([(len(blocks) * block.sum() + _TINY**2) ** -0.5 for block in blocks], block_sizes)
        scores = np.array([plain.scores, varied.scores])
        is_probability = bool(0 < threshold < 1 and not ((scores < 0) | (scores > 1)).any())
        changes = np.diff(_logit(scores) if is_probability else scores, axis=0)
        return cls(weights, is_probability, float(np.nanmean(np.abs(changes))))

    def margins(self, scores: np.ndarray, threshold: float) -> np.ndarray:
        """How far scores lie above the threshold, on a scale that does not saturate."""
        return _logit(scores) - _logit(np.array(threshold)) if self.is_probability else scores - threshold


def strays(bona_fide: Measured, units: Units) -> np.ndarray:
    """Which captures are so unlike the rest that they may be attacks in the wrong folder."""
    distances = _from_middle(bona_fide, units)
    return distances > max(STRAY * np.median(distances), NEAR_BONA_FIDE[0])


def is_too_varied(bona_fide: Measured, units: Units) -> bool:
    """Whether a region around all of these captures would hold much else."""
    return bool(np.median(_from_middle(bona_fide, units)) > WIDEST)


def _from_middle(captures: Measured, units: Units) -> np.ndarray:
    scaled = captures.signatures * units.weights
    return np.linalg.norm(scaled - np.median(scaled, axis=0), axis=1)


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
    bona_fide: Measured, attacks: Measured, units: Units, threshold: float, *, lifts: bool
) -> onnx.ModelProto:
    """A graph from the `earlier` score [N] and the `signature` [N, D] to a `score` [N] for the same threshold."""
    graph = GraphBuilder("adapt")
    op, constant = graph.op, graph.constant
    scaled = op("Mul", "signature", constant(units.weights))
    to_bona_fide = _distance(graph, scaled, bona_fide.signatures * units.weights)
    lift = _needed(units.margins(bona_fide.scores, threshold), 0) if lifts else 0
    shift = op("Mul", _ramp(graph, to_bona_fide, NEAR_BONA_FIDE), constant(lift))
    if len(attacks.scores):
        to_attacks = _distance(graph, scaled, attacks.signatures * units.weights)
        side = _ramp(graph, op("Div", to_bona_fide, op("Add", to_bona_fide, to_attacks)), ATTACKS_SIDE)
        # Only the safe direction allows for scores that vary more than those shown.
        drop = _needed(-units.margins(attacks.scores, threshold), units.score_change)
        downwards = op("Mul", _ramp(graph, to_attacks, NEAR_ATTACKS), constant(drop))
        shift = op("Sub", shift, op("Mul", side, op("Add", shift, downwards)))
    score = _shift_logit(graph, "earlier", shift) if units.is_probability else op("Add", "earlier", shift)
    return graph.model(
        {"earlier": ["batch"], "signature": ["batch", len(units.weights)]}, {"score": (score, ["batch"])}
    )


def _needed(margins: np.ndarray, further_deviation: float) -> float:
    """The move that puts every margin clear of zero."""
    shortfall = -float(margins.min())
    clearance = max(CLEARANCE * float(np.hypot(margins.std(), further_deviation)), LEAST_CLEARANCE * shortfall)
    return max(shortfall + clearance, 0)


def _distance(graph: GraphBuilder, point: str, members: np.ndarray) -> str:
    """A Mahalanobis distance: the plain one from the members' mean, shortened along the ways in which they vary."""
    op, constant = graph.op, graph.constant
    mean = members.mean(axis=0)
    _, spreads, axes = np.linalg.svd(members - mean, full_matrices=False)
    discounted = axes.T * (spreads / np.sqrt(spreads**2 + NOISE * len(members)))
    offset = op("Sub", point, constant(mean))
    along = op("MatMul", offset, constant(discounted[:, :MOST_AXES]))
    whole, explained = (op("ReduceSumSquare", each, axes=[1], keepdims=0) for each in (offset, along))
    return op("Sqrt", op("Add", op("Abs", op("Sub", whole, explained)), constant(_TINY)))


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


def _logit(probabilities: np.ndarray) -> np.ndarray:
    # The limits keep every shift within what a float32 can take the exponential of.
    inside = probabilities.astype(float).clip(1e-15, 1 - _TINY / 2)
    return np.log(inside / (1 - inside))
