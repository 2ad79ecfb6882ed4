"""Sampling squares of any size and angle from a picture without aliasing."""

import math
from functools import cache

import cv2
import numpy as np


class Pyramid:
    """A picture and its successive halves, each made when first needed."""

    def __init__(self, picture: np.ndarray) -> None:
        self.picture = picture
        self.height, self.width = picture.shape[:2]
        self._levels = [picture]

    def level(self, step: float) -> tuple[np.ndarray, int]:
        """The smallest half whose pixels are at most `step` original pixels wide, and that width."""
        index = int(math.log2(max(min(step, self.height, self.width), 1)))
        while len(self._levels) <= index:
            last = self._levels[-1]
            rows, columns = last.shape[0] // 2, last.shape[1] // 2
            even = last[: 2 * rows, : 2 * columns]
            self._levels.append(cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA))
        return self._levels[index], 2**index

    def sample(
        self, placement: np.ndarray, size: tuple[int, int], oversample: int = 1, *, extend: bool = False
    ) -> np.ndarray:
        """Resample to `size` (width, height). Outside the picture is black or, with `extend`, the nearest pixel.

        `placement` is the 3x3 map from the result's coordinates to the picture's; in both, a pixel's centre is at its
        index plus a half. With `oversample`, each pixel is the mean of that many samples a side.
        """
        step = math.hypot(placement[0, 0], placement[1, 0]) / abs(placement[2, 2])
        source, reduction = self.level(step / oversample)
        to_index, from_index = _index_maps(reduction, oversample)
        matrix = to_index @ placement @ from_index
        fine_size = (size[0] * oversample, size[1] * oversample)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        border = cv2.BORDER_REPLICATE if extend else cv2.BORDER_CONSTANT
        if matrix[2, 0] or matrix[2, 1]:
            fine = cv2.warpPerspective(source, matrix, fine_size, flags=flags, borderMode=border)
        else:
            fine = cv2.warpAffine(source, matrix[:2] / matrix[2, 2], fine_size, flags=flags, borderMode=border)
        return fine if oversample == 1 else cv2.resize(fine, size, interpolation=cv2.INTER_AREA)


@cache
def _index_maps(reduction: int, oversample: int) -> tuple[np.ndarray, np.ndarray]:
    """OpenCV counts in pixel indices: the maps to those of a reduced source, and from those of a finer result."""
    return upright(1 / reduction, -0.5, -0.5), upright(1 / oversample, 0.5 / oversample, 0.5 / oversample)


def upright(step: float, left: float = 0, top: float = 0) -> np.ndarray:
    """The placement of an unrotated grid with pixels `step` wide and its corner at (left, top)."""
    return np.array([[step, 0, left], [0, step, top], [0, 0, 1]])
