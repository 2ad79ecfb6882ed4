"""A colour camera, an active infrared camera with the depth sensor that shares its light, and a thermal camera."""

import cv2
import numpy as np
from numpy.random import Generator

from facepad.data.simulation.posing import View
from facepad.data.simulation.surface import blur, mottle, rgb
from facepad.vocabulary import Channel

GAMMA = 2.2
_BODY_CELSIUS = 37
_DEPTH_RANGE = 1200


def capture(view: View, random: Generator) -> dict[Channel, np.ndarray]:
    """uint8 RGB, and as uint16: depth in millimetres (0 at holes), 10-bit infrared, thermal in 0.01 K."""
    distance = random.uniform(400, 750)
    depth = distance - view.surface.height
    echo = _infrared_echo(view, depth)
    return {
        "color": color_picture(view, random),
        "depth": _depth_picture(view, depth, echo, random),
        "infrared": _infrared_picture(view, echo * (distance / 500) ** 2, distance, random),
        "thermal": _thermal_picture(view, random),
    }


def radiance(view: View, random: Generator) -> np.ndarray:
    """Linear RGB [3, H, W] under one lamp and ambient light, after imperfect exposure and white balance."""
    surface = view.surface
    lamp = _unit(random.uniform(-0.9, 0.9), random.uniform(-0.9, 0.1), 1)
    ambient = random.uniform(0.3, 0.75)
    # Hollows such as the eye sockets see less of the room.
    near = np.maximum(surface.height, -80)
    openness = (1 + (near - cv2.blur(near, (15, 15))) / 25).clip(0.6, 1)
    light = ambient * openness * (0.6 + 0.4 * view.normals[2]) + (1 - ambient) * _facing(view, lamp)
    light += surface.luminous * (random.uniform(0.7, 1.3) * _moire(view, random) - light)
    highlight = (1 - ambient) * surface.gloss * _lobe(_facing(view, _unit(*(lamp + np.array([0, 0, 1])))), 30)
    tint = random.normal(0, 0.08)
    linear = (surface.color * light + highlight) * rgb((1 + tint, random.normal(1, 0.02), 1 - tint))
    metered = float((linear.mean(axis=0) * surface.cover).sum() / surface.cover.sum())
    return linear * (random.uniform(0.7, 1.3) * (0.24 / metered) ** 0.5)


def color_picture(view: View, random: Generator) -> np.ndarray:
    linear = blur(radiance(view, random), random.uniform(0.35, 0.85))
    # Gamma encoding makes photon noise about equally strong at all levels.
    noise = random.uniform(0.8, 3.5) * random.standard_normal(linear.shape, np.float32)
    encoded = 255 * linear.clip(1e-6, 1) ** (1 / GAMMA) + noise
    return cv2.merge(list(encoded.round().clip(0, 255).astype(np.uint8)))


def _moire(view: View, random: Generator) -> np.ndarray:
    """The beat between a screen's pixels and the camera's. It vanishes when the screen is a little out of focus."""
    rows, columns = np.indices(view.surface.cover.shape, np.float32)
    across, down = random.uniform(-1.6, 1.6, 2).tolist()
    phase = across * columns + down * rows + 2 * mottle(random, 70, rows.shape)
    return 1 + max(random.uniform(-0.04, 0.08), 0) * np.cos(phase)


def _infrared_echo(view: View, depth: np.ndarray) -> np.ndarray:
    """The share of the sensor's own light that returns, relative to white matter at half a metre."""
    facing = view.normals[2]
    return (view.surface.infrared * facing + view.surface.gloss * _lobe(facing, 80)) * (500 / depth) ** 2


def _infrared_picture(view: View, echo: np.ndarray, distance: float, random: Generator) -> np.ndarray:
    """Exposure makes up for distance, at the price of noise."""
    daylight = random.uniform(0, 0.15) * view.surface.infrared
    signal = blur(echo + daylight, random.uniform(0.5, 0.9)) * random.uniform(600, 1000)
    noise = np.sqrt(4 + 0.3 * signal) * (distance / 500) * random.standard_normal(echo.shape, np.float32)
    return (16 + signal + noise).clip(0, 1023).astype(np.uint16)


def _depth_picture(view: View, depth: np.ndarray, echo: np.ndarray, random: Generator) -> np.ndarray:
    """Structured light: noisier where the echo is weak, and blind where it is too weak or far too strong."""
    # Matching a pattern averages over a window, but not across an outline.
    smooth = blur(depth, 1.6 / view.pixel_size)
    measured = np.where(np.abs(smooth - depth) < 8, smooth, depth)
    measured += random.uniform(0.25, 0.6) / np.sqrt(echo + 0.01) * mottle(random, 2, depth.shape)
    found = (echo > 0.02 * np.exp(0.7 * mottle(random, 4, depth.shape))) & (echo < 1.6) & (depth < _DEPTH_RANGE)
    # The projector sits to one side, so near things cast a shadow on what lies behind them.
    found[:, 2:] &= depth[:, 2:] - depth[:, :-2] < 25
    return np.where(found, measured.round(), 0).astype(np.uint16)


def _thermal_picture(view: View, random: Generator) -> np.ndarray:
    """An uncooled microbolometer: coarse, striped, drifting, and not quite in register with the others."""
    surface, shape = view.surface, view.surface.cover.shape
    room, minutes_worn = random.uniform(17, 28), random.uniform(0.5, 25)
    settled = 1 - np.exp(-minutes_worn / np.maximum(surface.warming_minutes, minutes_worn / 20))
    circulation = random.uniform(0.9, 1.05) + 0.02 * mottle(random, 24, shape)
    # Emissivity falls at grazing angles, and what is not emitted is the room's reflection.
    emissivity = surface.emissivity * (1 - 0.5 * (1 - view.normals[2]) ** 4)
    celsius = room + emissivity * surface.warmth * settled * circulation * (_BODY_CELSIUS - room)
    shift = np.column_stack([np.eye(2), random.normal(0, 1.2, 2)])
    celsius = cv2.warpAffine(blur(celsius, 1.3), shift, shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    celsius += random.normal(0, 1) + 0.04 * random.standard_normal(shape[1]) + 0.08 * mottle(random, 1.6, shape)
    return (100 * (celsius + 273.15)).round().astype(np.uint16)


def _unit(*vector: float) -> np.ndarray:
    return np.divide(vector, np.linalg.norm(vector)).astype(np.float32)


def _facing(view: View, direction: np.ndarray) -> np.ndarray:
    return np.maximum((view.normals * rgb(direction)).sum(axis=0), 0)


def _lobe(cosine: np.ndarray, sharpness: float) -> np.ndarray:
    return np.exp(np.maximum(sharpness * (cosine - 1), -20))
