"""How alike two captures are to a model, in units that mean the same for any network."""

from dataclasses import dataclass

import numpy as np

WIDEST = 1.5
"""Captures that mostly lie further than this from their middle are not of one camera and light."""
STRAY = 2.0
"""A bona fide capture is not trusted when it lies this many times as far from the middle as most, and past `WIDEST`."""
TINY = 1e-7


@dataclass(frozen=True)
class Measured:
    """Scores [N] and signatures [N, D]."""

    scores: np.ndarray
    signatures: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Measured":
        return Measured(self.scores[rows], self.signatures[rows])


@dataclass(frozen=True)
class Units:
    """What `signature.variations` does to this model's outputs."""

    changes: np.ndarray
    """Differences of signatures, [M, D]."""
    variance: np.ndarray
    """Of each feature under those changes, and never zero."""
    block_sizes: list[int]
    is_probability: bool
    score_change: float

    @classmethod
    def between(cls, plain: Measured, varied: Measured, block_sizes: list[int], threshold: float) -> "Units":
        changes = np.nan_to_num(varied.signatures.astype(float) - plain.signatures, posinf=0, neginf=0)
        variance = np.mean(changes**2 + TINY * plain.signatures**2, axis=0) + TINY**2
        scores = np.array([plain.scores, varied.scores])
        scores = np.where(np.isfinite(scores), scores, plain.scores)
        is_probability = bool(0 < threshold < 1 and not ((scores < 0) | (scores > 1)).any())
        moves = np.diff(_logit(scores) if is_probability else scores, axis=0)
        return cls(changes, variance, block_sizes, is_probability, float(np.abs(moves).mean()))

    def weights(self, further_variance: np.ndarray | float = 0) -> np.ndarray:
        """Scales a difference of signatures so that a usual change has length 1, with an equal share from each block.

        Steady features count for more, but the block's mean keeps one that happened not to move from counting for all.
        """
        blocks = np.split(self.variance + further_variance, np.cumsum(self.block_sizes)[:-1])
        softened = [(block + block.mean()) * np.sum(block / (block + block.mean())) for block in blocks]
        return (len(blocks) * np.concatenate(softened)) ** -0.5

    def margins(self, scores: np.ndarray, threshold: float) -> np.ndarray:
        """How far scores lie above the threshold, on a scale that does not saturate."""
        return _logit(scores) - _logit(np.array(threshold)) if self.is_probability else scores - threshold


def strays(bona_fide: Measured, units: Units) -> np.ndarray:
    """Which captures are so unlike the rest that they may be attacks in the wrong folder."""
    distances = _from_middle(bona_fide, units)
    return distances > max(STRAY * np.median(distances), WIDEST)


def is_too_varied(bona_fide: Measured, units: Units) -> bool:
    """Whether a region around all of these captures would hold much else."""
    return bool(np.median(_from_middle(bona_fide, units)) > WIDEST)


def _from_middle(captures: Measured, units: Units) -> np.ndarray:
    scaled = captures.signatures * units.weights()
    return np.linalg.norm(scaled - np.median(scaled, axis=0), axis=1)


def _logit(probabilities: np.ndarray) -> np.ndarray:
    # The limits keep every shift within what a float32 can take the exponential of.
    inside = probabilities.astype(float).clip(1e-15, 1 - TINY / 2)
    return np.log(inside / (1 - inside))
