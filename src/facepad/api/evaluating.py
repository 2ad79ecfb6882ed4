"""`facepad.evaluate` and `facepad.evaluate_scores`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from facepad import evaluation
from facepad.api.inputs import Data, Label, label_text, paths_among, read_samples
from facepad.arguments import Expected, Jobs, PathLike, about, checked
from facepad.errors import ArgumentError
from facepad.evaluation import Evaluation
from facepad.evaluation.peers import Peer, evaluate_peer
from facepad.faces import DetectorChoice
from facepad.inference import Device
from facepad.metrics import Rule, Scores, choose_threshold, read_scores, summarize
from facepad.runtime import Model
from facepad.runtime.model import ModelLike, as_model

ScoresLike = Annotated[PathLike | Scores, Expected("a score file's path or a Scores")]


@checked
def evaluate(
    model: ModelLike | Peer,
    data: Data,
    *,
    at: str | float | None = None,
    detector: DetectorChoice | None = None,
    device: Device | None = None,
    aligned: bool = False,
    bona_fide_label: Label = None,
    jobs: Jobs = -1,
) -> Evaluation:
    """Measure a model on the data's eval split, or on all of it, less what the model was trained or calibrated on.

    `model` may be a function from a whole uint8 RGB picture to a score that rises towards bona fide, or to None.
    `at` is as for `load`. For a function it is a threshold, or a rule that chooses one on the data's dev split.
    """
    if callable(model):
        if hasattr(model, "state_dict"):
            raise ArgumentError(
                "evaluate(): model is a PyTorch module. Make a model of it with train(data, network=...), "
                "or give a function that prepares a picture for it and returns its score."
            )
        if detector is not None or device is not None:
            raise ArgumentError("evaluate(): detector and device belong to a facepad model, and not to a function.")
        with about("at"):
            rule = None if at is None else Rule.of(at)
        result = evaluate_peer(model, read_samples(data, bona_fide_label=bona_fide_label), rule)
    else:
        scorer = as_model(model, at=at, detector=detector, device=device)
        samples = read_samples(data, aligned=aligned, bona_fide_label=bona_fide_label)
        result = evaluation.evaluate(scorer, samples, jobs=jobs)
    named = "".join(f" on {path.resolve().name}" for path in paths_among(data))
    return replace(result, title=_name_of(model) + named, inputs=paths_among(model, data))


@checked
def evaluate_scores(
    dev: ScoresLike, eval: ScoresLike | None = None, *, at: str | float = "eer", bona_fide_label: Label = None
) -> Evaluation:
    """Measure anyone's scores, which must rise towards bona fide. The rule `at` chooses the threshold on `dev`."""
    with about("at"):
        rule = Rule.of(at)
    with about("dev"):
        on_dev = _as_scores(dev, bona_fide_label)
        threshold = choose_threshold(on_dev, rule)
    with about("eval"):
        on_eval = None if eval is None else _as_scores(eval, bona_fide_label)
    files = paths_among(dev, eval)
    return Evaluation(
        summarize(threshold, rule, on_dev, on_eval),
        on_dev,
        on_eval,
        title=f"Scores of {files[-1].name}" if files else "Scores",
        inputs=files,
        writes_scores=not files,
    )


def _as_scores(scores: ScoresLike, label: Label) -> Scores:
    return scores if isinstance(scores, Scores) else read_scores(Path(scores), bona_fide_label=label_text(label))


def _name_of(model: ModelLike | Peer) -> str:
    if isinstance(model, str | os.PathLike):
        return Path(model).name
    return model.card.recipe_name if isinstance(model, Model) else getattr(model, "__name__", type(model).__name__)
