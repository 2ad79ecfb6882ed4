"""Whatever is shown to the camera, as maps of its shape and materials, and the shapes to draw them with.

Lengths are millimetres. The origin lies between the eyes; x runs right, y down, and height towards the camera.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

STEP = 1.4
SHAPE = (272, 320)
ORIGIN = 160 + 100j
"""The cell between the eyes, as column + row * 1j."""
X = ((np.arange(SHAPE[1]) - ORIGIN.real) * STEP).astype(np.float32)[None, :]
Y = ((np.arange(SHAPE[0]) - ORIGIN.imag) * STEP).astype(np.float32)[:, None]


@dataclass
class Surface:
    """Every map is float32 [H, W], but for `color`, which is [3, H, W]."""

    cover: np.ndarray
    """1 where there is matter, 0 where the wall shows."""
    height: np.ndarray
    color: np.ndarray
    """Linear reflectance of red, green and blue."""
    infrared: np.ndarray
    """Reflectance at 850 nm."""
    gloss: np.ndarray
    luminous: np.ndarray
    """1 where `color` is emitted by a screen and owes nothing to the room's light."""
    warmth: np.ndarray
    """The settled temperature, from 0 at that of the room to 1 at 37 °C."""
    warming_minutes: np.ndarray
    """The time constant with which something worn approaches its warmth."""
    emissivity: np.ndarray

    @classmethod
    def empty(cls, shape: tuple[int, int] = SHAPE) -> Surface:
        names = [field.name for field in fields(cls)]
        return cls(**{name: np.zeros((3, *shape) if name == "color" else shape, np.float32) for name in names})

    def map(self, change: Callable[[np.ndarray], np.ndarray]) -> Surface:
        return Surface(**{name: change(values) for name, values in vars(self).items()})

    def paint(self, opacity: np.ndarray, **materials: ArrayLike) -> None:
        """Blend the named maps towards a number or another map, as far as `opacity` [H, W] says."""
        left, top, width, height = cv2.boundingRect((opacity > 0.004).view(np.uint8))
        touched = np.s_[..., top : top + height, left : left + width]
        for name, material in materials.items():
            values = getattr(self, name)
            target = np.broadcast_to(np.asarray(material, np.float32), values.shape)
            values[touched] += opacity[touched] * (target[touched] - values[touched])


def rgb(values: ArrayLike) -> np.ndarray:
    """Three numbers, shaped to combine with a colour map."""
    return np.asarray(values, np.float32).reshape(3, 1, 1)


def edge(distance_inside: np.ndarray, softness: float = STEP) -> np.ndarray:
    """An opacity that rises from 0 to 1 over `softness` as the distance passes zero."""
    return np.clip(distance_inside / softness + 0.5, 0, 1)


def bump(x: float, y: float, across: float, down: float) -> np.ndarray:
    """A Gaussian of height 1 at (x, y), and its mirror image at (-x, y)."""
    # The cap keeps the tails from becoming subnormal numbers, which are slow.
    columns, rows = ((np.abs(X) - x) / across) ** 2, ((Y - y) / down) ** 2
    return np.exp(-0.5 * np.minimum(columns, 40)) * np.exp(-0.5 * np.minimum(rows, 40))


def oval(x: float, y: float, across: float, down: float, *, power: float = 2, softness: float = STEP) -> np.ndarray:
    """The opacity of an ellipse at (x, y) and of its mirror image. A higher `power` squares its corners."""
    level = np.abs((np.abs(X) - x) / across) ** power + np.abs((Y - y) / down) ** power
    return edge((1 - level) * (min(across, down) / power), softness)


def blur(values: np.ndarray, cells: float) -> np.ndarray:
    if values.ndim == 3:
        return np.stack([blur(plane, cells) for plane in values])
    return cv2.GaussianBlur(values, (0, 0), cells)


def mottle(random: Generator, cells: float, shape: tuple[int, ...] = SHAPE) -> np.ndarray:
    """Noise of about unit deviation, in patches about `cells` wide."""
    coarse = random.standard_normal((int(shape[0] / cells) + 2, int(shape[1] / cells) + 2), np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)
