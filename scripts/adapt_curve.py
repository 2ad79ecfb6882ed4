"""Print the tables of docs/adapt.md: what adapting does on cameras that a model was not trained on.

    python scripts/adapt_curve.py MANIFEST FOLD.onnx... [--development SOURCE...] [--threshold T] [--cameras N]

The manifest has a `source` column, and each subject's rows in recording order. A fold's card tells what it left out.
Every model is tested on the pictures after the first 50 of each class. An undetermined picture counts as rejected.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from facepad.training.captures import captures_of

import facepad
from facepad.adaptation import adapt_crops
from facepad.augmentation.optics import LEVELS, apply_curves
from facepad.data import read_samples
from facepad.data.crops import CroppedSample
from facepad.evaluation import crop_for
from facepad.evaluation.fingerprints import partition
from facepad.runtime import with_card

COUNTS = (5, 20, 50)
HEADLINE = 20
COLUMNS = ("BPCER", "APCER", "Mean of both", "APCER on prints", "BPCER of others")
DRIFT = 0.5
"""How much the light of a simulated camera changes before the test, as a share of how much such cameras differ."""

Light = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Trial:
    source: str
    count: int
    with_attacks: bool
    is_simulated: bool
    rates: np.ndarray
    """Before and after, for each of `COLUMNS`."""


def accepted(model: facepad.Model, items: list[CroppedSample], light: Light) -> float:
    crops = [light(capture.pixels) for capture in captures_of(items) if not capture.crowded]
    passed = sum(model.infer(crop[None], ["score"])["score"][0] >= model.card.threshold for crop in crops)
    return passed / len(items) if items else np.nan


def measure(model: facepad.Model, tests: list[list[CroppedSample]], light: Light) -> list[float]:
    live, attacks, prints, others = (accepted(model, items, light) for items in tests)
    return [1 - live, attacks, (1 - live + attacks) / 2, prints, 1 - others]


def adapted(model: facepad.Model, shown: list[CroppedSample], light: Light) -> facepad.Model:
    """The model as the user would be left with it: unchanged, if too few faces were usable."""
    captures = [replace(capture, pixels=light(capture.pixels)) for capture in captures_of(shown)]
    try:
        return facepad.Model(adapt_crops(model, captures).model.content, threads=1)
    except facepad.InputError:
        return model


def simulated(seed: int, strength: float, source: Light = np.asarray) -> Light:
    """One random tone curve, exposure and white balance, for every picture alike."""
    gamma, gain, warmth = np.exp(np.random.default_rng(seed).normal(0, strength * np.array([0.3, 0.3, 0.08])))
    curves = gain * LEVELS**gamma * [warmth, 1, 1 / warmth]
    return lambda crop: np.stack([apply_curves(view, curves) for view in source(crop)])


def trials_of(model: facepad.Model, cropped: list[CroppedSample], cameras: int) -> list[Trial]:
    seen, unseen = partition(cropped, model.card.training_data.fingerprints)
    trained_sources = {item.sample.groups["source"] for item in seen}
    people = defaultdict(list)
    for item in unseen:
        people[item.sample.groups["source"], item.sample.subject].append(item)
    trials = []
    for (source, subject), items in people.items():
        live, attacks = ([item for item in items if item.sample.bona_fide == side] for side in (True, False))
        rest = [item for item in unseen if item.sample.subject != subject]
        others = [item for item in rest if item.sample.bona_fide]
        if len(live) > max(COUNTS) and source not in trained_sources:
            prints = [item for item in rest if item.sample.attack_type == "print"]
            tests = [live[max(COUNTS) :], attacks[max(COUNTS) :], prints, others]
            settings = [(count, shows) for count in COUNTS for shows in {False, bool(attacks)}]
        elif len(live) > HEADLINE and any(item.sample.attack_type == "print" for item in attacks):
            # The hardest case for a hidden door: prints of the same person, before the same camera.
            source, tests, settings = f"{source} people", [live[HEADLINE:], attacks, attacks, []], [(HEADLINE, False)]
        else:
            continue
        for camera in range(cameras + 1):
            first = simulated(camera, 1) if camera else np.asarray
            later = simulated(1000 + camera, DRIFT, first) if camera else first
            before = measure(model, tests, later)
            for count, shows in settings:
                if count == HEADLINE or not camera:
                    after = measure(adapted(model, live[:count] + attacks[: count * shows], first), tests, later)
                    trials.append(Trial(source, count, shows, bool(camera), np.array([before, after]).T))
    return trials


def print_table(headings: list[str], rows: dict[tuple[str, ...], list[Trial]]) -> None:
    """A row holds the mean of its trials, in per cent."""
    print("|", " | ".join([*headings, *COLUMNS]), "|\n" + "|---" * (len(headings) + len(COLUMNS)) + "|")
    for names, trials in rows.items():
        means = np.ma.masked_invalid([trial.rates for trial in trials]).mean(axis=0) * 100
        cells = ["-" if pair.mask.any() else f"{pair[0]:.1f} → {pair[1]:.1f}" for pair in means]
        print("|", " | ".join([*names, *cells]), "|")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("folds", type=Path, nargs="+")
    parser.add_argument("--development", nargs="*", default=[], help="The sources on which the settings were chosen.")
    parser.add_argument("--threshold", type=float, help="Default: the bundled model's.")
    parser.add_argument("--cameras", type=int, default=0, help="Repeat each source on this many simulated cameras.")
    arguments = parser.parse_args()
    # A fold's own threshold was chosen on the very sources that it is tested on here.
    threshold = facepad.load().card.threshold if arguments.threshold is None else arguments.threshold
    samples = read_samples(arguments.manifest)
    trials = []
    for fold in arguments.folds:
        trained = facepad.load(fold)
        model = facepad.Model(with_card(trained.content, trained.card.but(threshold=threshold)), threads=1)
        trials += trials_of(model, crop_for(model, samples, jobs=1), arguments.cameras)

    curve, by_source, by_simulation = defaultdict(list), defaultdict(list), defaultdict(list)
    for trial in sorted(trials, key=lambda trial: (not trial.with_attacks, trial.count, trial.source)):
        shown = "with attacks" if trial.with_attacks else "bona fide only"
        is_development = trial.source.removesuffix(" people") in arguments.development
        is_people = trial.source.endswith(" people")
        group = trial.source if is_people else "development" if is_development else "others"
        if trial.is_simulated:
            by_simulation[group, shown].append(trial)
            continue
        if not is_people:
            curve[group, shown, str(trial.count)].append(trial)
        if trial.count == HEADLINE:
            by_source[trial.source + " (development)" * is_development, shown].append(trial)
    print_table(["Sources", "Shown", "Captures"], dict(sorted(curve.items(), key=lambda row: row[0][0], reverse=True)))
    print_table(["Source", f"Shown, {HEADLINE} captures"], by_source)
    if by_simulation:
        print_table(["Simulated cameras", f"Shown, {HEADLINE} captures"], by_simulation)


if __name__ == "__main__":
    main()
