"""Plain statements of what a set of scores cannot show."""

import math
from typing import Any

import numpy as np

from facepad.metrics.scores import Scores
from facepad.metrics.thresholds import Rule
from facepad.metrics.units import independent_units

_FEW_UNITS = 30
_MANY_NON_RESPONSES = 0.05
_NEAR_CHANCE = 0.2
"""The distance of the AUC from a half, within which the EER is above about 35%."""


def support_warnings(dev: Scores, rule: Rule) -> list[str]:
    """Say where `dev` is too small for the threshold that `rule` takes from it."""
    if rule.name == "threshold":
        return []
    bona_fide = {"bona fide": np.flatnonzero(dev.bona_fide)}
    if rule.name == "bpcer":
        classes = bona_fide
    elif rule.name == "apcer":
        classes = {f"'{name}'": rows for name, rows in dev.rows_by_type.items()}
    else:
        classes = bona_fide | {"attack": np.flatnonzero(~dev.bona_fide)}
    units, kind = independent_units(dev)
    scored = {name: units[rows[dev.responded[rows]]] for name, rows in classes.items()}
    # The rule of three: n trials without an error show, at 95% confidence, only that the rate is below 3/n.
    needed = math.ceil(3 / max(rule.value, 1e-12)) if rule.value else _FEW_UNITS
    warnings = []
    if small := [f"{len(rows):,} {name}" for name, rows in scored.items() if len(rows) < needed]:
        warnings.append(
            f"Too little data for {rule}: the threshold rests on {_listed(small)} scores, and it takes at least "
            f"{needed:,}{' of each' if len(small) > 1 else ''}. Expect other error rates on new data."
        )
    distinct = {name: len(np.unique(rows)) for name, rows in scored.items()}
    if few := [f"{n:,} in {name}" for name, n in distinct.items() if n < min(_FEW_UNITS, len(scored[name]))]:
        warnings.append(
            f"The threshold rests on few {kind} ({_listed(few)}). Their scores resemble each other, "
            f"so it may not carry over to others. Aim for {_FEW_UNITS} or more."
        )
    if rule.name in ("bpcer", "apcer") and rule.value == 0:
        warnings.append(f"No amount of data can show a rate of zero: {rule} holds on these scores only.")
    return warnings


def split_warnings(split: str, measured: dict[str, Any]) -> list[str]:
    """What is amiss in the `rates` of one split."""
    warnings = []
    if measured["auc"] is not None and measured["auc"] < 0.5:
        warnings.append(
            f"The {split} scores seem to run the wrong way: attacks score higher than bona fide samples "
            f"(AUC {measured['auc']:.3f}). Higher must mean bona fide, so negate the scores or check the labels."
        )
    if measured["auc"] is not None and abs(measured["auc"] - 0.5) < _NEAR_CHANCE:
        warnings.append(
            f"The {split} scores are near chance (EER {measured['eer']:.0%}), so no threshold makes a usable gate. "
            "Check the labels, add people and attacks, or try another recipe."
        )
    rows = "frames and pictures" if measured["files"] else "samples"
    for key, name, rate in [("bona_fide", "bona fide", "BPCER"), ("attack", "attack", "APCER")]:
        counts = measured["counts"][key]
        if not counts["scored"]:
            warnings.append(f"The {split} set has no {name} scores, so its {rate} is unknown.")
        elif counts["no_response"] > _MANY_NON_RESPONSES * counts["total"]:
            warnings.append(
                f"In {split}, {counts['no_response']:,} of {counts['total']:,} {name} {rows} got no score. "
                f"They are never accepted, and {rate} leaves them out."
            )
    return warnings


def overlap_warnings(dev: Scores, eval: Scores) -> list[str]:
    if len(dev) == len(eval) and np.array_equal(dev.score, eval.score, equal_nan=True):
        return ["Dev and eval hold the same scores, so eval is no independent test."]
    if shared := (set(dev.column("subject")) & set(eval.column("subject"))) - {""}:
        return [f"Dev and eval share subjects ({_listed(sorted(shared))}), so the eval rates may be optimistic."]
    return []


def _listed(items: list[str]) -> str:
    shown = items if len(items) <= 5 else [*items[:4], f"{len(items) - 4:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
