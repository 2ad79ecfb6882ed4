"""A steady verdict on live frames."""

from collections import deque
from dataclasses import replace
from time import monotonic
from typing import TYPE_CHECKING

import cv2
import numpy as np

from facepad.errors import InputError
from facepad.faces import Crop, Cropper, Reason, join_clip, overlap
from facepad.media import ColorOrder, Frame, Limits, Source, open_recording
from facepad.runtime.decision import decide, mean_attack_scores, undetermined
from facepad.runtime.result import Result

if TYPE_CHECKING:
    from facepad.runtime.model import Model

WINDOW = 7
LONGEST_PAUSE = 2.0
"""Seconds without a frame after which anyone could have taken the last face's place."""
LEAST_OVERLAP = 0.6
LEAST_LIKENESS = 0.7


class Stream:
    """Judges one camera's frames in order, on the last few scores of the face in view.

    Acceptance takes three passing frames in a row from a new face, or six of the last seven. It ends when half of the
    window fails, and at once when the face is lost, jumps or changes. Not for sharing between threads.
    """

    def __init__(self, model: "Model") -> None:
        self._model = model
        self._cropper = Cropper(model.card.cropping, model.detector)
        self._clip: deque[Crop] = deque(maxlen=model.card.cropping.clip)
        self._window: deque[Result] = deque(maxlen=WINDOW)
        self._last = undetermined(model.card, Reason.TOO_FEW_FRAMES)
        self._last_answered = monotonic()

    def check(self, source: Source | Frame, *, color: ColorOrder | None = None) -> Result:
        """Take the next frame, in any form that `Model.check` takes a picture, and give the verdict so far."""
        if monotonic() - self._last_answered > LONGEST_PAUSE:
            self._start_afresh(Reason.TOO_FEW_FRAMES)
        try:
            crop = self._cropper.crop(
                source if isinstance(source, Frame) else _one_frame(source, color, self._model.limits)
            )
        except InputError:
            self._start_afresh(Reason.UNREADABLE)
            raise
        if crop.reason and not crop.unlit:
            self._start_afresh(crop.reason)
            self._last = replace(self._last, box=crop.box)
        elif not crop.unlit:
            self._last = self._add(crop)
        self._last_answered = monotonic()
        return self._last

    def _start_afresh(self, reason: Reason) -> None:
        self._clip.clear()
        self._window.clear()
        self._last = undetermined(self._model.card, reason)

    def _add(self, crop: Crop) -> Result:
        card = self._model.card
        if self._clip and not _same_face(self._clip[-1], crop):
            self._start_afresh(Reason.TOO_FEW_FRAMES)
        self._clip.append(crop)
        if len(self._clip) == card.cropping.clip:
            result = self._model.judge(join_clip(self._clip))
            if result.reason:
                self._start_afresh(result.reason)
                return result
            self._window.append(result)
        scores = sorted(result.score for result in self._window if result.score is not None)
        if len(scores) < min(card.pooling.min_frames, WINDOW):
            return undetermined(card, Reason.TOO_FEW_FRAMES, crop.box)
        # Staying accepted takes less than becoming accepted, which is what keeps the verdict from flickering.
        forgiven = (len(scores) - 1) // 2 if self._last else len(scores) // WINDOW
        return decide(card, scores[forgiven], mean_attack_scores(card, self._window), crop.box)


def _one_frame(source: Source, color: ColorOrder | None, limits: Limits) -> Frame:
    recording = open_recording(source, color=color, limits=limits)
    if recording.is_video:
        raise InputError("A stream takes one frame at a time. Pass a whole video to Model.check.")
    return replace(next(recording.frames), time=monotonic())


def _same_face(before: Crop, now: Crop) -> bool:
    """Whether the face stayed in place and every view of it still looks much the same."""
    assert before.box and now.box and before.pixels is not None and now.pixels is not None
    return overlap(before.box, now.box) >= LEAST_OVERLAP and all(
        _outline(earlier) @ _outline(later) >= LEAST_LIKENESS
        for earlier, later in zip(before.pixels, now.pixels, strict=True)
    )


def _outline(view: np.ndarray) -> np.ndarray:
    """A coarse copy with no mean and unit length, so that a product of two is their correlation."""
    coarse = cv2.resize(np.ascontiguousarray(view[::2, ::2, 0]), (16, 16), interpolation=cv2.INTER_AREA).ravel()
    centred = coarse - coarse.mean()
    return centred / max(np.sqrt(centred @ centred), 1e-9)
