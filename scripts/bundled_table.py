"""Print a bundled model's tables in Markdown, from the fold models that its build left.

    python scripts/bundled_table.py DATA build/bundled [--model bundled-small]

The peer's scores, and which pictures show one face, are read from peers.csv beside each manifest.
"""

import argparse
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from bundled_folds import (
    ALL,
    FOLDS,
    PRINTS,
    SEEDS,
    is_whole_picture,
    left_out,
    model_file,
    phone_halves,
    places,
    read_sets,
)
from described import Change, described, judged

import facepad
from facepad.data import Sample
from facepad.faces import Crop
from facepad.faces.face import region
from facepad.metrics import Scores, rates
from facepad.runtime import Result, Verdict
from facepad.runtime.modelfile import SHIPPED
from facepad.tables import read_table
from facepad.vocabulary import attack_family

REJECTED = -1.0
"""Below every score."""


@dataclass(frozen=True)
class Trial:
    """One system's answer to one picture. An undetermined one is not accepted."""

    sample: Sample
    score: float
    accepted: bool
    named_type: str | None = None
    undetermined: bool = False

    @classmethod
    def of(cls, sample: Sample, result: Result) -> Trial:
        score = REJECTED if result.score is None else result.score
        return cls(sample, score, bool(result), result.attack_type, result.verdict is Verdict.UNDETERMINED)

    @property
    def is_right(self) -> bool:
        return not self.undetermined and self.accepted == self.sample.bona_fide


def share(flags: Iterable[bool]) -> float:
    values = list(flags)
    return sum(values) / len(values) if values else np.nan


def bpcer(trials: Sequence[Trial]) -> float:
    return share(not trial.accepted for trial in trials if trial.sample.bona_fide)


def apcer(*types: str) -> Callable[[Sequence[Trial]], float]:
    return lambda trials: share(trial.accepted for trial in trials if trial.sample.category in types)


def eer(trials: Sequence[Trial]) -> float:
    score, bona_fide = np.array([t.score for t in trials]), np.array([t.sample.bona_fide for t in trials])
    return rates(Scores(score, bona_fide, np.full(len(trials), "")), 0)["eer"]


def right_type(trials: Sequence[Trial]) -> float:
    caught = (trial for trial in trials if trial.named_type and not trial.sample.bona_fide)
    return share(trial.named_type == attack_family(trial.sample.category) for trial in caught)


def half_exposure(crop: Crop) -> np.ndarray:
    return crop.frame.planes["color"] // 2


def warm_cast(crop: Crop) -> np.ndarray:
    return cv2.transform(crop.frame.planes["color"], np.diag([1.12, 1, 0.85]))


def cold_cast(crop: Crop) -> np.ndarray:
    return cv2.transform(crop.frame.planes["color"], np.diag([0.85, 1, 1.12]))


def sepia_tint(crop: Crop) -> np.ndarray:
    return cv2.transform(crop.frame.planes["color"], np.outer([1, 0.92, 0.8], [0.299, 0.587, 0.114]))


def close_crop(crop: Crop) -> np.ndarray:
    """A square of 1.5 times the face's box."""
    assert crop.face
    x, y, width, height = crop.face.box
    side = 1.5 * max(width, height)
    return region(crop.frame.planes["color"], (x + (width - side) / 2, y + (height - side) / 2, side, side)).copy()


class Trials:
    def __init__(self, data: Path, folder: Path, model: str) -> None:
        self.folder, self.samples = folder, read_sets(data, "captures", "cameras", "phones")
        self._file = partial(model_file, folder, name=model)
        self.peers = {
            str((data / name / row["path"]).resolve()): row
            for name in ("captures", "cameras", "phones")
            for row in read_table(data / name / "peers.csv", ["path"]).rows
        }
        self.folds = left_out(self.samples)

    def select(self, wanted: Callable[[Sample], bool]) -> list[Sample]:
        return [each for each in self.samples if wanted(each) and self._peer_row(each).get("one_face", "1") == "1"]

    def ours(self, samples: Sequence[Sample], folds: Sequence[str], change: Change | None = None) -> list[list[Trial]]:
        """For each seed, each picture as judged by the one of these folds that left its source out."""
        pictures = described(facepad.load(self._file(SEEDS[0], ALL), threads=1), samples, self.folder, change)
        trials: list[dict[int, Trial]] = [{} for _ in SEEDS]
        for fold in folds:
            rows = [row for row, each in enumerate(samples) if fold == ALL or each.groups["source"] in self.folds[fold]]
            for seed, found in zip(SEEDS, trials, strict=True):
                results = judged(facepad.load(self._file(seed, fold)), [pictures[row] for row in rows])
                found |= {row: Trial.of(samples[row], result) for row, result in zip(rows, results, strict=True)}
        return [[found[row] for row in range(len(samples))] for found in trials]

    def peer(self, sample: Sample) -> Trial:
        row = self._peer_row(sample)
        return Trial(sample, float(row["minifasnet_score"] or REJECTED), row["minifasnet_accepts"] == "1")

    def _peer_row(self, sample: Sample) -> dict[str, str]:
        return self.peers[str(Path(sample.name).resolve())]


def percent(values: Sequence[float]) -> str:
    return "-" if np.isnan(values).all() else f"{100 * np.mean(values):.1f}"


def print_table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print("| " + " | ".join(heading) + " |\n|---|" + "--:|" * (len(heading) - 1))
    print(*("| " + " | ".join(row) + " |" for row in rows), "", sep="\n")


def error_rows(trials: Trials) -> Iterable[Sequence[str]]:
    place = places(trials.samples, "cameras")
    halves = {
        each.name: place[each.groups["source"]] % 2 for each in trials.select(lambda s: s.groups["set"] == "cameras")
    }
    halves |= phone_halves([each for each in trials.samples if each.groups["set"] == "phones"])
    live, named = ("live faces rejected", bpcer), ("caught attacks with the right type", right_type)
    flat = (live, ("prints and screens accepted", apcer("print", "replay")), ("EER", eer))
    masks = (("paper masks accepted", apcer("paper_mask")), ("3D masks accepted", apcer("mask")))
    groups = (
        ("Cameras", lambda s: s.groups["set"] == "cameras" and is_whole_picture(s), FOLDS, (*flat, named)),
        (
            "Phones",
            lambda s: s.groups["set"] == "phones",
            (ALL,),
            (live, ("screens accepted", apcer("replay")), *masks, named),
        ),
        ("NUAA", lambda s: s.groups["source"] == PRINTS, (PRINTS,), (live, ("prints accepted", apcer("print")), named)),
        ("Eight more webcams", lambda s: s.groups["set"] == "captures" and "webcam" in s.groups["source"], FOLDS, flat),
        ("Tight crops", lambda s: s.groups["source"].startswith("crops"), FOLDS, flat),
    )
    for title, wanted, folds, measures in groups:
        samples = trials.select(wanted)
        ours, theirs = trials.ours(samples, folds), list(map(trials.peer, samples))
        is_halved = all(sample.name in halves for sample in samples)
        for name, measure in measures:
            values = [measure(each) for each in ours]
            by_half = [
                percent([measure([t for t in each if halves[t.sample.name] == half]) for each in ours])
                if is_halved
                else "-"
                for half in (0, 1)
            ]
            seeds = f"{percent([min(values)])} to {percent([max(values)])}"
            yield f"{title}: {name}", percent(values), percent([measure(theirs)]), seeds, *by_half


def steadiness_rows(trials: Trials) -> Iterable[Sequence[str]]:
    samples = trials.select(lambda s: s.groups["set"] == "cameras" and is_whole_picture(s))[::2]
    before = [trial for each in trials.ours(samples, FOLDS) for trial in each]
    for change in (half_exposure, warm_cast, cold_cast, sepia_tint, close_crop):
        after = [trial for each in trials.ours(samples, FOLDS, change) for trial in each]
        right = [new for old, new in zip(before, after, strict=True) if old.is_right]
        cells = (
            share(not new.undetermined and not new.is_right for new in right if new.sample.bona_fide),
            share(new.accepted for new in right if not new.sample.bona_fide),
            share(new.undetermined for new in right if new.sample.bona_fide),
        )
        yield change.__name__.replace("_", " ").capitalize(), *(percent([cell]) for cell in cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", choices=SHIPPED, default="bundled")
    arguments = parser.parse_args()
    trials = Trials(arguments.data, arguments.folder, arguments.model)
    print_table(("Per cent", "facepad", "MiniFASNet", "Seeds", "Guiding half", "Other half"), error_rows(trials))
    heading = ("Per cent of right verdicts", "Live becomes attack", "Attack becomes live", "Live becomes undetermined")
    print_table(heading, steadiness_rows(trials))


if __name__ == "__main__":
    main()
