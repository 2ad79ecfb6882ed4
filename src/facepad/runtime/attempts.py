"""Verification attempts: from a camera's frames, judged one by one, to one final verdict for each try."""

import math
from dataclasses import dataclass, field, replace

from facepad.faces import Crop, Reason, Step
from facepad.faces.continuity import time_of
from facepad.runtime.card import Card
from facepad.runtime.decision import undetermined
from facepad.runtime.evidence import Sighting, is_clear_attack, shows_clear_attack, weigh, weigh_scores
from facepad.runtime.result import Result, Verdict

SHORTEST_ATTEMPT, LONGEST_ATTEMPT = 0.75, 5.0
LONGEST_PAUSE = 1.0
"""Seconds without a frame after which anyone could have taken the face's place."""
ABSENCE = 2.0
"""Seconds without a face after which whoever comes next is a new visitor."""
REST_WHILE_TRYING, REST_ONCE_ACCEPTED = 0.25, 0.5
"""Seconds for which a clear pass may stand in for the frames that follow it."""


@dataclass
class _Visit:
    """What speaks against the face in view. It outlives attempts, and a change of face, which a jerk can feign."""

    failures: list[Result] = field(default_factory=list)
    doubts: int = 0
    refusal: Result | None = None


@dataclass
class _Attempt:
    began: float
    recent: list[Sighting] = field(default_factory=list)
    """The fewest last frames that are enough for a verdict."""
    passes: list[Result] = field(default_factory=list)
    acceptance: Result | None = None


class Attempts:
    """Takes one camera's sightings in order. It has no clock but their times."""

    def __init__(self, card: Card) -> None:
        self._card = card
        self._visit = _Visit()
        self._attempt: _Attempt | None = None
        self._frame_seen = self._face_seen = -math.inf
        self._count = 0
        self.latest = replace(undetermined(card, Reason.TOO_FEW_FRAMES), attempt=0)

    def add(self, sighting: Sighting, *, stale: bool = False) -> Result:
        """The verdict as it stands after this frame."""
        frame, now = sighting.result, _time(sighting)
        broken = Reason.STALE if stale else self._break(sighting)
        if not self._is_same_visit(now):
            self._visit = _Visit()
            broken = broken or (frame.reason or Reason.INTERRUPTED if self._attempt else None)
        self._frame_seen = now
        if frame.box:
            self._face_seen = now
        if sighting.step is Step.UNLIT and not broken:
            self.latest = replace(self.latest, frame=frame.frame, final=False)
        else:
            result = self._verdict(sighting, broken)
            self.latest = replace(result, box=frame.box, frame=frame.frame, time=None, attempt=self._count)
        return self.latest

    def is_refusing(self, now: float) -> bool:
        """Whether a face at this time is refused whatever it scores."""
        return self._visit.refusal is not None and self._is_same_visit(now)

    def rest(self, now: float) -> float:
        """The seconds for which a clear pass speaks for later frames. It is 0 in doubt, and when a verdict is due."""
        if self._attempt is None or self._visit.failures or self._visit.doubts:
            return 0.0
        if self._attempt.acceptance:
            return REST_ONCE_ACCEPTED
        return REST_WHILE_TRYING if now - self._attempt.began < SHORTEST_ATTEMPT else 0.0

    def pass_over(self, crop: Crop) -> Result:
        """Take a usable frame that needs no score. The verdict stands, and the frame is no evidence either way."""
        self._frame_seen = self._face_seen = time_of(crop.frame)
        standing = self.latest if self._visit.refusal is None else self._visit.refusal
        self.latest = replace(standing, box=crop.box, frame=crop.frame.index, attempt=self._count, final=False)
        return self.latest

    def end(self) -> Result | None:
        """No more frames will come. The final verdict of the attempt that this cuts short, if there is one."""
        self.latest = replace(self._close(Reason.TOO_FEW_FRAMES), attempt=self._count)
        return self.latest if self.latest.final else None

    def _is_same_visit(self, now: float) -> bool:
        return 0 <= now - self._face_seen <= ABSENCE

    def _break(self, sighting: Sighting) -> Reason | None:
        """Why no attempt may reach across this frame."""
        if self._attempt and not 0 <= _time(sighting) - self._frame_seen <= LONGEST_PAUSE:
            return Reason.INTERRUPTED
        if sighting.fault is Reason.MULTIPLE_FACES:
            return Reason.MULTIPLE_FACES
        return Reason.FACE_CHANGED if sighting.step is Step.CHANGED else None

    def _verdict(self, sighting: Sighting, broken: Reason | None) -> Result:
        visit, frame = self._visit, sighting.result
        is_judged = frame.score is not None or sighting.is_doubtful
        if visit.refusal is not None:
            return visit.refusal if is_judged else frame
        visit.doubts += sighting.is_doubtful
        if frame.verdict is Verdict.ATTACK:
            visit.failures.append(frame)
        if self._attempt is None:
            if not is_judged and not broken:
                return frame
            if is_judged and (not broken or shows_clear_attack(self._card, visit.failures)):
                self._attempt, self._count = _Attempt(_time(sighting)), self._count + 1
        attempt = self._attempt
        if attempt and not attempt.acceptance and shows_clear_attack(self._card, visit.failures):
            return self._refuse(visit.failures)
        if attempt is None or broken:
            return self._close(broken or Reason.TOO_FEW_FRAMES)
        attempt.recent.append(sighting)
        while self._is_enough(attempt.recent[1:]):
            del attempt.recent[0]
        return self._uphold(attempt, attempt.acceptance) if attempt.acceptance else self._try(attempt)

    def _is_enough(self, sightings: list[Sighting]) -> bool:
        fewest = max(self._card.pooling.min_frames, 2)
        return len(sightings) >= fewest and _time(sightings[-1]) - _time(sightings[0]) >= SHORTEST_ATTEMPT

    def _try(self, attempt: _Attempt) -> Result:
        """Acceptance takes good recent frames, and an attempt that outweighs all that failed during the visit."""
        card, visit, recent = self._card, self._visit, attempt.recent
        last = recent[-1]
        if last.result:
            attempt.passes.append(last.result)
        scored, reason = visit.failures + attempt.passes, last.fault
        if self._is_enough(recent):
            if len(visit.failures) > len(attempt.passes) and len(scored) >= card.pooling.min_frames:
                return self._refuse(scored)
            if recent[0].result and last.result and last.step is Step.MOVED:
                # Doubts about a close face are settled once the surroundings have come into view.
                overall = weigh_scores(card, scored, visit.doubts if any(each.close for each in recent) else 0)
                if overall and (result := weigh(card, recent)):
                    attempt.acceptance, self._visit = result, _Visit()
                    return replace(result, final=True)
                reason = Reason.TOO_CLOSE if overall.reason else None
        if _time(last) - attempt.began < LONGEST_ATTEMPT:
            return undetermined(card, reason or Reason.TOO_FEW_FRAMES)
        if len(scored) >= card.pooling.min_frames and weigh_scores(card, scored).verdict is Verdict.ATTACK:
            return self._refuse(scored)
        return self._close(reason or weigh(card, recent).reason or Reason.TOO_FEW_FRAMES)

    def _uphold(self, attempt: _Attempt, acceptance: Result) -> Result:
        """An acceptance stands while the face stays usable and its recent frames pass."""
        last, frames = attempt.recent[-1], [each.result for each in attempt.recent]
        self._visit.failures = [frame for frame in frames if frame.verdict is Verdict.ATTACK]
        if last.fault or is_clear_attack(self._card, last.result) or not (now := weigh_scores(self._card, frames)):
            return self._close(last.fault or Reason.TOO_FEW_FRAMES)
        return replace(acceptance, score=now.score, attack_scores=now.attack_scores)

    def _refuse(self, scored: list[Result]) -> Result:
        self._attempt, self._visit.refusal = None, weigh_scores(self._card, scored)
        return replace(self._visit.refusal, final=True)

    def _close(self, reason: Reason) -> Result:
        attempt, self._attempt = self._attempt, None
        return replace(undetermined(self._card, reason), final=attempt is not None and attempt.acceptance is None)


def _time(sighting: Sighting) -> float:
    assert sighting.result.time is not None
    return sighting.result.time
