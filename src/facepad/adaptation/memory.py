"""What a model remembers of its training data: for each class, how its embeddings and its scores were spread."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import onnx
from onnx import numpy_helper

from facepad.adaptation.numerics import main_axes
from facepad.heads.examples import Standardizer
from facepad.vocabulary import BONA_FIDE

PREFIX = "memory/"
MOST_AXES = 128
ROWS_AN_AXIS = 10
"""With about as many axes as rows, the axes would be single faces."""
FEWEST_ROWS = 5
"""A smaller class is not remembered, for the same reason."""
LEAST_VARIANCE = 0.1
"""In every direction: other cameras vary in ways that the training data did not."""
OTHER_CAMERAS = 0.25
"""What one camera's features hide: between cameras they vary by at least this share of their usual size."""
LEVELS = (np.arange(200) + 0.5) / 200
HARDEST = 0.1
INSIDE = (1e-30, 1 - 2**-23)
"""The probabilities whose odds are finite in float32."""
_STORED_SMALL = ("axes", "centres")


@dataclass(frozen=True)
class Measured:
    """What a model makes of N crops."""

    embeddings: np.ndarray
    scores: np.ndarray
    shares: np.ndarray
    """[N, K]: each branch's part in the odds of an attack. A model without branches has one."""

    def __getitem__(self, rows: np.ndarray | slice) -> Measured:
        return Measured(self.embeddings[rows], self.scores[rows], self.shares[rows])

    @property
    def is_finite(self) -> np.ndarray:
        return np.isfinite(np.column_stack([self.embeddings, self.scores, self.shares])).all(axis=1)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))

    @classmethod
    def of(cls, outputs: dict[str, np.ndarray]) -> Self:
        branches = outputs.get("attack_scores", np.zeros((len(outputs["score"]), 0))).astype(float)
        odds = 1 / branches.clip(*INSIDE) - 1 if branches.shape[1] else np.ones((len(branches), 1))
        return cls(outputs["embedding"], outputs["score"].astype(float), odds / odds.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class Memory:
    """C classes, of which several may share a name, in standardised features."""

    mean: np.ndarray
    scale: np.ndarray
    axes: np.ndarray
    """[D, R]: the main directions in which a class varies."""
    names: np.ndarray
    """[C]: `bona_fide`, or a family of attacks."""
    centres: np.ndarray
    """[C, D]"""
    variances: np.ndarray
    """[C, R + 1]: along each axis, and last in any other direction."""
    scores: np.ndarray
    """[C, len(LEVELS)]: quantiles."""
    shares: np.ndarray
    """[C, K]: of the class's hardest members."""

    @classmethod
    def of(cls, measured: Measured, names: np.ndarray, *, one_camera: bool = False) -> Self:
        standardizer = Standardizer.fit(measured.embeddings)
        if one_camera:
            least = OTHER_CAMERAS * np.sqrt(np.mean(measured.embeddings**2))
            standardizer = replace(standardizer, scale=standardizer.scale.clip(min=least))
        within = (measured.embeddings - standardizer.mean) / standardizer.scale
        for name in set(names):
            within[names == name] -= within[names == name].mean(axis=0)
        rank = min(MOST_AXES, len(within) // ROWS_AN_AXIS, within.shape[1] - 1)
        axes = main_axes(within, rank)
        widths = (len(axes), rank + 1, len(LEVELS), measured.shares.shape[1])
        nothing = cls(standardizer.mean, standardizer.scale, axes, names[:0], *(np.empty((0, n)) for n in widths))
        return nothing.with_classes(measured, names)

    def with_classes(self, measured: Measured, names: np.ndarray) -> Self:
        classes = [name for name in sorted(set(names)) if (names == name).sum() >= FEWEST_ROWS]
        rows = [self._summary(measured[names == name], name) for name in classes]
        columns = zip(("names", "centres", "variances", "scores", "shares"), zip(*rows, strict=True), strict=False)
        return replace(self, **{key: np.concatenate([getattr(self, key), values]) for key, values in columns})

    def standardised(self, embeddings: np.ndarray) -> np.ndarray:
        return (embeddings - self.mean) / self.scale

    def least_disturbing(self, directions: np.ndarray) -> np.ndarray:
        """Each column times the inverse of the classes' mean second moment, by Woodbury's identity."""
        count = max(len(self.names), 1)
        variances = self.variances.sum(axis=0) / count
        rest = max(variances[-1], LEAST_VARIANCE)
        spread = self.axes * np.sqrt((variances[:-1] - rest).clip(min=0))
        factors = np.hstack([spread, self.centres.T / np.sqrt(count)])
        inner = rest * np.eye(factors.shape[1]) + factors.T @ factors
        return (directions - factors @ np.linalg.solve(inner, factors.T @ directions)) / rest

    def shifts(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the deviation, [C, K] each, of standardised features times these weights [D, K]."""
        along = (self.axes.T @ weights) ** 2
        elsewhere = ((weights**2).sum(axis=0) - along.sum(axis=0)).clip(min=0)
        return self.centres @ weights, np.sqrt(self.variances @ np.vstack([along, elsewhere]))

    def store(self, model: onnx.ModelProto) -> None:
        """As constants that no node reads, so that scoring never loads them."""
        constants = model.graph.initializer
        for position in reversed(range(len(constants))):
            if constants[position].name.startswith(PREFIX):
                del constants[position]
        for each in fields(self):
            kind = object if each.name == "names" else np.float16 if each.name in _STORED_SMALL else np.float32
            constants.append(numpy_helper.from_array(getattr(self, each.name).astype(kind), PREFIX + each.name))

    @classmethod
    def stored_in(cls, model: onnx.ModelProto) -> Self | None:
        stored = {
            tensor.name.removeprefix(PREFIX): numpy_helper.to_array(tensor)
            for tensor in model.graph.initializer
            if tensor.name.startswith(PREFIX)
        }
        arrays = {key: array.astype(str if key == "names" else float) for key, array in stored.items()}
        return cls(**arrays) if arrays else None

    def _summary(self, members: Measured, name: str) -> tuple[str | np.ndarray, ...]:
        features = self.standardised(members.embeddings)
        along = (features @ self.axes).var(axis=0)
        rest = (features.var(axis=0).sum() - along.sum()) / (len(self.axes) - len(along))
        ease = members.scores if name == BONA_FIDE else -members.scores
        shares = members.shares[ease <= np.quantile(ease, HARDEST)].mean(axis=0)
        return name, features.mean(axis=0), np.append(along, max(rest, 0)), np.quantile(members.scores, LEVELS), shares
