"""Fitting a model to one camera from a few captures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx

from facepad.errors import InputError
from facepad.heads.graph import run_graph
from facepad.metrics import Scores, rates
from facepad.runtime import Model, with_card
from facepad.training.correction import fit_correction
from facepad.training.graphs import extend

LEAST_CAPTURES = 5
KEPT_ASIDE = 0.25


@dataclass(frozen=True)
class Capture:
    pixels: np.ndarray
    """uint8 [V, S, S, P], as `Model.crop` cuts them."""
    bona_fide: bool
    attack_type: str = ""


@dataclass(frozen=True)
class Adaptation:
    model: Model
    before: dict[str, Any]
    """`metrics.rates` of the given model, on the captures that were kept aside."""
    after: dict[str, Any]
    warnings: tuple[str, ...]


def adapt_crops(model: Model, captures: Sequence[Capture]) -> Adaptation:
    """Adapt to captures in recording order. The last quarter of each class is kept aside to measure the result."""
    bona_fide = np.array([capture.bona_fide for capture in captures], dtype=bool)
    if bona_fide.sum() < LEAST_CAPTURES:
        raise InputError(f"Adapting needs at least {LEAST_CAPTURES} bona fide captures with a usable face.")
    rows = [model.infer(capture.pixels[None], ["score", "embedding"]) for capture in captures]
    scores, embeddings = (np.concatenate([row[name] for row in rows]) for name in ("score", "embedding"))
    aside = np.zeros(len(captures), bool)
    for members in (np.flatnonzero(bona_fide), np.flatnonzero(~bona_fide)):
        aside[members[len(members) - round(KEPT_ASIDE * len(members)) :]] = True
    threshold = model.card.threshold
    correction = fit_correction(scores[~aside], embeddings[~aside], bona_fide[~aside], threshold)
    corrected = run_graph(correction, {"earlier": scores, "features": embeddings})["score"]
    types = np.array([capture.attack_type for capture in captures], dtype=object)
    before, after = (rates(Scores(each, bona_fide, types).where(aside), threshold) for each in (scores, corrected))
    graph = extend(onnx.load_from_string(model.content), correction, {"earlier": "score", "features": "embedding"})
    return Adaptation(Model(with_card(graph, model.card), detector=model.detector_name), before, after, ())
