"""A detector object that the caller brings."""

import reprlib
import threading
from typing import Any

import numpy as np

from facepad.errors import FacepadError
from facepad.faces.face import Box, Detector, Face, sizeable


class OwnDetector:
    """Asks the caller's detector from one thread at a time, and puts its faces in the order that facepad relies on."""

    def __init__(self, detector: Detector) -> None:
        self._detector, self._lock = detector, threading.Lock()

    def detect(self, rgb: np.ndarray) -> list[Face]:
        with self._lock:
            found = self._detector.detect(rgb)
        if not isinstance(found, list | tuple):
            raise FacepadError(
                f"detector.detect must give a list, empty if there is no face, not {reprlib.repr(found)}."
            )
        return sizeable([_as_face(each) for each in found])

    def refine(self, rgb: np.ndarray, box: Box) -> Face | None:
        with self._lock:
            found = self._detector.refine(rgb, box)
        return None if found is None else _as_face(found)


def _as_face(found: Any) -> Face:
    # Not an InputError, which a batch would put down to the picture.
    if not (isinstance(found, Face) and np.shape(found.box) == (4,) and np.shape(found.landmarks) == (5, 2)):
        raise FacepadError(
            "The detector must give each face as facepad.Face(box, landmarks), with four numbers and five points, "
            f"or as Face.filling(box). It gave {reprlib.repr(found)}."
        )
    x, y, width, height = map(float, found.box)
    return Face((x, y, width, height), np.asarray(found.landmarks, float), float(found.confidence))
