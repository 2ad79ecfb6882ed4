"""A picture as another camera might have taken it."""

import cv2
import numpy as np
from numpy.random import Generator

from facepad.augmentation import optics
from facepad.augmentation.optics import LEVELS, log_uniform


def relit(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """Another camera's exposure, tone curve, black level and colour."""
    if rng.random() < 0.35:
        picture = optics.shade(picture, 0.2, rng)
    if rng.random() < 0.2:
        return picture
    white_balance = np.exp(rng.normal(0, 0.06) * np.array([-1, 0, 1]) + rng.normal(0, 0.024, 3))
    tones = optics.s_curve(LEVELS ** rng.lognormal(0, 0.24), rng.lognormal(0, 0.14))
    black = rng.uniform(-0.24, 0.18) if rng.random() < 0.4 else 0
    curves = black + (1 - black) * tones * white_balance * rng.lognormal(-0.08, 0.24)
    return optics.apply_curves(optics.mix_colors(picture, rng.lognormal(0, 0.22), 0.03, rng), curves)


def degraded(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """Another camera's focus, shake or sharpening, then its noise and compression."""
    chance = rng.random()
    if chance < 0.2:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 1.2))
    elif chance < 0.28:
        picture = optics.smear(picture, rng.uniform(2, 6), rng)
    elif chance < 0.48:
        soft, amount = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.7, 1.5)), rng.uniform(0.3, 1.3)
        picture = cv2.addWeighted(picture, 1 + amount, soft, -amount, 0)
    if rng.random() < 0.35:
        picture = optics.add_noise(picture, log_uniform(rng, 1, 8), rng)
    return optics.compress(picture, int(rng.integers(40, 96))) if rng.random() < 0.4 else picture


def hazy(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """A smeared phone lens against the light: bright parts bleed, and a veil lifts the shadows."""
    small = cv2.resize(picture, (48, 48), interpolation=cv2.INTER_AREA)
    glow = cv2.GaussianBlur(optics.apply_curves(small, LEVELS**2), (0, 0), rng.uniform(1.5, 8))
    veil = cv2.addWeighted(
        glow, rng.uniform(0.1, 0.7), optics.shade(np.full_like(small, 128), 0.5, rng), 0.5 * rng.random(), 0
    )
    return optics.screen(picture, cv2.resize(veil, picture.shape[1::-1]))


def smoothed(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """A phone's noise reduction or beauty filter, which takes the pores out of skin."""
    return cv2.bilateralFilter(picture, 5, rng.uniform(10, 35), 3)
