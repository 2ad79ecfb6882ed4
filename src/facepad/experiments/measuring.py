"""Measuring a model on a fold, wherever the model is from."""

import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facepad.data import Sample
from facepad.evaluation import Scored, card_at, crop_for, score_samples
from facepad.experiments.figures import Summary
from facepad.experiments.workers import thread_budget
from facepad.metrics import Rule, Scores, summarize
from facepad.runtime import Model
from facepad.vocabulary import attack_family

TIMED_FACES = 15


@dataclass(frozen=True)
class Outcome:
    summary: Summary
    dev: Scores
    eval: Scores
    model: bytes | None


def score(model: Model, samples: Sequence[Sample]) -> Scored:
    return score_samples(model, crop_for(model, samples, thread_budget()), jobs=thread_budget())


def calibrated(model: Model, scored: Scored, rule: str, side: str) -> Model:
    return model.revised(card_at(model.card, scored.frames, Rule.parse(rule), f"the {side} split"), threads=1)


def model_summary(model: Model, rule: str, dev: Scored, tested: Scored) -> Summary:
    card = model.card
    summary = summarize(
        card.threshold, rule, dev.frames, tested.frames, dev_videos=dev.videos, eval_videos=tested.videos
    )
    summary["eval"]["type_accuracy"] = type_accuracy(tested.frames, card.recipe.get("families", {}))
    costs = {"ms_per_face": _ms_per_face(model, dev), "model_mb": len(model.content) / 1e6}
    return summary | costs | {"recipe": card.recipe, "notes": card.notes}


def type_accuracy(scores: Scores, families: dict[str, str]) -> float | None:
    """Of the scored attacks, accepted or not, the share whose own family has the most suspicious branch."""
    attacks = scores.where(~scores.bona_fide & scores.responded)
    if not (len(attacks) and attacks.branch_scores):
        return None
    named = np.array(list(attacks.branch_scores))[np.argmin(list(attacks.branch_scores.values()), axis=0)]
    return float(np.mean(named == [attack_family(kind, families) for kind in attacks.attack_type]))


def _ms_per_face(model: Model, scored: Scored) -> float | None:
    """The median CPU time of this thread from one face's crop to its score. The first call warms up."""
    faces = [(item, position) for item, position in scored.origins if position in item.cut_positions]
    if not faces:
        return None
    times = []
    for turn in range(TIMED_FACES + 1):
        item, position = faces[turn % len(faces)]
        crops = item.pixels(position)[None]
        start = time.thread_time()
        model.infer(crops, ["score"])
        times.append(time.thread_time() - start)
    return 1000 * statistics.median(times[1:])
