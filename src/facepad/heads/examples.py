"""Labelled feature vectors, and what every head does to them first."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facepad.errors import InputError
from facepad.graphs import GraphBuilder

logger = logging.getLogger(__name__)

# Below this relative deviation a float32 feature holds rounding noise, which differs between runtimes.
_CONSTANT_BELOW = 1e-5


class Examples(NamedTuple):
    features: np.ndarray
    """float32 [N, D]. It may be a memory map: only the rows that are used get read."""
    bona_fide: np.ndarray
    """bool [N]"""

    @property
    def has_both_classes(self) -> bool:
        return bool(self.bona_fide.any() and not self.bona_fide.all())


class FittedHead(NamedTuple):
    score: str
    """The name of the score in the graph."""
    reference: Callable[[np.ndarray], np.ndarray]
    """scikit-learn's scores for standardised features, which the graph must reproduce."""
    chosen: dict[str, float]
    """The settings that the data decided."""


def subsample(examples: Examples, limit: int, seed: int, *, split: str, with_attacks: bool) -> Examples:
    """At most `limit` rows, in memory. The rarer class is thinned only once it would fill half of them."""
    labels = np.asarray(examples.bona_fide, bool)
    rarer, commoner = sorted([np.flatnonzero(labels), np.flatnonzero(~labels & with_attacks)], key=len)
    random = np.random.default_rng(seed)
    kept = random.permutation(rarer)[: limit // 2]
    rows = np.sort(np.concatenate([kept, random.permutation(commoner)[: limit - len(kept)]]))
    if len(rows) < (available := len(rarer) + len(commoner)):
        logger.info("The head uses %d of %d %s examples, drawn with seed %d.", len(rows), available, split, seed)
    features = np.asarray(examples.features[rows], np.float32)
    if not np.isfinite(features).all():
        raise InputError(
            f"Some {split} features are not finite numbers. If a network made them, its training diverged: "
            "lower training.learning_rate."
        )
    return Examples(features, labels[rows])


@dataclass(frozen=True)
class Standardizer:
    """Zero mean and unit population deviation, in the float32 arithmetic that the graph repeats exactly."""

    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray) -> Standardizer:
        mean, deviation = features.mean(axis=0, dtype=np.float64), features.std(axis=0, dtype=np.float64)
        magnitude = np.maximum(np.abs(mean), 1)
        scale = np.where(deviation > _CONSTANT_BELOW * magnitude, deviation, magnitude)
        return cls(mean.astype(np.float32), scale.astype(np.float32))

    def apply(self, examples: Examples) -> Examples:
        return Examples(((examples.features - self.mean) / self.scale).astype(np.float64), examples.bona_fide)

    def write(self, graph: GraphBuilder, features: str) -> str:
        return graph.op("Div", graph.op("Sub", features, graph.constant(self.mean)), graph.constant(self.scale))
