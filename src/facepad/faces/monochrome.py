"""Telling a colour picture from a gray one that was tinted."""

import math

import cv2
import numpy as np

from facepad.faces.face import Face, region

LEAST_HUE_SPREAD = 0.1
"""Between what JPEG leaves in a tinted picture and what the dullest real scene has."""
PROBE, BLOCKS = 96, 12
"""Means over large blocks hide the colour fringes of compression and noise."""


def is_tinted(rgb: np.ndarray, face: Face) -> bool:
    return hue_spread(rgb, face) < LEAST_HUE_SPREAD


def hue_spread(rgb: np.ndarray, face: Face) -> float:
    """How much colour varies between places of equal brightness, which under any tint it does not.

    Skin alone has nearly one hue, so this reads twice the face's box, with the hair, the collar and the wall.
    """
    x, y, width, height = face.box
    probe = cv2.resize(region(rgb, (x - width / 2, y - height / 2, 2 * width, 2 * height)), (PROBE, PROBE))
    gray = cv2.cvtColor(probe, cv2.COLOR_RGB2GRAY)
    levels = gray.ravel().astype(np.intp)
    counts, squares = np.bincount(levels, minlength=256).clip(min=1), 0.0
    for plane in cv2.split(probe):
        tint = (np.bincount(levels, plane.ravel(), 256) / counts).astype(np.float32)
        beside_tint = cv2.resize(plane - cv2.LUT(gray, tint), (BLOCKS, BLOCKS), interpolation=cv2.INTER_AREA)
        squares += cv2.norm(beside_tint, cv2.NORM_L2SQR)
    return math.sqrt(squares / (3 * BLOCKS**2) / max(cv2.mean(gray)[0], 1))
