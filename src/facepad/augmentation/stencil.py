"""Drawing shapes on a scene in the face's own coordinates."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from facepad.augmentation import optics
from facepad.faces import Scene

_SUBPIXEL_BITS = 3


class Stencil:
    """Makes uint8 masks of a scene's size. A point is a complex number, in face sides from the face's middle.

    The real axis runs through the eyes, and the imaginary one down the face: the hairline is near -0.7j, the eyes at
    -0.23j, the mouth at 0.22j and the chin at 0.55j.
    """

    def __init__(self, scene: Scene) -> None:
        points = scene.face.landmarks @ (1, 1j)
        across = points[1] - points[0] + points[4] - points[3]
        self.side = scene.face.side
        self.shape = scene.picture.shape[:2]
        self._origin, self._unit = points.mean(), self.side * np.exp(1j * np.angle(across))
        landmarks = (points - self._origin) / self._unit
        self.eyes, self.nose, self.mouth = landmarks[:2], landmarks[2], landmarks[3:].mean()
        self.middle = -1.2 * self.nose.real
        """A turned head lies to the side of its features, away from the nose."""

    def pixels(self, points: ArrayLike) -> np.ndarray:
        placed = np.asarray(points) * self._unit + self._origin
        return np.stack([placed.real, placed.imag], axis=-1)

    def filled(self, *outlines: ArrayLike) -> np.ndarray:
        mask = np.zeros(self.shape, np.uint8)
        for outline in outlines:
            cv2.fillPoly(mask, [self._fixed_point(outline)], 255, cv2.LINE_AA, _SUBPIXEL_BITS)
        return mask

    def traced(self, width: float, *lines: ArrayLike) -> np.ndarray:
        mask, thickness = np.zeros(self.shape, np.uint8), max(round(width * self.side), 1)
        cv2.polylines(mask, list(map(self._fixed_point, lines)), False, 255, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
        return mask

    def softened(self, mask: np.ndarray, reach: float, shift: complex = 0) -> np.ndarray:
        size = 1 + 2 * int(reach * self.side / 2)
        if shift:
            move = np.array([[1, 0, shift.real * self.side], [0, 1, shift.imag * self.side]])
            mask = cv2.warpAffine(mask, move, self.shape[::-1])
        return cv2.blur(cv2.blur(mask, (size, size)), (size, size))

    def laid_on(self, front: np.ndarray, back: np.ndarray, mask: np.ndarray, gap: float, rng: Generator) -> np.ndarray:
        """An object in front of a picture, with the shadow that it casts from `gap` face sides away."""
        shadow = self.softened(mask, gap * rng.uniform(0.7, 2), gap * complex(rng.normal(0, 0.6), rng.uniform(0, 1.2)))
        return optics.blend(front, optics.dimmed(back, shadow, rng.uniform(0.1, 0.7)), mask)

    def skin(self, picture: np.ndarray) -> np.ndarray:
        """The mean colour of the middle of the face."""
        return np.array(cv2.mean(picture, self.filled(oval(-0.05j, 0.28, 0.3)))[:3]) + 1

    def _fixed_point(self, points: ArrayLike) -> np.ndarray:
        return np.rint(self.pixels(points) * 2**_SUBPIXEL_BITS).astype(np.int32)


def oval(
    middle: complex, half_width: float, half_height: float, corners: int = 24, squareness: float = 0
) -> np.ndarray:
    """A closed outline: an ellipse, or with a `squareness` near 1 a rectangle with round corners."""
    angles = np.linspace(0, 2 * np.pi, corners + 1)
    x, y = (np.sign(each) * np.abs(each) ** (1 - squareness) for each in (np.cos(angles), np.sin(angles)))
    return middle + half_width * x + 1j * half_height * y


def uneven(outline: np.ndarray, roughness: float, rng: Generator) -> np.ndarray:
    return outline + rng.normal(0, roughness, (len(outline), 2)) @ (1, 1j)


def perspective(corners: np.ndarray, placed: np.ndarray) -> np.ndarray:
    """The homography that takes four complex points to four others."""
    return cv2.getPerspectiveTransform(as_pairs(corners), as_pairs(placed))


def as_pairs(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points.real, points.imag]).astype(np.float32)
