"""Choosing and cropping the captures to adapt to, in a time that does not depend on how many there are."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path
from time import monotonic
from timeit import repeat
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from facepad.data import Sample
from facepad.data.crops import CroppedSample, crop_samples, refuse_unreadable
from facepad.data.problems import counted
from facepad.errors import InputError
from facepad.progress import Item, track, without_progress
from facepad.runtime import Card, Model
from facepad.vocabulary import BONA_FIDE, UNSPECIFIED

MOST_CAPTURES = 100
"""Of bona fide, and of all attacks together."""
LARGE_VIDEO_BYTES = 100e6
"""A larger video gives fewer frames, down to `FEWEST_FRAMES`: reaching one means decoding many."""
FEWEST_FRAMES = 10
SECONDS = 15.0
"""For cropping and scoring. No further file is begun once they are spoken for."""


@dataclass(frozen=True)
class Capture:
    pixels: np.ndarray
    """uint8 [V, S, S, P], as `Model.crop` cuts them."""
    bona_fide: bool
    attack_type: str = ""
    origin: CroppedSample | None = None
    """The file that it was cut from, if any."""
    crowded: bool = False
    """It is the largest of several faces, which may be the holder's. Its score can raise the threshold, and no more."""

    @property
    def category(self) -> str:
        return BONA_FIDE if self.bona_fide else self.attack_type or UNSPECIFIED

    @property
    def name(self) -> str:
        return self.origin.sample.name if self.origin else ""


def spread(rows: Sequence[int] | np.ndarray, most: int) -> list[int]:
    """At most `most` of the rows, evenly spaced."""
    return [rows[index] for index in np.linspace(0, len(rows) - 1, min(len(rows), most)).astype(int)]


def gather_captures(model: Model, samples: Sequence[Sample], jobs: int) -> tuple[list[Capture], list[str]]:
    """The usable captures in recording order, and remarks on what was left out."""
    usable = _in_recording_order([sample for sample in samples if sample.split != "eval"])
    if not usable:
        raise InputError("There is no sample outside the eval split, and a model is never fitted on test data.")
    cropped = _crop_in_time(model, usable, jobs)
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
    """The frames that a model would score, and the attacks that only a second face stops."""
    return [
        Capture(item.pixels(position), item.sample.bona_fide, item.sample.attack_type, item, bool(frame.reason))
        for item in cropped
        for position, frame in enumerate(item.frames)
        if frame.has_pixels and not (frame.reason and item.sample.bona_fide)
    ]


def _crop_in_time(model: Model, samples: list[Sample], jobs: int) -> list[CroppedSample]:
    card, started = model.card, monotonic()
    blank = np.zeros((1, *card.cropping.shape), np.uint8)
    scoring_time = min(repeat(lambda: model.infer(blank, ["score"]), number=1, repeat=2))
    crop = partial(crop_samples, cropping=card.cropping, detector=model.detector_name, jobs=jobs)
    batches = _in_turn([_batches(samples, queue, card, effective_n_jobs(jobs)) for queue in _queues(samples)])
    cropped: dict[int, CroppedSample] = {}
    classes = len({sample.bona_fide for sample in samples})
    for rows, frames in track(batches, "Cropping faces", len(batches)):
        items = without_progress().run(crop, [samples[row] for row in rows], max_frames=frames)
        cropped.update(zip(rows, items, strict=True))
        spoken_for = monotonic() - started + scoring_time * sum(len(item.frames) for item in cropped.values())
        if spoken_for > SECONDS and len({item.sample.bona_fide for item in cropped.values()}) == classes:
            break
    return [cropped[row] for row in sorted(cropped)]


def _queues(samples: list[Sample]) -> list[list[int]]:
    """The rows to use of each class, in an order that covers every category from start to end if it is cut short."""
    categories: dict[str, list[int]] = defaultdict(list)
    for row, sample in enumerate(samples):
        categories[sample.category].append(row)
    live = _scattered(categories.pop(BONA_FIDE, []))
    return [live, _in_turn([_scattered(rows) for rows in categories.values()])[:MOST_CAPTURES]]


def _batches(samples: list[Sample], queue: list[int], card: Card, at_once: int) -> list[tuple[list[int], int]]:
    """Rows to crop together, with the frames to take from a video: a class's files share its captures."""
    files = [Path(samples[row].name) for row in queue]
    largest = max((file.stat().st_size for file in files if file.is_file()), default=0)
    affordable = max(int(card.pooling.max_frames * LARGE_VIDEO_BYTES / max(largest, LARGE_VIDEO_BYTES)), FEWEST_FRAMES)
    frames = min(MOST_CAPTURES // max(len(queue), 1) * card.cropping.clip, affordable)
    return [(queue[start : start + at_once], frames) for start in range(0, len(queue), at_once)]


def _scattered(rows: list[int]) -> list[int]:
    # Counting with the bits reversed gives the start, the middle, the quarters, the eighths and so on.
    chosen = spread(rows, MOST_CAPTURES)
    return [chosen[index] for index in sorted(range(len(chosen)), key=lambda index: f"{index:016b}"[::-1])]


def _in_turn(lists: list[list[Item]]) -> list[Item]:
    return [item for item in chain.from_iterable(zip_longest(*lists)) if item is not None]


def _in_recording_order(samples: list[Sample]) -> list[Sample]:
    """The order given, unless it is alphabetical, as a folder's is: 2.jpg was recorded before 10.jpg."""

    def by_number(sample: Sample) -> list[Any]:
        return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", sample.name))]

    paths = [Path(sample.name) for sample in samples]
    return sorted(samples, key=by_number) if paths == sorted(paths) else samples
