"""What became of a face since the frame before: whether it moved, stood as only a picture does, or was replaced."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from facepad.faces.alignment import cut_views
from facepad.faces.cropping import Cropping, View
from facepad.faces.face import Face, overlap, region
from facepad.faces.resampling import Pyramid
from facepad.media import Frame

USUAL_FRAME_SECONDS = 1 / 25
"""For frames that bring no time of their own."""

SECONDS_APART = (USUAL_FRAME_SECONDS, 0.4)
LEAST_LIKENESS = (0.8, 0.5)
LEAST_OVERLAP = (0.5, 0.0)
"""These two ease off between `SECONDS_APART`, since a head turns and moves further in a longer time."""

LEAST_SHIFT = 0.025
"""The change, relative to the face's contrast, that a shift of about a 500th of its side makes."""
LEAST_CHANGE = 0.1
"""Any other change must be larger than what hard compression does to a still picture."""
LONGEST_STILLNESS = 1.0
"""In seconds. Cameras and encoders repeat frames, so a shorter standstill is no fault."""

_OUTLINE = Cropping(size=16, views=(View(scale=1.1, extend=True), View(scale=2.5, extend=True)))
_PATCH = (24, 24)


class Step(StrEnum):
    MOVED = "moved"
    HELD = "held"
    """Nothing new: the first frame, or a repeat of the one before."""
    FROZEN = "frozen"
    CHANGED = "changed"
    """This may be another face."""
    UNLIT = "unlit"
    """The frame fell between two flashes of a lamp that lights every other frame."""


@dataclass(frozen=True, eq=False)
class Look:
    """A face in one frame, and the RGB picture in which it was found."""

    frame: Frame
    pyramid: Pyramid
    face: Face

    @property
    def picture(self) -> np.ndarray:
        return self.pyramid.picture

    @cached_property
    def outline(self) -> np.ndarray:
        """The face's shading and its surroundings' colours, such that a product of two is their mean correlation."""
        face, wide = cut_views(self.pyramid, self.face, _OUTLINE).astype(np.float32)
        parts = cv2.cvtColor(face, cv2.COLOR_RGB2GRAY), cv2.resize(wide, (8, 8), interpolation=cv2.INTER_AREA)
        return np.concatenate([_unit(part).ravel() for part in parts]) / np.sqrt(len(parts))

    def follows(self, before: Look, seconds: float) -> bool:
        """Whether this could be the same face, so many seconds later. It is no face recognition."""
        least_likeness, least_overlap = (
            np.interp(seconds, SECONDS_APART, limits) for limits in (LEAST_LIKENESS, LEAST_OVERLAP)
        )
        shared = overlap(before.face.box, self.face.box)
        if shared >= least_overlap and before.outline @ self.outline >= least_likeness:
            return True
        # On a face in profile the landmarks jump about while the picture stays, so it is cut as it was before too.
        in_place = replace(self, face=before.face)
        return bool(shared >= LEAST_OVERLAP[0] and before.outline @ in_place.outline >= LEAST_LIKENESS[0])


Between = Callable[[Look, Look], Iterable[Look]]
"""The face in the frames that were passed over between two sampled ones."""


class Continuity:
    """Takes the looks of one recording in order. It keeps their pixels, so the caller must not write over those."""

    def __init__(self, between: Between = lambda before, after: ()) -> None:
        self._between = between
        self._last: Look | None = None
        self._last_moved: Look | None = None

    def step(self, look: Look) -> Step:
        before, self._last = self._last, look
        if before is None or self._last_moved is None:
            step = Step.HELD
        elif not self._is_same_face(before, look):
            step = Step.CHANGED
        elif _has_moved(self._last_moved, look):
            step = Step.MOVED
        else:
            return Step.FROZEN if _seconds(self._last_moved, look) > LONGEST_STILLNESS else Step.HELD
        self._last_moved = look
        return step

    def _is_same_face(self, before: Look, after: Look) -> bool:
        # A turn of the head and a cut look alike from afar. Only the frames in between tell them apart.
        return after.follows(before, 0) or all(
            later.follows(earlier, _seconds(earlier, later))
            for earlier, later in pairwise([before, *self._between(before, after), after])
        )


def time_of(frame: Frame) -> float:
    return frame.index * USUAL_FRAME_SECONDS if frame.time is None else frame.time


def _seconds(before: Look, after: Look) -> float:
    return time_of(after.frame) - time_of(before.frame)


def _has_moved(before: Look, after: Look) -> bool:
    """Judged on the face alone, so that a clock in the corner does not count, and in every sensor."""
    if before.picture.shape != after.picture.shape:
        return True
    shared = (before.frame.planes.keys() & after.frame.planes.keys()) - {"color"}
    if any(np.array_equal(before.frame.planes[name], after.frame.planes[name]) for name in shared):
        return False
    # One box for both, since a detector's jitter would pass for movement.
    earlier, later = (_patch(look.pyramid, before.face) for look in (before, after))
    change = later - earlier
    # Noise and compression change a picture too, but not along its edges as a shift does.
    edges = np.column_stack([slope.ravel() for slope in np.gradient(earlier)])
    shift = edges @ np.linalg.lstsq(edges, change.ravel())[0]
    return bool(np.linalg.norm(shift) >= LEAST_SHIFT or np.linalg.norm(change) >= LEAST_CHANGE)


def _patch(pyramid: Pyramid, face: Face) -> np.ndarray:
    # Several pixels to each of the patch's, so that the rounding of their levels averages out.
    picture, reduction = pyramid.level(min(face.box[2:]) / _PATCH[0] / 3)
    gray = cv2.cvtColor(region(picture, face.moved(1 / reduction).box), cv2.COLOR_RGB2GRAY).astype(np.float32)
    return _unit(cv2.resize(gray, _PATCH, interpolation=cv2.INTER_AREA))


def _unit(values: np.ndarray) -> np.ndarray:
    """With no mean and unit length, so that a change of exposure is no change."""
    centred = values - values.mean()
    return centred / max(float(np.linalg.norm(centred)), 1e-9)
