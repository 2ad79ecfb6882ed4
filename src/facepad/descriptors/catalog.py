"""The named descriptors. Each turns the planes of one view, uint8 [P, S, S], into rows of numbers.

Those that need Numba import it on first use, since that alone takes longer than checking a picture.
"""

from collections.abc import Callable
from typing import Literal

import cv2
import numpy as np

from facepad.descriptors.lbp import square_codes, uniform_histograms
from facepad.errors import InputError
from facepad.installation import require_extra

DescriptorName = Literal["lbp", "mc-lbp", "multiscale-lbp", "lbp-hog", "rdwt-haralick"]

_COMPILED = ("multiscale-lbp", "lbp-hog", "rdwt-haralick")
_GRID = 4
_MIN_SIZE = 16
_SMALL_FACE = 64


def require_descriptor(name: str) -> None:
    """Raise unless this installation can compute it."""
    if name not in _DESCRIPTORS:
        raise InputError(f"There is no descriptor {name!r}. Choose from: {', '.join(_DESCRIPTORS)}.")
    if name in _COMPILED:
        require_extra("tools", f"The descriptor {name}", only="numba")


def describe(name: str, crops: np.ndarray) -> np.ndarray:
    """Describe uint8 crops [N, V, S, S, P] as float32 [N, D], view after view and plane after plane.

    Safe to call from several threads. Working memory is that of one view, so `crops` may be a large memory map.
    """
    require_descriptor(name)
    if crops.dtype != np.uint8 or crops.ndim != 5 or crops.shape[2] != crops.shape[3] or 0 in crops.shape[1:]:
        raise InputError(f"Expected uint8 crops of shape [N, V, S, S, P], got {crops.dtype} {list(crops.shape)}.")
    if crops.shape[2] < _MIN_SIZE:
        raise InputError(f"Crops of {crops.shape[2]} pixels are too small. Set crop.size to {_MIN_SIZE} or more.")
    if not len(crops):
        return describe(name, np.zeros((1, *crops.shape[1:]), np.uint8))[:0]

    rows = (np.concatenate([_DESCRIPTORS[name](_planes(view)).ravel() for view in crop]) for crop in crops)
    first = next(rows)
    features = np.empty((len(crops), len(first)), np.float32)
    features[0] = first
    for index, row in enumerate(rows, start=1):
        features[index] = row
    return features


def _color_lbp(planes: np.ndarray) -> np.ndarray:
    # For a colour crop the differences are red - green and green - blue: chroma, where recapture shows most.
    signed = planes.astype(np.int16)
    return uniform_histograms(square_codes(np.concatenate([signed, signed[:-1] - signed[1:]])), 8)


def _mc_lbp(planes: np.ndarray) -> np.ndarray:
    return uniform_histograms(square_codes(_blocks(planes)), 8) / _GRID**2


def _multiscale_lbp(planes: np.ndarray) -> np.ndarray:
    from facepad.descriptors.circular_lbp import circular_codes

    planes = _small(planes)
    fine = circular_codes(planes, 8, 1)
    regions = np.stack([fine[:, top : top + 30, left : left + 30] for top in (0, 16, 32) for left in (0, 16, 32)], 1)
    return np.hstack(
        [
            uniform_histograms(regions.reshape(-1, 30, 30), 8).reshape(len(planes), -1),
            uniform_histograms(circular_codes(planes, 8, 2), 8),
            uniform_histograms(circular_codes(planes, 16, 2), 16),
        ]
    )


def _lbp_hog(planes: np.ndarray) -> np.ndarray:
    from facepad.descriptors.circular_lbp import circular_codes
    from facepad.descriptors.hog import hog

    planes = _small(planes)
    return np.hstack([uniform_histograms(circular_codes(planes, 8, 1), 8), hog(planes)])


def _rdwt_haralick(planes: np.ndarray) -> np.ndarray:
    from facepad.descriptors.haralick import haar_bands, haralick

    return haralick(haar_bands(_blocks(planes)))


def _planes(view: np.ndarray) -> np.ndarray:
    # Always a fresh C-ordered array: Numba compiles again for every other layout, and for read-only input.
    return np.array(view.transpose(2, 0, 1), order="C")


def _blocks(planes: np.ndarray) -> np.ndarray:
    """The 4x4 grid of each plane, row by row, as [16 P, S // 4, S // 4]."""
    side = planes.shape[1] // _GRID
    grid = planes[:, : _GRID * side, : _GRID * side].reshape(-1, _GRID, side, _GRID, side)
    return grid.swapaxes(2, 3).reshape(-1, side, side)


def _small(planes: np.ndarray) -> np.ndarray:
    if planes.shape[1] == _SMALL_FACE:
        return planes
    return np.stack([cv2.resize(plane, (_SMALL_FACE, _SMALL_FACE), interpolation=cv2.INTER_AREA) for plane in planes])


_DESCRIPTORS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "lbp": _color_lbp,
    "mc-lbp": _mc_lbp,
    "multiscale-lbp": _multiscale_lbp,
    "lbp-hog": _lbp_hog,
    "rdwt-haralick": _rdwt_haralick,
}
