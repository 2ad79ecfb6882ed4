"""What a check returns."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np

from facepad.faces import Reason


class Verdict(StrEnum):
    BONA_FIDE = "bona_fide"
    ATTACK = "attack"
    UNDETERMINED = "undetermined"


@dataclass(frozen=True, slots=True)
class Result:
    """The verdict on a picture, a video or one of its frames. It is true only when bona fide."""

    verdict: Verdict
    score: float | None
    """Higher is more bona fide, and accepted from `threshold` up. None when undetermined."""
    threshold: float
    attack_type: str | None = None
    """For an attack and a model with branches: the family that fired, or "unknown" when none did."""
    reason: Reason | None = None
    """Why the verdict is undetermined."""
    advice: str | None = None
    box: tuple[int, int, int, int] | None = None
    """The face's left, top, width and height in the upright picture."""
    attack_scores: dict[str, float] = field(default_factory=dict)
    """Each branch's score from 0 to 1. Like `score`, they rise towards bona fide."""
    frame: int | None = None
    """For a frame of a video or a stream, its number, counted from 0."""
    frames: tuple[Result, ...] = ()
    """For a video, the result of each frame that was looked at."""
    time: float | None = None
    """For a frame of a video, its time in seconds."""
    best_frame: int | None = None
    """For an accepted video or attempt, the number of the frame to hand to a recogniser."""
    best_box: tuple[int, int, int, int] | None = None
    best_face: np.ndarray | None = field(default=None, compare=False, repr=False)
    """That frame's face with a margin, as uint8 RGB."""
    attempt: int | None = None
    """In a stream, the number of the latest attempt: 0 before the first."""
    final: bool = False
    """In a stream, true for the one result with which an attempt ends."""

    def __repr__(self) -> str:
        score = None if self.score is None else float(f"{self.score:.4g}")
        shown = {"score": score, "attack_type": self.attack_type, "reason": self.reason and self.reason.value}
        details = (f"{name}={value!r}" for name, value in (shown | {"box": self.box}).items() if value is not None)
        return f"Result({', '.join([repr(self.verdict.value), *details])})"

    def __bool__(self) -> bool:
        return self.verdict is Verdict.BONA_FIDE

    @property
    def skipped_frames(self) -> int:
        return sum(frame.score is None for frame in self.frames)

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON-ready data, as the CLI and the service give them."""
        table: dict[str, Any] = {
            "verdict": self.verdict.value,
            "score": self.score,
            "threshold": self.threshold,
            "attack_type": self.attack_type,
            "reason": self.reason and self.reason.value,
            "advice": self.advice,
            "box": self.box and list(self.box),
            "attack_scores": self.attack_scores,
        }
        if self.frame is not None:
            table["frame"] = self.frame
        if self.time is not None:
            table["time"] = self.time
        if self.best_frame is not None:
            table |= {"best_frame": self.best_frame, "best_box": self.best_box and list(self.best_box)}
        if self.attempt is not None:
            table |= {"attempt": self.attempt, "final": self.final}
        if self.frames:
            table |= {"skipped_frames": self.skipped_frames, "frames": [frame.to_dict() for frame in self.frames]}
        return table
