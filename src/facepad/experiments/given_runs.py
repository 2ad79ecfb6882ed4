"""Measuring what is not trained here on a fold: a model file, or other people's scores."""

import math
from collections.abc import Sequence

import numpy as np

from facepad.data import Sample
from facepad.errors import InputError
from facepad.evaluation.fingerprints import joined_fingerprints, partition
from facepad.evaluation.scoring import as_scores
from facepad.experiments.measuring import Outcome, calibrated, model_summary, score
from facepad.experiments.methods import GivenModel, GivenScores
from facepad.experiments.peer_scores import PeerRows
from facepad.experiments.plan import Run
from facepad.media import open_recording
from facepad.metrics import Rule, Scores, choose_threshold, summarize
from facepad.metrics.units import pool_videos

NOT_IN_FILE = "not_in_score_file"
_NO_ROW = PeerRows([math.nan], [""])


def measure_given_model(run: Run, given: GivenModel, keep_model: bool) -> Outcome:
    model = given.open()
    dev = score(model, run.fold.dev)
    if given.threshold:
        chosen_on = dev if run.threshold_on == "dev" else score(model, run.fold.train)
        model = calibrated(model, chosen_on, given.threshold, run.threshold_on)
    tested = score(model, run.fold.eval)
    card, files = model.card, [item for item, position in tested.origins if position == 0]
    seen, _ = partition(files, joined_fingerprints(card.training_data.fingerprints, card.calibration.fingerprints))
    summary = model_summary(model, given.threshold or str(Rule("threshold", card.threshold)), dev, tested)
    summary |= {
        "threshold_on": run.threshold_on if given.threshold else "its own data",
        "seed": run.seed,
        "seen": len(seen),
    }
    return Outcome(summary, dev.frames, tested.frames, model.content if keep_model else None)


def measure_given_scores(run: Run, given: GivenScores) -> Outcome:
    dev, tested = (_scores(given, side) for side in (run.fold.dev, run.fold.eval))
    if not tested.responded.any():
        raise InputError("The score file has no score for this fold's eval set.")
    chosen_on = dev if run.threshold_on == "dev" else _scores(given, run.fold.train)
    try:
        threshold = choose_threshold(chosen_on, Rule.parse(given.threshold))
    except InputError as error:
        raise InputError(f"The score file must cover this fold's {run.threshold_on} set too. {error}") from None
    on_dev, on_eval = _videos(dev, run.fold.dev), _videos(tested, run.fold.eval)
    summary = summarize(threshold, given.threshold, dev, tested, dev_videos=on_dev, eval_videos=on_eval)
    absent = sum(sample.name not in given.rows for sample in run.fold.eval)
    return Outcome(summary | {"threshold_on": run.threshold_on, "seed": run.seed, "absent": absent}, dev, tested, None)


def _scores(given: GivenScores, samples: Sequence[Sample]) -> Scores:
    """A sample that the file lacks is a non-response: never accepted, and counted."""
    rows = [(sample, *row) for sample in samples for row in zip(*given.rows.get(sample.name, _NO_ROW), strict=True)]
    columns = {
        "frame": [frame for _, _, frame in rows],
        "reason": ["" if sample.name in given.rows else NOT_IN_FILE for sample, _, _ in rows],
    }
    return as_scores([sample for sample, _, _ in rows], [score for _, score, _ in rows], columns)


def _videos(scores: Scores, samples: Sequence[Sample]) -> Scores | None:
    """The mean score of each video, so that a file with one row for a video fills the `video.` columns too."""
    names = {sample.name for sample in samples if _is_video(sample)}
    frames = scores.where(np.array([path in names for path in scores.column("path")]))
    return (pool_videos(frames) or frames) if names else None


def _is_video(sample: Sample) -> bool:
    try:
        return open_recording(sample.files).is_video
    except InputError:
        return False
