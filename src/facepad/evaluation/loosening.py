"""Whether a set of scores is enough to lower a model's threshold. Raising it needs no evidence: that fails closed."""

from facepad.metrics import Rule, Scores, choose_threshold, support_warnings
from facepad.runtime import Card
from facepad.vocabulary import UNSPECIFIED

ATTACKS_TO_LOOSEN = 100
"""Of each type. Even with none of them accepted, they show only that the rate is below 3%."""
_HARMLESS_RISE = 0.01


def justified_threshold(card: Card, dev: Scores, rule: Rule) -> float:
    """The threshold that `rule` gives on `dev`, or the card's own where that would loosen it on too little data."""
    threshold = choose_threshold(dev, rule)
    return card.threshold if objections(card, dev, rule, threshold) else threshold


def objections(card: Card, dev: Scores, rule: Rule, threshold: float) -> list[str]:
    """Why `dev` does not justify the threshold that `rule` took from it. `threshold=T` is the user's own decision."""
    if threshold >= card.threshold or rule.name == "threshold":
        return []
    reasons = support_warnings(dev, rule)
    counts = {name: len(scores) for name, scores in dev.sorted_by_type.items()}
    # Attacks that the user did not sort by type may be of any.
    shown = {name: sum(counts.get(each, 0) for each in {name, UNSPECIFIED}) for name in _at_risk(card, threshold)}
    if UNSPECIFIED in shown:
        shown[UNSPECIFIED] = len(dev.sorted_attacks)
    if few := [f"{count} {name}" for name, count in shown.items() if count < ATTACKS_TO_LOOSEN]:
        reasons.append(
            f"A lower threshold takes {ATTACKS_TO_LOOSEN} scored attacks of each type that it may let through, "
            f"and the data has {', '.join(few)}."
        )
    return reasons


def _at_risk(card: Card, threshold: float) -> list[str]:
    """The attack types that the model was tested against, less those that its own scores show to be unharmed."""
    own = card.distribution.attacks if card.distribution else {}
    unharmed = {
        name
        for name, scores in own.items()
        if scores.count >= ATTACKS_TO_LOOSEN
        and scores.accepted(threshold) - scores.accepted(card.threshold) <= _HARMLESS_RISE * scores.count
    }
    return sorted({*card.tested_attack_types, *own} - unharmed)
