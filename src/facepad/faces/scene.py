"""A face with its surroundings at the camera's own resolution, from which training cuts varied views."""

from dataclasses import dataclass

import cv2
import numpy as np

from facepad.faces.face import Face, region

REACH = 4.0
"""The side of a scene in face sides, where the picture reaches that far."""
LARGEST_FACE = 256
"""Larger faces are reduced, since no view shows more detail."""


@dataclass(frozen=True)
class Scene:
    picture: np.ndarray
    """uint8 RGB."""
    face: Face


def cut_scene(rgb: np.ndarray, face: Face) -> Scene:
    side = REACH * face.side
    left, top = face.centre - side / 2
    picture = region(rgb, (left, top, side, side))
    scale = min(LARGEST_FACE / face.side, 1)
    if scale < 1:
        picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return Scene(picture, face.moved(scale, (-max(round(left), 0) * scale, -max(round(top), 0) * scale)))
