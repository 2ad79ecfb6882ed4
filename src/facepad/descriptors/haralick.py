"""Haralick's texture features, and the redundant wavelet transform that they are taken on."""

import numpy as np
from numba import njit

_LEVELS = 256
_FEATURES = 13
_DIRECTIONS = ((0, 1), (1, 1), (1, 0), (1, -1))


def haar_bands(blocks: np.ndarray) -> np.ndarray:
    """One level of the periodic, undecimated Haar transform of uint8 [M, H, W], as uint8 [4 M, H, W].

    Each block gives its approximation and its horizontal, vertical and diagonal detail, each stretched to 0..255.
    The stretch cancels the transform's scale, so the bands are exact integers and a flat band stays flat.
    """
    pixels = blocks.astype(np.int16)
    right = np.roll(pixels, -1, axis=2)
    across = np.stack([pixels + right, pixels - right], axis=1)
    below = np.roll(across, -1, axis=2)
    bands = np.stack([across + below, across - below], axis=2).reshape(-1, *blocks.shape[1:])
    bands -= bands.min(axis=(1, 2), keepdims=True)
    return (bands * ((_LEVELS - 1) / np.maximum(bands.max(axis=(1, 2), keepdims=True), 1))).astype(np.uint8)


def haralick(images: np.ndarray) -> np.ndarray:
    """The first 13 features [M, 13] of uint8 images [M, H, W], at distance 1, averaged over four directions."""
    counts = np.arange(2 * images[0].size + 1)
    features = np.zeros((len(images), _FEATURES))
    _add_features(images, counts * np.log2(np.maximum(counts, 1)), features)
    return features / len(_DIRECTIONS)


@njit(cache=True, nogil=True)
def _add_features(images: np.ndarray, n_log_n: np.ndarray, features: np.ndarray) -> None:
    """A block has under 1,000 pairs and its co-occurrence matrix 65,536 cells, so only the pairs are ever visited."""
    count, height, width = images.shape
    # The matrix is symmetric: a pair's cell is its absolute difference and its lower level.
    matrix = np.zeros(_LEVELS * _LEVELS, np.int32)
    cells = np.empty(height * width, np.uint16)
    for index in range(count):
        for down, right in _DIRECTIONS:
            pairs, length = 0, width - abs(right)
            for y in range(height - down):
                first, second = images[index, y, max(-right, 0) :], images[index, y + down, max(right, 0) :]
                row = cells[pairs:]
                for x in range(length):
                    low, high = min(first[x], second[x]), max(first[x], second[x])
                    row[x] = (high - low) * _LEVELS + low
                pairs += length
            _add_direction(cells[:pairs], matrix, n_log_n, features[index])


@njit(cache=True, nogil=True)
def _add_direction(cells: np.ndarray, matrix: np.ndarray, n_log_n: np.ndarray, features: np.ndarray) -> None:
    """Add one direction's features. `matrix` is scratch space, all zero before and after."""
    pairs = len(cells)
    levels, differences = np.zeros(_LEVELS, np.int32), np.zeros(_LEVELS, np.int32)
    sums = np.zeros(2 * _LEVELS, np.int32)
    for cell in cells:
        difference, low = cell >> 8, cell & 255
        matrix[cell] += 1
        levels[low] += 1
        levels[low + difference] += 1
        sums[2 * low + difference] += 1
        differences[difference] += 1

    squares, information = 0, 0.0
    for cell in cells:
        # Counted both ways, c pairs make two entries of c, or a single entry of 2c on the diagonal.
        entries = 1 if cell < _LEVELS else 2
        entry = matrix[cell] * (3 - entries)
        matrix[cell] = 0
        squares += entries * entry * entry
        information += entries * n_log_n[entry]
    entropy = (n_log_n[2 * pairs] - information) / (2 * pairs)

    _, variance, level_entropy = _summarize(levels, 2 * pairs, n_log_n)
    sum_mean, sum_variance, sum_entropy = _summarize(sums, pairs, n_log_n)
    difference_mean, difference_variance, difference_entropy = _summarize(differences, pairs, n_log_n)
    contrast = difference_variance + difference_mean**2
    homogeneity = 0.0
    for difference in range(_LEVELS):
        homogeneity += differences[difference] / (1 + difference * difference)
    mutual_information = max(2 * level_entropy - entropy, 0.0)

    features[0] += squares / (2 * pairs) ** 2
    features[1] += contrast
    features[2] += 1 - contrast / (2 * variance) if variance > 0 else 1.0
    features[3] += variance
    features[4] += homogeneity / pairs
    features[5] += sum_mean
    features[6] += sum_variance
    features[7] += sum_entropy
    features[8] += entropy
    features[9] += difference_variance
    features[10] += difference_entropy
    features[11] -= mutual_information / level_entropy if level_entropy > 0 else 0.0
    features[12] += np.sqrt(1 - np.exp(-2 * mutual_information))


@njit(cache=True, nogil=True)
def _summarize(histogram: np.ndarray, total: int, n_log_n: np.ndarray) -> tuple[float, float, float]:
    """The mean, the variance and the entropy in bits of a histogram that sums to `total`."""
    first_moment, second_moment, information = 0, 0, 0.0
    for value in range(len(histogram)):
        first_moment += value * histogram[value]
        second_moment += value * value * histogram[value]
        information += n_log_n[histogram[value]]
    mean = first_moment / total
    return mean, second_moment / total - mean * mean, (n_log_n[total] - information) / total
