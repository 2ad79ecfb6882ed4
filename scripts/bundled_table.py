"""Print the bundled model's table in Markdown, from the fold models that build_bundled.py left.

    python scripts/bundled_table.py captures/manifest.csv build/folds --mixed mixed/manifest.csv

The peers' scores are read from peers.csv beside each manifest. An undetermined picture counts as rejected.
"""

import argparse
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from bundled_folds import DEVELOPMENT, PRINTS, RULE, SOURCES, for_threshold, left_out, pooled

import facepad
from facepad.augmentation.optics import compress
from facepad.data import Sample, read_samples
from facepad.evaluation import crop_for, score_samples
from facepad.faces import Reason
from facepad.faces.face import region
from facepad.media import open_recording
from facepad.metrics import Scores, choose_threshold, rates
from facepad.progress import track
from facepad.runtime import Model
from facepad.tables import read_table

PEERS = {"MiniFASNet": "minifasnet", "facenox": "facenox"}
RESAMPLES = 1000
REJECTED = -1.0
"""Below every score."""
WEBCAMS, LIVE_ONLY = ("webcam",), ("webcam-7", "webcam-8", "london", "pointing04", "imm", "caltech99")
CHANGES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "a shift of 3 pixels": lambda picture: picture[3:, 3:],
    "JPEG of quality 70": lambda picture: compress(picture, 70),
    "levels x 0.85": lambda picture: cv2.convertScaleAbs(picture, alpha=0.85),
    "levels x 1.15": lambda picture: cv2.convertScaleAbs(picture, alpha=1.15),
}


@dataclass(frozen=True)
class Trial:
    """One system's answer to one picture."""

    sample: Sample
    score: float
    accepted: bool
    reason: str = ""
    named_type: str = ""


def bpcer(trials: Sequence[Trial]) -> float:
    return _share(not trial.accepted for trial in trials if trial.sample.bona_fide)


def apcer(trials: Sequence[Trial]) -> float:
    return _share(trial.accepted for trial in trials if not trial.sample.bona_fide)


def hter(trials: Sequence[Trial]) -> float:
    return (apcer(trials) + bpcer(trials)) / 2


def eer(trials: Sequence[Trial]) -> float:
    score, bona_fide = np.array([t.score for t in trials]), np.array([t.sample.bona_fide for t in trials])
    rate = rates(Scores(score, bona_fide, np.full(len(trials), "")), 0)["eer"]
    return np.nan if rate is None else rate


Measure = Callable[[Sequence[Trial]], float]
MEASURES: dict[str, Measure] = {"EER": eer, "APCER": apcer, "BPCER": bpcer, "mean of both": hter}


def _share(flags: Iterable[bool]) -> float:
    values = list(flags)
    return sum(values) / len(values) if values else np.nan


def percent(rate: float) -> str:
    return "-" if np.isnan(rate) else f"{100 * rate:.1f}"


def interval(measure: Measure, trials: Sequence[Trial]) -> str:
    """The middle 95% of resamples of the sources or, within one source, of its people."""
    by_source = len({trial.sample.groups["source"] for trial in trials}) > 1
    units: dict[str, list[Trial]] = {}
    for trial in trials:
        units.setdefault(trial.sample.groups["source"] if by_source else trial.sample.subject, []).append(trial)
    if len(units) < 2:
        return "-"
    parts = list(units.values())
    draws = np.random.default_rng(0).integers(len(parts), size=(RESAMPLES, len(parts)))
    values = [measure([trial for index in draw for trial in parts[index]]) for draw in draws]
    return " to ".join(map(percent, np.nanquantile(values, [0.025, 0.975])))


def scored(model: Model, samples: Sequence[Sample]) -> Scores:
    return score_samples(model, crop_for(model, samples, jobs=1), jobs=1).frames


def judged(samples: Sequence[Sample], scores: Scores, threshold: float) -> list[Trial]:
    answers = zip(samples, np.nan_to_num(scores.score, nan=REJECTED).tolist(), scores.column("reason"), strict=True)
    trials = [Trial(sample, score, score >= threshold, reason) for sample, score, reason in answers]
    families = list(scores.branch_scores)
    likeliest = np.argmin(list(scores.branch_scores.values()), axis=0)
    return [replace(trial, named_type=families[index]) for trial, index in zip(trials, likeliest, strict=True)]


def read_peers(manifests: Iterable[Path]) -> dict[Path, dict[str, str]]:
    return {
        (manifest.parent / row["path"]).resolve(): row
        for manifest in manifests
        for row in read_table(manifest.with_name("peers.csv"), ["path"]).rows
    }


def as_peer(trial: Trial, peer: str, peers: dict[Path, dict[str, str]]) -> Trial:
    row = peers[Path(trial.sample.name).resolve()]
    return Trial(trial.sample, float(row[f"{peer}_score"] or REJECTED), row[f"{peer}_accepts"] == "1")


def of_sources(trials: Iterable[Trial], prefixes: tuple[str, ...]) -> list[Trial]:
    return [trial for trial in trials if trial.sample.groups["source"].startswith(prefixes)]


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(cells), "|")
    print()


def print_comparison(sets: dict[str, list[Trial]], untouched: set[str], peers: dict[Path, dict[str, str]]) -> None:
    rows = [
        [
            f"{title}: {name}",
            percent(measure(trials)),
            interval(measure, trials),
            percent(measure([trial for trial in trials if trial.sample.name in untouched])),
            *(percent(measure([as_peer(trial, peer, peers) for trial in trials])) for peer in PEERS.values()),
        ]
        for title, trials in sets.items()
        for name, measure in MEASURES.items()
        if not np.isnan(measure(trials))
    ]
    print_table(["Per cent", "facepad", "95% interval", f"Without fold {DEVELOPMENT}", *PEERS], rows)


def print_sources(trials: Sequence[Trial], peers: dict[Path, dict[str, str]]) -> None:
    rows = []
    for source in sorted({trial.sample.groups["source"] for trial in trials}):
        ours = of_sources(trials, (source,))
        theirs = [as_peer(trial, PEERS["MiniFASNet"], peers) for trial in ours]
        unanswered = [replace(trial, accepted=not trial.reason) for trial in ours]
        figures = (bpcer(ours), apcer(ours), bpcer(unanswered), 1 - apcer(unanswered), bpcer(theirs), apcer(theirs))
        rows.append([source, *map(percent, figures)])
    header = ["Source", "BPCER", "APCER", "Undetermined bona fide", "Undetermined attacks"]
    print_table([*header, "MiniFASNet BPCER", "MiniFASNet APCER"], rows)


def stressed(model: Model, threshold: float, trials: Sequence[Trial]) -> dict[str, list[bool]]:
    """For each way of changing a picture, whether each one went wrong."""
    outcomes: dict[str, list[bool]] = {}

    def passes(picture: np.ndarray) -> bool:
        return (model.check(np.ascontiguousarray(picture), color="rgb").score or REJECTED) >= threshold

    for trial in track(trials, "Changing pictures", len(trials)):
        picture = next(open_recording(trial.sample.files).frames).planes["color"]
        for name, change in CHANGES.items():
            outcomes.setdefault(f"Verdicts flipped by {name}", []).append(passes(change(picture)) != trial.accepted)
        if box := model.check(picture, color="rgb").box:
            wrong = passes(region(picture, box)) != trial.sample.bona_fide
            rate = "BPCER" if trial.sample.bona_fide else f"APCER of {trial.sample.attack_type}"
            outcomes.setdefault(f"{rate}, cropped to the face's box", []).append(wrong)
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("folds", type=Path, help="the folder of the fold models")
    parser.add_argument("--mixed", type=Path, required=True, help="a manifest that no model was trained on")
    arguments = parser.parse_args()
    peers = read_peers([arguments.manifest, arguments.mixed])
    samples, mixed = read_samples(arguments.manifest), read_samples(arguments.mixed)
    folds = left_out(samples)
    models = {fold: facepad.load(arguments.folds / f"{fold}.onnx", threads=1) for fold in folds}
    scores = {fold: scored(models[fold], folds[fold]) for fold in folds}
    thresholds = {
        fold: choose_threshold(for_threshold(pooled(scores[other] for other in SOURCES if other != fold)), RULE)
        for fold in folds
    }
    trials = {fold: judged(folds[fold], scores[fold], thresholds[fold]) for fold in folds}
    out_of_fold = [trial for fold in SOURCES for trial in trials[fold]]
    bundled = facepad.load(threads=1)
    on_mixed = judged(mixed, scored(bundled, mixed), bundled.card.threshold)

    webcams = of_sources(out_of_fold, WEBCAMS)
    sets = {
        "Webcams": webcams,
        "Webcams, one face in view": [trial for trial in webcams if trial.reason != Reason.MULTIPLE_FACES],
        "Prints, left-out people": of_sources(out_of_fold, (PRINTS,)),
        "Prints, whole source left out": trials[PRINTS],
        "Bona-fide-only sources": of_sources(out_of_fold, LIVE_ONLY),
        "Tight crops": of_sources(out_of_fold, ("crops",)),
        "`mixed`": on_mixed,
    }
    untouched = {sample.name for sample in samples + mixed} - {sample.name for sample in folds[DEVELOPMENT]}
    print("Thresholds:", ", ".join(f"{fold} {value:.3f}" for fold, value in thresholds.items()), end="\n\n")
    print_comparison(sets, untouched, peers)
    print_sources(out_of_fold, peers)

    outcomes: dict[str, list[bool]] = {}
    for fold in SOURCES:
        whole_pictures = of_sources(trials[fold], (*WEBCAMS, PRINTS, *LIVE_ONLY))
        for name, flags in stressed(models[fold], thresholds[fold], whole_pictures).items():
            outcomes.setdefault(name, []).extend(flags)
    for kind in sorted({sample.attack_type for sample in mixed if not sample.bona_fide}):
        attacks = [trial for trial in on_mixed if trial.sample.attack_type == kind]
        outcomes[f"`mixed`: APCER of {kind}"] = [trial.accepted for trial in attacks]
        if kind in bundled.card.attack_families:
            caught = [trial for trial in attacks if not (trial.accepted or trial.reason)]
            outcomes[f"`mixed`: caught {kind} with the wrong branch on top"] = [t.named_type != kind for t in caught]
    rows = ([name, percent(_share(flags)), str(len(flags))] for name, flags in sorted(outcomes.items()))
    print_table(["", "Per cent", "Pictures"], rows)


if __name__ == "__main__":
    main()
