"""Copies of crops whose answer is known without asking the teacher again."""

import zlib
from collections.abc import Callable, Sequence

import cv2
import numpy as np
import onnx
from numpy.random import Generator

from facepad.augmentation.optics import log_uniform
from facepad.branches.examples import ExampleMaker, Frame
from facepad.faces import Cropping

CAST = 0.1
"""The deviation of the logarithm of the gain in red, and of the loss in blue."""
EXPOSURES = (0.35, 1.2)

Alteration = Callable[[np.ndarray, Generator], np.ndarray]


def relit(crops: np.ndarray, rng: Generator) -> np.ndarray:
    """In other light. A model that has not met such copies takes a dimmed or a warm screen for a live face."""
    gains = log_uniform(rng, *EXPOSURES) * np.exp(rng.normal(0, CAST) * np.array([1, 0, -1]))
    return (crops * gains.astype(np.float32)).clip(0, 255).astype(np.uint8)


def drawn(crops: np.ndarray, rng: Generator) -> np.ndarray:
    """In a few flat colours, with outlines."""
    step, smoothing, contrast = int(rng.integers(24, 72)), int(rng.choice([3, 5, 7])), rng.uniform(6, 25)
    views = []
    for view in crops:
        flat = (cv2.medianBlur(view, smoothing) // step * step + float(step // 2)).clip(0, 255).astype(np.uint8)
        gray = cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)
        lines = cv2.adaptiveThreshold(gray, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, smoothing + 2, contrast)
        views.append(np.minimum(flat, lines[..., None]))
    return np.stack(views)


class AlteredMaker(ExampleMaker):
    """Makes the same examples as any other, with each one's crops altered in a way that follows from their pixels."""

    def __init__(self, alter: Alteration, frames: Sequence[Frame], cropping: Cropping, trunk: onnx.ModelProto) -> None:
        super().__init__(frames, cropping, trunk)
        self._alter = alter

    def _embedded(self, crops_of: Callable[..., np.ndarray], items: Sequence[object], title: str) -> np.ndarray:
        def altered(item: object) -> np.ndarray:
            crops = crops_of(item)
            return self._alter(crops, np.random.default_rng(zlib.crc32(crops.tobytes())))

        return super()._embedded(altered, items, title)
