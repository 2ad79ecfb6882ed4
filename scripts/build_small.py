"""Rebuild the small bundled model, and the fold models that measure it.

    python scripts/build_small.py DATA build/bundled

Run build_bundled.py on the same folder first. Each of its fold models teaches the small one of that fold and seed, on
the same real and generated pictures, so neither has met the sources that the fold leaves out.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
from altered_crops import AlteredMaker, drawn, relit
from build_bundled import Build, default_build, kept_trunk, parsed_arguments, ship
from bundled_folds import TRAINING, model_file, read_sets
from described import outputs_from_embeddings
from mobilenet_trunk import CROPPING, LICENCE, pretrained_trunk
from scipy.special import logit
from sklearn.linear_model import Ridge

from facepad.adaptation.memory import Memory
from facepad.branches.examples import Examples
from facepad.branches.fitting import Branches
from facepad.branches.graph import write_scores
from facepad.branches.mixture import MASK, REAL, branch_names, example_weights
from facepad.branches.novelty import Novelty
from facepad.data import Sample
from facepad.graphs import GraphBuilder
from facepad.heads.examples import Standardizer
from facepad.heads.joining import extend
from facepad.runtime import Card
from facepad.training.preparation import Prepared
from facepad.training.stage import Stage
from facepad.vocabulary import BONA_FIDE

DESCRIPTION = "Linear branches on a frozen MobileNetV3, taught by the bundled model's."
SUREST = 7.0
"""The teacher's log odds are cut off here, so that the pupil spends nothing on how sure it is of the plain cases."""
REGULARISATION = 4.0
REAL_WEIGHT = 2.0
"""Times the teacher's. A small trunk tells generated pictures from real ones too easily."""
LEAST_SCALE = 0.5
"""In medians, added to each feature's deviation, so that a channel which seldom fires cannot decide alone."""
MASK_DISCOUNT = 1.0
"""In log odds. The pupil sees little of a mask, and at the teacher's odds it would turn away many live faces."""
NOVELTY_LIMIT = 3.5
DRAWN_WEIGHT = 0.1
"""Of a drawing, against the frame that it shows. This trunk's one-class score lets many of them by."""


class SmallBuild(Build):
    name, rule = "bundled-small", "bpcer=0.03"

    def __init__(self, samples: list[Sample], folder: Path) -> None:
        super().__init__(samples, folder, kept_trunk(folder / "small-trunk.onnx", pretrained_trunk), CROPPING)
        self._teacher = default_build(samples, folder)
        self._relighter, self._drawer = (
            AlteredMaker(each, self.frames, CROPPING, self.trunk) for each in (relit, drawn)
        )

    def fit(self, examples: Examples, inside: np.ndarray, seed: int, fold: str) -> Branches:
        seen, examples = self._teacher.examples(seed).where(inside), examples.where(inside)
        assert np.array_equal(seen.parents, examples.parents)
        teacher = onnx.load(model_file(self.folder, seed, fold))
        log_odds = -logit(outputs_from_embeddings(teacher, seen.features)["attack_scores"])
        weights = example_weights(examples.family, examples.kind, self.maker.weights[examples.parents[:, 0]])
        weights *= np.where(examples.kind == REAL, REAL_WEIGHT, 1)
        names = np.array(branch_names(examples.family))
        # A relit copy keeps its answer, and a drawing of a live face counts as a print.
        copies = self._made_by(self._relighter, seed, "relit").where(inside)
        live = np.flatnonzero((examples.kind == REAL) & (examples.family == BONA_FIDE))
        drawings = self._kept(self._drawer.real, "drawn").where(examples.parents[live, 0])
        branches = distilled(
            Examples.joined([examples, copies, replace(drawings, family=np.full(len(live), "print"))]),
            np.vstack([log_odds, log_odds, np.where(names == "print", SUREST, log_odds[live])]),
            np.concatenate([weights, weights, DRAWN_WEIGHT * weights[live]]),
        )
        return replace(branches, bias=branches.bias - MASK_DISCOUNT * (names == MASK))

    def stage(self, branches: Branches, memory: Memory, examples: Examples) -> Stage:
        graph = GraphBuilder("branches")
        score, each = write_scores(graph, branches)
        outputs = {"score": (score, ["batch"]), "attack_scores": (each, ["batch", len(branches.names)])}
        head = graph.model({"embedding": ["batch", len(branches.mean)]}, outputs)
        model = extend(self.trunk, head, {"embedding": "embedding"})
        memory.store(model)
        return Stage(model, families=branches.names, licences=(LICENCE,))

    def card(self, prepared: Prepared, stage: Stage, seed: int) -> Card:
        return super().card(prepared, stage, seed).but(recipe_name=self.name, recipe={"description": DESCRIPTION})


def distilled(examples: Examples, log_odds: np.ndarray, weights: np.ndarray) -> Branches:
    """Branches that give nearly these log odds [N, K] of each attack."""
    standardizer = Standardizer.fit(examples.features)
    scale = standardizer.scale + LEAST_SCALE * np.median(standardizer.scale)
    features = (examples.features - standardizer.mean) / scale
    ridge = Ridge(REGULARISATION * weights.sum(), solver="lsqr", tol=1e-3)
    ridge.fit(features, log_odds.clip(-SUREST, SUREST), weights)
    names, linear = branch_names(examples.family), (ridge.coef_ / scale).T
    no_axes, no_products = linear[:, :0], np.empty((len(names), 0, 0))
    novelty = Novelty.fit(examples.features[examples.family == BONA_FIDE], NOVELTY_LIMIT)
    return Branches(names, standardizer.mean, linear, no_axes, no_products, ridge.intercept_, novelty)


if __name__ == "__main__":
    given = parsed_arguments(__doc__)
    ship(SmallBuild(read_sets(given.data, *TRAINING), given.folder), given.seeds, given.output)
