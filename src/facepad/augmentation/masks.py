"""Generated mask attacks: a printed face cut out and held or worn, and a moulded face worn over the real one."""

from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from facepad.augmentation import optics
from facepad.augmentation.optics import LEVELS
from facepad.augmentation.stencil import Stencil, oval, perspective, uneven
from facepad.faces import Face, Scene

_SILHOUETTE_PIXELS = 24
"""To a face side."""


def with_cutout(wearer: Scene, victim: Scene, rng: Generator) -> Scene:
    """The victim's face on paper, in front of the wearer's."""
    worn = rng.random() < 0.55
    held_up = _held_before(victim, wearer, rng.uniform(0.95, 1.12) if worn else rng.uniform(0.95, 1.35), rng)
    stencil = Stencil(held_up)
    outline = _face_outline(stencil, rng) if worn else _head_outline(stencil, rng)
    mask = stencil.filled(uneven(outline, rng.uniform(0.002, 0.018), rng))
    holes = [oval(eye, rng.uniform(0.07, 0.12), rng.uniform(0.035, 0.065), 10) for eye in stencil.eyes]
    holes = holes if rng.random() < (0.6 if worn else 0.15) else []
    if holes and rng.random() < 0.3:
        holes.append(oval(stencil.mouth, 0.19, rng.uniform(0.04, 0.09), 10))
    if holes and rng.random() < 0.25:
        holes.append(stencil.nose + np.array([-0.2j, 0.13 + 0.09j, -0.13 + 0.09j]))
    if holes:
        mask = cv2.subtract(mask, stencil.filled(*(uneven(hole, 0.005, rng) for hole in holes)))

    paper = _printed(held_up.picture, stencil, Stencil(wearer).skin(wearer.picture), rng)
    if rng.random() < 0.35:
        cut_edge = cv2.subtract(mask, stencil.softened(mask, 0.02, 0.012 * np.exp(2j * np.pi * rng.random())))
        paper = optics.screen(paper, cv2.cvtColor(cut_edge // 2, cv2.COLOR_GRAY2RGB))
    picture = stencil.laid_on(paper, wearer.picture, mask, rng.uniform(0.02, 0.06 if worn else 0.12), rng)
    return Scene(picture, held_up.face)


def with_paper_head(wearer: Scene, victim: Scene, rng: Generator) -> Scene:
    """A good print of the victim's whole head, cut out along its hair and held before the wearer's."""
    held_up = _held_before(victim, wearer, rng.uniform(1.05, 1.45), rng)
    stencil = Stencil(held_up)
    mask = _head_silhouette(held_up.picture, stencil, rng)
    paper = _printed(held_up.picture, stencil, Stencil(wearer).skin(wearer.picture), rng)
    return Scene(stencil.laid_on(paper, wearer.picture, mask, rng.uniform(0.02, 0.1), rng), held_up.face)


def with_moulded_mask(wearer: Scene, victim: Scene, rng: Generator) -> Scene:
    """A face of silicone or latex: one even colour, a sheen, swollen features, and real eyes deep in their holes."""
    shaped = _held_before(victim, wearer, rng.uniform(1, 1.1), rng) if rng.random() < 0.5 else wearer
    stencil = Stencil(shaped)
    rubber = cv2.bilateralFilter(_kneaded(shaped.picture, stencil, rng), 7, rng.uniform(25, 60), 4)
    skin = stencil.skin(rubber)
    pigment = Stencil(wearer).skin(wearer.picture) * rng.lognormal(0, 0.12) * np.exp(rng.normal((0.04, 0, -0.03), 0.04))
    relief = (LEVELS * 255 / (skin @ optics.LUMA)) ** rng.uniform(0.6, 1.2)
    gray = cv2.cvtColor(cv2.cvtColor(rubber, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    painted, share = optics.apply_curves(gray, relief * pigment / 255), rng.uniform(0.6, 1)
    rubber = cv2.addWeighted(painted, share, optics.apply_curves(rubber, LEVELS * pigment / skin), 1 - share, 0)
    size = 1 + 2 * int(0.09 * stencil.side)
    rubber = cv2.scaleAdd(cv2.subtract(gray, cv2.blur(gray, (size, size))), rng.uniform(0, 1.3), rubber)

    holes = [oval(eye, rng.uniform(0.075, 0.11), rng.uniform(0.035, 0.06), 12) for eye in Stencil(wearer).eyes]
    openings = Stencil(wearer).filled(*holes)
    if rng.random() < 0.6:
        openings |= stencil.traced(rng.uniform(0.01, 0.035), oval(stencil.mouth, 0.15, 0.01))
    inside = optics.dimmed(wearer.picture, 255 - stencil.softened(openings, 0.035, 0.012j), rng.uniform(0.6, 1))
    inside = optics.apply_curves(inside, LEVELS * rng.uniform(0.45, 0.95))
    cover = stencil.filled(
        oval(stencil.middle - 0.1j, rng.uniform(0.48, 0.56), rng.uniform(0.68, 0.8), squareness=0.15)
    )
    picture = optics.blend(rubber, wearer.picture, stencil.softened(cover, rng.uniform(0.02, 0.1)))
    return Scene(optics.blend(inside, picture, openings), shaped.face)


def _held_before(victim: Scene, wearer: Scene, size: float, rng: Generator) -> Scene:
    """The victim's picture in the wearer's frame: over their face, a little off, turned aside and bent."""
    source, target = (each.face.landmarks @ (1, 1j) for each in (victim, wearer))
    turn = np.angle(np.vdot(source - source.mean(), target - target.mean())) + rng.normal(0, 0.05)
    factor = size * wearer.face.side / victim.face.side * np.exp(1j * turn)
    middle = target.mean() + wearer.face.side * complex(*rng.normal(0, 0.03, 2))
    square = victim.face.side * np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
    narrowed = square.real * rng.uniform(0.82, 1.03) + 1j * square.imag
    matrix = perspective(source.mean() + square, middle + factor * uneven(narrowed, 0.05 * victim.face.side, rng))
    picture = cv2.warpPerspective(victim.picture, matrix, wearer.picture.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
    return Scene(picture, Face(wearer.face.box, cv2.perspectiveTransform(victim.face.landmarks[None], matrix)[0]))


def _face_outline(stencil: Stencil, rng: Generator) -> np.ndarray:
    top, bottom = rng.uniform(-0.78, -0.45), rng.uniform(0.5, 0.62) if rng.random() < 0.88 else rng.uniform(0.08, 0.16)
    middle = stencil.middle + 0.5j * (top + bottom)
    outline = oval(middle, rng.uniform(0.4, 0.52), (bottom - top) / 2, int(rng.integers(14, 32)), rng.uniform(0, 0.4))
    return _tapered(outline, stencil, rng)


def _head_outline(stencil: Stencil, rng: Generator) -> np.ndarray:
    """With the hair, and often with a stub of the neck or a margin of paper."""
    top, bottom = rng.uniform(-1.05, -0.8), rng.uniform(0.55, 0.9)
    middle = stencil.middle + 0.5j * (top + bottom)
    squareness = rng.uniform(0.05, 0.4) if rng.random() < 0.85 else 0.9
    outline = oval(middle, rng.uniform(0.48, 0.66), (bottom - top) / 2, int(rng.integers(16, 36)), squareness)
    outline = outline.real + 1j * np.minimum(outline.imag, max(bottom - rng.uniform(0, 0.2), 0.55))
    return _tapered(outline, stencil, rng)


def _head_silhouette(picture: np.ndarray, stencil: Stencil, rng: Generator) -> np.ndarray:
    """GrabCut finds the hair, on a small copy. The neck is cut straight, as scissors would."""
    drawn = np.full(stencil.shape, cv2.GC_BGD, np.uint8)
    for label, *half_size in ((cv2.GC_PR_BGD, 0.75, 1), (cv2.GC_PR_FGD, 0.54, 0.82), (cv2.GC_FGD, 0.4, 0.68)):
        drawn[stencil.filled(oval(stencil.middle - 0.18j, half_size[0], half_size[1])) > 127] = label
    scale = _SILHOUETTE_PIXELS / stencil.side
    reduced = partial(cv2.resize, dsize=None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST)
    labels = reduced(drawn).astype(np.uint8)
    if min((labels == cv2.GC_FGD).sum(), (labels == cv2.GC_BGD).sum()) > _SILHOUETTE_PIXELS:
        cv2.setRNGSeed(0)
        models = np.zeros((1, 65)), np.zeros((1, 65))
        cv2.grabCut(reduced(picture), labels, (0, 0, 0, 0), *models, 1, cv2.GC_INIT_WITH_MASK)
    head = cv2.resize(255 * (labels & 1), stencil.shape[::-1])
    head = np.maximum(head, stencil.filled(oval(stencil.middle + 0.55j, 0.3, 0.4, 8, 0.5)))
    smooth = (16 * (stencil.softened(head, 0.12) - rng.uniform(70, 130))).clip(0, 255).astype(np.uint8)
    neck = rng.uniform(0.55, 0.85)
    return smooth & stencil.filled([-2 - 2j, 2 - 2j, 2 + 1j * neck, -2 + 1j * rng.normal(neck, 0.3)])


def _tapered(outline: np.ndarray, stencil: Stencil, rng: Generator) -> np.ndarray:
    return outline - (outline.real - stencil.middle) * rng.uniform(0, 0.4) * outline.imag.clip(0)


def _printed(picture: np.ndarray, stencil: Stencil, lit_like: np.ndarray, rng: Generator) -> np.ndarray:
    """Ink has no deep black and fewer colours than skin. The sheet takes the room's light, and its folds show."""
    skin = stencil.skin(picture)
    match = (lit_like.sum() / skin.sum()) ** rng.uniform(0.5, 1) * rng.lognormal(0.05, 0.15)
    cast = (lit_like / lit_like.sum() * skin.sum() / skin) ** rng.uniform(0.5, 1) * rng.lognormal(0, 0.03, 3)
    black = optics.log_uniform(rng, 0.03, 0.35) * lit_like.mean() / 255
    curves = black + (1 - black) * LEVELS ** rng.uniform(0.8, 1.15) * match * cast
    paper = optics.apply_curves(optics.mix_colors(picture, rng.uniform(0.75, 1.25), 0.02, rng), curves)
    if rng.random() < 0.15:
        paper = cv2.GaussianBlur(paper, (0, 0), rng.uniform(0.4, 1.1))
    for _ in range(rng.integers(3)):
        place, slant = rng.uniform(-0.5, 0.5), np.exp(1j * rng.normal(0, 0.3) + 1j * np.pi * rng.integers(2))
        bend = stencil.filled(slant * (place + np.array([-3j, 3j, 3 + 3j, 3 - 3j])))
        paper = optics.dimmed(
            paper, stencil.softened(bend, optics.log_uniform(rng, 0.01, 0.5)), rng.uniform(0.03, 0.25)
        )
    if rng.random() < 0.3:
        streak = stencil.traced(rng.uniform(0.05, 0.3), uneven(rng.uniform(-0.4, 0.4) + np.array([-1j, 1j]), 0.2, rng))
        sheen = cv2.convertScaleAbs(stencil.softened(streak, 0.2), alpha=rng.uniform(0.1, 0.4))
        paper = optics.screen(paper, cv2.cvtColor(sheen, cv2.COLOR_GRAY2RGB))
    return paper


def _kneaded(picture: np.ndarray, stencil: Stencil, rng: Generator) -> np.ndarray:
    height, width = stencil.shape
    knots = (np.array(stencil.shape) / (0.25 * stencil.side)).astype(int) + 2
    shifts = rng.normal(0, rng.uniform(0.005, 0.025) * stencil.side, (*knots, 2)).astype(np.float32)
    field = cv2.resize(shifts, (width, height), interpolation=cv2.INTER_CUBIC)
    return cv2.remap(picture, field, None, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP, borderMode=cv2.BORDER_REFLECT)
