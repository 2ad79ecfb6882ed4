"""A one-class score: how far a picture lies from all live faces. It stops what no branch has met, such as a drawing."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from facepad.graphs import GraphBuilder
from facepad.heads.examples import Standardizer

COMPONENTS = 28
STEEPNESS = 16
"""The odds grow with this power of the distance, so they hardly count before the limit and decide just after it."""


@dataclass(frozen=True)
class Novelty:
    """The distance is the squared length of what the live faces' main components leave unexplained."""

    standardizer: Standardizer
    axes: np.ndarray
    even: float
    """The distance at which the odds of an attack are even."""

    @classmethod
    def fit(cls, live: np.ndarray, limit: float) -> Self:
        """`limit` is in medians of these live faces' distances."""
        standardizer = Standardizer.fit(live)
        centred = (live - standardizer.mean) / standardizer.scale
        axes = randomized_svd(centred, min(COMPONENTS, len(live) // 2), random_state=0)[2].T
        return cls(standardizer, axes, limit * float(np.median(_unexplained(centred, axes))))

    def odds(self, features: np.ndarray) -> np.ndarray:
        centred = (features - self.standardizer.mean) / self.standardizer.scale
        return (_unexplained(centred, self.axes) / self.even) ** STEEPNESS

    def write(self, graph: GraphBuilder, features: str) -> str:
        """The same odds in a graph."""
        op, centred = graph.op, self.standardizer.write(graph, features)
        along = op("MatMul", centred, graph.constant(self.axes))
        whole, explained = (op("ReduceSumSquare", each, axes=[1], keepdims=0) for each in (centred, along))
        return op("Pow", op("Div", op("Sub", whole, explained), graph.constant(self.even)), graph.constant(STEEPNESS))


def _unexplained(centred: np.ndarray, axes: np.ndarray) -> np.ndarray:
    return (centred**2).sum(axis=1, dtype=float) - ((centred @ axes) ** 2).sum(axis=1)
