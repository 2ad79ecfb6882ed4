"""Rebuild the bundled model, and the fold models that measure it.

    python scripts/build_bundled.py DATA build/bundled

DATA holds the folders that bundled_folds.py names. The build folder keeps the face crops and the trunk's features, so
that a second run only fits the branches again.
"""

import argparse
import logging
import os
import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from bundled_folds import ALL, FOLDS, PRINTS, SEEDS, TRAINING, is_whole_picture, left_out, model_file, read_sets
from dinov2_trunk import pretrained_trunk

from facepad.adaptation.memory import Measured, Memory
from facepad.branches.examples import ExampleMaker, Examples, frames_of
from facepad.branches.fitting import Branches, fit_branches
from facepad.branches.mixture import MASK, REAL
from facepad.cache import KEEP_VARIABLE, code_digest, key_of
from facepad.data import Sample
from facepad.data.crops import crop_samples
from facepad.evaluation import card_at
from facepad.faces import Cropping
from facepad.files import replacing, write_atomically
from facepad.metrics import Rule, Scores
from facepad.runtime import Card, with_card
from facepad.runtime.decision import is_doubtful_when_close
from facepad.runtime.modelfile import SHIPPED
from facepad.training import load_recipe
from facepad.training.branch_stage import branch_stage
from facepad.training.pipeline import first_card
from facepad.training.preparation import Prepared, resolve_cropping
from facepad.training.stage import Stage

RECIPE = load_recipe("branches", {"branches.generated": 7000, "branches.novelty_limit": 2.7, "threshold": "bpcer=0.02"})
DATA = (
    "Public pictures: webcams with screens and live people in their own rooms, the NUAA Imposter Database, tight crops "
    "from CelebA-Spoof, the Face Research Lab London Set, Pointing'04, the IMM Face Database, Caltech Faces 1999 and "
    "other sets of live faces. Most attack types are model-labelled."
)
NOTES = (
    "For research and evaluation only, by the terms of its training data. "
    "`facepad train` fits new branches on your own captures, and owes nothing to that data.",
    "Its rates for masks are in docs/bundled-model.md: too few sources have masks to leave one out here.",
)
ORIGIN = "whole pictures from sources that were left out of training in turn"

logger = logging.getLogger("build")


class Build:
    name, rule = "bundled", RECIPE.threshold

    def __init__(self, samples: list[Sample], folder: Path, trunk: onnx.ModelProto, cropping: Cropping) -> None:
        self.folder, self.trunk, self.cropping = folder, trunk, cropping
        self.frames = frames_of(crop_samples(samples, self.cropping, detector=RECIPE.detector, scenes=True))
        self.maker = ExampleMaker(self.frames, self.cropping, trunk)
        self.samples = [item.sample for item, _ in self.frames]
        sources = [sample.groups["source"] for sample in self.samples]
        self.outside = {fold: np.isin(sources, list(names)) for fold, names in left_out(samples).items()}
        self.whole = np.array([is_whole_picture(sample) for sample in self.samples])
        # NUAA's many live frames would pull the threshold towards one camera.
        self.counted = self.whole & ~(self.outside[PRINTS] & [sample.bona_fide for sample in self.samples])

    def examples(self, seed: int) -> Examples:
        return self._made_by(self.maker, seed)

    def _made_by(self, maker: ExampleMaker, seed: int, *tag: str) -> Examples:
        assert RECIPE.branches
        parts = [self._kept(maker.real, *tag)]
        for kind, count in maker.plan(RECIPE.branches.generated):
            key = (*tag, kind, count, seed, code_digest("augmentation"))
            parts.append(self._kept(partial(maker.generated, kind, count, seed), *key))
        return Examples.joined(parts)

    def write_models(self, seed: int) -> None:
        """A fold's threshold and memory come from the other folds' left-out pictures, and never from its own."""
        logger.info("Seed %d: describing real and generated pictures", seed)
        examples, fitted = self.examples(seed), {}
        hosts = examples.parents[:, 0]
        for fold, outside in self.outside.items():
            logger.info("Seed %d: fitting fold %s", seed, fold)
            fitted[fold] = self.fit(examples, ~outside[examples.parents].any(axis=1), seed, fold)
        rows = {fold: np.flatnonzero(self.outside[fold][hosts]) for fold in FOLDS}
        unseen = Measured.joined([Measured.of(fitted[fold].outputs(examples.features[rows[fold]])) for fold in FOLDS])
        held = examples.where(np.concatenate(list(rows.values())))

        for fold, outside in self.outside.items():
            allowed, frames = ~outside[held.parents].any(axis=1), held.parents[:, 0]
            real = allowed & (held.kind == REAL)
            remembered = self.whole[frames] & (real | allowed & (held.family == MASK))
            memory = Memory.of(unseen[remembered], held.family[remembered])
            stage = self.stage(fitted[fold], memory, examples)
            trained = [item for (item, _), is_out in zip(self.frames, outside, strict=True) if not is_out]
            card = self.card(Prepared(self.cropping, trained, [], stage.families, False), stage, seed)
            counted = real & self.counted[frames]
            scores = self._scores(card, unseen.scores[counted], frames[counted].tolist())
            card = card_at(card, scores, Rule.parse(self.rule), ORIGIN).but(notes=(*NOTES, *card.notes))
            file = model_file(self.folder, seed, fold, self.name)
            file.parent.mkdir(exist_ok=True)
            write_atomically(file, with_card(stage.graph, card))

    def fit(self, examples: Examples, inside: np.ndarray, seed: int, fold: str) -> Branches:
        assert RECIPE.branches
        return fit_branches(examples.where(inside), self.maker.weights, RECIPE.branches)

    def stage(self, branches: Branches, memory: Memory, examples: Examples) -> Stage:
        return branch_stage(self.trunk, branches, memory, examples)

    def card(self, prepared: Prepared, stage: Stage, seed: int) -> Card:
        return first_card(RECIPE, prepared, stage, DATA, seed)

    def _scores(self, card: Card, scores: np.ndarray, frames: list[int]) -> Scores:
        close = np.array([item.frames[position].close for item, position in self.frames])[frames]
        samples = [self.samples[frame] for frame in frames]
        return Scores(
            np.where(close & [is_doubtful_when_close(card, score) for score in scores], np.nan, scores),
            np.array([sample.bona_fide for sample in samples]),
            np.array([sample.attack_type for sample in samples], object),
            {"subject": np.array([sample.subject for sample in samples], object)},
        )

    def _kept(self, make: Callable[[], Examples], *key: object) -> Examples:
        crops = [(item.file.name, item.sample.category, item.sample.groups["source"]) for item, _ in self.frames]
        file = self.folder / "features" / f"{key_of(crops, code_digest('branches/examples.py'), *key)}.npz"
        if not file.exists():
            file.parent.mkdir(exist_ok=True)
            with replacing(file) as partial_file:
                np.savez(partial_file, **vars(make()))
        with np.load(file) as stored:
            return Examples(**stored)


def parsed_arguments(description: str | None) -> argparse.Namespace:
    """It also turns on the log, and keeps the cache in the build folder."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--output", type=Path, help="Default: the file in the package.")
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS, help="The first gives the shipped model.")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logger.setLevel(logging.INFO)
    arguments.folder.mkdir(parents=True, exist_ok=True)
    os.environ.update({"FACEPAD_CACHE": str(arguments.folder), KEEP_VARIABLE: "1"})
    return arguments


def kept_trunk(file: Path, make: Callable[[], onnx.ModelProto]) -> onnx.ModelProto:
    """The trunk stays with the features that it made."""
    if not file.exists():
        write_atomically(file, make().SerializeToString())
    return onnx.load(file)


def default_build(samples: list[Sample], folder: Path) -> Build:
    trunk = kept_trunk(folder / "trunk.onnx", pretrained_trunk)
    return Build(samples, folder, trunk, resolve_cropping(RECIPE, samples))


def ship(build: Build, seeds: Sequence[int], output: Path | None) -> None:
    for seed in seeds:
        build.write_models(seed)
    shutil.copyfile(model_file(build.folder, seeds[0], ALL, build.name), output or SHIPPED[build.name])


if __name__ == "__main__":
    given = parsed_arguments(__doc__)
    ship(default_build(read_sets(given.data, *TRAINING), given.folder), given.seeds, given.output)
