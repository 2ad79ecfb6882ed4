"""Finding a face again by its pixels, which costs far less than a network."""

import cv2
import numpy as np

from facepad.faces.face import Face
from facepad.faces.resampling import Pyramid, upright

SIZE = 40
"""The template's side in its own pixels. It covers the face, and little of what lies behind."""
MARGIN = 6
"""How far the face is sought each way, in the same pixels."""
LEAST_MATCH = 0.96
"""The correlation below which the face may have turned, come nearer or been replaced."""


class Template:
    """A face as the detector last measured it."""

    def __init__(self, pyramid: Pyramid, face: Face) -> None:
        self._face, self._shape = face, pyramid.picture.shape
        self._step, self._shift = max(face.side / SIZE, 1e-3), np.zeros(2)
        self._pixels = self._cut(pyramid, SIZE)

    def find(self, pyramid: Pyramid) -> Face | None:
        """The same face, if it has done no more than shift a little since it was last found."""
        if pyramid.picture.shape != self._shape:
            return None
        matches = cv2.matchTemplate(self._cut(pyramid, SIZE + 2 * MARGIN), self._pixels, cv2.TM_CCOEFF_NORMED)
        _, match, _, place = cv2.minMaxLoc(matches)
        offset = np.subtract(place, MARGIN)
        # At the edge, a better match may lie beyond. A blank template also has its first best match there.
        if match < LEAST_MATCH or np.abs(offset).max() == MARGIN:
            return None
        self._shift += self._step * offset
        return self._face.moved(1, (self._shift.item(0), self._shift.item(1)))

    def _cut(self, pyramid: Pyramid, size: int) -> np.ndarray:
        left, top = self._face.centre + self._shift - self._step * size / 2
        patch = pyramid.sample(upright(self._step, left, top), (size, size), extend=True)
        return cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY)
