"""Random changes of light and optics, on uint8 RGB pictures."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from facepad.media import jpeg

LEVELS = np.linspace(0, 1, 256)[:, None].repeat(3, axis=1)
"""The curves that change nothing."""
LUMA = np.array([0.299, 0.587, 0.114])


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def apply_curves(picture: np.ndarray, curves: np.ndarray) -> np.ndarray:
    """Map each colour through its curve, given as [256, 3] in 0..1."""
    return cv2.LUT(picture, np.rint(255 * curves.clip(0, 1)).astype(np.uint8)[None])


def s_curve(levels: np.ndarray, steepness: float) -> np.ndarray:
    """Change the contrast of middle tones by a factor, keeping black and white."""
    rising = levels.clip(0, 1) ** steepness
    return rising / (rising + (1 - levels.clip(0, 1)) ** steepness)


def mix_colors(picture: np.ndarray, saturation: float, crosstalk: float, rng: Generator) -> np.ndarray:
    """Change saturation and hues, keeping grays."""
    leak = rng.normal(0, crosstalk, (3, 3))
    matrix = saturation * np.eye(3) + (1 - saturation) * LUMA + leak - leak.mean(axis=1, keepdims=True)
    return cv2.transform(picture, matrix)


def shade(picture: np.ndarray, strength: float, rng: Generator) -> np.ndarray:
    """Light the picture unevenly."""
    gains = cv2.resize(rng.normal(1, strength, (3, 3)), (24, 24), interpolation=cv2.INTER_CUBIC)
    light = cv2.cvtColor((128 * gains).clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2RGB)
    return cv2.multiply(picture, cv2.resize(light, picture.shape[1::-1]), scale=1 / 128)


def smear(picture: np.ndarray, length: float, rng: Generator) -> np.ndarray:
    """Motion blur of a length in pixels, in a random direction."""
    reach = int(length / 2) + 1
    end = np.rint(rng.normal(0, length / 3, 2).clip(-reach, reach)).astype(int)
    kernel = cv2.line(np.zeros((2 * reach + 1,) * 2, np.float32), reach - end, reach + end, 1)
    return cv2.filter2D(picture, -1, kernel / kernel.sum())


def add_noise(picture: np.ndarray, sigma: float, rng: Generator) -> np.ndarray:
    """Sensor noise of `sigma` levels, in grains of one to two pixels."""
    height, width = picture.shape[:2]
    grain = rng.uniform(1, 2)
    top, left = rng.integers(256, size=2)
    noise = _noise()[top : top + int(height / grain) + 1, left : left + int(width / grain) + 1]
    return cv2.addWeighted(picture, 1, cv2.resize(noise, (width, height)), sigma / 32, -4 * sigma)


def compress(picture: np.ndarray, quality: int) -> np.ndarray:
    _, encoded = cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])
    return jpeg.decode(encoded.tobytes())


def blend(front: np.ndarray, back: np.ndarray, opacity: np.ndarray) -> np.ndarray:
    """Lay one picture over another through a uint8 mask."""
    weight = opacity.astype(np.float32)
    return cv2.blendLinear(front, back, weight, 255 - weight)


def plain(like: np.ndarray, color: np.ndarray) -> np.ndarray:
    """A picture of one colour. NumPy takes many times as long to repeat three values."""
    return cv2.add(np.zeros_like(like), (*color.tolist(), 0))


def screen(picture: np.ndarray, light: np.ndarray) -> np.ndarray:
    """Add stray light, which shows most in the shadows."""
    return cv2.bitwise_not(cv2.multiply(cv2.bitwise_not(picture), cv2.bitwise_not(light), scale=1 / 255))


def dimmed(picture: np.ndarray, shadow: np.ndarray, depth: float) -> np.ndarray:
    """Take away the share `depth` of the light where a uint8 mask is full."""
    kept = cv2.convertScaleAbs(shadow, alpha=-depth, beta=255)
    return cv2.multiply(picture, cv2.cvtColor(kept, cv2.COLOR_GRAY2RGB), scale=1 / 255)


@cache
def _noise() -> np.ndarray:
    """Levels of mean 128 and deviation 32, drawn once, since drawing costs more than all other changes together."""
    rng = np.random.default_rng(0)
    noise = 0.8 * rng.standard_normal((768, 768, 1)) + 0.6 * rng.standard_normal((768, 768, 3))
    return np.rint(128 + 32 * noise).clip(0, 255).astype(np.uint8)
