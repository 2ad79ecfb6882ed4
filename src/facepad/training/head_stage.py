"""The head stage: fit an SVM, a GMM or a linear model on descriptors or on a network's embeddings."""

import hashlib
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from facepad.cache import cache_section, code_digest, is_whole, key_of
from facepad.data.crops import CroppedSample
from facepad.data.splits import identity_of
from facepad.descriptors import describe
from facepad.files import replacing
from facepad.graphs import run_graph
from facepad.heads import Examples, GmmSettings, HeadSettings, fit_head
from facepad.heads.joining import with_head
from facepad.inference import open_session
from facepad.metrics import Scores
from facepad.progress import track
from facepad.threads import READING_NPY, map_on_threads
from facepad.training.preparation import Prepared
from facepad.training.recipe import Recipe
from facepad.training.stage import Stage

TURNS = 5
ENOUGH_DEV = 300
"""Samples from which dev alone can show a rate of 1%."""

Extractor = Callable[[np.ndarray], np.ndarray]
"""From crops [N, V, S, S, P] to features [N, D]."""


def add_head(recipe: Recipe, prepared: Prepared, network: Stage | None, seed: int, jobs: int) -> Stage:
    assert recipe.head is not None
    extract, key = _extractor(recipe, network)
    planes = len(prepared.cropping.planes)
    one_class = recipe.head.one_class

    def examples(side: Sequence[CroppedSample]) -> Examples:
        used = [item for item in side if item.cut_positions and (item.sample.bona_fide or not one_class)]
        return _examples(used, lambda crops: extract(crops[..., :planes]), key and key_of(key, planes), jobs)

    head = fit_head(recipe.head, examples(prepared.train), examples(prepared.dev), seed)
    note = f"The {recipe.head.name} head: {head.doc_string}"
    stage = Stage(head) if network is None else replace(network, graph=with_head(network.graph, head, join=recipe.join))
    everyone = prepared.train + prepared.dev
    # A probability is scaled to the dev set of its own fit, so those of other fits would not compare.
    comparable = key and isinstance(recipe.head, GmmSettings) and not recipe.head.probability
    if comparable and all(item.sample.bona_fide for item in everyone) and len(prepared.dev) < ENOUGH_DEV:
        stage = replace(stage, cross_validated=_cross_validated(recipe.head, everyone, examples(everyone), seed))
    return replace(stage, notes=(*stage.notes, note))


def _cross_validated(head: HeadSettings, cropped: Sequence[CroppedSample], examples: Examples, seed: int) -> Scores:
    """Each bona fide frame's score from a head that was fitted without its subject.

    With no attacks, the threshold rests on the lowest bona fide scores, and the few people in dev seldom include one
    who scores low. Heads on fixed features are cheap enough to let everyone take a turn.
    """
    samples = [item.sample for item in cropped for _ in item.cut_positions]
    _, identities = np.unique([":".join(identity_of(sample)) for sample in samples], return_inverse=True)
    scores = np.empty(len(samples))
    for turn in np.unique(identities % TURNS):
        left_out = identities % TURNS == turn
        others = Examples(examples.features[~left_out], examples.bona_fide[~left_out])
        graph = fit_head(head, others, Examples(others.features[:0], others.bona_fide[:0]), seed)
        scores[left_out] = run_graph(graph, {"features": examples.features[left_out]})["score"]
    columns = {
        "subject": np.array([each.subject for each in samples]),
        "path": np.array([each.name for each in samples]),
    }
    return Scores(scores, examples.bona_fide, np.full(len(samples), ""), columns)


def _extractor(recipe: Recipe, network: Stage | None) -> tuple[Extractor, str | None]:
    """The features' source, and a cache key if they do not depend on the training data."""
    if network is None:
        assert recipe.descriptor is not None
        return partial(describe, recipe.descriptor.name), key_of(recipe.descriptor.name, code_digest("descriptors"))
    if outputs_of := network.outputs_of:
        return lambda crops: outputs_of(crops)["embedding"], None
    graph = network.graph.SerializeToString()
    session = open_session(graph, threads=1)
    key = hashlib.sha256(graph).hexdigest() if network.is_fixed else None
    return lambda crops: session.run(["embedding"], {"crops": crops})[0], key


def _examples(cropped: Sequence[CroppedSample], extract: Extractor, key: str | None, jobs: int) -> Examples:
    """The features of every usable frame, in a temporary file: a head reads only the rows that it uses."""
    folder = cache_section("features")

    def features_of(item: CroppedSample) -> np.ndarray:
        entry = folder / f"{key_of(key, item.file.name)}.npz"
        if key and is_whole(entry):
            with READING_NPY, np.load(entry) as stored:
                return stored["features"]
        features = np.concatenate([extract(item.pixels(position)[None]) for position in item.cut_positions])
        if key:
            with replacing(entry) as file:
                np.savez(file, features=features)
        return features

    bona_fide = np.array([item.sample.bona_fide for item in cropped for _ in item.cut_positions])
    blocks = map_on_threads(features_of, cropped, jobs)
    with tempfile.TemporaryFile(dir=folder) as file:
        for block in track(blocks, "Describing faces", len(cropped)):
            file.write(block.astype(np.float32).tobytes())
        file.flush()
        return Examples(np.memmap(file, np.float32, "r").reshape(len(bona_fide), -1), bona_fide)
