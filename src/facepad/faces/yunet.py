"""YuNet (Wu, Peng and Yu 2023) through OpenCV, from a file that the user brings."""

import math
import threading
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from facepad.errors import InputError
from facepad.faces.face import SIZEABLE, Box, Face, overlap, sizeable

FIRST_SIDE = 320
"""The first search reduces the long side to this, since YuNet was trained on faces of up to about 300 pixels."""
SMALLEST_SEEN = 20
"""The side, in the network's pixels, down to which it finds faces reliably."""
LEVEL_RATIO = 3
LEAST_REDUCTION = 2
"""Reading a picture more finely than this would only find faces that are too small to judge."""
TILE, TILE_OVERLAP = 640, 160
"""Reading in tiles bounds the memory. A face too large for their overlap shows in a coarser search."""
CONFIDENCE, SURE = 0.7, 0.85
"""Among the many small places of a finer search, some look a little like a face."""
SAME_FACE = 0.5


class YuNet:
    def __init__(self, file: Path) -> None:
        # OpenCV's detector keeps the input size as state.
        self._lock = threading.Lock()
        try:
            graph = np.fromfile(file, np.uint8)
            self._network = cv2.FaceDetectorYN.create("onnx", graph, np.empty(0, np.uint8), (320, 320), CONFIDENCE)
            # OpenCV loads any graph, and only a run shows that it is some other network.
            self._faces_in(np.zeros((FIRST_SIDE // 2, FIRST_SIDE, 3), np.uint8))
        except (OSError, cv2.error) as error:
            cause = error.strerror if isinstance(error, OSError) else error.err
            raise InputError(
                f"{file}: not 'blazeface', 'blazeface-quick', 'mtcnn', 'box' or a YuNet file that OpenCV can run "
                f"({cause})"
            ) from None

    def detect(self, rgb: np.ndarray) -> list[Face]:
        """Look for large faces first, and for smaller ones only down to the size at which they could count."""
        reduction = max(max(rgb.shape[:2]) / FIRST_SIDE, 1)
        faces = list(self._search(rgb, reduction))
        while reduction > LEAST_REDUCTION and _smallest_that_counts(faces) < SMALLEST_SEEN * reduction:
            reduction = max(reduction / LEVEL_RATIO, LEAST_REDUCTION)
            for face in sorted(self._search(rgb, reduction), key=lambda face: -face.side):
                if face.confidence >= SURE and all(overlap(face.box, known.box) <= SAME_FACE for known in faces):
                    faces.append(face)
        return sizeable(faces)

    def refine(self, rgb: np.ndarray, box: Box) -> Face | None:
        return next((face for face in self.detect(rgb) if overlap(face.box, box) > SAME_FACE), None)

    def _search(self, rgb: np.ndarray, reduction: float) -> Iterator[Face]:
        height, width = (max(round(side / reduction), 1) for side in rgb.shape[:2])
        bgr = cv2.cvtColor(cv2.resize(rgb, (width, height), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2BGR)
        for top, left in product(_tile_starts(height), _tile_starts(width)):
            for face in self._faces_in(bgr[top : top + TILE, left : left + TILE]):
                yield face.moved(reduction, (left * reduction, top * reduction))

    def _faces_in(self, bgr: np.ndarray) -> list[Face]:
        with self._lock:
            self._network.setInputSize((bgr.shape[1], bgr.shape[0]))
            _, rows = self._network.detect(np.ascontiguousarray(bgr))
        found = np.reshape([] if rows is None else rows, (-1, 15)).astype(float)
        return [Face(tuple(row[:4].tolist()), row[4:14].reshape(5, 2), row[14]) for row in found]


def _smallest_that_counts(faces: list[Face]) -> float:
    return SIZEABLE * max((face.side for face in faces), default=0)


def _tile_starts(length: int) -> list[int]:
    last = max(length - TILE, 0)
    return np.linspace(0, last, math.ceil(last / (TILE - TILE_OVERLAP)) + 1, dtype=int).tolist()
