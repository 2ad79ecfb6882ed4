"""Turning a surface before the camera, in front of a wall."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from facepad.data.simulation.surface import ORIGIN, STEP, Surface, blur, mottle, rgb


@dataclass(frozen=True)
class Presentation:
    """A surface with the point (0, `mouth`) at the middle of its mouth."""

    surface: Surface
    mouth: float
    supple: bool = False
    """Whether its expression changes from one capture to the next."""
    max_turn: float = 14
    """Degrees."""


@dataclass(frozen=True)
class Framing:
    """A picture's rows and columns, and where in it the midpoints of the eyes and mouth go, as column + row * 1j."""

    shape: tuple[int, int]
    eyes: complex
    mouth: complex


@dataclass(frozen=True)
class View:
    """A presentation and the wall behind it, pixel by pixel as the camera faces them."""

    surface: Surface
    normals: np.ndarray
    """Unit vectors [3, H, W]: right, down, and towards the camera."""
    pixel_size: float
    """Millimetres."""


def pose(shown: Presentation, framing: Framing, random: Generator) -> View:
    """Project orthographically at a random yaw and pitch. Points of the picture plane are complex numbers."""
    yaw, pitch = np.radians(shown.max_turn * random.triangular(-1, 0, 1, 2) * (1, 0.7)).tolist()
    lean, squeeze = complex(np.sin(yaw), np.sin(pitch)), (float(np.cos(yaw)), float(np.cos(pitch)))
    # Only a smooth relief can be inverted by iteration; this one has no slope that would hide anything.
    relief = cv2.blur(shown.surface.height, (11, 11))
    eyes = lean * float(relief[int(ORIGIN.imag), int(ORIGIN.real + 31 / STEP)])
    mouth = lean * float(relief[int(ORIGIN.imag + shown.mouth / STEP), int(ORIGIN.real + 25 / STEP)])
    scale = (mouth + 1j * shown.mouth * squeeze[1] - eyes) / (framing.mouth - framing.eyes)
    rows, columns = np.indices(framing.shape, np.float32)
    seen = (columns + 1j * rows - framing.eyes) * scale + eyes

    x, y = seen.real, seen.imag
    for _ in range(3):
        height = _sample(relief, x, y)
        x, y = (seen.real - lean.real * height) / squeeze[0], (seen.imag - lean.imag * height) / squeeze[1]
    moved = y + _expression(random, x, y, shown.mouth) if shown.supple else y
    surface = shown.surface.map(lambda values: _sample(values, x, moved))
    surface.height = surface.height * squeeze[0] * squeeze[1] - lean.real * x - lean.imag * y

    slopes = [cv2.Sobel(surface.height, -1, dx, 1 - dx, scale=-1 / (8 * abs(scale))) for dx in (1, 0)]
    normals = np.stack([*(slope * surface.cover for slope in slopes), np.ones_like(x)])
    _add_wall(surface, random)
    return View(surface, normals / np.sqrt((normals**2).sum(axis=0)), abs(scale))


def _sample(values: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    columns, rows = x / STEP + ORIGIN.real, y / STEP + ORIGIN.imag
    planes = values.reshape(-1, *values.shape[-2:])
    sampled = [cv2.remap(plane, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) for plane in planes]
    return np.stack(sampled) if values.ndim == 3 else sampled[0]


def _expression(random: Generator, x: np.ndarray, y: np.ndarray, mouth: float) -> np.ndarray:
    """How far the corners of the mouth and the brows are raised, in millimetres."""
    corners = (x / 25) ** 2 / (1 + ((x / 32) ** 2 + ((y - mouth) / 16) ** 2) ** 2) ** 2
    brows = 1 / (1 + ((x / 60) ** 2 + ((y + 24) / 14) ** 2) ** 2) ** 2
    return random.uniform(-1.5, 5) * corners + random.uniform(-1.5, 2.5) * brows


def _add_wall(surface: Surface, random: Generator) -> None:
    """The same walls stand behind bona fide and attacks, so the background gives nothing away."""
    shape = surface.cover.shape
    color = rgb(random.uniform(0.15, 0.6) * random.uniform(0.8, 1.2, 3)) * (1 + 0.1 * mottle(random, 60, shape))
    for _ in range(random.integers(5)):
        (top, bottom), (left, right) = (np.sort(random.integers(side, size=2)) for side in shape)
        color[:, top:bottom, left:right] *= rgb(random.uniform(0.3, 1.3) * random.uniform(0.8, 1.2, 3))
    # Depth jumps at an outline; blending it would put matter in mid-air.
    surface.height = np.where(surface.cover > 0.5, surface.height, -random.uniform(400, 1500))
    surface.paint(
        1 - surface.cover,
        color=blur(color, 1.2),
        infrared=random.uniform(0.3, 0.7),
        gloss=0,
        luminous=0,
        warmth=0,
        emissivity=0.92,
    )
