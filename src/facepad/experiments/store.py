"""A run's folder. metrics.json is written last, and holds the digests of the other files."""

import json
from pathlib import Path

from facepad.cache import content_digest
from facepad.experiments.figures import Summary
from facepad.experiments.measuring import Outcome
from facepad.files import write_atomically
from facepad.metrics import write_scores, write_summary
from facepad.publishing import DEV_SCORES, METRICS, SCORES

RUNS, MODEL = "runs", "model.onnx"


def save_outcome(folder: Path, outcome: Outcome) -> None:
    (folder / METRICS).unlink(missing_ok=True)
    write_scores(folder / DEV_SCORES, outcome.dev)
    write_scores(folder / SCORES, outcome.eval)
    if outcome.model:
        write_atomically(folder / MODEL, outcome.model)
    write_summary(folder / METRICS, outcome.summary | {"digests": _digests(folder, bool(outcome.model))})


def finished_summary(folder: Path, with_model: bool = False) -> Summary | None:
    """A finished run's metrics. None if any of its files is missing or damaged."""
    try:
        summary = json.loads((folder / METRICS).read_bytes())
        return summary if _digests(folder, with_model).items() <= summary["digests"].items() else None
    except FileNotFoundError, ValueError, LookupError, TypeError:
        return None


def _digests(folder: Path, with_model: bool) -> dict[str, str]:
    return {name: content_digest(folder / name) for name in (SCORES, DEV_SCORES, *[MODEL] * with_model)}
