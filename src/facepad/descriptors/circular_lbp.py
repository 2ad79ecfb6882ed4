"""LBP codes from neighbours on a circle."""

from functools import cache

import numpy as np
from numba import njit


def circular_codes(images: np.ndarray, neighbours: int, radius: int) -> np.ndarray:
    """uint16 codes for uint8 images [M, H, W], without the `radius` pixels of border that lack neighbours."""
    count, height, width = images.shape
    codes = np.zeros((count, height - 2 * radius, width - 2 * radius), np.uint16)
    _set_bits(images.astype(np.float64), *_circle(neighbours, radius), radius, codes)
    return codes


@cache
def _circle(neighbours: int, radius: int) -> tuple[np.ndarray, np.ndarray]:
    angles = 2 * np.pi * np.arange(neighbours) / neighbours
    return np.round(-radius * np.sin(angles), 5), np.round(radius * np.cos(angles), 5)


@njit(cache=True, nogil=True)
def _set_bits(images: np.ndarray, downs: np.ndarray, rights: np.ndarray, radius: int, codes: np.ndarray) -> None:
    # In flat regions rounding decides the bit, so equal codes need scikit-image's very order of float64 operations.
    count, height, width = codes.shape
    across = np.empty(width)
    for bit in range(len(downs)):
        left, right = radius + int(np.floor(rights[bit])), radius + int(np.ceil(rights[bit]))
        for x in range(width):
            across[x] = (x + radius + rights[bit]) - (x + left)
        for index in range(count):
            for y in range(height):
                row = y + radius + downs[bit]
                top, bottom = int(np.floor(row)), int(np.ceil(row))
                below = row - top
                # Slices let the inner loop count from zero, which is what gets it vectorised.
                top_left, top_right = images[index, top, left:], images[index, top, right:]
                bottom_left, bottom_right = images[index, bottom, left:], images[index, bottom, right:]
                centre, line = images[index, y + radius, radius:], codes[index, y]
                for x in range(width):
                    upper = (1 - across[x]) * top_left[x] + across[x] * top_right[x]
                    lower = (1 - across[x]) * bottom_left[x] + across[x] * bottom_right[x]
                    line[x] |= ((1 - below) * upper + below * lower >= centre[x]) << bit
