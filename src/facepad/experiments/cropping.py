"""Filling the crop cache before runs start side by side, so that they do not all crop the same faces."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from facepad.data import Sample
from facepad.data.crops import crop_samples
from facepad.errors import InputError
from facepad.experiments.methods import GivenModel, Method
from facepad.experiments.plan import Run
from facepad.experiments.workers import Spread, Task, thread_budget
from facepad.faces import Cropping
from facepad.progress import track
from facepad.training.preparation import resolve_cropping

SAMPLES_PER_TASK = 32
Way = tuple[Cropping, int, str, bool]
"""A cropping, the frames of a video, the detector, and whether scenes are kept."""


def crop_ahead(trainings: Sequence[Sequence[Run]], spread: Spread) -> None:
    """Faults are left to the runs, which meet them again and report them."""
    wanted: dict[Way, dict[int, Sample]] = {}
    for runs in trainings:
        for way, samples in _needs(runs):
            wanted.setdefault(way, {}).update((id(sample), sample) for sample in samples)
    tasks: list[Task] = []
    for way, distinct in wanted.items():
        samples = list(distinct.values())
        starts = range(0, len(samples), SAMPLES_PER_TASK)
        tasks += [partial(_crop, samples[start : start + SAMPLES_PER_TASK], *way) for start in starts]
    for _ in track(spread(tasks), "Cropping faces", len(tasks)):
        pass


def _needs(runs: Sequence[Run]) -> Iterator[tuple[Way, list[Sample]]]:
    method, fold, detector = runs[0].method, runs[0].fold, runs[0].detector
    scored = fold.dev + [sample for run in runs for sample in run.fold.eval]
    if isinstance(method, GivenModel):
        yield (method.cropping, method.max_frames, detector, False), scored
    elif isinstance(method, Method):
        with suppress(InputError):
            common = resolve_cropping(method.recipe, fold.train + fold.dev), method.recipe.pooling.max_frames, detector
            yield (*common, method.recipe.needs_scenes), fold.train + fold.dev
            yield (*common, False), scored


def _crop(samples: Sequence[Sample], cropping: Cropping, max_frames: int, detector: str, scenes: bool) -> None:
    crop_samples(samples, cropping, max_frames=max_frames, detector=detector, scenes=scenes, jobs=thread_budget())
