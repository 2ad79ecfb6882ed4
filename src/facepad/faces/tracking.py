"""Following a face from frame to frame, which costs a fraction of a search."""

import numpy as np

from facepad.faces.face import Detector, Face

SEARCH_EVERY_FRAMES = 5
SEARCH_EVERY_SECONDS = 0.25
"""Only a search sees a second face come into view, so searches are never further apart than this."""


class Tracker:
    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._faces: list[Face] = []
        self._followed = 0
        self._searched_at = 0.0

    def locate(self, rgb: np.ndarray, time: float | None) -> list[Face]:
        """The sizeable faces of the next frame, largest first. `time` is in seconds."""
        self._followed += 1
        overdue = time is not None and not 0 <= time - self._searched_at < SEARCH_EVERY_SECONDS
        can_follow = len(self._faces) == 1 and self._followed < SEARCH_EVERY_FRAMES and not overdue
        if can_follow and (face := self._detector.refine(rgb, self._faces[0].box)):
            self._faces = [face]
        else:
            self._faces, self._followed, self._searched_at = self._detector.detect(rgb), 0, time or 0.0
        return self._faces
