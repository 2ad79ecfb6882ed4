"""Choosing the face detector."""

import os
from pathlib import Path
from typing import Literal, TypeIs, get_args

import numpy as np

from facepad.arguments import PathLike, about
from facepad.errors import InputError
from facepad.faces.blazeface import BlazeFace
from facepad.faces.face import Box, Detector, Face
from facepad.faces.mtcnn import Mtcnn
from facepad.faces.own_detector import OwnDetector
from facepad.faces.quick_blazeface import QuickBlazeFace
from facepad.faces.upright import UprightCheck
from facepad.faces.yunet import YuNet

DetectorKind = Literal["blazeface", "blazeface-quick", "mtcnn", "yunet", "box", "own"]
DetectorChoice = PathLike | Detector
"""A kind's name, the path of a YuNet file, or the caller's own object."""
DEFAULT_DETECTOR: DetectorKind = "blazeface"


class CallersBox:
    """No detector at all: the caller vouches that their box holds a face."""

    def detect(self, rgb: np.ndarray) -> list[Face]:
        raise InputError("With the detector 'box', every check needs box=(x, y, width, height).")

    def refine(self, rgb: np.ndarray, box: Box) -> Face | None:
        return Face.filling(box)


def is_named(detector: DetectorChoice) -> TypeIs[PathLike]:
    return isinstance(detector, str | os.PathLike)


def detector_kind(name: DetectorChoice) -> DetectorKind:
    """What a card says of a detector. Any text but a kind's own name is the path of a YuNet file."""
    return next((kind for kind in get_args(DetectorKind) if kind == name), "yunet" if is_named(name) else "own")


@about("detector")
def open_detector(name: DetectorChoice) -> Detector:
    if not is_named(name):
        return UprightCheck(OwnDetector(name))
    if name == "blazeface":
        return BlazeFace()
    if name == "blazeface-quick":
        return QuickBlazeFace()
    if name == "own":
        raise InputError(
            "This model's threshold was set with a detector of its maker's own. Pass that object as detector= in "
            "Python, or name another with --detector."
        )
    if name == "yunet":
        raise InputError(
            "This model finds faces with YuNet, which facepad does not ship. "
            "Name its ONNX file with --detector FILE, or with detector= in Python."
        )
    return UprightCheck(Mtcnn() if name == "mtcnn" else CallersBox() if name == "box" else YuNet(Path(name)))
