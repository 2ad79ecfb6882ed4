"""The papers' augmentations, applied alike to every view and channel of a sample."""

import cv2
import numpy as np


def mirrored(crops: np.ndarray) -> np.ndarray:
    """Flip uint8 crops [V, S, S, P] from left to right."""
    views, size, _, planes = crops.shape
    return cv2.flip(crops.reshape(views * size, size, planes), 1).reshape(crops.shape)


def jittered(crops: np.ndarray, planes: tuple[str, ...], rng: np.random.Generator) -> np.ndarray:
    """A small rotation and zoom, and a change of brightness, contrast and tint in the visible planes."""
    size = crops.shape[1]
    turn = cv2.getRotationMatrix2D(((size - 1) / 2,) * 2, rng.uniform(-8, 8), rng.uniform(1, 1.12))
    views = [cv2.warpAffine(view, turn, (size, size), borderMode=cv2.BORDER_REFLECT) for view in crops]
    turned = np.array(views, np.uint8).reshape(crops.shape)
    toned = (np.arange(256) - 128) * rng.uniform(0.8, 1.2) + 128 * rng.uniform(0.8, 1.2)
    for index, plane in enumerate(planes):
        if plane in ("red", "green", "blue", "gray"):
            turned[..., index] = (toned * rng.uniform(0.94, 1.06)).clip(0, 255).astype(np.uint8)[turned[..., index]]
    return turned
