"""Judging a camera's frames as they come."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from time import monotonic
from typing import TYPE_CHECKING

from facepad.arguments import check_arguments, checked
from facepad.errors import InputError
from facepad.faces import BoxLike, Crop, Cropper, Reason, Step, join_clip
from facepad.faces.continuity import USUAL_FRAME_SECONDS
from facepad.faces.cropper import refuse_unread
from facepad.faces.face import as_box
from facepad.media import ColorOrder, Frame, Source, open_recording
from facepad.runtime.attempts import Attempts
from facepad.runtime.channels import by_channel
from facepad.runtime.evidence import Sighting
from facepad.runtime.pacing import Pacing
from facepad.runtime.result import Result

if TYPE_CHECKING:
    from facepad.runtime.model import Model

OLDEST_FRAME = 1.5
"""Seconds from a frame's capture to its verdict, past which it is stale."""


class Stream:
    """Judges one camera's frames in order, as a series of verification attempts. Not for sharing between threads."""

    def __init__(self, model: Model, *, box: BoxLike | None = None, region: BoxLike | None = None) -> None:
        self._model = model
        self._cropper = Cropper(model.card.cropping, model.detector, box=box, within=region)
        self._clip: deque[Crop] = deque(maxlen=model.card.cropping.clip)
        self._attempts, self._pacing = Attempts(model.card), Pacing(model.card)
        self._count, self._time, self._arrived = 0, 0.0, monotonic()

    @property
    def latest(self) -> Result:
        """The result of the last frame, also if that was unreadable."""
        return self._attempts.latest

    def check(
        self,
        source: Source | Frame,
        *,
        color: ColorOrder | None = None,
        box: BoxLike | None = None,
        captured: float | None = None,
    ) -> Result:
        """Take the next frame, in any form that `Model.check` takes a picture, and give the verdict as it stands.

        `box` names the face in this frame. `captured` is the `time.monotonic()` at which the frame was taken.
        """
        frame = self._stamp(source if isinstance(source, Frame) else None)
        captured = next(time for time in (captured, frame.captured, self._arrived) if time is not None)
        try:
            # In here, since the None of a failed capture must end an acceptance as any unreadable frame does.
            check_arguments(Stream.check, self, source, color=color, box=box, captured=captured)
            frame = _with_pixels(frame, source, color, self._model)
            refuse_unread(frame.planes, self._model.card.cropping.sensors)
            crop = self._cropper.crop(frame, as_box(box))
        except InputError:
            self._attempts.add(self._sight(self._joined(Crop(frame, reason=Reason.UNREADABLE))))
            raise
        crop = self._joined(crop)
        if not _is_stale(captured) and self._needs_no_score(crop):
            return self._attempts.pass_over(crop)
        sighting = self._sight(crop)
        return self._attempts.add(sighting, stale=_is_stale(captured))

    @checked
    def attempts(self, frames: Iterable[Source | Frame], *, color: ColorOrder | None = None) -> Iterator[Result]:
        """Check these frames, and give only each attempt's final verdict."""
        yield from (result for frame in frames if (result := self.check(frame, color=color)).final)
        if (unfinished := self._attempts.end()) is not None:
            yield unfinished

    def _stamp(self, given: Frame | None) -> Frame:
        """The next frame's number and time. Bare pictures that come faster than a camera's are taken as a video's."""
        frame = given or Frame({}, self._count)
        before, self._arrived = self._arrived, monotonic()
        self._count += 1
        self._time = self._time + max(self._arrived - before, USUAL_FRAME_SECONDS) if frame.time is None else frame.time
        return replace(frame, time=self._time)

    def _needs_no_score(self, crop: Crop) -> bool:
        if crop.reason or crop.step not in (Step.MOVED, Step.HELD):
            return False
        attempts, now = self._attempts, self._time
        return attempts.is_refusing(now) or self._pacing.vouches_for(crop, attempts.rest(now))

    def _sight(self, crop: Crop) -> Sighting:
        sighting = Sighting.of(crop, self._model.judge(crop))
        self._pacing.note(crop, sighting)
        return sighting

    def _joined(self, crop: Crop) -> Crop:
        """With the frames before it, for a model that reads clips."""
        if not crop.reason:
            self._clip.append(crop)
            is_full = len(self._clip) == self._clip.maxlen
            crop = join_clip(self._clip) if is_full else replace(crop, reason=Reason.TOO_FEW_FRAMES)
        elif crop.step is not Step.UNLIT:
            self._clip.clear()
        return crop


def _is_stale(captured: float) -> bool:
    return monotonic() - captured > OLDEST_FRAME


def _with_pixels(stamped: Frame, source: Source | Frame, color: ColorOrder | None, model: Model) -> Frame:
    if not isinstance(source, Frame):
        recording = open_recording(by_channel(source, model.card.cropping.sensors), color=color, limits=model.limits)
        if recording.is_video:
            raise InputError("A stream takes one frame at a time. Pass a whole video to Model.check.")
        source = next(recording.frames)
    # Capture loops reuse their buffer, in which every frame would look like the one before.
    return replace(stamped, planes={name: plane.copy() for name, plane in source.planes.items()}, scale=source.scale)
