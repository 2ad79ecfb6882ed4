"""What MediaPipe's two BlazeFace detectors and its face mesh see in a part of a picture.

Points are complex numbers, x + iy, so that a rotation and scale is one product.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

import cv2
import numpy as np

from facepad.faces.face import MODELS
from facepad.faces.resampling import Pyramid
from facepad.inference import InferenceSession, open_session

SHORT_RANGE_SIZE = 128
SHORT_RANGE_ANCHORS = ((8, 2), (16, 6))
"""For each of its grids, the stride and the anchors at each place."""
MESH_REACH = 1.5
"""The mesh reads a square of this many times the face's."""
OUTER_EYE_CORNERS = (33, 263)
LEAST_LOGIT = -1.3
"""Low, because a small second face often scores little, and every proposal is checked."""
MOST_PROPOSALS = 12
FULL_CONTRAST = 50
"""The deviation of levels to which a dark or hazy patch is stretched, by no more than `MOST_GAIN`."""
MOST_GAIN = 8


@dataclass(frozen=True)
class Square:
    """Where a network takes a face to be."""

    centre: complex
    edge: complex
    """The top edge, which points right for an upright face. Its length is the side, and its angle the roll."""
    logit: float = 0.0

    def holds(self, point: complex) -> bool:
        return abs(point - self.centre) <= abs(self.edge) / 2


@dataclass(frozen=True)
class Mesh:
    square: Square
    points: np.ndarray


@dataclass(frozen=True)
class Edition:
    """A full-range detector and a mesh."""

    name: str
    stride: int
    """The detector has an anchor every so many pixels."""
    multiple: int
    """It reads any picture whose sides are a multiple of this."""
    mesh_size: int

    def file(self, network: str) -> Path:
        return MODELS / f"{self.name}-{network}.onnx"


ORIGINAL, QUICK = Edition("blazeface", 4, 32, 192), Edition("blazeface-quick", 8, 16, 96)


class Networks:
    _edition = ORIGINAL

    def __init__(self, threads: int | None) -> None:
        self._threads = threads

    @cached_property
    def _full_range(self) -> InferenceSession:
        return self._open(self._edition.file("full-range"))

    @cached_property
    def _short_range(self) -> InferenceSession:
        return self._open(self._edition.file("short-range"))

    @cached_property
    def _mesh(self) -> InferenceSession:
        return self._open(self._edition.file("mesh"))

    def _open(self, file: Path) -> InferenceSession:
        return open_session(file.read_bytes(), self._threads)

    def full_range(self, pyramid: Pyramid, centre: complex, pixel: complex, extent: complex) -> list[Square]:
        """Faces in a rectangle of width + i height `extent`, which is read in pixels of the given size and angle."""
        multiple, stride = self._edition.multiple, self._edition.stride
        width, height = (
            multiple * math.ceil(side / abs(pixel) / multiple - 1e-6) for side in (extent.real, extent.imag)
        )
        patch = cut_patch(pyramid, centre, pixel, width, height)
        (offsets,), (logits,) = self._full_range.run(None, with_all_levels(patch))
        return _squares(offsets, logits, anchor_grid(width, height, stride), centre, pixel)

    def short_range(self, pyramid: Pyramid, centre: complex, edge: complex) -> list[Square]:
        """Faces that take up much of a square."""
        size, pixel = SHORT_RANGE_SIZE, edge / SHORT_RANGE_SIZE
        patch = cut_patch(pyramid, centre, pixel, size, size)
        (offsets,), (logits,) = self._short_range.run(None, with_full_contrast(patch))
        return _squares(offsets, logits, _short_range_anchors(), centre, pixel)

    def mesh(self, pyramid: Pyramid, square: Square) -> Mesh:
        """The 468 points of the face in a square, and the square that they fill."""
        size = self._edition.mesh_size
        pixel = MESH_REACH * square.edge / size
        patch = cut_patch(pyramid, square.centre, pixel, size, size)
        (found,), (logit,) = self._mesh.run(None, with_full_contrast(patch))
        points = square.centre + pixel * (found[:, :2] @ (1, 1j) - size * (0.5 + 0.5j))
        left, right = points[list(OUTER_EYE_CORNERS)]
        roll = np.exp(1j * np.angle(right - left))
        corner, span = bounds(points / roll)
        return Mesh(Square((corner + span / 2) * roll, max(span.real, span.imag, 1) * roll, float(logit)), points)


class QuickNetworks(Networks):
    """The quick edition has no short-range detector of its own, and shares the original's session."""

    _edition = QUICK

    def __init__(self, original: Networks) -> None:
        super().__init__(original._threads)
        self._original = original

    def short_range(self, pyramid: Pyramid, centre: complex, edge: complex) -> list[Square]:
        return self._original.short_range(pyramid, centre, edge)


def bounds(points: np.ndarray) -> tuple[complex, complex]:
    """The top left corner and the size of the box around points."""
    corner = complex(points.real.min(), points.imag.min())
    return corner, complex(points.real.max(), points.imag.max()) - corner


def cut_patch(pyramid: Pyramid, centre: complex, pixel: complex, width: int, height: int) -> np.ndarray:
    origin = centre - pixel * complex(width, height) / 2
    placement = np.array([[pixel.real, -pixel.imag, origin.real], [pixel.imag, pixel.real, origin.imag], [0, 0, 1]])
    return pyramid.sample(placement, (width, height), extend=True)


def with_full_contrast(patch: np.ndarray) -> dict[str, np.ndarray]:
    """A network's input for a patch that is mostly face."""
    mean, deviation = (value.item() for value in cv2.meanStdDev(patch.reshape(len(patch), -1)))
    gain = FULL_CONTRAST / np.clip(deviation, FULL_CONTRAST / MOST_GAIN, FULL_CONTRAST)
    # The mean nears mid-gray as the gain grows, so that a patch changes smoothly with the light.
    return _stretched(patch, gain, 128 - (128 - mean) / gain - gain * mean)


def with_all_levels(patch: np.ndarray) -> dict[str, np.ndarray]:
    """A network's input for a whole scene. Going by its deviation would burn out a small face before a plain wall."""
    darkest, brightest = int(patch.min()), int(patch.max())
    gain = 255 / max(brightest - darkest, 255 / MOST_GAIN)
    return _stretched(patch, gain, 127.5 - gain * (darkest + brightest) / 2)


def _stretched(patch: np.ndarray, gain: float, offset: float) -> dict[str, np.ndarray]:
    return {"pictures": (patch if gain == 1 else cv2.addWeighted(patch, gain, patch, 0, offset))[None]}


@lru_cache(maxsize=8)
def anchor_grid(width: int, height: int, stride: int) -> np.ndarray:
    """The centres of a patch's cells, row by row, from the middle of the patch."""
    columns, rows = (np.arange(stride / 2, side, stride) - side / 2 for side in (width, height))
    return (columns + 1j * rows[:, None]).ravel()


@cache
def _short_range_anchors() -> np.ndarray:
    size = SHORT_RANGE_SIZE
    return np.concatenate([anchor_grid(size, size, stride).repeat(count) for stride, count in SHORT_RANGE_ANCHORS])


def _squares(
    offsets: np.ndarray, logits: np.ndarray, anchors: np.ndarray, centre: complex, pixel: complex
) -> list[Square]:
    """Decode a detector's anchors, best first. Those that see one face are averaged, which steadies its square."""
    left = np.flatnonzero(logits > LEAST_LOGIT)
    left = left[np.argsort(-logits[left])]
    shifts, sizes, left_eyes, right_eyes = (offsets[left, :8].reshape(-1, 4, 2) @ (1, 1j)).T
    centres = centre + pixel * (anchors[left] + shifts)
    edges = pixel * np.maximum(sizes.real, 1) * np.exp(1j * np.angle(right_eyes - left_eyes))
    logits = logits[left]
    squares: list[Square] = []
    while len(logits) and len(squares) < MOST_PROPOSALS:
        same = np.abs(centres - centres[0]) <= abs(edges[0]) / 2
        weights = np.exp(logits[same] - logits[0])
        weights /= weights.sum()
        squares.append(Square(centres[same] @ weights, edges[same] @ weights, float(logits[0])))
        centres, edges, logits = centres[~same], edges[~same], logits[~same]
    return squares
