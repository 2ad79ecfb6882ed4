"""Keeping turned faces from passing as upright, with detectors that cannot tell the two apart."""

import numpy as np

from facepad.faces.blazeface import BlazeFace
from facepad.faces.face import Box, Detector, Face


class UprightCheck:
    """A detector whose faces stay exactly as it found them, unless BlazeFace sees that they are turned.

    MTCNN, for one, draws upright landmarks on many a face that is sideways or upside down.
    """

    def __init__(self, detector: Detector) -> None:
        self._detector, self._witness = detector, BlazeFace()

    def detect(self, rgb: np.ndarray) -> list[Face]:
        if faces := self._detector.detect(rgb):
            return [self._checked(rgb, faces[0]), *faces[1:]]
        return self._turned(rgb)

    def refine(self, rgb: np.ndarray, box: Box) -> Face | None:
        face = self._detector.refine(rgb, box)
        return face and self._checked(rgb, face)

    def _checked(self, rgb: np.ndarray, face: Face) -> Face:
        seen = self._witness.refine(rgb, face.box)
        if seen is None:
            # In a turned picture, a detector may take an ear or a nose for the face.
            return next(iter(self._turned(rgb)), face)
        return face if seen.is_upright else seen

    def _turned(self, rgb: np.ndarray) -> list[Face]:
        return [face for face in self._witness.detect(rgb)[:1] if not face.is_upright]
