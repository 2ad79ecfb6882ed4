"""The work of one process: train a model, and measure it on each run that shares it."""

import os
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from joblib import cpu_count

from facepad.data import Sample, Split
from facepad.data.crops import CroppedSample
from facepad.errors import FacepadError
from facepad.evaluation import Scored, card_at, crop_for, score_samples
from facepad.experiments.plan import Run
from facepad.metrics import Rule, Scores, summarize
from facepad.runtime import Model, with_card
from facepad.training import train
from facepad.vocabulary import attack_family

TIMED_FACES = 15


@dataclass(frozen=True)
class Outcome:
    summary: dict[str, Any]
    dev: Scores
    eval: Scores
    model: bytes | None


def thread_budget() -> int:
    """The threads that this process may use. joblib and Dask give each worker its share in OMP_NUM_THREADS."""
    stated = os.environ.get("OMP_NUM_THREADS", "")
    return max(int(stated), 1) if stated.isdecimal() else cpu_count()


def perform(runs: Sequence[Run], keep_model: bool) -> list[Outcome | str]:
    """For each of these runs, which share one training, its outcome or why it failed."""
    first, threads = runs[0], thread_budget()
    cv2.setNumThreads(threads)
    try:
        split = Split(first.fold.train, first.fold.dev, [], f"Fold {first.fold.name}. {first.fold.note}".strip())
        start = time.perf_counter()
        content = train(first.method.recipe, split, seed=first.seed, detector=first.detector, jobs=threads).content
        seconds = time.perf_counter() - start
        model = Model(content, threads=1, detector=first.detector)
        dev = _score(model, split.dev)
        if first.threshold_on == "train":
            model = _calibrated(model, _score(model, split.train), "train")
    except Exception as error:
        return [reason_for(error)] * len(runs)
    outcomes: list[Outcome | str] = []
    for run in runs:
        try:
            outcomes.append(_measure(run, model, dev, seconds, keep_model))
        except Exception as error:
            outcomes.append(reason_for(error))
    return outcomes


def reason_for(error: BaseException) -> str:
    return str(error) if isinstance(error, FacepadError) else f"{type(error).__name__}: {error}"


def _measure(run: Run, model: Model, dev: Scored, seconds: float, keep_model: bool) -> Outcome:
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
    summary["eval"]["type_accuracy"] = _type_accuracy(tested.frames, run.method.recipe.families)
    summary |= {
        "threshold_on": run.threshold_on,
        "ms_per_face": _ms_per_face(model, dev.origins),
        "training_seconds": seconds,
        "model_mb": len(model.content) / 1e6,
        "recipe": card.recipe,
        "seed": run.seed,
        "notes": card.notes,
    }
    return Outcome(summary, dev.frames, tested.frames, model.content if keep_model else None)


def _score(model: Model, samples: Sequence[Sample]) -> Scored:
    return score_samples(model, crop_for(model, samples, thread_budget()), jobs=thread_budget())


def _calibrated(model: Model, scored: Scored, side: str) -> Model:
    card = card_at(model.card, scored.frames, Rule.parse(model.card.calibration.rule), f"the {side} split")
    return Model(with_card(model.content, card), threads=1, detector=model.detector_name)


def _type_accuracy(scores: Scores, families: dict[str, str]) -> float | None:
    """Of the scored attacks, the share whose own family has the most suspicious branch, accepted or not."""
    attacks = scores.where(~scores.bona_fide & scores.responded)
    if not (len(attacks) and attacks.branch_scores):
        return None
    named = np.array(list(attacks.branch_scores))[np.argmin(list(attacks.branch_scores.values()), axis=0)]
    return float(np.mean(named == [attack_family(kind, families) for kind in attacks.attack_type]))


def _ms_per_face(model: Model, origins: Sequence[tuple[CroppedSample, int]]) -> float:
    """The median CPU time of this thread from one face's crop to its score. The first call warms up."""
    faces = [(item, position) for item, position in origins if position in item.cut_positions]
    times = []
    for turn in range(TIMED_FACES + 1):
        item, position = faces[turn % len(faces)]
        crops = item.pixels(position)[None]
        start = time.thread_time()
        model.infer(crops, ["score"])
        times.append(time.thread_time() - start)
    return 1000 * statistics.median(times[1:])
