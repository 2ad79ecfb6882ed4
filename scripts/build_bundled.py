"""Rebuild the bundled model, and the fold models that set its threshold and measure it.

    python scripts/build_bundled.py captures/manifest.csv build/folds

The manifest has a `source` column with the names in bundled_folds.py. A model that is already in the folder is kept,
so an interrupted build goes on where it stopped.
"""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from bundled_folds import PRINTS, RULE, SOURCES, for_threshold, left_out, pooled

import facepad
from facepad.data import Sample, Split, read_samples
from facepad.evaluation import card_at, crop_for, score_samples
from facepad.runtime import Model, with_card
from facepad.runtime.modelfile import BUNDLED
from facepad.training import Recipe, load_recipe, train

SEEDS = (0, 1, 2)
DATA = (
    "Public pictures from 18 sources: 8 webcams, 5 sets of tight face crops, the NUAA Imposter Database, the Face "
    "Research Lab London Set, Pointing'04, the IMM Face Database and Caltech Faces 1999. Most webcam sources show one "
    "or two people, and every real print is from NUAA. The attack type of the screens is model-labelled."
)
NOTES = (
    "Tested against prints and screens. It is not built for masks.",
    "For research and evaluation only, by the terms of its training data and of the detector's weights. "
    "For production, train your own model.",
    f"Its weights are the mean of {len(SEEDS)} trainings by its recipe, with the seeds {SEEDS}.",
)


def unselected(recipe: Recipe) -> Recipe:
    """The same steps as one epoch, so that dev has no epoch to choose and left-out sources decide nothing."""
    training = recipe.training
    return recipe.but(training=training.but(epochs=1, steps_per_epoch=training.epochs * training.steps_per_epoch))


def averaged(files: Sequence[Path]) -> Model:
    """The mean of the weights. Trainings from one pretrained start stay close, and their mean varies less than each."""
    models = [onnx.load(file) for file in files]
    weights = [{each.name: onnx.numpy_helper.to_array(each) for each in model.graph.initializer} for model in models]
    for tensor in models[0].graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT:
            mean = np.mean([each[tensor.name] for each in weights], axis=0, dtype=float).astype(np.float32)
            tensor.CopyFrom(onnx.numpy_helper.from_array(mean, tensor.name))
    return Model(models[0].SerializeToString())


def slimmed(model: Model) -> Model:
    """The largest weight stored in float16, which brings the file under 12 MB. It is widened again on loading."""
    file = onnx.load_from_string(model.content)
    weight = max(file.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    name, values = weight.name, onnx.numpy_helper.to_array(weight)
    weight.CopyFrom(onnx.numpy_helper.from_array(values.astype("float16"), f"{name}_float16"))
    file.graph.node.insert(0, onnx.helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT))
    return Model(file.SerializeToString())


def trained_without(samples: Sequence[Sample], dev: list[Sample], recipe: Recipe, file: Path) -> Model:
    if not file.exists():
        names = {sample.name for sample in dev}
        kept = [sample for sample in samples if sample.name not in names]
        split = Split(kept, dev, [], f"The bundled model's data, less fold {file.stem}.")
        parts = {seed: file.with_stem(f"{file.stem}-{seed}") for seed in SEEDS}
        for seed, part in parts.items():
            if not part.exists():
                train(recipe, split, seed=seed, jobs=1).save(part)
        slimmed(averaged(list(parts.values()))).save(file)
    return facepad.load(file, threads=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("folds", type=Path, help="the folder for the fold models")
    parser.add_argument("--output", type=Path, default=BUNDLED)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    samples, recipe = read_samples(arguments.manifest), unselected(load_recipe("fast"))
    folds = left_out(samples)
    arguments.folds.mkdir(parents=True, exist_ok=True)

    scores = []
    for fold in SOURCES:
        model = trained_without(samples, folds[fold], recipe, arguments.folds / f"{fold}.onnx")
        scores.append(score_samples(model, crop_for(model, folds[fold], jobs=1), jobs=1).frames)

    # The trainer needs a dev split. One person is the least that can be spared, and every source stays in training.
    spared = [sample for sample in folds[PRINTS] if sample.subject == folds[PRINTS][0].subject]
    model = trained_without(samples, spared, recipe, arguments.folds / "all.onnx")
    origin = "out-of-fold scores of the webcams and the bona-fide-only sources, each left out of its fold's training"
    card = card_at(model.card, for_threshold(pooled(scores)), RULE, origin)
    card = card.but(
        tested_attack_types=tuple(sorted(pooled(scores).rows_by_type)),
        training_data=card.training_data.but(description=DATA),
        notes=NOTES,
    )
    Model(with_card(model.content, card)).save(arguments.output)
    trained_without(samples, folds[PRINTS], recipe, arguments.folds / f"{PRINTS}.onnx")


if __name__ == "__main__":
    main()
