"""Weighing the frames of one face. Videos, streams and evaluation all go by these rules."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from statistics import fmean

import numpy as np

from facepad.faces import Crop, Reason, Step, as_picture, reference_channel
from facepad.faces.continuity import time_of
from facepad.faces.face import region
from facepad.runtime.card import Card
from facepad.runtime.decision import decide, undetermined
from facepad.runtime.result import Result, Verdict

LEAST_USABLE = Fraction(2, 3)
MOST_FAILING = Fraction(1, 4)
FRAMES_FOR_A_GLITCH = 20
"""Among this many frames or more, a single one that is clearly an attack is put down to the camera."""
LEAST_MOVES = 2
FACE_MARGIN = 0.25


@dataclass(frozen=True, eq=False)
class Sighting:
    """One frame's own verdict, with what the rules need to know besides."""

    result: Result
    step: Step | None = None
    close: bool = False
    face: np.ndarray | None = None

    @classmethod
    def of(cls, crop: Crop, result: Result) -> Sighting:
        placed = replace(result, frame=crop.frame.index, time=time_of(crop.frame))
        return cls(placed, crop.step, crop.close, _cut_out(crop) if result else None)

    @property
    def is_doubtful(self) -> bool:
        """The model scored the frame, and the score was not good enough for so close a face."""
        return self.result.reason is Reason.TOO_CLOSE

    @property
    def fault(self) -> Reason | None:
        return self.result.reason or (Reason.FROZEN if self.step is Step.FROZEN else None)


def clear_attack_below(card: Card) -> float:
    """The score under which a frame is clearly an attack, in the model's own scale.

    The card's first two EPC thresholds are the lowest score that a live face got, and the one below which attacks were
    19 times as common as live faces. This is midway between them. Without them, every failing frame counts as clear.
    """
    return min(fmean(card.calibration.epc_thresholds[:2] or [math.inf]), card.threshold)


def is_clear_attack(card: Card, result: Result) -> bool:
    return result.score is not None and result.score < clear_attack_below(card)


def shows_clear_attack(card: Card, frames: Sequence[Result]) -> bool:
    """Whether no number of further frames could make up for these."""
    return sum(is_clear_attack(card, frame) for frame in frames) > 1


def weigh_scores(card: Card, frames: Sequence[Result], doubtful: int = 0) -> Result:
    """The verdict of the scored frame that decides: the lower quartile, or else one that is clearly an attack.

    `doubtful` frames count as failing, so that an attacker gains nothing from their having no score.
    """
    ranked = sorted((frame for frame in frames if frame.score is not None), key=lambda frame: frame.score or 0)
    worst = ranked[1 if len(ranked) >= FRAMES_FOR_A_GLITCH else 0]
    deciding = worst if is_clear_attack(card, worst) else ranked[int(MOST_FAILING * len(ranked))]
    assert deciding.score is not None
    failing = doubtful + sum(not frame for frame in ranked)
    if deciding and failing > MOST_FAILING * (doubtful + len(ranked)):
        return undetermined(card, Reason.TOO_CLOSE)
    return decide(card, deciding.score, deciding.attack_scores.values(), deciding.box)


def weigh(card: Card, sightings: Sequence[Sighting]) -> Result:
    """One verdict for a stretch of frames."""
    lit = [each for each in sightings if each.step is not Step.UNLIT]
    scored = [each.result for each in lit if each.result.score is not None]
    faults = Counter(each.fault for each in lit if each.fault)
    commonest = faults.most_common(1)[0][0] if faults else Reason.TOO_FEW_FRAMES
    usable = math.ceil(max(LEAST_USABLE, Fraction(str(card.pooling.min_share))) * len(lit))
    enough = max(math.ceil(card.pooling.min_frames / card.cropping.clip), usable)
    if len(scored) < enough:
        return undetermined(card, commonest)
    result = weigh_scores(card, scored, faults[Reason.TOO_CLOSE])
    if result.verdict is not Verdict.BONA_FIDE:
        return result
    steps = Counter(each.step for each in lit)
    if faults[Reason.MULTIPLE_FACES]:
        # A recogniser may be handed any frame, including the one in which a photo was held up.
        return undetermined(card, Reason.MULTIPLE_FACES)
    if steps[Step.CHANGED]:
        return undetermined(card, Reason.FACE_CHANGED)
    if len(lit) - faults.total() < enough:
        return undetermined(card, commonest)
    if steps[Step.MOVED] < min(LEAST_MOVES, len(scored) - 1):
        return undetermined(card, Reason.FROZEN)
    best = max((each for each in lit if each.result), key=lambda each: each.result.score or 0)
    box = best.result.box
    return replace(result, box=box, best_frame=best.result.frame, best_box=box, best_face=best.face)


def pool(card: Card, sightings: Sequence[Sighting]) -> Result:
    """The verdict on a video, which is one attempt from its first frame to its last."""
    return replace(weigh(card, sightings), frames=tuple(each.result for each in sightings))


def _cut_out(crop: Crop) -> np.ndarray | None:
    if crop.face is None:
        return None
    x, y, width, height = crop.face.box
    across, down = FACE_MARGIN * width, FACE_MARGIN * height
    plane = crop.frame.planes[reference_channel(crop.frame)]
    return as_picture(region(plane, (x - across, y - down, width + 2 * across, height + 2 * down))).copy()
