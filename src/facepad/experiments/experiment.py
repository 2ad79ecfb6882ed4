"""Running what is not yet finished, and writing the tables."""

import logging
from collections.abc import Sequence
from pathlib import Path

from facepad.data import Sample
from facepad.experiments.plan import Run, plan_runs
from facepad.experiments.runs import perform
from facepad.experiments.spec import Spec
from facepad.experiments.store import finished_summary, save_outcome
from facepad.tables import write_table

logger = logging.getLogger(__name__)


def run_experiment(
    spec: Spec,
    samples: Sequence[Sample],
    folder: Path,
    *,
    changes: Sequence[str] = (),
    detector: str = "mtcnn",
    keep_models: bool = False,
) -> int:
    runs = plan_runs(spec, samples, changes, detector)
    groups: dict[str, list[Run]] = {}
    for run in runs:
        if not finished_summary(folder / "runs" / run.name, keep_models):
            groups.setdefault(run.training_key, []).append(run)
    failed = 0
    for group in groups.values():
        for run, outcome in zip(group, perform(group, keep_models), strict=True):
            if isinstance(outcome, str):
                failed += 1
                logger.error("Failed: %s: %s", run, outcome)
            else:
                save_outcome(folder / "runs" / run.name, outcome)
                logger.info("Finished: %s: ACER %s", run, outcome.summary["eval"]["acer"])
    rows = [
        summary | summary["eval"] | {"recipe": run.method.label, "fold": run.fold.name, "folder": run.name}
        for run in runs
        if (summary := finished_summary(folder / "runs" / run.name))
    ]
    write_table(
        folder / "runs.csv",
        ["recipe", "fold", "apcer", "bpcer", "acer", "eer", "ms_per_face", "model_mb", "folder"],
        rows,
    )
    return failed
