"""The head stage: fit an SVM, a GMM or a linear model on descriptors or on a network's embeddings."""

import hashlib
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from joblib import Parallel, delayed

from facepad.data.cache import cache_section, code_digest, key_of
from facepad.data.crops import CroppedSample
from facepad.descriptors import describe
from facepad.files import replacing
from facepad.heads import Examples, fit_head
from facepad.inference import open_session
from facepad.progress import track
from facepad.training.graphs import Stage, with_head
from facepad.training.preparation import Prepared
from facepad.training.recipe import Recipe

Extractor = Callable[[np.ndarray], np.ndarray]
"""From crops [N, V, S, S, P] to features [N, D]."""


def add_head(recipe: Recipe, prepared: Prepared, network: Stage | None, seed: int, jobs: int) -> Stage:
    assert recipe.head is not None
    extract, key = _extractor(recipe, network)
    planes = len(prepared.cropping.planes)
    train, dev = (
        _examples(
            [item for item in side if item.cut_positions and (item.sample.bona_fide or not recipe.head.one_class)],
            lambda crops: extract(crops[..., :planes]),
            key,
            jobs,
        )
        for side in (prepared.train, prepared.dev)
    )
    head = fit_head(recipe.head, train, dev, seed)
    note = f"The {recipe.head.name} head: {head.doc_string}"
    if network is None:
        return Stage(head, notes=(note,))
    return replace(network, graph=with_head(network.graph, head, join=recipe.join), notes=(*network.notes, note))


def _extractor(recipe: Recipe, network: Stage | None) -> tuple[Extractor, str | None]:
    """The features' source, and a cache key if they do not depend on the training data."""
    if network is None:
        assert recipe.descriptor is not None
        return partial(describe, recipe.descriptor.name), key_of(recipe.descriptor.name, code_digest("descriptors"))
    graph = network.graph.SerializeToString()
    session = open_session(graph, threads=1)
    key = hashlib.sha256(graph).hexdigest() if network.is_fixed else None
    return lambda crops: session.run(["embedding"], {"crops": crops})[0], key


def _examples(cropped: Sequence[CroppedSample], extract: Extractor, key: str | None, jobs: int) -> Examples:
    """The features of every usable frame, in a temporary file: a head reads only the rows that it uses."""
    folder = cache_section("features")

    def features_of(item: CroppedSample) -> np.ndarray:
        entry = folder / f"{key_of(key, item.file.name)}.npy"
        if key and entry.exists():
            return np.load(entry)
        features = np.concatenate([extract(item.pixels(position)[None]) for position in item.cut_positions])
        if key:
            with replacing(entry) as file:
                np.save(file, features)
        return features

    bona_fide = np.array([item.sample.bona_fide for item in cropped for _ in item.cut_positions])
    blocks = Parallel(jobs, require="sharedmem", return_as="generator")(map(delayed(features_of), cropped))
    with tempfile.TemporaryFile(dir=folder) as file:
        for block in track(blocks, "Describing faces", len(cropped)):
            file.write(block.astype(np.float32).tobytes())
        file.flush()
        return Examples(np.memmap(file, np.float32, "r").reshape(len(bona_fide), -1), bona_fide)
