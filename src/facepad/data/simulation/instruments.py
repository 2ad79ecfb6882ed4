"""The seven kinds of attack in WMCA. Each function makes one instrument that imitates `victim`, of random quality."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from facepad.data.simulation.people import Person, add_frames
from facepad.data.simulation.posing import Framing, Presentation, pose
from facepad.data.simulation.sensors import radiance
from facepad.data.simulation.surface import ORIGIN, SHAPE, STEP, Surface, X, Y, blur, bump, edge, mottle, oval, rgb


def _print(victim: Person, attacker: Person, random: Generator) -> Presentation:
    """Matte or glossy paper, held flat or bent round a vertical axis."""
    curvature = random.uniform(1 / 300, 1 / 90) if random.random() < 0.5 else random.normal(0, 1 / 2000)
    surface = Surface.empty()
    surface.height[:] = -curvature / 2 * np.minimum(X**2, 130**2) + 0.5 * mottle(random, 50)
    half_width = random.uniform(100, 135)
    surface.paint(_sheet(half_width, random.uniform(135, 150)), cover=1, **_paper(victim, random))
    surface.warmth += 0.3 * bump(half_width, 70, 20, 35)
    _add_thumbs(surface, attacker, half_width)
    return Presentation(surface, victim.proportions.mouth)


def _replay(victim: Person, attacker: Person, random: Generator) -> Presentation:
    """A screen emits no near infrared, and its electronics warm it unevenly."""
    half_width, half_height, bezel = random.uniform(92, 150), random.uniform(120, 140), random.uniform(6, 18)
    surface = Surface.empty()
    surface.paint(
        _sheet(half_width + bezel, half_height + bezel),
        cover=1,
        color=random.choice([0.015, 0.6], p=[0.75, 0.25]),
        infrared=random.uniform(0.04, 0.09),
        gloss=random.uniform(0.03, 0.2),
        warmth=random.uniform(0.25, 0.7) + 0.07 * mottle(random, 70),
        emissivity=0.88,
    )
    shown = _photograph(victim, random).clip(1e-4, 1) ** random.uniform(0.9, 1.25)
    coolness = random.uniform(-0.03, 0.2)
    white = rgb((1 - coolness, 1, 1 + coolness))
    surface.paint(_sheet(half_width, half_height), color=shown * white + random.uniform(0, 0.03), luminous=1)
    _add_thumbs(surface, attacker, half_width + bezel)
    return Presentation(surface, victim.proportions.mouth)


def _glasses(victim: Person, attacker: Person, random: Generator) -> Presentation:
    """Printed eyes on a live face: in the frames of novelty glasses, or as a strip of paper."""
    surface = attacker.surface.map(np.copy)
    if random.random() < 0.5:
        covered = add_frames(surface, random, attacker.proportions.eye, rim=random.uniform(2, 5))
    else:
        covered = oval(0, -2, random.uniform(58, 68), random.uniform(15, 25), power=5)
    paper = _paper(victim, random, max_turn=0) | {"warmth": random.uniform(0.25, 0.5), "warming_minutes": 1}
    surface.paint(covered, height=16 - X**2 / 350, **paper)
    return Presentation(surface, attacker.proportions.mouth, supple=True)


def _fake_head(victim: Person, attacker: Person, random: Generator) -> Presentation:
    """A dressed mannequin. Most are at room temperature; some were warmed with a blower."""
    surface = victim.surface.map(np.copy)
    surface.paint(victim.face, **_cast(victim, random, detail=random.uniform(0, 0.7)))
    heat = random.uniform(0.4, 0.9) if random.random() < 0.3 else random.uniform(0, 0.05)
    surface.warmth = heat * (0.4 + 0.6 * bump(0, 20, 80, 100)) * (1 + 0.06 * mottle(random, 25))
    return Presentation(surface, victim.proportions.mouth)


def _rigid_mask(victim: Person, attacker: Person, random: Generator) -> Presentation:
    """Painted resin, or clear plastic through which the wearer shows. An air gap keeps it cool."""
    material = _cast(victim, random, detail=random.uniform(0.1, 0.7))
    if random.random() < 0.25:
        material |= {
            "color": 0.8 * blur(attacker.surface.color, 0.9) + 0.2 * material["color"],
            "infrared": 0.9 * blur(attacker.surface.infrared, 0.9),
            "gloss": random.uniform(0.15, 0.35),
        }
    worn = _wear(attacker, _face_plate(victim, random), material, gap=7, contact=random.uniform(0.35, 0.7), minutes=8)
    return Presentation(worn, victim.proportions.mouth)


def _flexible_mask(victim: Person, attacker: Person, random: Generator) -> Presentation:
    """Silicone lies on the skin, moves with it, and after some minutes is nearly as warm."""
    material = _cast(victim, random, detail=random.uniform(0.6, 1))
    # Some cover the face alone; others are hoods that take in the ears and neck.
    outline = victim.surface.cover if random.random() < 0.5 else np.maximum(victim.face, attacker.face)
    covered = outline * (1 - oval(0, victim.proportions.mouth, 22, 2.5))
    worn = _wear(attacker, covered, material, gap=3, contact=random.uniform(0.8, 0.98), minutes=4)
    return Presentation(worn, victim.proportions.mouth, supple=True)


def _paper_mask(victim: Person, attacker: Person, random: Generator) -> Presentation:
    """A cut-out print bent round the face, or one folded to a rough likeness of its shape."""
    folded = random.uniform(0.5, 0.9) if random.random() < 0.5 else 0
    bent = 20 - X**2 / random.uniform(130, 260)
    material = _paper(victim, random, max_turn=0)
    material["height"] = folded * blur(victim.surface.height, 2.5) + (1 - folded) * bent + 0.6 * mottle(random, 12)
    worn = _wear(attacker, _face_plate(victim, random), material, gap=6, contact=random.uniform(0.3, 0.7), minutes=1)
    return Presentation(worn, victim.proportions.mouth)


Material = dict[str, float | np.ndarray]


def _photograph(victim: Person, random: Generator, max_turn: float = 10) -> np.ndarray:
    """A life-size picture, with the light of the day it was taken."""
    mouth = victim.proportions.mouth
    sitter = Presentation(victim.surface, mouth, supple=True, max_turn=max_turn)
    view = pose(sitter, Framing(SHAPE, ORIGIN, ORIGIN + 1j * mouth / STEP), random)
    return blur(radiance(view, random), random.uniform(0.3, 1))


def _paper(victim: Person, random: Generator, max_turn: float = 10) -> Material:
    picture = _photograph(victim, random, max_turn).clip(0, 1)
    gray = picture.mean(axis=0)
    black = random.uniform(0.01, 0.07)
    inked = black + (0.88 - black) * (gray + random.uniform(0.65, 1.05) * (picture - gray)).clip(0, 1)
    grain = 1 + random.uniform(0, 0.05) * mottle(random, 1.2)
    # The carbon in laser toner absorbs infrared. Inkjet dyes do not, so there the sheet looks blank.
    carbon = random.uniform(0.6, 0.95) if random.random() < 0.5 else random.uniform(0, 0.1)
    return {
        "color": inked * grain * rgb(random.normal(1, 0.04, 3)),
        "infrared": 0.8 * (1 - carbon * (1 - np.sqrt(gray))),
        "gloss": random.uniform(0.01, 0.15),
        "warmth": 0.03,
        "emissivity": 0.93,
    }


def _cast(victim: Person, random: Generator, detail: float) -> Material:
    """A moulded and painted copy of a face, which keeps the share `detail` of its finest features."""
    original = victim.surface

    def copied(values: np.ndarray) -> np.ndarray:
        return detail * values + (1 - detail) * blur(values, 1.2)

    # Paint is matched to skin by eye, which leaves its infrared reflectance to chance.
    pigment = random.uniform(0.3, 1)
    return {
        "height": copied(original.height),
        "color": copied(original.color) * rgb(random.normal(1, 0.06, 3)),
        "infrared": random.uniform(0.8, 1.25) * (pigment * copied(original.infrared) + (1 - pigment) * 0.55),
        "gloss": random.uniform(0.03, 0.28 - 0.18 * detail),
        "emissivity": 0.94,
    }


def _wear(
    attacker: Person, covered: np.ndarray, material: Material, *, gap: float, contact: float, minutes: float
) -> Surface:
    """Put a mask with eye holes on a face. It settles at the share `contact` of the warmth beneath it."""
    surface = attacker.surface.map(np.copy)
    worn = material | {
        "height": material["height"] + gap,
        "warmth": contact * blur(surface.warmth, gap),
        "warming_minutes": minutes,
    }
    surface.paint(covered * (1 - oval(attacker.proportions.eye, 0, 15, 7)), cover=1, **worn)
    return surface


def _face_plate(victim: Person, random: Generator) -> np.ndarray:
    return victim.face * edge(Y + random.uniform(55, 85) - X**2 / 200)


def _sheet(half_width: float, half_height: float) -> np.ndarray:
    return edge(half_width - np.abs(X)) * edge(half_height - np.abs(Y - 20))


def _add_thumbs(surface: Surface, holder: Person, half_width: float) -> None:
    cheek = np.s_[..., int(ORIGIN.imag) + 15, int(ORIGIN.real) + 25, None, None]
    skin = {name: values[cheek] for name, values in vars(holder.surface).items()}
    hands = np.maximum(oval(half_width + 4, 70, 24, 10), oval(half_width + 32, 190, 28, 135, power=4))
    surface.paint(hands, **skin | {"height": surface.height + 14 * blur(hands, 3)})


INSTRUMENTS: dict[str, Callable[[Person, Person, Generator], Presentation]] = {
    "print": _print,
    "replay": _replay,
    "glasses": _glasses,
    "fake_head": _fake_head,
    "rigid_mask": _rigid_mask,
    "flexible_mask": _flexible_mask,
    "paper_mask": _paper_mask,
}
