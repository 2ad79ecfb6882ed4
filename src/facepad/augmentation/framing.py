"""A scene from another distance, or through a narrower frame."""

import cv2
import numpy as np
from numpy.random import Generator

from facepad.faces import Face, Scene
from facepad.faces.face import region


def resampled(scene: Scene, finest: float, reach: float, rng: Generator) -> Scene:
    """What lies within `reach` face sides of the face, often with fewer pixels a face side than the `finest` view."""
    near = cropped(scene, np.full(4, reach - 0.4))
    side = finest * (rng.uniform(0.45, 1) if rng.random() < 0.4 else rng.uniform(1, 1.25))
    scale = min(side / scene.face.side, 1)
    interpolation = cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR
    picture = cv2.resize(near.picture, None, fx=scale, fy=scale, interpolation=interpolation)
    return Scene(picture, near.face.moved(scale))


def cropped(scene: Scene, margins: np.ndarray) -> Scene:
    """The face's box with margins to its left, top, right and bottom, in face sides."""
    left, top, right, bottom = (margins * scene.face.side).tolist()
    x, y, width, height = scene.face.box
    picture = region(scene.picture, (x - left, y - top, width + left + right, height + top + bottom))
    return Scene(picture, scene.face.moved(1, (-max(round(x - left), 0), -max(round(y - top), 0))))


def mirrored(scene: Scene) -> Scene:
    right = scene.picture.shape[1]
    x, y, width, height = scene.face.box
    landmarks = (scene.face.landmarks * (-1, 1) + (right, 0))[[1, 0, 2, 4, 3]]
    return Scene(cv2.flip(scene.picture, 1), Face((right - x - width, y, width, height), landmarks))


def misplaced(face: Face, rng: Generator) -> Face:
    """The face as a detector might have placed it."""
    points = face.landmarks @ (1, 1j)
    shift = face.side * complex(*rng.normal(0, 0.035, 2))
    points = (points - points.mean()) * np.exp(complex(*rng.normal(0, 0.07, 2))) + points.mean() + shift
    return Face(face.box, np.column_stack([points.real, points.imag]))
