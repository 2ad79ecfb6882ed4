"""Choosing the face detector, and the two that need no weights of facepad's."""

import threading
from pathlib import Path
from typing import Literal, get_args

import cv2
import numpy as np

from facepad.errors import InputError
from facepad.faces.blazeface import BlazeFace
from facepad.faces.face import Box, Detector, Face, overlap, sizeable
from facepad.faces.mtcnn import Mtcnn
from facepad.faces.upright import UprightCheck

DetectorKind = Literal["blazeface", "mtcnn", "yunet", "box"]
DEFAULT_DETECTOR: DetectorKind = "blazeface"


class YuNet:
    LONGEST_SIDE = 320
    """YuNet was trained on faces of up to about 300 pixels."""

    def __init__(self, file: Path) -> None:
        try:
            graph = np.fromfile(file, np.uint8)
            self._network = cv2.FaceDetectorYN.create("onnx", graph, np.empty(0, np.uint8), (320, 320), 0.7)
        except (OSError, cv2.error) as error:
            raise InputError(
                f"{file}: not 'blazeface', 'mtcnn', 'box' or a YuNet file that OpenCV can load ({error})"
            ) from None
        # OpenCV's detector keeps the input size as state.
        self._lock = threading.Lock()

    def detect(self, rgb: np.ndarray) -> list[Face]:
        reduction = max(max(rgb.shape[:2]) / self.LONGEST_SIDE, 1)
        size = (max(round(rgb.shape[1] / reduction), 1), max(round(rgb.shape[0] / reduction), 1))
        bgr = cv2.cvtColor(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2BGR)
        with self._lock:
            self._network.setInputSize(size)
            _, rows = self._network.detect(bgr)
        found = np.reshape([] if rows is None else rows, (-1, 15)).astype(float)
        faces = [Face(tuple(row[:4].tolist()), row[4:14].reshape(5, 2), row[14]) for row in found]
        return sizeable([face.moved(reduction) for face in faces])

    def refine(self, rgb: np.ndarray, box: Box) -> Face | None:
        return next((face for face in self.detect(rgb) if overlap(face.box, box) > 0.5), None)


class CallersBox:
    """No detector at all: the caller vouches that their box holds a face."""

    def detect(self, rgb: np.ndarray) -> list[Face]:
        raise InputError("With the detector 'box', every check needs box=(x, y, width, height).")

    def refine(self, rgb: np.ndarray, box: Box) -> Face | None:
        return Face.filling(box)


def detector_kind(name: str | Path) -> DetectorKind:
    """What a card says of a detector. Anything but a kind's own name is the path of a YuNet file."""
    return next((kind for kind in get_args(DetectorKind) if kind == name), "yunet")


def open_detector(name: str | Path) -> Detector:
    """`blazeface`, `mtcnn`, `box`, or the path of a YuNet ONNX file."""
    if name == "blazeface":
        return BlazeFace()
    if name == "yunet":
        raise InputError(
            "This model finds faces with YuNet, which facepad does not ship. "
            "Name its ONNX file with --detector FILE, or with detector= in Python."
        )
    return UprightCheck(Mtcnn() if name == "mtcnn" else CallersBox() if name == "box" else YuNet(Path(name)))
