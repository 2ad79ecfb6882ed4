"""Generated flat attacks: a live scene on a sheet of paper or a screen, held up in another person's room."""

import cv2
import numpy as np
from numpy.random import Generator

from facepad.augmentation import optics
from facepad.augmentation.optics import LEVELS, log_uniform
from facepad.augmentation.stencil import Stencil, as_pairs, perspective, uneven
from facepad.faces import Face, Scene

_ROOM = 3.6
"""The side of the generated scene, in face sides."""
_CORNERS = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])


def on_paper(victim: Scene, room: Scene, rng: Generator) -> Scene:
    black, white = rng.uniform(0.04, 0.22), rng.uniform(0.65, 1)
    curves = black + (white - black) * optics.s_curve(LEVELS, rng.uniform(0.9, 1.4)) * rng.lognormal(0, 0.04, 3)
    ink = optics.apply_curves(optics.mix_colors(victim.picture, rng.uniform(0.55, 1.15), 0.04, rng), curves)
    margin = rng.uniform(0.04, 0.4) if rng.random() < 0.6 else 0
    return _held_up(Scene(ink, victim.face), room, margin, 255 * curves[-1], rng)


def on_screen(victim: Scene, room: Scene, rng: Generator) -> Scene:
    glow = rng.lognormal(0.15, 0.2) * np.exp(rng.uniform(-0.02, 0.12) * np.array([-1, 0, 1]))
    curves = optics.s_curve(LEVELS, rng.uniform(1, 1.6)) * glow
    shown = optics.apply_curves(optics.mix_colors(victim.picture, rng.uniform(0.7, 1.4), 0.04, rng), curves)
    return _held_up(Scene(shown, victim.face), room, log_uniform(rng, 0.04, 0.5), np.full(3, rng.uniform(5, 40)), rng)


def _held_up(shown: Scene, room: Scene, border: float, border_color: np.ndarray, rng: Generator) -> Scene:
    """A rectangle around the shown face, with a border of this width in face sides, tilted and before a room."""
    side, middle = shown.face.side, shown.face.centre @ (1, 1j)
    height, width = shown.picture.shape[:2]
    reach = side * (_CORNERS.real * rng.uniform(0.7, 1.9) + 1j * _CORNERS.imag * rng.uniform(1, 1.9))
    inner = (middle + reach).real.clip(0, width) + 1j * (middle + reach).imag.clip(0, height)
    outer = inner + border * side * _CORNERS

    size = round(_ROOM * side)
    placed = size * (0.5 + 0.5j) + uneven(side * _CORNERS, 0.05 * side, rng) * np.exp(1j * rng.normal(0, 0.08))
    matrix = perspective(middle + side * _CORNERS, placed)
    picture = cv2.warpPerspective(shown.picture, matrix, (size, size), borderMode=cv2.BORDER_REPLICATE)
    landmarks = cv2.perspectiveTransform(shown.face.landmarks[None], matrix)[0]
    face = Face(shown.face.moved(1, tuple(landmarks.mean(axis=0) - shown.face.centre)).box, landmarks)

    def within(corners: np.ndarray) -> np.ndarray:
        outline = np.rint(cv2.perspectiveTransform(as_pairs(corners)[None], matrix)).astype(np.int32)
        return cv2.fillPoly(np.zeros((size, size), np.uint8), [outline], 255, cv2.LINE_AA)

    picture = optics.blend(picture, optics.plain(picture, border_color), within(inner))
    picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 1.3))
    behind = _without_the_face(room, size)
    reflection = cv2.blur(cv2.flip(behind, 1), (size // 24 + 1,) * 2)
    picture = optics.screen(
        optics.shade(picture, 0.12, rng), cv2.convertScaleAbs(reflection, alpha=0.3 * rng.random() ** 2)
    )
    return Scene(Stencil(Scene(picture, face)).laid_on(picture, behind, within(outer), 0.08, rng), face)


def _without_the_face(room: Scene, size: int) -> np.ndarray:
    """The room, with its person in the middle, where the reproduction hides their face."""
    step = _ROOM * room.face.side / size
    left, top = room.face.centre - step * size / 2
    matrix = np.array([[step, 0, left], [0, step, top]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(room.picture, matrix, (size, size), flags=flags, borderMode=cv2.BORDER_REFLECT)
