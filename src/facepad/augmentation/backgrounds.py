"""Other rooms for live people, so that a network cannot learn the few real rooms, or take any dark edge for a bezel."""

import cv2
import numpy as np
from numpy.random import Generator

from facepad.augmentation import optics
from facepad.augmentation.optics import LEVELS, log_uniform
from facepad.faces import Scene

_ANGLES = np.linspace(0, 2 * np.pi, 20)
_HEAD = np.column_stack([0.54 * np.cos(_ANGLES), 0.74 * np.sin(_ANGLES) - 0.16])
"""An outline in face sides, from the middle of the landmarks."""
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


def refurnished(scene: Scene, other: Scene, rng: Generator) -> Scene:
    """The person of `scene`, mostly in the room of `other`, with door frames and screens behind them."""
    back = _room(other, scene.picture.shape[:2], rng) if rng.random() < 0.75 else scene.picture.copy()
    for _ in range(rng.integers(4)):
        _draw_furniture(back, scene, rng)
    return Scene(optics.blend(scene.picture, back, _silhouette(scene, rng)), scene.face)


def widened(scene: Scene, reach: float) -> Scene:
    """A scene mirrored outwards to `reach` face sides around the face.

    Attack faces are smaller on average, so without this only attacks would have surroundings that fill a wide view.
    """
    middle, pixels = scene.face.centre, reach * scene.face.side
    gaps = np.array([pixels - middle, middle + pixels - scene.picture.shape[1::-1]])
    (left, top), (right, bottom) = gaps.clip(0).astype(int).tolist()
    picture = cv2.copyMakeBorder(scene.picture, top, bottom, left, right, cv2.BORDER_REFLECT)
    return Scene(picture, scene.face.moved(1, (left, top)))


def _room(other: Scene, shape: tuple[int, ...], rng: Generator) -> np.ndarray:
    """What lies beside the face in a scene, or else above it, stretched to `shape` and recoloured."""
    x, y, face_width, _ = other.face.box
    beside = other.picture[:, : max(int(x), 0)], other.picture[:, max(int(x + face_width), 0) :]
    strips = [strip for strip in beside if strip.shape[1] > 0.4 * face_width] or [other.picture[: max(int(y), 8)]]
    height, width = shape
    left, right = (cv2.resize(strips[rng.integers(len(strips))], (width // 2 + 1, height)) for _ in range(2))
    room = np.hstack([left, cv2.flip(right, 1)])[:, :width]
    curves = optics.s_curve(LEVELS ** log_uniform(rng, 0.6, 3), log_uniform(rng, 1, 3))
    return optics.apply_curves(optics.mix_colors(room, rng.uniform(0.5, 2), 0.25, rng), curves)


def _draw_furniture(back: np.ndarray, scene: Scene, rng: Generator) -> None:
    """A slightly tilted slab or frame, dark half of the time."""
    half = np.array([log_uniform(rng, 0.05, 1.5), log_uniform(rng, 0.2, 3)])
    outline = rng.uniform(-1.8, 1.8, 2) + _SQUARE * (half if rng.random() < 0.7 else half[::-1])
    turn = rng.normal(0, 0.06)
    corners = _in_pixels(outline @ [[1, turn], [-turn, 1]], scene)
    level = rng.uniform(5, 50) if rng.random() < 0.5 else rng.uniform(50, 255)
    color = (level * rng.uniform(0.88, 1, 3)).tolist()
    if rng.random() < 0.5:
        cv2.fillConvexPoly(back, corners, color, cv2.LINE_AA)
    else:
        cv2.polylines(back, [corners], True, color, 1 + int(scene.face.side * rng.uniform(0, 0.15)), cv2.LINE_AA)


def _silhouette(scene: Scene, rng: Generator) -> np.ndarray:
    """A uint8 mask of head and shoulders. It is feathered, since a crisp outline is the mark of a cut-out print."""
    mask = np.zeros(scene.picture.shape[:2], np.uint8)
    shoulder = rng.uniform(1, 1.4)
    flank = np.array([(0.4, 0.3), (0.5, 0.65), (shoulder, 0.95), (shoulder + 0.4, 3)])
    for outline in (_HEAD * rng.uniform(1, 1.2), np.vstack([flank, flank[::-1] * (-1, 1)])):
        cv2.fillPoly(mask, [_in_pixels(outline, scene)], 255)
    feather = 1 + int(scene.face.side * rng.uniform(0.05, 0.25))
    return cv2.blur(mask, (feather, feather))


def _in_pixels(outline: np.ndarray, scene: Scene) -> np.ndarray:
    return np.rint(outline * scene.face.side + scene.face.centre).astype(np.int32)
