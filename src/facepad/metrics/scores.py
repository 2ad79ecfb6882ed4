"""Scores with their labels, and the sorted views of them that every figure is read from."""

import logging
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from facepad.arguments import Expected, checked
from facepad.errors import InputError
from facepad.vocabulary import UNSPECIFIED

logger = logging.getLogger(__name__)

RESERVED_COLUMNS = ("path", "frame", "subject", "reason", "predicted_type")
# Some tools write the largest float where they mean infinity.
_LARGEST_SCORE = 1e300

Column = Annotated[np.ndarray, Expected("a list or an array", lambda values: np.ndim(values) > 0, converted=True)]


class Curve(NamedTuple):
    """Every distinct operating point, from accepting all to rejecting all. Attacks are pooled."""

    thresholds: np.ndarray
    accepted_attacks: np.ndarray
    rejected_bona_fide: np.ndarray

    @property
    def apcer(self) -> np.ndarray:
        return self.accepted_attacks / self.accepted_attacks[0]

    @property
    def bpcer(self) -> np.ndarray:
        return self.rejected_bona_fide / self.rejected_bona_fide[-1]

    def comparable_errors(self, points: int | slice = np.s_[:]) -> tuple[np.ndarray, np.ndarray]:
        """APCER and BPCER as integers over one denominator, so that ties are exact."""
        accepted, rejected = self.accepted_attacks, self.rejected_bona_fide
        return accepted[points] * rejected[-1], rejected[points] * accepted[0]


@checked
@dataclass(eq=False)
class Scores:
    """One row for each picture or frame. Do not change the arrays afterwards: their sorted views are kept."""

    score: Column
    """float64 [N], rising towards bona fide. NaN is a non-response, and so is an infinite score."""
    bona_fide: Column
    """bool [N]"""
    attack_type: Column = field(default_factory=lambda: np.empty(0))
    """str [N], empty for bona fide. Without it, every attack is of one unspecified type."""
    columns: dict[str, np.ndarray] = field(default_factory=dict)
    """str [N] each. Those outside `RESERVED_COLUMNS` are groups."""
    branch_scores: dict[str, np.ndarray] = field(default_factory=dict)
    """float64 [N] each."""
    headings: dict[str, str] = field(default_factory=dict)
    """The names of columns as the user typed them."""
    warnings: tuple[str, ...] = ()
    """What had to be assumed in reading these scores."""

    def __post_init__(self) -> None:
        self.score = self._finite_or_nan(self.score)
        if len(self.bona_fide) and np.asarray(self.bona_fide).dtype != bool:
            raise InputError("bona_fide must hold booleans: datasets disagree on what 0 and 1 mean.")
        self.bona_fide = np.asarray(self.bona_fide, dtype=bool)
        self.attack_type = _texts(self.attack_type if len(self.attack_type) else [""] * len(self.bona_fide))
        self.columns = {name: _texts(values) for name, values in self.columns.items()}
        self.branch_scores = {name: self._finite_or_nan(values) for name, values in self.branch_scores.items()}
        arrays = [self.score, self.bona_fide, self.attack_type, *self.columns.values(), *self.branch_scores.values()]
        if any(array.shape != (self.score.size,) for array in arrays):
            raise InputError(f"Scores need flat arrays of one length, not {[array.shape for array in arrays]}.")
        self.attack_type[self.attack_type == ""] = UNSPECIFIED
        self.attack_type[self.bona_fide] = ""

    def __repr__(self) -> str:
        return f"Scores({self.bona_fide.sum()} bona fide, {(~self.bona_fide).sum()} attacks)"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        """NumPy and Matplotlib see the scores themselves."""
        return np.array(self.score, dtype, copy=copy)

    def __len__(self) -> int:
        return len(self.score)

    def where(self, rows: Column) -> Scores:
        """The rows picked by a mask or by indices."""
        return Scores(
            self.score[rows],
            self.bona_fide[rows],
            self.attack_type[rows],
            {name: values[rows] for name, values in self.columns.items()},
            {name: values[rows] for name, values in self.branch_scores.items()},
        )

    def without_groups(self) -> Scores:
        columns = {name: values for name, values in self.columns.items() if name in RESERVED_COLUMNS}
        return Scores(self.score, self.bona_fide, self.attack_type, columns)

    def warn(self, warning: str) -> None:
        logger.warning("%s", warning)
        self.warnings += (warning,)

    def column(self, name: str) -> np.ndarray:
        """A column, or empty text where there is none."""
        return self.columns[name] if name in self.columns else np.full(len(self), "", dtype=object)

    @cached_property
    def responded(self) -> np.ndarray:
        return ~np.isnan(self.score)

    @cached_property
    def rows_by_type(self) -> dict[str, np.ndarray]:
        attacks = np.flatnonzero(~self.bona_fide)
        return {name: attacks[rows] for name, rows in rows_by_value(self.attack_type[attacks]).items()}

    @cached_property
    def sorted_bona_fide(self) -> np.ndarray:
        return self._sorted(np.flatnonzero(self.bona_fide))

    @cached_property
    def sorted_attacks(self) -> np.ndarray:
        # A stable sort merges runs that are sorted already.
        return np.sort(np.concatenate([[], *self.sorted_by_type.values()]), kind="stable")

    @cached_property
    def sorted_by_type(self) -> dict[str, np.ndarray]:
        return {name: self._sorted(rows) for name, rows in self.rows_by_type.items()}

    @cached_property
    def curve(self) -> Curve | None:
        """None unless both classes have scores. Thresholds lie midway between neighbouring distinct scores."""
        bona_fide, attacks = self.sorted_bona_fide, self.sorted_attacks
        if not (len(bona_fide) and len(attacks)):
            return None
        both = np.concatenate([bona_fide, attacks])
        order = both.argsort(kind="stable")  # Merges two sorted runs in linear time.
        merged = both[order]
        rejected = np.flatnonzero(np.concatenate([[True], merged[1:] != merged[:-1], [True]]))
        rejected_bona_fide = np.append(False, order < len(bona_fide)).cumsum()[rejected]
        accepted_attacks = len(attacks) - rejected + rejected_bona_fide
        thresholds = merged.take(rejected, mode="clip")
        thresholds[-1] = np.nextafter(merged[-1], np.inf)
        lower, higher = thresholds[:-2], thresholds[1:-1]
        middle = (lower + higher) / 2
        # Between neighbouring floats, the midpoint may round down and accept the lower score.
        np.copyto(higher, middle, where=middle > lower)
        return Curve(thresholds, accepted_attacks, rejected_bona_fide)

    def _finite_or_nan(self, values: ArrayLike) -> np.ndarray:
        try:
            score = np.array(values, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"Each score must be a number or None: {error}") from None
        infinite = np.abs(score) > _LARGEST_SCORE
        if infinite.any():
            self.warn(f"Infinite scores count as non-responses, never as accepted: found {infinite.sum()}.")
            score[infinite] = np.nan
        return score

    def _sorted(self, rows: np.ndarray) -> np.ndarray:
        picked = self.score[rows]
        picked.sort()
        return picked[: picked.searchsorted(np.nan)]


def number_values(values: Sequence[Hashable]) -> np.ndarray:
    """Equal values get equal numbers, from 0 in order of first appearance. Far quicker than sorting text."""
    numbers = {value: number for number, value in enumerate(dict.fromkeys(values))}
    return np.fromiter(map(numbers.__getitem__, values), np.min_scalar_type(len(numbers)), len(values))


def rows_by_value(texts: np.ndarray) -> dict[str, np.ndarray]:
    """The indices of each distinct text, in alphabetical order."""
    numbers = number_values(texts.tolist())
    parts = np.split(numbers.argsort(kind="stable"), np.cumsum(np.bincount(numbers)))[:-1]
    return dict(sorted((texts[rows[0]], rows) for rows in parts))


def _texts(values: ArrayLike) -> np.ndarray:
    # Python strings, since in a fixed-width array one long cell would widen every row.
    return np.fromiter(map(str, np.asarray(values, dtype=object)), dtype=object)
