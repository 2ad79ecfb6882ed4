"""Error rates at a threshold. Non-responses stay out of APCER and BPCER and are counted beside them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from facepad.metrics.scores import Scores
from facepad.metrics.thresholds import EPC_WEIGHTS, Rule, choose_threshold, equal_error_index

FIXED_APCERS = (0.1, 0.05, 0.01)


def rates(scores: Scores, threshold: float) -> dict[str, Any]:
    """Rates as fractions, with the counts behind them, ready for JSON. A rate that has no samples is None."""
    bona_fide_count = int(scores.bona_fide.sum())
    bona_fide = _counts(scores.sorted_bona_fide, bona_fide_count, threshold)
    attack = _counts(scores.sorted_attacks, len(scores) - bona_fide_count, threshold)
    by_type = {
        name: _counts(scores.sorted_by_type[name], len(rows), threshold) for name, rows in scores.rows_by_type.items()
    }
    apcer_by_type = {name: c["accepted"] / c["scored"] for name, c in by_type.items() if c["scored"]}
    worst_type = max(apcer_by_type, key=apcer_by_type.__getitem__, default=None)
    apcer = max(apcer_by_type.values(), default=None)
    apcer_pooled = _share(attack["accepted"], attack["scored"])
    bpcer = _share(bona_fide["rejected"], bona_fide["scored"])
    return {
        "bpcer": bpcer,
        "apcer": apcer,
        "worst_type": worst_type,
        "apcer_pooled": apcer_pooled,
        "apcer_by_type": apcer_by_type,
        "acer": _mean(apcer, bpcer),
        "hter": _mean(apcer_pooled, bpcer),
        **_threshold_free_rates(scores),
        "bpcer_fail_closed": _share(bona_fide["total"] - bona_fide["accepted"], bona_fide["total"]),
        "bpnrr": _share(bona_fide["no_response"], bona_fide["total"]),
        "apnrr": _share(attack["no_response"], attack["total"]),
        "apnrr_by_type": {name: c["no_response"] / c["total"] for name, c in by_type.items()},
        "counts": {"bona_fide": bona_fide, "attack": attack, "by_type": by_type},
    }


def epc_points(scores: Scores, thresholds: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    """The expected performance curve: the weights, and the HTER of `scores` (both classes) at `epc_thresholds(dev)`."""
    bpcer = scores.sorted_bona_fide.searchsorted(thresholds) / len(scores.sorted_bona_fide)
    apcer = 1 - scores.sorted_attacks.searchsorted(thresholds) / len(scores.sorted_attacks)
    return EPC_WEIGHTS, (apcer + bpcer) / 2


def _threshold_free_rates(scores: Scores) -> dict[str, Any]:
    if scores.curve is None:
        return {"eer": None, "auc": None, "bpcer_at_apcer": {}}
    _, accepted, rejected = scores.curve
    equal = equal_error_index(scores.curve)
    bona_fide, attacks = scores.sorted_bona_fide, scores.sorted_attacks
    # Over every operating point, the trapezoid sum is the exact rank statistic with ties counted as half.
    misordered_pairs = int(np.diff(rejected) @ (accepted[:-1] + accepted[1:])) / 2
    return {
        "eer": float(accepted[equal] / len(attacks) + rejected[equal] / len(bona_fide)) / 2,
        "auc": 1 - misordered_pairs / (len(bona_fide) * len(attacks)),
        "bpcer_at_apcer": {
            str(rate): int(bona_fide.searchsorted(choose_threshold(scores, Rule("apcer", rate)))) / len(bona_fide)
            for rate in FIXED_APCERS
        },
    }


def _counts(sorted_scores: np.ndarray, total: int, threshold: float) -> dict[str, int]:
    scored, rejected = len(sorted_scores), int(sorted_scores.searchsorted(threshold))
    return {
        "total": total,
        "scored": scored,
        "accepted": scored - rejected,
        "rejected": rejected,
        "no_response": total - scored,
    }


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _mean(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else (first + second) / 2
