"""The work of one process: train a model, and measure it on each run that shares it."""

import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from facepad.data import Sample
from facepad.evaluation import Scored, card_at, crop_for, score_samples
from facepad.experiments.figures import Summary
from facepad.experiments.plan import Run
from facepad.experiments.workers import Failure, attempt, thread_budget
from facepad.metrics import Rule, Scores, summarize
from facepad.runtime import Model
from facepad.training import train
from facepad.training.pipeline import CROSS_VALIDATED
from facepad.vocabulary import attack_family

TIMED_FACES = 15


@dataclass(frozen=True)
class Outcome:
    summary: Summary
    dev: Scores
    eval: Scores
    model: bytes | None


def perform(runs: Sequence[Run], keep_model: bool) -> list[Outcome | Failure]:
    """The outcome of each of these runs, which share one training."""
    first, fold = runs[0], runs[0].fold
    split = replace(fold, eval=[])
    start = time.perf_counter()
    content = train(first.method.recipe, split, seed=first.seed, detector=first.detector, jobs=thread_budget()).content
    seconds = time.perf_counter() - start
    model = Model(content, threads=1, detector=first.detector)
    dev = _score(model, fold.dev)
    if first.threshold_on == "train":
        model = _calibrated(model, _score(model, fold.train), "train")
    costs = {"ms_per_face": _ms_per_face(model, dev), "training_seconds": seconds, "model_mb": len(content) / 1e6}
    return [attempt(partial(_measure, run, model, dev, costs, keep_model)) for run in runs]


def _measure(run: Run, model: Model, dev: Scored, costs: dict[str, float], keep_model: bool) -> Outcome:
    tested = _score(model, run.fold.eval)
    if run.threshold_on == "eval":
        model = _calibrated(model, tested, "eval")
    card = model.card
    summary = summarize(
        card.threshold,
        card.calibration.rule,
        dev.frames,
        tested.frames,
        dev_videos=dev.videos,
        eval_videos=tested.videos,
    )
    summary["eval"]["type_accuracy"] = type_accuracy(tested.frames, run.method.recipe.families)
    threshold_on = CROSS_VALIDATED if card.calibration.data == CROSS_VALIDATED else run.threshold_on
    summary |= costs | {"threshold_on": threshold_on, "recipe": card.recipe, "seed": run.seed, "notes": card.notes}
    return Outcome(summary, dev.frames, tested.frames, model.content if keep_model else None)


def _score(model: Model, samples: Sequence[Sample]) -> Scored:
    return score_samples(model, crop_for(model, samples, thread_budget()), jobs=thread_budget())


def _calibrated(model: Model, scored: Scored, side: str) -> Model:
    card = card_at(model.card, scored.frames, Rule.parse(model.card.calibration.rule), f"the {side} split")
    return model.revised(card, threads=1)


def type_accuracy(scores: Scores, families: dict[str, str]) -> float | None:
    """Of the scored attacks, accepted or not, the share whose own family has the most suspicious branch."""
    attacks = scores.where(~scores.bona_fide & scores.responded)
    if not (len(attacks) and attacks.branch_scores):
        return None
    named = np.array(list(attacks.branch_scores))[np.argmin(list(attacks.branch_scores.values()), axis=0)]
    return float(np.mean(named == [attack_family(kind, families) for kind in attacks.attack_type]))


def _ms_per_face(model: Model, scored: Scored) -> float:
    """The median CPU time of this thread from one face's crop to its score. The first call warms up."""
    faces = [(item, position) for item, position in scored.origins if position in item.cut_positions]
    times = []
    for turn in range(TIMED_FACES + 1):
        item, position = faces[turn % len(faces)]
        crops = item.pixels(position)[None]
        start = time.thread_time()
        model.infer(crops, ["score"])
        times.append(time.thread_time() - start)
    return 1000 * statistics.median(times[1:])
