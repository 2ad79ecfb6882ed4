"""Run a spec of recipes with a frozen trunk over many seeds: python seeds.py SPEC MANIFEST [KEY=VALUE ...].

It trains as `facepad experiment` does, but scores from the trunk's kept features in place of the exported model, so
that each picture passes through the trunk once and not once for each run. It prints a line of JSON for each run.
"""

import json
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from facepad.data import Split, read_samples
from facepad.data.crops import CroppedSample, crop_samples
from facepad.experiments import load_spec
from facepad.experiments.measuring import type_accuracy
from facepad.experiments.plan import Run, plan_runs
from facepad.graphs import run_graph
from facepad.heads import Examples, fit_head
from facepad.metrics import Rule, Scores, choose_threshold, rates
from facepad.training.network_stage import kept_outputs, new_network, train_network
from facepad.training.preparation import prepare
from facepad.vocabulary import attack_family


def measure(run: Run) -> dict[str, Any]:
    recipe, fold = run.method.recipe, run.fold
    prepared = prepare(recipe, Split(fold.train, fold.dev, [], ""))
    network = new_network(recipe, prepared, run.seed)
    train_network(network, prepared, recipe, run.seed)
    outputs_of = kept_outputs(network, prepared)

    def passed(side: Sequence[CroppedSample]) -> tuple[list[CroppedSample], dict[str, np.ndarray]]:
        """The pictures that `facepad check` would score, and the network's outputs for them."""
        usable = [item for item in side if item.cut_positions and not item.frames[0].reason]
        return usable, outputs_of(np.stack([item.pixels(0) for item in usable]))

    head = None
    if recipe.head:
        live = (
            [item.pixels(0) for item in side if item.sample.bona_fide and item.cut_positions]
            for side in (prepared.train, prepared.dev)
        )
        train, dev = (Examples(outputs_of(np.stack(crops))["embedding"], np.ones(len(crops), bool)) for crops in live)
        head = fit_head(recipe.head, train, dev, run.seed)

    def scored(side: Sequence[CroppedSample]) -> Scores:
        usable, outputs = passed(side)
        score = outputs["score"]
        if head:
            own = run_graph(head, {"features": outputs["embedding"]})["score"]
            score = np.minimum(score, own) if recipe.join else own
        branches = (
            dict(zip(prepared.families, outputs["attack_scores"].T, strict=True)) if "attack_scores" in outputs else {}
        )
        samples = [item.sample for item in usable]
        types = np.array([each.attack_type for each in samples], dtype=object)
        return Scores(score.astype(float), np.array([each.bona_fide for each in samples]), types, {}, branches)

    tested = scored(crop_samples(fold.eval, prepared.cropping, detector=recipe.detector))
    measured = rates(tested, choose_threshold(scored(prepared.dev), Rule.parse(recipe.threshold)))
    figures = {name: measured[name] for name in ("eer", "apcer_pooled", "bpcer")}
    masks = tested.where(tested.bona_fide | (np.vectorize(attack_family)(tested.attack_type) == "mask"))
    figures["eer_of_masks"] = rates(masks, 0)["eer"]
    return figures | {"type_accuracy": type_accuracy(tested, recipe.families)}


if __name__ == "__main__":
    for each in plan_runs(load_spec(sys.argv[1]), read_samples(sys.argv[2]), sys.argv[3:]):
        names = {"recipe": each.method.label, "protocol": each.protocol, "fold": each.fold.name, "seed": each.seed}
        print(json.dumps(names | measure(each)), flush=True)
