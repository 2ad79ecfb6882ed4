"""The bundled model's data, and which sources each fold leaves out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from facepad.data import Sample, read_samples

TRAINING = ("captures", "cameras", "crowd", "mixed")
"""Folders with a manifest.csv each. The last two are in every fold's training."""
SEEDS = (0, 1, 2)
FOLDS = ("a", "b", "c", "d")
PRINTS = "nuaa"
"""The source of most prints. A further fold of this name leaves out that alone."""
ALL = "all"


def read_sets(data: Path, *names: str) -> list[Sample]:
    return [
        replace(sample, groups=sample.groups | {"set": name})
        for name in names
        for sample in read_samples(data / name / "manifest.csv")
    ]


def places(samples: Sequence[Sample], name: str) -> dict[str, int]:
    """Each source's place in a set: in alphabetical order among those with attacks, or among those without."""
    members = [sample for sample in samples if sample.groups["set"] == name]
    attacked = {sample.groups["source"] for sample in members if not sample.bona_fide}
    others = {sample.groups["source"] for sample in members} - attacked
    return {source: place for sources in (attacked, others) for place, source in enumerate(sorted(sources))}


def left_out(samples: Sequence[Sample]) -> dict[str, set[str]]:
    """The sources of each fold. Those of `cameras` are dealt in pairs, of which the first guided the design."""
    dealt = places(samples, "captures") | {source: place // 2 for source, place in places(samples, "cameras").items()}
    return {
        fold: {source for source, place in dealt.items() if place % len(FOLDS) == number}
        for number, fold in enumerate(FOLDS)
    } | {PRINTS: {PRINTS}, ALL: set()}


def is_whole_picture(sample: Sample) -> bool:
    return sample.groups["set"] in TRAINING[:2] and not sample.groups["source"].startswith("crops")


def phone_halves(samples: Sequence[Sample]) -> dict[str, int]:
    """0 for the pictures that guided the design, and 1 for the rest. Each source's people and clips take turns."""
    subjects: dict[tuple[str, str], set[str]] = {}
    for sample in samples:
        subjects.setdefault((sample.groups["source"], sample.category), set()).add(sample.subject)
    return {s.name: sorted(subjects[s.groups["source"], s.category]).index(s.subject) % 2 for s in samples}


def model_file(folder: Path, seed: int, fold: str, name: str = "bundled") -> Path:
    return folder / f"{name}-{seed}" / f"{fold}.onnx"
