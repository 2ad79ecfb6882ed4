"""Print the table of docs/adapt.md, from the fold models that build_bundled.py left.

    python scripts/adapt_curve.py DATA build/bundled

A model that has never met a source is adapted to that source's first pictures, and tested on the rest.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from bundled_folds import ALL, FOLDS, PRINTS, SEEDS, is_whole_picture, model_file, places
from bundled_table import Trial, Trials, apcer, bpcer, percent, print_table, share
from described import described, judged

import facepad
from facepad.adaptation import adapt
from facepad.data import Sample
from facepad.errors import InputError
from facepad.runtime import Model

SHOWN, LEAST_TESTED = 20, 5
PHONES = ("vendor-02", "vendor-04")
COSTS = {
    "Other live faces rejected": bpcer,
    "Other prints accepted": apcer("print"),
    "Other screens accepted": apcer("replay"),
    "Paper masks accepted": apcer("paper_mask"),
    "3D masks accepted": apcer("mask"),
}


@dataclass(frozen=True)
class Run:
    source: str
    with_attacks: bool
    before: list[Trial]
    after: list[Trial]
    """Of the source's later pictures, then of all others that the model has not met."""
    tested: int
    refused: bool

    def errors(self, trials: Sequence[Trial]) -> float:
        """Live captures alone cannot mend an accepted attack, but must not let more in."""
        own = trials[: self.tested]
        return share(t.accepted != t.sample.bona_fide for t in own if self.with_attacks or t.sample.bona_fide)

    def rises(self) -> dict[str, float]:
        others = self.before[self.tested :], self.after[self.tested :]
        own = [apcer("print", "replay")(each[: self.tested]) for each in (self.before, self.after)]
        rises = {name: measure(others[1]) - measure(others[0]) for name, measure in COSTS.items()}
        return {"Its own attacks accepted": own[1] - own[0], **rises}


def divided(samples: Sequence[Sample]) -> tuple[list[Sample], list[Sample]]:
    """The first pictures of each class, and the later ones. A small class is halved, and no person of many is split."""
    shown: list[Sample] = []
    later: list[Sample] = []
    for bona_fide in (True, False):
        members = [sample for sample in samples if sample.bona_fide == bona_fide]
        first = members[: min(SHOWN, len(members) // 2)]
        people = {sample.subject for sample in first} if len({sample.subject for sample in members}) > 2 else set()
        shown += first
        later += [sample for sample in members[len(first) :] if sample.subject not in people]
    return shown, later


def runs(trials: Trials, seed: int, sources: Sequence[str]) -> Iterator[Run]:
    samples = trials.select(lambda sample: is_whole_picture(sample) or sample.groups["set"] == "phones")
    models = {fold: facepad.load(model_file(trials.folder, seed, fold), threads=1) for fold in (*FOLDS, ALL)}
    pictures = dict(zip((each.name for each in samples), described(models[ALL], samples, trials.folder), strict=True))

    def tried(model: Model, chosen: Sequence[Sample]) -> list[Trial]:
        return list(map(Trial.of, chosen, judged(model, [pictures[each.name] for each in chosen]), strict=True))

    for source in sources:
        # A phone source takes a fold too, so that other cameras are unseen.
        fold = next((fold for fold in FOLDS if source in trials.folds[fold]), FOLDS[0])
        unseen = [s for s in samples if s.groups["source"] in trials.folds[fold] or s.groups["set"] == "phones"]
        shown, later = divided([sample for sample in unseen if sample.groups["source"] == source])
        tested = later + [sample for sample in unseen if sample.groups["source"] != source]
        if sum(sample.bona_fide for sample in later) < LEAST_TESTED:
            continue
        before = tried(models[fold], tested)
        for with_attacks in sorted({False, any(not sample.bona_fide for sample in shown)}):
            unchanged = Run(source, with_attacks, before, before, len(later), refused=True)
            if not unchanged.errors(before):
                continue
            try:
                adapted = adapt(models[fold], [each for each in shown if with_attacks or each.bona_fide]).model
            except InputError:
                yield unchanged
            else:
                yield Run(source, with_attacks, before, tried(adapted, tested), len(later), refused=False)


def rows(groups: Sequence[Sequence[Run]]) -> Iterator[Sequence[str]]:
    yield "Runs, and refusals among them", *(f"{len(each)}, {sum(run.refused for run in each)}" for each in groups)
    errors = [np.array([(run.errors(run.before), run.errors(run.after)) for run in each]) for each in groups]
    yield "Error, before and after", *(f"{percent(each[:, 0])} to {percent(each[:, 1])}" for each in errors)
    yield "Runs whose error is at least halved", *(percent(each[:, 1] <= each[:, 0] / 2) for each in errors)
    for name in groups[0][0].rises():
        rises = [100 * np.array([run.rises()[name] for run in each]) for each in groups]
        yield f"{name}: mean and worst rise", *(f"{np.nanmean(each):.1f}, {np.nanmax(each):.1f}" for each in rises)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    trials = Trials(arguments.data, arguments.folder)
    sources = [*places(trials.samples, "captures"), *places(trials.samples, "cameras"), *PHONES]
    done = [run for seed in SEEDS for run in runs(trials, seed, [each for each in sources if each != PRINTS])]
    for run in done:
        errors = " to ".join(percent([run.errors(each)]) for each in (run.before, run.after))
        print(
            run.source, "with attacks" if run.with_attacks else "live", errors, *map(percent, zip(run.rises().values()))
        )
    groups = [[run for run in done if run.with_attacks == with_attacks] for with_attacks in (False, True)]
    print_table(("Per cent", "Live captures alone", "With attacks"), rows(groups))


if __name__ == "__main__":
    main()
