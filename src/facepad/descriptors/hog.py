"""Histograms of oriented gradients: 9 unsigned orientations, cells of 16 pixels, blocks of 3x3 cells, L2-Hys."""

import numpy as np
from numba import njit

_ORIENTATIONS = 9
_CELL = 16
_BLOCK = 3
_BIN_EDGES = np.pi * np.arange(1, _ORIENTATIONS) / _ORIENTATIONS
_COSINES, _SINES = np.cos(_BIN_EDGES), np.sin(_BIN_EDGES)


def hog(images: np.ndarray) -> np.ndarray:
    """[M, D] for uint8 images [M, S, S] whose side is a multiple of 16. D is 324 for a side of 64."""
    count, side = len(images), images.shape[1] // _CELL
    cells = np.zeros((count, side, side, _ORIENTATIONS))
    _add_gradients(images, cells)
    starts = range(side - _BLOCK + 1)
    blocks = np.stack([cells[:, top : top + _BLOCK, left : left + _BLOCK] for top in starts for left in starts], 1)
    blocks = blocks.reshape(count, len(starts) ** 2, -1) / _CELL**2
    return _unit_length(np.minimum(_unit_length(blocks), 0.2)).reshape(count, -1)


def _unit_length(blocks: np.ndarray) -> np.ndarray:
    return blocks / np.sqrt((blocks**2).sum(axis=-1, keepdims=True) + 1e-10)


@njit(cache=True, nogil=True)
def _add_gradients(images: np.ndarray, cells: np.ndarray) -> None:
    count, height, width = images.shape
    for index in range(count):
        image = images[index]
        for y in range(height):
            for x in range(width):
                down = float(image[y + 1, x]) - float(image[y - 1, x]) if 0 < y < height - 1 else 0.0
                right = float(image[y, x + 1]) - float(image[y, x - 1]) if 0 < x < width - 1 else 0.0
                # The angle modulo 180 degrees has passed an edge if its cotangent is below the edge's.
                orientation = 0
                for edge in range(_ORIENTATIONS - 1):
                    orientation += down * down * _COSINES[edge] > down * right * _SINES[edge]
                cells[index, y // _CELL, x // _CELL, orientation] += np.sqrt(down * down + right * right)
