"""Following a face from frame to frame, which costs a fraction of a search."""

import numpy as np

from facepad.faces.face import Box, Detector, Face, overlap, region
from facepad.faces.resampling import Pyramid
from facepad.faces.template import Template

SEARCH_EVERY_FRAMES = 5
SEARCH_EVERY_SECONDS = 0.25
"""Only a search sees a second face come into view, so searches are never further apart than this."""
REGION_MARGIN = 0.5
"""A search reaches past a region by this share of its shorter side, to see the whole of a face at its edge."""
LEAST_OVERLAP_ON_ROUTE = 0.3

Route = dict[int, Face]
"""One of a recording's faces, by the number of each frame in which it was found."""


class Tracker:
    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._faces: list[Face] = []
        self._last: Pyramid | None = None
        self._template: Template | None = None
        self._followed = 0
        self._searched_at = 0.0

    def locate(self, pyramid: Pyramid, time: float | None, within: Box | None = None) -> list[Face]:
        """The sizeable faces of the next frame, largest first, whose middle lies `within`. `time` is in seconds."""
        self._followed += 1
        overdue = time is not None and not 0 <= time - self._searched_at < SEARCH_EVERY_SECONDS
        can_follow = len(self._faces) == 1 and self._followed < SEARCH_EVERY_FRAMES and not overdue
        if can_follow and (face := self._follow(pyramid)) and _lies_in(face, within):
            self._faces = [face]
        else:
            self._faces, self._template = self._search(pyramid.picture, within), None
            self._followed, self._searched_at = 0, time or 0.0
        self._last = pyramid
        return self._faces

    def _follow(self, pyramid: Pyramid) -> Face | None:
        assert self._last
        # Not cut before now, since a single picture has no use for one.
        self._template = self._template or Template(self._last, self._faces[0])
        if face := self._template.find(pyramid):
            return face
        self._template = None
        return self._detector.refine(pyramid.picture, self._faces[0].box)

    def _search(self, rgb: np.ndarray, within: Box | None) -> list[Face]:
        if within is None:
            return self._detector.detect(rgb)
        # In the whole picture, a large face outside the region would make those inside too small to count.
        x, y, width, height = within
        margin = REGION_MARGIN * min(width, height)
        part = region(rgb, (x - margin, y - margin, width + 2 * margin, height + 2 * margin))
        corner = max(round(x - margin), 0), max(round(y - margin), 0)
        found = self._detector.detect(np.ascontiguousarray(part)) if part.size else []
        return [face for face in (each.moved(1, corner) for each in found) if _lies_in(face, within)]


def _lies_in(face: Face, within: Box | None) -> bool:
    if within is None:
        return True
    offset = face.centre - within[:2]
    return bool(np.all((offset >= 0) & (offset < within[2:])))


def routes(faces_by_frame: dict[int, list[Face]]) -> list[Route]:
    """Join each frame's faces to those that were last seen in the same place."""
    found: list[Route] = []
    for index, faces in faces_by_frame.items():
        for face in faces:
            free = [route for route in found if index not in route]
            shares = [overlap(route[max(route)].box, face.box) for route in free]
            if max(shares, default=0) >= LEAST_OVERLAP_ON_ROUTE:
                free[int(np.argmax(shares))][index] = face
            else:
                found.append({index: face})
    return found
