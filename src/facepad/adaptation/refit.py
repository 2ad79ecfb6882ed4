"""The refit: a change to each branch's weights that suits the captures and disturbs the remembered classes least.

The change is added to the branch's log odds of an attack. For linear branches on the embedding that is the same as
fitting them again, with the training data's loss replaced by a quadratic around its optimum.
"""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Self

import numpy as np
import onnx

from facepad.adaptation.memory import INSIDE, LEVELS, Measured, Memory
from facepad.adaptation.numerics import expit, logit, minimum_of
from facepad.errors import InputError
from facepad.graphs import GraphBuilder, Shape
from facepad.vocabulary import BONA_FIDE

CLEARANCE = 2.0
"""The margin, in log odds, from which a capture hardly asks for more."""
ROOM, UNGUARDED_ROOM = 2.5, 1.0
"""A branch gives way until the worst live capture has this margin: less, with no generated attacks to hold it."""
STIFFNESS = 10.0
"""The price of moving the remembered classes, against the captures' mean loss."""
STIFFER, MOST_TRIES = 1.5, 30
GUARD = 4.0
"""The price of bringing a generated attack nearer to passing."""
LARGEST_SHIFT = 30.0
SPREAD_IN_LOG_ODDS = 4.0
"""A score that is no probability is scaled so that the remembered ones have this deviation."""
_LIVE, _ATTACK, _GUARD = range(3)


@dataclass(frozen=True)
class Scale:
    """Between a model's scores and margins: log odds of bona fide, with zero at the threshold."""

    threshold: float
    unit: float | None
    """Of a score that is no probability."""

    @classmethod
    def of(cls, threshold: float, scores: np.ndarray) -> Self:
        is_probability = 0 < threshold < 1 and scores.min() >= 0 and scores.max() <= 1
        return cls(
            threshold, None if is_probability else float(np.append(scores, threshold).std()) / SPREAD_IN_LOG_ODDS
        )

    def margins(self, scores: np.ndarray) -> np.ndarray:
        if self.unit:
            return (scores - self.threshold) / self.unit
        return logit(scores.clip(*INSIDE)) - logit(self.threshold)

    def scores(self, margins: np.ndarray) -> np.ndarray:
        return self.threshold + self.unit * margins if self.unit else expit(margins + logit(self.threshold))

    def evidence(self, measured: Measured) -> np.ndarray:
        """[N, K]: each branch's log odds of an attack, with zero where it alone would reject."""
        return np.log(measured.shares) - self.margins(measured.scores)[:, None]


@dataclass(frozen=True)
class Refit:
    memory: Memory
    scale: Scale
    weights: np.ndarray
    """[D, K], on standardised features."""
    floors: np.ndarray
    """[K]: a branch gives way to no picture by more than the live captures need."""
    ceilings: np.ndarray
    """[K]: nor does it turn against any by more than it does against an attack."""

    held_back: bool = False

    @classmethod
    def fit(
        cls, memory: Memory, scale: Scale, live: Measured, attacks: Measured, guards: Measured, max_increase: float
    ) -> Self:
        """`guards` are attacks generated from the live captures. They share all with them but what gives one away."""
        measured = Measured.joined([live, attacks, guards])
        role = np.repeat([_LIVE, _ATTACK, _GUARD], [len(group.scores) for group in (live, attacks, guards)])
        features = memory.standardised(measured.embeddings)
        # The best weights are a mixture of these directions, in whose eigenbasis the price is a plain sum of squares.
        directions = memory.least_disturbing(features.T)
        sizes, mixtures = np.linalg.eigh(features @ directions)
        kept = sizes > 1e-9 * sizes.max()
        basis = directions @ (mixtures[:, kept] / np.sqrt(sizes[kept]))
        evidence, reach = scale.evidence(measured), features @ basis
        needed = (evidence[role == _LIVE].max(axis=0) + (ROOM if len(guards.scores) else UNGUARDED_ROOM)).clip(min=0)
        for stiffness in STIFFNESS * STIFFER ** np.arange(MOST_TRIES):
            weights = basis @ _best_change(reach, evidence, role, stiffness)
            floors = (features[role == _LIVE] @ weights).min(axis=0, initial=0).clip(min=-needed)
            ceilings = (features[role != _LIVE] @ weights).max(axis=0, initial=0).clip(max=LARGEST_SHIFT)
            refit = cls(memory, scale, weights, floors, ceilings, bool(stiffness > STIFFNESS))
            if all(rate["after"] - rate["before"] <= max_increase for rate in refit.costs().values()):
                return refit
        raise InputError("Any change that these captures ask for would make the model clearly worse on other cameras.")

    def costs(self) -> dict[str, dict[str, float]]:
        """The error rate `before` and `after`, of the remembered class of each name that it rises most for."""
        is_live = (self.memory.names == BONA_FIDE)[:, None]
        before, after = (
            ((memory.scores < self.scale.threshold) == is_live).mean(axis=1)
            for memory in (self.memory, self.remembered())
        )
        rows = np.argsort(after - before, kind="stable")
        costs = {
            str(self.memory.names[row]): {"before": before[row].item(), "after": after[row].item()} for row in rows
        }
        return dict(sorted(costs.items()))

    def graph(self, branches: int) -> onnx.ModelProto:
        """From a model's `embedding`, `earlier` score and, if it has `branches`, their scores, to the new ones."""
        graph = GraphBuilder("refit")
        op, constant = graph.op, graph.constant
        offsets = op("Sub", "embedding", constant(self.memory.mean))
        shifts = op("MatMul", offsets, constant(self.weights / self.memory.scale[:, None]))
        # Max and Min need not pass on a NaN, so it is added back.
        bounded = op("Min", op("Max", shifts, constant(self.floors)), constant(self.ceilings))
        factors = op("Exp", op("Add", bounded, op("Mul", shifts, constant(0))))
        inputs: dict[str, Shape] = {"embedding": ["batch", len(self.weights)], "earlier": ["batch"]}
        outputs, across = {}, constant([1], np.int64)
        if branches:
            inputs["branches"] = ["batch", branches]
            outputs["attack_scores"] = (_with_odds_times(graph, "branches", factors), inputs["branches"])
            inside = op("Clip", "branches", *map(constant, INSIDE))
            odds = op("Sub", op("Reciprocal", inside), constant(1))
            factors = op("Mul", factors, op("Div", odds, op("ReduceSum", odds, across)))
        factor = op("ReduceSum", factors, across, keepdims=0)
        if self.scale.unit:
            score = op("Sub", "earlier", op("Mul", op("Log", factor), constant(self.scale.unit)))
        else:
            score = _with_odds_times(graph, "earlier", factor)
        return graph.model(inputs, {"score": (score, ["batch"]), **outputs})

    def remembered(self) -> Memory:
        """The memory, with the scores that its classes are expected to get now, if the shifts are Gaussian."""
        means, deviations = self.memory.shifts(self.weights)
        draws = np.array([NormalDist().inv_cdf(level) for level in LEVELS[2::5]])
        scores = []
        for old, mean, deviation, shares in zip(self.memory.scores, means, deviations, self.memory.shares, strict=True):
            shifts = (mean + deviation * draws[:, None]).clip(self.floors, self.ceilings)
            margins = self.scale.margins(old)[:, None] - np.log(np.exp(shifts) @ shares)
            scores.append(self.scale.scores(np.quantile(margins, LEVELS)))
        return replace(self.memory, scores=np.reshape(scores, self.memory.scores.shape))


def _best_change(reach: np.ndarray, evidence: np.ndarray, role: np.ndarray, stiffness: float) -> np.ndarray:
    """The change [B, K] that is best when `reach` [N, B] times it is added to each branch's `evidence` [N, K]."""
    share, shape = 1 / np.bincount(role)[role], (reach.shape[1], evidence.shape[1])
    sign, allowed = np.where(role == _LIVE, 1, -1), np.minimum(np.logaddexp.reduce(evidence, axis=1), CLEARANCE)

    def objective(change: np.ndarray) -> tuple[float, np.ndarray]:
        after = evidence + reach @ change.reshape(shape)
        total = np.logaddexp.reduce(after, axis=1)
        error, lost = sign * total + CLEARANCE, (allowed - total).clip(min=0)
        loss = np.where(role == _GUARD, GUARD * lost**2 / 2, np.logaddexp(0, error)) @ share
        slope = np.where(role == _GUARD, -GUARD * lost, sign * expit(error)) * share
        gradient = reach.T @ (slope[:, None] * np.exp(after - total[:, None]))
        return loss + stiffness * change @ change / 2, gradient.ravel() + stiffness * change

    return minimum_of(objective, np.zeros(shape).ravel()).reshape(shape)


def _with_odds_times(graph: GraphBuilder, score: str, factor: str) -> str:
    op, constant = graph.op, graph.constant
    inside = op("Clip", score, *map(constant, INSIDE))
    against = op("Mul", op("Sub", constant(1), inside), factor)
    # The second term keeps a score that is not finite from becoming one that is.
    return op("Add", op("Div", inside, op("Add", inside, against)), op("Mul", score, constant(0)))
