"""Choosing and cropping the captures to adapt to. The same files always give the same choice."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from facepad.augmentation.variants import suits_variants
from facepad.data import Sample
from facepad.data.crops import CroppedSample, crop_samples, refuse_unreadable
from facepad.errors import InputError
from facepad.faces import Crop, Scene
from facepad.phrases import counted
from facepad.runtime import Model
from facepad.vocabulary import BONA_FIDE, UNSPECIFIED

MOST_CAPTURES = 100
"""Of bona fide, and of all attacks together."""
LARGE_VIDEO_BYTES = 100e6
"""A larger video gives fewer frames, down to `FEWEST_FRAMES`: reaching one means decoding many."""
FEWEST_FRAMES = 10


@dataclass(frozen=True)
class Capture:
    pixels: np.ndarray
    """uint8 [V, S, S, P], as `Model.crop` cuts them."""
    bona_fide: bool
    attack_type: str = ""
    origin: CroppedSample | None = None
    """The file that it was cut from, if any."""
    scene: Scene | None = None
    """The face with its surroundings, from which the attacks that guard the refit are generated."""
    close: bool = False

    @classmethod
    def of(cls, crop: Crop, category: str) -> Self:
        """From a usable crop of `Model.crop`, and `bona_fide` or an attack type."""
        assert crop.pixels is not None
        bona_fide = category == BONA_FIDE
        return cls(crop.pixels, bona_fide, "" if bona_fide else category, None, crop.scene(), crop.close)

    @property
    def category(self) -> str:
        return BONA_FIDE if self.bona_fide else self.attack_type or UNSPECIFIED

    @property
    def name(self) -> str:
        return self.origin.sample.name if self.origin else ""


def spread[Item](items: Sequence[Item], most: int) -> list[Item]:
    """At most `most` of the items, evenly spaced."""
    return [items[index] for index in np.linspace(0, len(items) - 1, min(len(items), most)).astype(int)]


def gather_captures(model: Model, samples: Sequence[Sample], jobs: int) -> tuple[list[Capture], list[str]]:
    """The usable captures, those of each category in recording order, and remarks on what was left out."""
    categories: dict[str, list[Sample]] = defaultdict(list)
    for sample in _in_recording_order([sample for sample in samples if sample.split != "eval"]):
        categories[sample.category].append(sample)
    if not categories:
        raise InputError("There is no sample outside the eval split, and a model is never fitted on test data.")
    each_attack = max(MOST_CAPTURES // max(len(categories.keys() - {BONA_FIDE}), 1), 1)
    cropped = [
        item
        for category, members in categories.items()
        for item in _cropped(model, members, MOST_CAPTURES if category == BONA_FIDE else each_attack, jobs)
    ]
    refuse_unreadable(cropped)
    remarks = []
    if len(cropped) < len(samples):
        remarks.append(
            f"Used {len(cropped):,} of the {len(samples):,} files: evenly spaced, and none in an eval split."
        )
    if reasons := Counter(frame.reason for item in cropped for frame in item.frames if frame.reason):
        causes = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common())
        remarks.append(f"Skipped {counted(reasons.total(), 'capture')} without a usable face: {causes}.")
    return captures_of(cropped), remarks


def captures_of(cropped: Sequence[CroppedSample]) -> list[Capture]:
    """The frames that a model would score."""
    return [
        Capture(item.pixels(at), item.sample.bona_fide, item.sample.attack_type, item, scene, frame.close)
        for item in cropped
        for at, frame in enumerate(item.frames)
        if not frame.reason
        for scene in [item.scene(at) if item.has_scenes else None]
    ]


def _cropped(model: Model, samples: list[Sample], most: int, jobs: int) -> list[CroppedSample]:
    """A category's files share its captures."""
    card, chosen = model.card, spread(samples, most)
    largest = max((file.stat().st_size for sample in chosen if (file := Path(sample.name)).is_file()), default=0)
    affordable = max(int(card.pooling.max_frames * LARGE_VIDEO_BYTES / max(largest, LARGE_VIDEO_BYTES)), FEWEST_FRAMES)
    return crop_samples(
        chosen,
        card.cropping,
        max_frames=min(most // len(chosen) * card.cropping.clip, affordable),
        detector=model.detector_name,
        scenes=chosen[0].bona_fide and suits_variants(card.cropping),
        jobs=jobs,
    )


def _in_recording_order(samples: list[Sample]) -> list[Sample]:
    """The order given, unless it is alphabetical, as a folder's is: 2.jpg was recorded before 10.jpg."""

    def by_number(sample: Sample) -> list[Any]:
        return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", sample.name))]

    paths = [Path(sample.name) for sample in samples]
    return sorted(samples, key=by_number) if paths == sorted(paths) else samples
