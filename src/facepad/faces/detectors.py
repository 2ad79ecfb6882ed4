"""Choosing the face detector."""

from pathlib import Path
from typing import Literal, get_args

import numpy as np

from facepad.errors import InputError
from facepad.faces.blazeface import BlazeFace
from facepad.faces.face import Box, Detector, Face
from facepad.faces.mtcnn import Mtcnn
from facepad.faces.upright import UprightCheck
from facepad.faces.yunet import YuNet

DetectorKind = Literal["blazeface", "mtcnn", "yunet", "box"]
DEFAULT_DETECTOR: DetectorKind = "blazeface"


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
