"""Local binary patterns. Bit i of a code is set when neighbour i is at least as bright as the centre.

Neighbours are counted anticlockwise from the right, and bins are ordered as by scikit-image's `nri_uniform`.
"""

from functools import cache

import numpy as np

_SQUARE = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))


def square_codes(images: np.ndarray) -> np.ndarray:
    """uint8 [M, H - 2, W - 2] for integer images [M, H, W], from the 3x3 neighbourhood without interpolation."""
    width = images.shape[2]
    # One long run is far quicker than many short rows. Codes that wrap round an edge fall in the discarded border.
    pixels = images.ravel()
    start, stop = width + 1, len(pixels) - width - 1
    codes = np.zeros(len(pixels), np.uint8)
    inner = codes[start:stop]
    for down, right in reversed(_SQUARE):
        shift = down * width + right
        inner += inner
        inner += (pixels[start + shift : stop + shift] >= pixels[start:stop]).view(np.uint8)
    return codes.reshape(images.shape)[:, 1:-1, 1:-1]


def uniform_histograms(codes: np.ndarray, neighbours: int) -> np.ndarray:
    """For codes [M, H, W], the share of each uniform pattern and then of all others: 59 bins for 8, 243 for 16."""
    bins = neighbours * (neighbours - 1) + 3
    indices = _bin_of_code(neighbours).take(codes).reshape(len(codes), -1)
    indices += bins * np.arange(len(codes))[:, None]
    return np.bincount(indices.ravel(), minlength=bins * len(codes)).reshape(-1, bins) / indices.shape[1]


@cache
def _bin_of_code(neighbours: int) -> np.ndarray:
    """A uniform pattern is one run of ones, turned to any position."""
    full = 2**neighbours - 1
    runs = [2**length - 1 for length in range(1, neighbours)]
    turned = [(run >> turn | run << (neighbours - turn)) & full for run in runs for turn in range(neighbours)]
    uniform = [0, *turned, full]
    table = np.full(full + 1, len(uniform), np.intp)
    table[uniform] = np.arange(len(uniform))
    return table
