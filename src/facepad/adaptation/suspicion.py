"""Labels that the model has good reason to doubt. A refit would otherwise learn to accept an attack."""

import numpy as np

from facepad.adaptation.memory import Memory
from facepad.errors import InputError
from facepad.phrases import counted, listing
from facepad.vocabulary import BONA_FIDE

SWAPPED = 0.7
"""The share of pairs in which the attack outscores the bona fide capture."""
TYPICAL_ATTACK = 0.8
"""A live face that is wrongly rejected seldom scores below this quantile of the remembered attacks."""
_REMEDY = "Check the folders' names or the manifest's labels. If they are right, say so with --trust-labels."


def refuse_swapped(scores: np.ndarray, bona_fide: np.ndarray, threshold: float) -> None:
    live, attacks = scores[bona_fide], scores[~bona_fide]
    if len(attacks) and (attacks[:, None] > live).mean() > SWAPPED and np.median(live) < threshold:
        raise InputError(
            f"The labels look swapped: the model accepts {(attacks >= threshold).sum()} of the "
            f"{counted(len(attacks), 'attack')} and {(live >= threshold).sum()} of the "
            f"{counted(len(live), 'bona fide capture')}. {_REMEDY}"
        )


def clear_attacks(scores: np.ndarray, bona_fide: np.ndarray, memory: Memory, threshold: float) -> np.ndarray:
    """Which bona fide captures score as attacks commonly do. Raises if most do."""
    remembered = memory.scores[memory.names != BONA_FIDE]
    typical = min(np.quantile(remembered, TYPICAL_ATTACK), threshold) if remembered.size else -np.inf
    suspect = bona_fide & (scores < typical)
    if suspect.sum() > bona_fide.sum() / 2:
        raise InputError(
            f"The labels look wrong: {suspect.sum()} of the {counted(bona_fide.sum(), 'bona fide capture')} score "
            f"as attacks commonly do. {_REMEDY}"
        )
    return suspect


def on_left_out(names: list[str]) -> str:
    heading = f"Left out {counted(len(names), 'bona fide capture')} that the model takes for clear attacks. {_REMEDY}"
    return listing(heading, list(dict.fromkeys(names)), most=5)
