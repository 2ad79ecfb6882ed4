"""How much each kind of example counts in each branch."""

from typing import NamedTuple

import numpy as np

from facepad.vocabulary import BONA_FIDE, UNSPECIFIED

REAL = "real"
MASK = "mask"
FLAT = ("print", "replay")


class Ingredient(NamedTuple):
    share: float
    """Of the generated pictures."""
    weight: float
    """Of all of them together, where the real live frames weigh 1."""


INGREDIENTS = {
    "light": Ingredient(0.10, 0.12),
    "camera": Ingredient(0.06, 0.05),
    "look": Ingredient(0.11, 0.15),
    "room": Ingredient(0.11, 0.2),
    "attack_camera": Ingredient(0.07, 0.07),
    "cutout": Ingredient(0.24, 0.7),
    "paper_head": Ingredient(0.2, 0.7),
    "moulded": Ingredient(0.11, 0.4),
    "paper": Ingredient(0.15, 0.3),
    "screen": Ingredient(0.15, 0.3),
}
ENOUGH_FLAT = 30
"""With this many real prints, or real screens, generated ones do more harm than good."""
KIN = 0.3
"""How much screens count as attacks for the print branch, and prints for the replay branch: they look much alike."""
FOILS = 0.15
"""How much each counts as no mask. Otherwise that branch learns any oddity of a picture, and misses real masks."""


def branch_names(families: np.ndarray) -> tuple[str, ...]:
    return tuple(sorted(set(families.tolist()) - {BONA_FIDE, UNSPECIFIED}))


def example_weights(families: np.ndarray, kinds: np.ndarray, host_weights: np.ndarray) -> np.ndarray:
    """Generated examples of one kind weigh the same, since their hosts were drawn by weight."""
    weights = np.where(kinds == REAL, host_weights, 0.0)
    live = weights[families == BONA_FIDE].sum()
    for kind in set(kinds.tolist()) - {REAL}:
        weights[kinds == kind] = INGREDIENTS[kind].weight * live / (kinds == kind).sum()
    return weights


def signed_weights(branch: str, families: np.ndarray, kinds: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Positive for what the branch should fire on, and negative for what it should not. Each side sums to a half."""

    def whole(rows: np.ndarray) -> np.ndarray:
        return weights * rows / (weights[rows].sum() or 1)

    attacks, others = whole(families == branch), whole(families == BONA_FIDE)
    if branch == MASK:
        others += FOILS * sum(whole(families == family) for family in (*FLAT, UNSPECIFIED))
    elif branch in FLAT:
        kin = np.isin(families, FLAT) & (families != branch) & np.isin(kinds, (REAL, "attack_camera"))
        attacks += KIN * whole(kin) + whole(families == UNSPECIFIED)
    return (attacks / attacks.sum() - others / others.sum()) / 2
