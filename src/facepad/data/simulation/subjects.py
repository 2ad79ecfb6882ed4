"""The captures of one simulated subject."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.random import Generator

from facepad.data.simulation.instruments import INSTRUMENTS
from facepad.data.simulation.people import make_person, with_spectacles
from facepad.data.simulation.posing import Framing, Presentation, pose
from facepad.data.simulation.sensors import capture, color_picture
from facepad.vocabulary import BONA_FIDE, Channel

Planes = dict[Channel, np.ndarray]

_LANDMARK_ERROR = 1.2
"""The deviation of a detector's landmarks, in pixels of the crop."""


def record_subject(seed: int, subject: int, counts: Mapping[str, int], *, scenes: bool) -> Iterator[Planes]:
    """As many captures of `bona_fide` and of each attack type as `counts` says, in its order.

    The subject has one instrument of each type, and an attacker who appears with no other subject. Each of them and
    each capture draws from a stream of its own, so that asking for more leaves the rest as it was.
    """

    def stream(*key: int) -> Generator:
        return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(subject, *key)))

    random = stream()
    victim, attacker = make_person(random), make_person(random)
    looks = [victim.surface, with_spectacles(victim, random)] if random.random() < 0.35 else [victim.surface]
    for category, count in counts.items():
        kind = [BONA_FIDE, *INSTRUMENTS].index(category)
        if category == BONA_FIDE:
            shown = [Presentation(look, victim.proportions.mouth, supple=True) for look in looks]
        else:
            shown = [INSTRUMENTS[category](victim, attacker, stream(kind))]
        for take in range(count):
            yield (_scene if scenes else _crop)(shown[take % len(shown)], stream(kind, take))


def _crop(shown: Presentation, random: Generator) -> Planes:
    """LightCNN's geometry: the eyes' midpoint at row 40 and the mouth's at row 88, both on column 64."""
    eyes, mouth = (complex(*random.normal((64, row), _LANDMARK_ERROR)) for row in (40, 88))
    return capture(pose(shown, Framing((128, 128), eyes, mouth), random), random)


def _scene(shown: Presentation, random: Generator) -> Planes:
    eyes = complex(random.uniform(130, 190), random.uniform(88, 112))
    mouth = eyes + random.uniform(36, 50) * complex(random.uniform(-0.1, 0.1), 1)
    return {"color": color_picture(pose(shown, Framing((240, 320), eyes, mouth), random), random)}
