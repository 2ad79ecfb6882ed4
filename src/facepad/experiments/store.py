"""A run's folder. metrics.json is written last, so a folder that has it is finished."""

import json
from pathlib import Path

from facepad.experiments.figures import Summary
from facepad.experiments.runs import Outcome
from facepad.files import write_atomically
from facepad.metrics import write_scores, write_summary

RUNS = "runs"
SCORES, DEV_SCORES, METRICS, MODEL = "scores.csv", "scores-dev.csv", "metrics.json", "model.onnx"


def save_outcome(folder: Path, outcome: Outcome) -> None:
    (folder / METRICS).unlink(missing_ok=True)
    write_scores(folder / DEV_SCORES, outcome.dev)
    write_scores(folder / SCORES, outcome.eval)
    if outcome.model:
        write_atomically(folder / MODEL, outcome.model)
    write_summary(folder / METRICS, outcome.summary)


def finished_summary(folder: Path, with_model: bool = False) -> Summary | None:
    """A finished run's metrics. None if any of its files is missing, or the metrics are damaged."""
    if not all((folder / name).is_file() for name in (SCORES, DEV_SCORES, METRICS, *[MODEL] * with_model)):
        return None
    try:
        return json.loads((folder / METRICS).read_bytes())
    except ValueError:
        return None
