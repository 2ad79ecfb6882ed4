"""Judging pictures with many models that share a trunk, which then runs once for each picture."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx.utils import Extractor

from facepad.cache import code_digest, key_of
from facepad.data import Sample
from facepad.faces import Crop, Reason
from facepad.files import write_atomically
from facepad.graphs import run_graph
from facepad.runtime import Model, Result
from facepad.runtime.decision import undetermined
from facepad.threads import map_on_threads

Change = Callable[[Crop], np.ndarray]
"""From a usable crop to another version of its picture, in RGB."""


@dataclass(frozen=True)
class Described:
    reason: Reason | None
    close: bool = False
    embedding: np.ndarray | None = None


def described(model: Model, samples: Sequence[Sample], folder: Path, change: Change | None = None) -> list[Described]:
    """Kept in the build folder."""

    def describe(sample: Sample) -> Described:
        crop = next(model.crop(sample.files)[1])
        if change and not crop.reason:
            crop = next(model.crop(change(crop), color="rgb")[1])
        if crop.reason or crop.pixels is None:
            return Described(crop.reason)
        return Described(None, crop.close, model.infer(crop.pixels[None], ["embedding"])["embedding"][0])

    names = [sample.name for sample in samples]
    key = key_of(
        model.card.recipe_name,
        names,
        change and change.__name__,
        code_digest("faces", "media", "models/blazeface-*.onnx"),
    )
    if not (file := folder / "features" / f"{key}.pickle").exists():
        write_atomically(file, pickle.dumps(list(map_on_threads(describe, samples, -1))))
    return pickle.loads(file.read_bytes())


def judged(model: Model, pictures: Sequence[Described]) -> list[Result]:
    """What `model.check` gives for these pictures."""
    usable = [picture for picture in pictures if picture.embedding is not None]
    embeddings = np.array([picture.embedding for picture in usable])
    outputs = outputs_from_embeddings(onnx.load_from_string(model.content), embeddings) if usable else {}
    results = iter(usable and model.verdicts(outputs, [None] * len(usable), [picture.close for picture in usable]))
    return [undetermined(model.card, picture.reason) if picture.reason else next(results) for picture in pictures]


def outputs_from_embeddings(model: onnx.ModelProto, embeddings: np.ndarray) -> dict[str, np.ndarray]:
    branches = Extractor(model).extract_model(["embedding"], ["score", "attack_scores"])
    return run_graph(branches, {"embedding": embeddings})
