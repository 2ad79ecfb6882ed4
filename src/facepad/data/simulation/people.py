"""Procedural people: a head and shoulders with their own shape, skin, hair and pattern of warmth."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from facepad.data.simulation.surface import Surface, X, Y, blur, bump, edge, mottle, oval, rgb

_LIGHT_SKIN, _DARK_SKIN = rgb((0.66, 0.43, 0.33)), rgb((0.17, 0.085, 0.05))
_HAIR = ((0.015, 0.012, 0.012), (0.03, 0.02, 0.015), (0.08, 0.045, 0.025), (0.33, 0.22, 0.1), (0.3, 0.29, 0.28))
_IRISES = ((0.03, 0.015, 0.01), (0.08, 0.04, 0.015), (0.07, 0.09, 0.05), (0.08, 0.13, 0.19))


@dataclass(frozen=True)
class Proportions:
    """Positions in millimetres: `half_width` and `eye` across from the middle, the others down from the eyes."""

    half_width: float
    eye: float
    nose: float
    mouth: float
    chin: float


@dataclass(frozen=True)
class Person:
    surface: Surface
    proportions: Proportions
    face: np.ndarray
    """The opacity of the head's outline, without hair or ears."""


def make_person(random: Generator) -> Person:
    mouth = random.uniform(64, 73)
    sizes = Proportions(
        half_width=random.uniform(68, 78),
        eye=random.uniform(29.5, 34),
        nose=mouth * random.uniform(0.53, 0.61),
        mouth=mouth,
        chin=mouth + random.uniform(40, 50),
    )
    lower = (np.maximum(Y - 5, 0) / (sizes.chin - 5)) ** random.uniform(2.4, 3.6)
    inside = 1 - (X / sizes.half_width) ** 2 - lower - (np.minimum(Y - 5, 0) / 112) ** 2
    face = edge(inside * 36)
    melanin = random.random()
    skin = _LIGHT_SKIN ** (1 - melanin) * _DARK_SKIN**melanin * rgb(random.normal(1, 0.04, 3))
    hair = rgb(_HAIR[random.integers(len(_HAIR))]) * random.uniform(0.7, 1.3)

    surface = Surface.empty()
    _draw_body(surface, random, sizes, hair)
    neck = oval(0, 90, 0.68 * sizes.half_width, 75, power=4)
    surface.paint(neck, height=-55 - X**2 / 70)
    bare = np.maximum(np.maximum(face, neck), oval(sizes.half_width + 1, 16, 9, 27))
    texture = 1 + random.uniform(0.01, 0.05) * mottle(random, 1.5) + random.uniform(0.01, 0.04) * mottle(random, 9)
    surface.paint(
        bare,
        cover=1,
        color=skin * texture,
        # Melanin absorbs little infrared, so skin tones lie much closer there.
        infrared=(0.62 - 0.12 * melanin) * (0.6 + 0.4 * texture),
        gloss=random.uniform(0.02, 0.09) * texture**4,
        warmth=_skin_warmth(random, sizes),
        emissivity=0.98,
    )
    surface.paint(face, height=_relief(random, sizes, inside))
    surface.paint(0.35 * face * bump(42, 34, 16, 14) * random.random(), color=skin * rgb((1, 0.65, 0.68)))
    _draw_eyes(surface, random, sizes, skin)
    _draw_nose_and_mouth(surface, random, sizes, skin)
    _draw_hair(surface, random, sizes, face, hair)
    return Person(surface, sizes, face)


def with_spectacles(person: Person, random: Generator) -> Surface:
    """Ordinary spectacles, which are bona fide although they hide the warmth of the eyes."""
    surface = person.surface.map(np.copy)
    lenses = add_frames(surface, random, person.proportions.eye, rim=random.uniform(1.2, 4))
    surface.paint(lenses, gloss=0.25, warmth=random.uniform(0.2, 0.4), emissivity=0.88)
    return surface


def add_frames(surface: Surface, random: Generator, eye: float, rim: float) -> np.ndarray:
    """Draw spectacle frames, and return the opacity of their lenses."""
    across, down, power = random.uniform(21, 25), random.uniform(14, 20), random.uniform(2, 4)
    lenses = oval(eye + 1, 2, across, down, power=power)
    outline = np.maximum(oval(eye + 1, 2, across + rim, down + rim, power=power), oval(0, -5, 72, rim / 2, power=8))
    surface.paint(
        outline * (1 - lenses),
        color=rgb(random.uniform(0.01, 0.12, 3)),
        infrared=random.uniform(0.05, 0.5),
        height=16 - X**2 / 350,
        gloss=0.2,
        warmth=0.3,
        emissivity=0.92,
    )
    return lenses


def _relief(random: Generator, sizes: Proportions, inside: np.ndarray) -> np.ndarray:
    fullness = random.uniform(58, 72)
    height = fullness * (np.sqrt(np.maximum(inside, 0)) - 0.85) + 20 * edge(Y - 80, 90)
    swellings = (
        (-10, sizes.eye - 3, -1, 15, 10),  # eye sockets
        (4, sizes.eye, 0, 9, 6),  # eyeballs
        (4, 26, -20, 22, 7),  # brow ridge
        (9, 0, 0.55 * sizes.nose, 7, 16),  # bridge of the nose
        (15, 0, sizes.nose - 2, 8.5, 8),  # its tip
        (6, 14, sizes.nose + 2, 5, 5.5),  # its wings
        (5, 44, 30, 15, 15),  # cheekbones
        (5, 0, sizes.mouth - 5, 19, 6),  # upper lip
        (5, 0, sizes.mouth + 6, 16, 4),  # lower lip
        (6, 0, sizes.chin - 18, 17, 11),  # chin
    )
    for rise, *place in swellings:
        height += rise * random.uniform(0.75, 1.25) * bump(*place)
    return height + 0.7 * mottle(random, 18)


def _skin_warmth(random: Generator, sizes: Proportions) -> np.ndarray:
    """The inner corners of the eyes and the forehead are warmest; the nose and cheeks can be far cooler."""
    return (
        random.uniform(0.7, 0.84)
        + 0.11 * bump(sizes.eye - 15, 1, 8, 8)
        + random.uniform(0.01, 0.07) * bump(0, -40, 40, 18)
        + 0.05 * bump(0, sizes.mouth, 22, 6)
        - random.uniform(0, 0.28) * bump(0, sizes.nose - 4, 12, 14)
        - random.uniform(0, 0.14) * bump(46, 38, 17, 19)
        + 0.015 * mottle(random, 10)
    )


def _draw_body(surface: Surface, random: Generator, sizes: Proportions, hair: np.ndarray) -> None:
    surface.height[:] = -70
    surface.paint(
        edge(Y - sizes.chin - 12 - X**2 / 450 - (X / 70) ** 4),
        cover=1,
        height=-65 - X**2 / 700 + 2 * mottle(random, 14),
        color=rgb(random.uniform(0.15, 0.7, 3) ** 2),
        infrared=random.uniform(0.2, 0.7),
        warmth=random.uniform(0.3, 0.55),
        emissivity=0.94,
    )
    length = random.choice([-10, 10, 80, 140]) + random.uniform(-10, 10)
    outline = oval(0, (length - 120) / 2, sizes.half_width + random.uniform(5, 16), (length + 120) / 2, power=2.7)
    _paint_hair(surface, outline, hair * (1 + 0.2 * mottle(random, 3)), cover=1, height=-60)


def _draw_eyes(surface: Surface, random: Generator, sizes: Proportions, skin: np.ndarray) -> None:
    across, down = random.uniform(12.5, 15), random.uniform(4.2, 5.8)
    surface.paint(random.uniform(0.3, 0.6) * bump(sizes.eye - 2, -2, 15, 9), color=0.45 * skin)
    surface.paint(0.9 * oval(sizes.eye, -1.3, across + 2, down + 1, softness=2), color=0.02, infrared=0.2)
    opening = oval(sizes.eye, 0.3, across, down, power=1.7)
    surface.paint(opening, color=rgb((0.5, 0.45, 0.42)) * (0.6 + skin[0]), infrared=0.45, gloss=0.3)
    iris = rgb(_IRISES[random.integers(len(_IRISES))])
    surface.paint(opening * oval(sizes.eye, -0.5, 6.2, 6.2), color=iris, infrared=0.25)
    surface.paint(oval(sizes.eye, -0.5, 2.5, 2.5), color=0.005, infrared=0.04)


def _draw_nose_and_mouth(surface: Surface, random: Generator, sizes: Proportions, skin: np.ndarray) -> None:
    surface.paint(0.5 * bump(0, sizes.nose + 9, 14, 3), color=0.4 * skin)
    surface.paint(0.85 * oval(9, sizes.nose + 7, 5, 2.6, softness=2.5), color=0.12 * skin, infrared=0.12)
    across = random.uniform(23, 28)
    lips = oval(0, sizes.mouth + 1, across, random.uniform(7, 11), power=1.6, softness=2.5)
    surface.paint(random.uniform(0.6, 1) * lips, color=skin * rgb((0.78, 0.45, 0.52)), gloss=0.1)
    surface.paint(0.9 * oval(0, sizes.mouth, across + 1, 1.3), color=0.12 * skin, infrared=0.15)
    surface.paint(0.35 * bump(0, sizes.mouth + 16, 14, 3.5), color=0.45 * skin)


def _draw_hair(surface: Surface, random: Generator, sizes: Proportions, face: np.ndarray, hair: np.ndarray) -> None:
    strands = mottle(random, 1.5)
    shaded = hair * (1 + 0.25 * strands).clip(0.2)
    arch = random.uniform(-22, -16) + (np.abs(X) - sizes.eye - 3) ** 2 / random.uniform(70, 160)
    brows = edge(random.uniform(2, 4) - np.abs(Y - arch), 3) * edge(21 - np.abs(np.abs(X) - sizes.eye - 1), 8)
    _paint_hair(surface, 0.85 * brows, np.minimum(0.6 * shaded, 0.07))
    hairline = random.uniform(-78, -48) + X**2 / 500 + (X / sizes.half_width) ** 8 * 60 + random.normal(0, 0.12) * X
    scalp = edge(hairline - Y + 2 * strands, 7) * edge(-Y, 20) * np.minimum(2 * blur(face, 1.5), 1)
    _paint_hair(surface, scalp, shaded, cover=1, height=surface.height + 4)
    if random.random() < 0.25:
        jaw = edge(Y - sizes.nose - 14 + X**2 / 250, 14) * (1 - oval(0, sizes.mouth + 3, 28, 12, softness=5))
        _paint_hair(surface, face * jaw * (random.uniform(0.25, 0.7) + 0.1 * strands).clip(0, 1), shaded)


def _paint_hair(surface: Surface, opacity: np.ndarray, color: np.ndarray, **others: float | np.ndarray) -> None:
    surface.paint(opacity, color=color, infrared=0.12 + color[0], gloss=0.02, warmth=0.42, emissivity=0.95, **others)
