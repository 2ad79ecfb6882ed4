"""Every descriptor written plainly with scikit-image, PyWavelets and mahotas, for the tests and the benchmarks."""

from functools import cache

import mahotas
import numpy as np
import pywt
from skimage.feature import hog, local_binary_pattern


def describe(name, crops):
    """Like `facepad.descriptors.describe`. Give `multiscale-lbp` and `lbp-hog` crops of 64 pixels."""
    rows = []
    for crop in crops:
        parts = []
        for view in crop:
            planes = list(np.moveaxis(view, 2, 0))
            if name == "lbp":
                planes += list(-np.diff(np.array(planes, int), axis=0))
            parts += [PLANE_DESCRIPTORS[name](plane) for plane in planes]
        rows.append(np.concatenate(parts))
    return np.array(rows, np.float32)


def shares(labels, bins):
    return np.bincount(labels.astype(int).ravel(), minlength=bins) / labels.size


def circular_labels(plane, neighbours, radius):
    return local_binary_pattern(plane, neighbours, radius, "nri_uniform")[radius:-radius, radius:-radius]


@cache
def label_of_code():
    """scikit-image's own label for each 8-bit code, read from a patch drawn to have that code."""
    labels = np.empty(256, int)
    for code in range(256):
        patch = np.full((7, 7), 100, np.uint8)
        for bit, angle in enumerate(np.arange(8) * np.pi / 4):
            patch[3 - round(3 * np.sin(angle)), 3 + round(3 * np.cos(angle))] = 200 * (code >> bit & 1)
        found = local_binary_pattern(patch, 8, 3, "default")[3, 3]
        labels[int(found)] = local_binary_pattern(patch, 8, 3, "nri_uniform")[3, 3]
    return labels


def square_lbp(plane):
    """scikit-image samples circles only. That of radius 1 holds the square's sides, that of radius √2 its corners."""
    sides = local_binary_pattern(plane, 4, 1).astype(int)
    corners = local_binary_pattern(plane, 8, np.sqrt(2)).astype(int)
    codes = corners & 0b10101010 | sum((sides >> bit & 1) << 2 * bit for bit in range(4))
    return shares(label_of_code()[codes[1:-1, 1:-1]], 59)


def grid(plane):
    side = len(plane) // 4
    return [plane[y * side : (y + 1) * side, x * side : (x + 1) * side] for y in range(4) for x in range(4)]


def mc_lbp(plane):
    return np.concatenate([square_lbp(block) for block in grid(plane)]) / 16


def multiscale_lbp(plane):
    fine = circular_labels(plane, 8, 1)
    regions = [shares(fine[y : y + 30, x : x + 30], 59) for y in (0, 16, 32) for x in (0, 16, 32)]
    return np.concatenate(
        [*regions, shares(circular_labels(plane, 8, 2), 59), shares(circular_labels(plane, 16, 2), 243)]
    )


def lbp_hog(plane):
    gradients = hog(plane, orientations=9, pixels_per_cell=(16, 16), cells_per_block=(3, 3), block_norm="L2-Hys")
    return np.concatenate([shares(circular_labels(plane, 8, 1), 59), gradients])


def rdwt_haralick(plane):
    features = []
    for block in grid(plane):
        [(approximation, details)] = pywt.swt2(block.astype(float), "haar", level=1)
        for band in (approximation, *details):
            # Haar coefficients of integers are halves. Unrounded, a flat band's 1e-14 of noise would fill 0..255.
            levels = mahotas.stretch(np.round(2 * band))
            features.append(mahotas.features.haralick(levels, return_mean=True, use_x_minus_y_variance=True))
    return np.concatenate(features)


PLANE_DESCRIPTORS = {
    "lbp": square_lbp,
    "mc-lbp": mc_lbp,
    "multiscale-lbp": multiscale_lbp,
    "lbp-hog": lbp_hog,
    "rdwt-haralick": rdwt_haralick,
}
