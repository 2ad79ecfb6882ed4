"""Thresholds that are chosen from a model's card alone, and what a change of threshold costs."""

import math
from typing import Any

from facepad.errors import InputError
from facepad.runtime.card import Calibration, Card
from facepad.runtime.distribution import Quantiles

POINTS = ("convenient", "balanced", "strict")

# Of the 21 thresholds in `epc_thresholds`, those that weigh one kind of error nine times as much as the other.
_EPC_CONVENIENT, _EPC_STRICT = 2, 18


def named_thresholds(card: Card) -> dict[str, float]:
    """The named points that this card can give, from the loosest to the strictest. `balanced` is its own threshold."""
    balanced, distribution, epc = card.threshold, card.distribution, card.calibration.epc_thresholds
    convenient = strict = balanced
    if distribution and distribution.bona_fide:
        convenient = _convenient(balanced, distribution.bona_fide, distribution.attacks)
        strict = _strict(balanced, distribution.bona_fide)
    elif len(epc) > _EPC_STRICT:
        convenient, strict = epc[_EPC_CONVENIENT], epc[_EPC_STRICT]
    points = {"convenient": min(convenient, balanced), "balanced": balanced}
    # Whoever asks for more security must not be given the same in silence.
    return points | ({"strict": strict} if strict > balanced else {})


def _convenient(balanced: float, bona_fide: Quantiles, attacks: dict[str, Quantiles]) -> float:
    """Rejects half as many live faces, as far as that lets through no more than a further tenth of any attack type."""
    halving = bona_fide.highest_rejecting_at_most(math.ceil(bona_fide.rejected(balanced) / 2))
    floors = (each.lowest_accepting_at_most(each.accepted(balanced) + each.count // 10) for each in attacks.values())
    lowest = max([halving, *floors])
    return lowest if bona_fide.rejected(lowest) < bona_fide.rejected(balanced) else balanced


def _strict(balanced: float, bona_fide: Quantiles) -> float:
    """Gives up a tenth of the live faces that `balanced` accepts. It rests on them since new attacks are unknown."""
    return bona_fide.highest_rejecting_at_most(bona_fide.rejected(balanced) + bona_fide.accepted(balanced) // 10)


def threshold_at(card: Card, at: str | float) -> float:
    """The threshold that a point's name, `threshold=T` or a number stands for."""
    text = str(at).strip().lower()
    if text in POINTS:
        if (threshold := named_thresholds(card).get(text)) is None:
            raise InputError(
                f"This model's card has no scores from which a {text} threshold follows. "
                f"Give one above {card.threshold:.6g} as threshold=T, or run `facepad calibrate` on your captures."
            )
        return threshold
    try:
        threshold = float(text.removeprefix("threshold="))
    except ValueError:
        threshold = math.nan
    if not math.isfinite(threshold):
        raise InputError(
            f"'{at}' is not an operating point. Use {', '.join(POINTS)} or threshold=T. "
            "A rule such as bpcer=0.01 needs captures: see `facepad calibrate`."
        )
    return threshold


def operating_at(card: Card, at: str | float) -> Card:
    """The card at another threshold, without the rates that were measured at the old one."""
    threshold, earlier = threshold_at(card, at), card.calibration
    if threshold == card.threshold:
        return card
    calibration = Calibration(
        rule=f"threshold={threshold}",
        data=f"no captures (chosen as {at})",
        epc_thresholds=earlier.epc_thresholds,
        warnings=(cost_of(card, threshold),),
        fingerprints=earlier.fingerprints,
    )
    return card.with_threshold(threshold).but(calibration=calibration)


def rates_at(card: Card, threshold: float) -> dict[str, Any]:
    """The rates of the model's held-out scores at a threshold, under the keys of metrics.json. None if unknown."""
    if card.distribution:
        bpcer, by_type = card.distribution.bpcer(threshold), card.distribution.apcer_by_type(threshold)
    else:
        known = card.calibration.rates if threshold == card.threshold else {}
        bpcer, by_type = known.get("bpcer"), known.get("apcer_by_type", {})
    apcer = max(by_type.values(), default=None)
    return {"threshold": threshold, "bpcer": bpcer, "apcer": apcer, "apcer_by_type": by_type}


def cost_of(card: Card, threshold: float) -> str:
    """In words, what moving the card's threshold there does to the model's held-out scores."""
    move = f"threshold of {threshold:.6g} in place of {card.threshold:.6g}"
    if not card.distribution:
        effect = "accepts more attacks" if threshold < card.threshold else "rejects more live faces"
        return f"A {move} {effect}. This model's card has no scores that would say how many."
    before, after = rates_at(card, card.threshold), rates_at(card, threshold)
    changes = [
        f"{name} attacks accepted from {before['apcer_by_type'][name]:.1%} to {rate:.1%}"
        for name, rate in after["apcer_by_type"].items()
    ]
    if after["bpcer"] is not None:
        changes.insert(0, f"live faces rejected from {before['bpcer']:.1%} to {after['bpcer']:.1%}")
    return f"On the model's held-out scores, a {move} takes {', '.join(changes)}."
