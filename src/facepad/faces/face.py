"""A found face, and what finds it."""

import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Protocol

import numpy as np

from facepad.arguments import Expected
from facepad.errors import InputError

MODELS = Path(__file__).parents[1] / "models"
"""The folder of the detectors' graphs."""

Box = tuple[float, float, float, float]
"""Left, top, width and height, in pixels."""


class Area(Protocol):
    x: Any
    y: Any
    w: Any
    h: Any


BoxLike = Annotated[
    Sequence[float] | np.ndarray | Mapping[str, Any] | Area,
    Expected("(x, y, width, height) in pixels, a dict with the keys x, y, w and h"),
]
"""What callers may give for a `Box`: see `as_box`."""

TEMPLATE = np.array([[-0.2, -0.14], [0.2, -0.14], [0.0, 0.09], [-0.17, 0.31], [0.17, 0.31]])
"""Eyes, nose and mouth corners of an upright face of side 1, relative to the centre of its box."""

SIZEABLE = 0.4
"""A second face counts when its side is at least this share of the largest one's."""


def _spread(points: np.ndarray) -> float:
    return float(np.linalg.norm(points - points.sum(axis=0) / len(points)))


_TEMPLATE_SPREAD = _spread(TEMPLATE)


@dataclass(frozen=True)
class Face:
    box: Box
    landmarks: np.ndarray
    """Shape (5, 2): x and y of the eyes, the nose and the mouth corners, each pair from the picture's left."""
    confidence: float = 1.0

    @cached_property
    def side(self) -> float:
        """The face's size in pixels. Landmarks give it, because every detector draws boxes its own way."""
        return _spread(self.landmarks) / _TEMPLATE_SPREAD

    @cached_property
    def centre(self) -> np.ndarray:
        """The mean of the landmarks."""
        return self.landmarks.mean(axis=0)

    @property
    def is_upright(self) -> bool:
        """Whether the way from the eyes to the mouth is nearer to straight down than to sideways."""
        across, down = self.landmarks[3:].mean(axis=0) - self.landmarks[:2].mean(axis=0)
        return bool(down >= abs(across))

    @classmethod
    def filling(cls, box: Box) -> Face:
        """An upright face in a box, for when no landmarks were measured."""
        x, y, width, height = box
        return cls(box, TEMPLATE * np.sqrt(width * height) + (x + width / 2, y + height / 2))

    def pixel_box(self, scale: float) -> tuple[int, int, int, int]:
        """The box in whole pixels of a picture that is `scale` times as large."""
        x, y, width, height = (round(value * scale) for value in self.box)
        return x, y, width, height

    def moved(self, scale: float, shift: tuple[float, float] = (0, 0)) -> Face:
        """The same face in a picture that was scaled, then shifted."""
        x, y, width, height = (value * scale for value in self.box)
        return Face((x + shift[0], y + shift[1], width, height), self.landmarks * scale + shift, self.confidence)


class Detector(Protocol):
    """What finds faces. A subclass needs only `detect`."""

    def detect(self, rgb: np.ndarray) -> list[Face]:
        """The largest face in a uint8 RGB picture, then any other sizeable ones."""

    def refine(self, rgb: np.ndarray, box: Box) -> Face | None:
        """The face in or near a box, if there is one."""
        near = [face for face in self.detect(rgb) if overlap(face.box, box) > 0]
        return max(near, key=lambda face: overlap(face.box, box), default=None)


def sizeable(faces: list[Face]) -> list[Face]:
    """The faces that count, largest first."""
    ordered = sorted(faces, key=lambda face: -face.side)
    return [face for face in ordered if face.side >= SIZEABLE * ordered[0].side]


def as_box(given: BoxLike | None, noun: str = "box") -> Box | None:
    """A box from four numbers, or as deepface gives it: `x`, `y`, `w` and `h`, perhaps under `facial_area`."""
    if given is None:
        return None
    area = given.get("facial_area", given) if isinstance(given, Mapping) else given
    try:
        values = [area[key] for key in "xywh"] if isinstance(area, Mapping) else area
        numbers = np.array([getattr(area, key) for key in "xywh"] if hasattr(area, "w") else values, float)
    except AttributeError, KeyError, OverflowError, TypeError, ValueError:
        numbers = np.empty(0)
    if not (numbers.shape == (4,) and numbers[2:].min() > 0 and np.all(np.abs(numbers) < 1e6)):
        raise InputError(
            f"A {noun} is (x, y, width, height) in pixels, with a positive size, "
            f"or a dict with the keys x, y, w and h; got {reprlib.repr(given)}."
        )
    x, y, width, height = numbers.tolist()
    return x, y, width, height


def parse_box(text: str | None, noun: str = "box") -> Box | None:
    """A box as it is typed on a command line or in a URL."""
    if text is None:
        return None
    try:
        x, y, width, height = map(float, text.split(","))
    except ValueError:
        raise InputError(f"A {noun} is X,Y,WIDTH,HEIGHT in pixels, not {text!a}.") from None
    return as_box((x, y, width, height), noun)


def overlap(first: Box, second: Box) -> float:
    """The share of the smaller box that lies in the other."""
    width = min(first[0] + first[2], second[0] + second[2]) - max(first[0], second[0])
    height = min(first[1] + first[3], second[1] + second[3]) - max(first[1], second[1])
    return max(width, 0) * max(height, 0) / max(min(first[2] * first[3], second[2] * second[3]), 1e-9)


def region(plane: np.ndarray, box: Box) -> np.ndarray:
    """The part of a box that lies inside a picture; it may be empty."""
    x, y, width, height = box
    return plane[max(round(y), 0) : max(round(y + height), 0), max(round(x), 0) : max(round(x + width), 0)]
