"""The work of one process: train a model, and measure it on each run that shares it."""

import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

from facepad.evaluation import Scored
from facepad.experiments.figures import Summary
from facepad.experiments.given_runs import measure_given_model, measure_given_scores
from facepad.experiments.measuring import Outcome, calibrated, model_summary, score
from facepad.experiments.methods import GivenModel, GivenScores, Method
from facepad.experiments.plan import Run
from facepad.experiments.workers import Failure, attempt, thread_budget
from facepad.runtime import Model
from facepad.training import train
from facepad.training.pipeline import CROSS_VALIDATED


def perform(runs: Sequence[Run], keep_model: bool) -> list[Outcome | Failure]:
    """The outcome of each of these runs, which share one training or one threshold."""
    match runs[0].method:
        case GivenModel() as model:
            tasks = [partial(measure_given_model, run, model, keep_model) for run in runs]
        case GivenScores() as scores:
            tasks = [partial(measure_given_scores, run, scores) for run in runs]
        case Method() as method:
            trained = _train(runs[0], method)
            tasks = [partial(_measure, run, method, *trained, keep_model) for run in runs]
    return list(map(attempt, tasks))


def _train(run: Run, method: Method) -> tuple[Model, Scored, Summary]:
    start = time.perf_counter()
    trained = train(
        method.recipe, replace(run.fold, eval=[]), seed=run.seed, detector=run.detector, jobs=thread_budget()
    )
    training = {"training_seconds": time.perf_counter() - start, "history": list(map(asdict, trained.history))}
    model = Model(trained.content, threads=1, detector=run.detector)
    dev = score(model, run.fold.dev)
    if run.threshold_on == "train":
        model = calibrated(model, score(model, run.fold.train), method.threshold, "train")
    return model, dev, training


def _measure(run: Run, method: Method, model: Model, dev: Scored, training: Summary, keep_model: bool) -> Outcome:
    tested = score(model, run.fold.eval)
    if run.threshold_on == "eval":
        model = calibrated(model, tested, method.threshold, "eval")
    calibration = model.card.calibration
    threshold_on = CROSS_VALIDATED if calibration.data == CROSS_VALIDATED else run.threshold_on
    summary = model_summary(model, calibration.rule, dev, tested) | training
    summary |= {"threshold_on": threshold_on, "seed": run.seed}
    return Outcome(summary, dev.frames, tested.frames, model.content if keep_model else None)
