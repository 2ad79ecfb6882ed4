"""Rebuild the small bundled model, and the fold models that measure it.

    python scripts/build_small.py DATA build/bundled

Run build_bundled.py on the same folder first. Each of its fold models teaches the small one of that fold and seed, on
the same real and generated pictures, so neither has met the sources that the fold leaves out.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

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
SUREST = 6.0
"""The teacher's log odds are cut off here, so that the pupil spends nothing on how sure it is of the plain cases."""
REGULARISATION = 2.0
REAL_WEIGHT = 2.0
"""Times the teacher's. A small trunk tells generated pictures from real ones too easily."""
LEAST_SCALE = 0.5
"""In medians, added to each feature's deviation, so that a channel which seldom fires cannot decide alone."""
MASK_DISCOUNT = 1.0
"""In log odds. The pupil sees little of a mask, and at the teacher's odds it would turn away many live faces."""
NOVELTY_LIMIT = 3.5


class SmallBuild(Build):
    name, rule = "bundled-small", "bpcer=0.03"

    def __init__(self, samples: list[Sample], folder: Path) -> None:
        super().__init__(samples, folder, kept_trunk(folder / "small-trunk.onnx", pretrained_trunk), CROPPING)
        self._teacher = default_build(samples, folder)
        self._relighter, self._drawer = (
            AlteredMaker(each, self.frames, CROPPING, self.trunk) for each in (relit, drawn)
        )
        self._of_seed = lru_cache(maxsize=1)(self._taught_and_relit)
        self._drawings = self._kept(self._drawer.real, "drawn")

    def _taught_and_relit(self, seed: int) -> tuple[Examples, Examples]:
        return self._teacher.examples(seed), self._made_by(self._relighter, seed, "relit")

    def fit(self, examples: Examples, inside: np.ndarray, seed: int, fold: str) -> Branches:
        seen, copies, examples = (each.where(inside) for each in (*self._of_seed(seed), examples))
        assert np.array_equal(seen.parents, examples.parents)
        teacher = onnx.load(model_file(self.folder, seed, fold))
        log_odds = -logit(outputs_from_embeddings(teacher, seen.features)["attack_scores"])
        weights = example_weights(examples.family, examples.kind, self.maker.weights[examples.parents[:, 0]])
        weights *= np.where(examples.kind == REAL, REAL_WEIGHT, 1)
        names = np.array(branch_names(examples.family))
        # A relit copy keeps its answer.
        both, weights = Examples.joined([examples, copies]), np.tile(weights, 2)
        branches, live = distilled(both, np.vstack([log_odds, log_odds]), weights), both.family == BONA_FIDE
        drawings = self._drawings.where(inside[: len(self.frames)] & (self._drawings.family == BONA_FIDE))
        unknown = Unknown.of(both.features[live], drawings.features)
        return replace(branches, bias=branches.bias - MASK_DISCOUNT * (names == MASK), novelty=unknown)

    def stage(self, branches: Branches, memory: Memory, examples: Examples) -> Stage:
        graph = GraphBuilder("branches")
        score, each = write_scores(graph, branches)
        outputs = {"score": (score, ["batch"]), "attack_scores": (each, ["batch", len(branches.names)])}
        head = graph.model({"embedding": ["batch", len(branches.mean)]}, outputs)
        model = extend(self.trunk, head, {"embedding": "embedding"})
        memory.store(model)
        return Stage(model, families=branches.names, licences=(LICENCE,))

    def card(self, prepared: Prepared, stage: Stage, seed: int) -> Card:
        card = super().card(prepared, stage, seed).with_detector("blazeface-quick")
        return card.but(recipe_name=self.name, recipe={"description": DESCRIPTION})


@dataclass(frozen=True)
class Unknown(Novelty):
    """The one-class odds, and those of a drawing, many of which this trunk's one-class score lets by.

    Teaching drawings to the branches instead costs them accuracy and the right type.
    """

    linear: np.ndarray
    bias: np.ndarray

    @classmethod
    def of(cls, live: np.ndarray, drawings: np.ndarray) -> Self:
        log_odds = np.repeat([[-SUREST], [SUREST]], [len(live), len(drawings)], axis=0)
        mean, linear, bias = regressed(np.vstack([live, drawings]), log_odds, np.ones(len(log_odds)))
        return cls(**vars(Novelty.fit(live, NOVELTY_LIMIT)), linear=linear[:, 0], bias=bias[0] - mean @ linear[:, 0])

    def odds(self, features: np.ndarray) -> np.ndarray:
        return super().odds(features) + np.exp(features @ self.linear + self.bias)

    def write(self, graph: GraphBuilder, features: str) -> str:
        log_odds = graph.op("Add", graph.op("MatMul", features, graph.constant(self.linear)), graph.constant(self.bias))
        return graph.op("Add", super().write(graph, features), graph.op("Exp", log_odds))


def distilled(examples: Examples, log_odds: np.ndarray, weights: np.ndarray) -> Branches:
    """Branches that give nearly these log odds [N, K] of each attack."""
    names = branch_names(examples.family)
    mean, linear, bias = regressed(examples.features, log_odds.clip(-SUREST, SUREST), weights)
    return Branches(names, mean, linear, linear[:, :0], np.empty((len(names), 0, 0)), bias, None)


def regressed(
    features: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, weights [D, K] and bias with which (features - mean) weights + bias comes near the targets."""
    standardizer = Standardizer.fit(features)
    scale = standardizer.scale + LEAST_SCALE * np.median(standardizer.scale)
    ridge = Ridge(REGULARISATION * weights.sum(), solver="lsqr", tol=1e-3)
    ridge.fit((features - standardizer.mean) / scale, targets, weights)
    return standardizer.mean, (np.atleast_2d(ridge.coef_) / scale).T, np.atleast_1d(ridge.intercept_)


if __name__ == "__main__":
    given = parsed_arguments(__doc__)
    ship(SmallBuild(read_sets(given.data, *TRAINING), given.folder), given.seeds, given.output)
