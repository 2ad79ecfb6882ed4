"""Running what is not yet finished, and writing the tables."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from facepad.data import Sample
from facepad.errors import FacepadError, InputError
from facepad.experiments.cropping import crop_ahead
from facepad.experiments.methods import GivenScores, Method
from facepad.experiments.outputs import write_outputs
from facepad.experiments.plan import Run, plan_runs
from facepad.experiments.results import Results, gather_results
from facepad.experiments.runs import perform
from facepad.experiments.spec import Spec
from facepad.experiments.store import RUNS, finished_summary, save_outcome
from facepad.experiments.workers import Failure, Spread, open_workers
from facepad.faces import open_detector
from facepad.installation import require_extra
from facepad.phrases import counted
from facepad.publishing import ResultFolder

logger = logging.getLogger(__name__)


def run_experiment(
    spec: Spec,
    methods: Sequence[Method],
    samples: Sequence[Sample],
    tables: ResultFolder,
    *,
    changes: Sequence[str] = (),
    detector: str | None = None,
    keep_models: bool = False,
    jobs: int = 1,
    cluster: str | None = None,
) -> Results:
    """Do the runs that the folder lacks, and write the tables there. A failed run is in the result's `failures`.

    `methods` are the spec's recipes after `changes`, which are `key=value` texts for every recipe, or
    `pattern:key=value` for some. `jobs` counts local processes, and `cluster` is the address of a Dask scheduler.
    `detector` replaces that of every recipe.
    """
    has_network = any(method.recipe.network for method in methods)
    require_extra("cluster" if cluster else "train" if has_network else "tools", "This experiment")
    folder = tables.path
    runs = plan_runs(spec, samples, changes, detector, methods)
    for name in {run.detector for run in runs if run.detector}:
        open_detector(name)
    distinct = {run.name: run for run in runs}
    pending = [
        run
        for name, run in distinct.items()
        if not finished_summary(folder / RUNS / name, keep_models and not isinstance(run.method, GivenScores))
    ]
    _rehearse(pending)
    (folder / RUNS).mkdir(parents=True, exist_ok=True)
    trainings: dict[str, list[Run]] = {}
    for run in pending:
        trainings.setdefault(run.training_key, []).append(run)
    logger.info(
        "%s: %d finished before, %d to do with %s.",
        counted(len(distinct), "run"),
        len(distinct) - len(pending),
        len(pending),
        counted(sum(isinstance(each[0].method, Method) for each in trainings.values()), "training"),
    )
    failures: dict[str, str] = {}
    if trainings:
        with open_workers(jobs, cluster) as spread:
            if jobs > 1 or cluster:
                crop_ahead(list(trainings.values()), spread)
            failures = _perform_all(list(trainings.values()), spread, folder, keep_models)
    results = gather_results(spec, runs, failures, folder, changes)
    write_outputs(tables, results)
    return results


def _rehearse(runs: Sequence[Run]) -> None:
    """A fault in the user's code stops the experiment now, and not after the rows above it have trained."""
    for run in {run.method.label: run for run in runs}.values():
        if isinstance(run.method, Method) and run.method.recipe.own_code:
            from facepad.training.rehearsal import rehearse

            try:
                rehearse(run.method.recipe, run.fold.train + run.fold.dev)
            except FacepadError as error:
                raise InputError(f"Row {run.method.label}: {error}") from error


def _perform_all(trainings: list[list[Run]], spread: Spread, folder: Path, keep_models: bool) -> dict[str, str]:
    """Save each run as soon as it ends. Gives the reason for each that failed, by its name."""
    failures, done, total = {}, 0, sum(map(len, trainings))
    for place, result in spread([partial(perform, runs, keep_models) for runs in trainings]):
        runs = trainings[place]
        for run, outcome in zip(runs, [result] * len(runs) if isinstance(result, Failure) else result, strict=True):
            done += 1
            if isinstance(outcome, Failure):
                failures[run.name] = outcome.reason
                logger.error("[%d/%d] Failed: %s: %s", done, total, run, outcome.reason)
            else:
                save_outcome(folder / RUNS / run.name, outcome)
                logger.info("[%d/%d] Finished: %s", done, total, run)
    return failures
