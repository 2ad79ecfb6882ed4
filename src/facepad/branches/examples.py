"""The trunk's features of real frames, and of pictures that are generated from them."""

import math
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np
import onnx

from facepad.augmentation.variants import VARIANTS, crops_of
from facepad.branches.mixture import ENOUGH_FLAT, FLAT, INGREDIENTS, REAL
from facepad.data.crops import CroppedSample
from facepad.faces import Cropping
from facepad.inference import open_session
from facepad.progress import track
from facepad.threads import map_on_threads
from facepad.vocabulary import BONA_FIDE, attack_family

EVENNESS = 0.7
"""A frame counts n to the minus this, among the n of its source and class: neighbouring frames tell little more."""
CLOSE_HOST = 0.3
"""How much less often a face crop is drawn to generate from: it has no room or shoulders."""

Frame = tuple[CroppedSample, int]


@dataclass(frozen=True)
class Examples:
    features: np.ndarray
    """float32 [N, D]"""
    family: np.ndarray
    """str [N]: `bona_fide`, or the family of attacks."""
    kind: np.ndarray
    """str [N]: `real`, or the variant that made it."""
    parents: np.ndarray
    """int [N, 2]: the numbers of the real frames that went into it, the host first."""

    def where(self, rows: np.ndarray) -> Examples:
        return Examples(*(getattr(self, each.name)[rows] for each in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence[Examples]) -> Examples:
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))


class ExampleMaker:
    """Numbers the frames of samples that were cropped with their scenes, and passes them through a trunk."""

    def __init__(
        self,
        frames: Sequence[Frame],
        cropping: Cropping,
        trunk: onnx.ModelProto,
        *,
        balance: str = "source",
        families: Mapping[str, str] | None = None,
        jobs: int = -1,
    ) -> None:
        self.frames, self._cropping, self._jobs = frames, cropping, jobs
        self._session = open_session(trunk.SerializeToString(), threads=1)
        samples = [item.sample for item, _ in frames]
        self.family = np.array([BONA_FIDE if s.bona_fide else attack_family(s.category, families) for s in samples])
        groups = list(zip(self.family.tolist(), (s.value(balance) or s.subject for s in samples), strict=True))
        sizes = Counter(groups)
        self.weights = np.array([sizes[group] ** -EVENNESS for group in groups])
        """Of each real frame."""

    def real(self) -> Examples:
        features = self._embedded(lambda frame: frame[0].pixels(frame[1]), self.frames, "Describing faces")
        numbers = np.arange(len(self.frames))
        return Examples(features, self.family, np.full(len(numbers), REAL), np.column_stack([numbers, numbers]))

    def plan(self, total: int) -> list[tuple[str, int]]:
        """The variants that these frames call for, and how many of each."""
        real = Counter(self.family.tolist())
        return [
            (kind, math.ceil(ingredient.share * total))
            for kind, ingredient in INGREDIENTS.items()
            if not (VARIANTS[kind].of_attacks and real.keys() == {BONA_FIDE})
            and not ((family := VARIANTS[kind].family) in FLAT and real[family] >= ENOUGH_FLAT)
        ]

    def generated(self, kind: str, count: int, seed: int) -> Examples:
        variant, key = VARIANTS[kind], (seed, zlib.crc32(kind.encode()))
        live = self.family == BONA_FIDE
        chances = self.weights * [CLOSE_HOST if item.frames[at].close else 1 for item, at in self.frames]
        pools = chances * (live != variant.of_attacks), chances * live
        rng = np.random.default_rng(key)
        parents = np.column_stack([rng.choice(len(pool), count, p=pool / pool.sum()) for pool in pools])
        if not variant.needs_donor:
            parents[:, 1] = parents[:, 0]

        def crops(row: int) -> np.ndarray:
            host, donor = (item.scene(position) for item, position in map(self.frames.__getitem__, parents[row]))
            return crops_of(variant.scene(host, donor, np.random.default_rng((*key, row))), self._cropping)

        features = self._embedded(crops, range(count), f"Generating pictures: {kind.replace('_', ' ')}")
        family = np.full(count, variant.family) if variant.family else self.family[parents[:, 0]]
        return Examples(features, family, np.full(count, kind), parents)

    def _embedded(self, crops_of: Callable[..., np.ndarray], items: Sequence[object], title: str) -> np.ndarray:
        def embed(item: object) -> np.ndarray:
            return self._session.run(["embedding"], {"crops": crops_of(item)[None]})[0][0]

        return np.stack(list(track(map_on_threads(embed, items, self._jobs), title, len(items))))


def frames_of(cropped: Iterable[CroppedSample]) -> list[Frame]:
    """The frames to learn from. Of several faces, the label need not be that of the largest."""
    return [(item, position) for item in cropped for position in item.cut_positions if not item.frames[position].reason]
