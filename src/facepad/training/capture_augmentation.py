"""The `capture` augmentation: each scene as another camera might have taken it, at another distance."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from facepad.faces import Cropping, Face, Scene, cut_views
from facepad.faces.face import region
from facepad.training import optics
from facepad.training.backgrounds import refurnished, widened
from facepad.training.optics import LEVELS, log_uniform

TIGHT_SHARE = 0.15
"""Of scenes, cropped to the face, which leaves no bezel or paper edge to go by."""
CUT_SHARE = 0.3
"""Of scenes, which lose a part of their surroundings."""
NARROWEST_ROOM = 1.6
"""In face sides. A narrower picture is a face crop, and mirroring it would only give more faces."""


def augment(
    scene: Scene, bona_fide: bool, other_scene: Callable[[], Scene], cropping: Cropping, rng: Generator
) -> np.ndarray:
    """The crops of a varied scene, uint8 [V, S, S, 3]. `other_scene` draws a bona fide scene.

    Only bona fide scenes get another background, since an attack's background holds the evidence against it.
    """
    scales = [view.scale for view in cropping.views]
    scene = _resampled(scene, cropping.size / min(scales), 0.6 * max(scales), rng)
    if rng.random() < 0.5:
        scene = _mirrored(scene)
    if bona_fide and rng.random() < 0.5:
        if scene.picture.shape[1] > NARROWEST_ROOM * scene.face.side and rng.random() < 0.5:
            scene = widened(scene, 0.55 * max(scales))
        scene = refurnished(scene, other_scene(), rng)
    if (chance := rng.random()) < TIGHT_SHARE + CUT_SHARE:
        scene = _cropped(scene, rng.uniform(-0.05, 0.15, 4) if chance < TIGHT_SHARE else rng.uniform(0, 1.5, 4))
    return cut_views(_degraded(_relit(scene.picture, rng), rng), _misplaced(scene.face, rng), cropping)


def _resampled(scene: Scene, finest: float, reach: float, rng: Generator) -> Scene:
    """What lies within `reach` face sides of the face, often with fewer pixels a face side than the `finest` view."""
    near = _cropped(scene, np.full(4, reach - 0.4))
    side = finest * (rng.uniform(0.45, 1) if rng.random() < 0.4 else rng.uniform(1, 1.25))
    scale = min(side / scene.face.side, 1)
    interpolation = cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR
    picture = cv2.resize(near.picture, None, fx=scale, fy=scale, interpolation=interpolation)
    return Scene(picture, near.face.moved(scale))


def _cropped(scene: Scene, margins: np.ndarray) -> Scene:
    """The face's box with margins to its left, top, right and bottom, in face sides."""
    left, top, right, bottom = (margins * scene.face.side).tolist()
    x, y, width, height = scene.face.box
    picture = region(scene.picture, (x - left, y - top, width + left + right, height + top + bottom))
    return Scene(picture, scene.face.moved(1, (-max(round(x - left), 0), -max(round(y - top), 0))))


def _mirrored(scene: Scene) -> Scene:
    right = scene.picture.shape[1]
    x, y, width, height = scene.face.box
    landmarks = (scene.face.landmarks * (-1, 1) + (right, 0))[[1, 0, 2, 4, 3]]
    return Scene(cv2.flip(scene.picture, 1), Face((right - x - width, y, width, height), landmarks))


def _relit(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """Another camera's exposure, tone curve, black level and colour."""
    if rng.random() < 0.35:
        picture = optics.shade(picture, 0.2, rng)
    if rng.random() < 0.2:
        return picture
    white_balance = np.exp(rng.normal(0, 0.06) * np.array([-1, 0, 1]) + rng.normal(0, 0.024, 3))
    tones = optics.s_curve(LEVELS ** rng.lognormal(0, 0.24), rng.lognormal(0, 0.14))
    black = rng.uniform(-0.24, 0.18) if rng.random() < 0.4 else 0
    curves = black + (1 - black) * tones * white_balance * rng.lognormal(-0.08, 0.24)
    return optics.apply_curves(optics.mix_colors(picture, rng.lognormal(0, 0.22), 0.03, rng), curves)


def _degraded(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """Another camera's focus, shake or sharpening, then its noise and compression."""
    chance = rng.random()
    if chance < 0.2:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 1.2))
    elif chance < 0.28:
        picture = optics.smear(picture, rng.uniform(2, 6), rng)
    elif chance < 0.48:
        soft, amount = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.7, 1.5)), rng.uniform(0.3, 1.3)
        picture = cv2.addWeighted(picture, 1 + amount, soft, -amount, 0)
    if rng.random() < 0.35:
        picture = optics.add_noise(picture, log_uniform(rng, 1, 8), rng)
    return optics.compress(picture, int(rng.integers(40, 96))) if rng.random() < 0.4 else picture


def _misplaced(face: Face, rng: Generator) -> Face:
    """The face as a detector might have placed it."""
    points = face.landmarks @ (1, 1j)
    shift = face.side * complex(*rng.normal(0, 0.035, 2))
    points = (points - points.mean()) * np.exp(complex(*rng.normal(0, 0.07, 2))) + points.mean() + shift
    return Face(face.box, np.column_stack([points.real, points.imag]))
