"""What live people wear, and attackers too: neither must count as evidence."""

import cv2
import numpy as np
from numpy.random import Generator

from facepad.augmentation import optics
from facepad.augmentation.optics import LEVELS
from facepad.augmentation.stencil import Stencil, oval, uneven
from facepad.faces import Scene

_FABRICS = np.array([(140, 195, 230), (110, 200, 205), (235, 238, 242), (235, 238, 242), (30, 30, 34), (120, 122, 128)])


def with_medical_mask(scene: Scene, rng: Generator) -> Scene:
    stencil = Stencil(scene)
    bridge = complex(0.6 * stencil.nose.real, rng.uniform(-0.17, -0.07))
    width, chin = rng.uniform(0.44, 0.52), rng.uniform(0.56, 0.68)
    cheek = np.array(
        [0.2 - 0.06j, width - 0.07j, width + 0.12j, 0.88 * width + 0.36j, 0.26 + 0.92j * chin, 0.08 + 1j * chin]
    )
    right, left = (
        uneven(stencil.middle * np.abs(each.real) / width + each, 0.012, rng) for each in (cheek, -cheek.conj())
    )
    mask = stencil.softened(stencil.filled([bridge, *right, *left[::-1]]), 0.02)

    brightness = min(stencil.skin(scene.picture).max() / rng.uniform(130, 210) + 0.1, 1.05)
    color = brightness * (
        _FABRICS[rng.integers(len(_FABRICS))] + rng.normal(0, 6, 3) if rng.random() < 0.85 else rng.uniform(20, 220, 3)
    )
    fabric = optics.shade(optics.plain(scene.picture, color), 0.2, rng)
    fabric = optics.dimmed(fabric, 255 - stencil.softened(mask, 0.22, -0.06j), rng.uniform(0.3, 0.8))
    across = np.linspace(-1, 1, 9)
    for depth in np.linspace(0.05, 0.45, rng.integers(5)):
        pleat = stencil.nose.real + width * across + 1j * (depth + (0.6 * depth - 0.1) * (0.6 - across**2))
        crease = stencil.softened(stencil.traced(0.025, uneven(pleat, 0.008, rng)), 0.025)
        fabric = optics.dimmed(fabric, crease, rng.uniform(0.1, 0.45))
    loops = (
        [edge[corner], edge[1] + 0.1 * np.sign(edge[1].real) + 1j * rise]
        for edge in (left, right)
        for corner, rise in ((1, -0.14), (3, 0.16))
    )
    picture = optics.blend(fabric, scene.picture, stencil.traced(0.012, *loops) // 4 * 3)
    return Scene(stencil.laid_on(optics.add_noise(fabric, 2, rng), picture, mask, 0.025, rng), scene.face)


def with_glasses(scene: Scene, rng: Generator) -> Scene:
    stencil = Stencil(scene)
    half_width = min(rng.uniform(0.15, 0.19), 0.46 * abs(stencil.eyes[1] - stencil.eyes[0]))
    shape = half_width, rng.uniform(0.09, 0.15), 24, rng.uniform(0, 0.55)
    lenses = [oval(eye + 0.02j, *shape) for eye in stencil.eyes]
    left, right = stencil.eyes - 0.02j
    arms = (
        [left + half_width, right - half_width],
        [left - half_width, stencil.middle - 0.5 - 0.26j],
        [right + half_width, stencil.middle + 0.5 - 0.26j],
    )
    glass = optics.shade(np.full_like(scene.picture, rng.uniform(5, 60)), 0.5, rng)
    opacity = rng.uniform(0.6, 1) if rng.random() < 0.3 else rng.uniform(0, 0.15)
    picture = optics.blend(glass, scene.picture, cv2.convertScaleAbs(stencil.filled(*lenses), alpha=opacity))
    frame = np.full_like(picture, optics.log_uniform(rng, 8, 90))
    return Scene(
        stencil.laid_on(frame, picture, stencil.traced(rng.uniform(0.005, 0.03), *lenses, *arms), 0.02, rng), scene.face
    )


def with_darker_skin(scene: Scene, rng: Generator) -> Scene:
    """Darken whatever has the face's hue, around the head. Highlights stay bright, as they do on dark skin."""
    stencil = Stencil(scene)
    skin = stencil.skin(scene.picture)
    chroma = cv2.cvtColor(cv2.blur(scene.picture, (3, 3)), cv2.COLOR_RGB2YCrCb)[..., 1]
    redness = max(0.713 * (skin[0] - skin @ optics.LUMA), 4)
    like_skin = cv2.convertScaleAbs(cv2.max(chroma, 128), alpha=400 / redness, beta=-128 * 400 / redness)
    head = stencil.filled(oval(stencil.middle - 0.12j, 0.62, 0.85), oval(0.75j, 0.5, 0.6))
    mask = cv2.multiply(like_skin, stencil.softened(head, 0.1), scale=1 / 255)
    kept = min(max(rng.uniform(45, 100) / (skin @ optics.LUMA), 0.4), 0.9) * np.array([1.03, 0.98, 0.96])
    darker = optics.apply_curves(scene.picture, LEVELS * (kept + (1 - kept) * LEVELS**8))
    return Scene(optics.blend(darker, scene.picture, mask), scene.face)
