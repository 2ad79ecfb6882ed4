"""Dealing whole subjects into parts, so that each part gets its share of every class and attack type."""

import random
from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from facepad.data.sample import Sample

# A stratum is a class (True for bona fide), an attack type, or None for the samples wanted in the last part.
Stratum = bool | str | None

# Costs, in order of what matters: a wanted sample in the last part, a class in every part, a type in the first part,
# a type in the others, and last the shares.
_MISSING_WANTED, _MISSING_CLASS, _MISSING_TYPE_IN_FIRST, _MISSING_TYPE = 1e8, 1e6, 1e3, 10.0
# Deals this close in cost count as equal, which leaves the choice to the seed. It is about 2.5 points of share.
_TOLERANCE = 0.004
_MOST_ATTEMPTS, _UNITS_OVER_ALL_ATTEMPTS, _MOST_PASSES = 20, 2000, 10


def deal(
    samples: Sequence[Sample],
    shares: Sequence[float],
    seed: int,
    unit_of: Callable[[Sample], Hashable],
    wanted_last: Callable[[Sample], bool] | None = None,
) -> list[list[Sample]]:
    """One part for each share, never dividing a unit. The order of `samples` has no bearing on who goes where."""
    units: dict[Hashable, Counter[Stratum]] = {}
    for sample in samples:
        counts = units.setdefault(unit_of(sample), Counter())
        counts[sample.bona_fide] += 1
        if not sample.bona_fide:
            counts[sample.category] += 1
        if wanted_last and wanted_last(sample):
            counts[None] += 1
    keys = sorted(units, key=str)
    generator = random.Random(seed)
    attempts = max(1, min(_MOST_ATTEMPTS, _UNITS_OVER_ALL_ATTEMPTS // max(1, len(keys))))
    orders = (generator.sample(keys, len(keys)) for _ in range(attempts))
    _, part_of = min((_attempt(units, order, shares) for order in orders), key=lambda made: made[0] // _TOLERANCE)
    parts: list[list[Sample]] = [[] for _ in shares]
    for sample in samples:
        parts[part_of[unit_of(sample)]].append(sample)
    return parts


def _attempt(
    units: dict[Hashable, Counter[Stratum]], order: Sequence[Hashable], shares: Sequence[float]
) -> tuple[float, dict[Hashable, int]]:
    """Put each unit where it costs least, and go round again until none moves."""
    totals: Counter[Stratum] = Counter()
    for counts in units.values():
        totals.update(counts)
    held: list[Counter[Stratum]] = [Counter() for _ in shares]

    def cost(part: int, stratum: Stratum, count: int) -> float:
        is_class = isinstance(stratum, bool)
        if count == 0 and stratum is None:
            return _MISSING_WANTED if part == len(shares) - 1 else _MISSING_TYPE
        if count == 0:
            return _MISSING_CLASS if is_class else _MISSING_TYPE if part else _MISSING_TYPE_IN_FIRST
        return (count / totals[stratum] - shares[part]) ** 2 / shares[part] / (1 if is_class else len(totals))

    def added_cost(part: int, counts: Counter[Stratum]) -> float:
        return sum(
            cost(part, stratum, held[part][stratum] + count) - cost(part, stratum, held[part][stratum])
            for stratum, count in counts.items()
        )

    part_of: dict[Hashable, int] = {}
    for _ in range(_MOST_PASSES):
        before = dict(part_of)
        for key in order:
            if key in part_of:
                held[part_of[key]].subtract(units[key])
            part_of[key] = min(range(len(shares)), key=lambda part: added_cost(part, units[key]))
            held[part_of[key]].update(units[key])
        if part_of == before:
            break
    return sum(cost(part, stratum, held[part][stratum]) for part in range(len(shares)) for stratum in totals), part_of
