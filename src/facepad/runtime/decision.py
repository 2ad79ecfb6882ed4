"""From scores to verdicts. This is the only place that says bona fide; other rules can only withhold that."""

import math
from collections.abc import Iterable

from facepad.faces import Reason
from facepad.runtime.card import Card
from facepad.runtime.result import Result, Verdict

PixelBox = tuple[int, int, int, int] | None

EVEN_ODDS = 0.5
UNKNOWN = "unknown"


def undetermined(card: Card, reason: Reason, box: PixelBox = None, advice: str | None = None) -> Result:
    return Result(Verdict.UNDETERMINED, None, card.threshold, reason=reason, advice=advice or reason.advice, box=box)


def fires_below(card: Card) -> float:
    """A model that asks more than even odds of its score asks as much of each branch."""
    return card.threshold if EVEN_ODDS < card.threshold < 1 else EVEN_ODDS


def is_doubtful_when_close(card: Card, score: float) -> bool:
    return card.doubtful_when_close is not None and card.doubtful_when_close[0] < score < card.doubtful_when_close[1]


def decide(card: Card, score: float, attack_scores: Iterable[float], box: PixelBox, close: bool = False) -> Result:
    branches = dict(zip(card.attack_families, map(float, attack_scores), strict=True))
    if not all(map(math.isfinite, (score, *branches.values()))):
        return undetermined(card, Reason.NON_FINITE_SCORE, box)
    if close and is_doubtful_when_close(card, score):
        return undetermined(card, Reason.TOO_CLOSE, box)
    if score >= card.threshold:
        return Result(Verdict.BONA_FIDE, score, card.threshold, box=box, attack_scores=branches)
    family = min(branches, key=branches.__getitem__, default=None)
    if family is not None and branches[family] >= fires_below(card):
        family = UNKNOWN
    return Result(Verdict.ATTACK, score, card.threshold, family, box=box, attack_scores=branches)
