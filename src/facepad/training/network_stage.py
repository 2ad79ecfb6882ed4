"""The network stage: build it, fit it, and export it."""

import logging
from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from facepad.errors import InputError
from facepad.faces import aligned_landmarks
from facepad.networks import Network, Task, build_network
from facepad.runtime import EvidenceMap
from facepad.training.fitting import Trainer, laid_out
from facepad.training.frozen_features import FeatureStore
from facepad.training.history import History
from facepad.training.network_graph import export_network
from facepad.training.own_code import blaming, name_of
from facepad.training.preparation import Prepared
from facepad.training.recipe import Recipe
from facepad.training.stage import Stage

logger = logging.getLogger(__name__)


def new_network(recipe: Recipe, prepared: Prepared, seed: int) -> Network:
    cropping = prepared.cropping
    landmarks = aligned_landmarks(cropping)
    task = Task(cropping.planes, len(cropping.views), cropping.clip, cropping.size, prepared.families, landmarks)
    name = (recipe.network or {}).get("name")
    table = (recipe.network or {}) | {"name": recipe.resolved(name)}
    torch.manual_seed(seed)
    with blaming(f"The network {name_of(name)} cannot be built"):
        network = build_network(table, task)
        if any(map(nn.parameter.is_lazy, network.parameters())):
            network.eval()(torch.zeros(2, task.pictures, len(task.planes), task.size, task.size))
    return network


def train_network(
    network: Network, prepared: Prepared, recipe: Recipe, seed: int, history: History | None = None
) -> list[str]:
    """Gives notes for the card. If the history has epochs already, their weights stay unless a new epoch beats them."""
    settings, history = recipe.training, history or History()
    if settings.tuning_steps:
        network.adapt(False)
    earlier = len(history.epochs)
    kept = Trainer(network, prepared, recipe, seed, history).fit(may_keep_start=bool(earlier))
    notes = [
        f"Kept epoch {earlier + kept} of {len(history.epochs)}."
        if kept
        else "Training further did not lower the loss on dev, so the earlier weights were kept."
    ]
    if not kept:
        logger.warning("%s", notes[0])
    if settings.tuning_steps:
        network.adapt(True)
        if network.reads_crops and not history.is_stopped:
            tuning = settings.but(epochs=1, steps_per_epoch=settings.tuning_steps, learning_rate=settings.tuning_rate)
            helped = Trainer(network, prepared, recipe.but(training=tuning), seed, history).fit(may_keep_start=True)
            notes.append(f"Tuning the units {'lowered the loss on dev' if helped else 'did not help and was undone'}.")
    return notes


def kept_outputs(network: Network, prepared: Prepared) -> Callable[[np.ndarray], dict[str, np.ndarray]]:
    """From crops to the outputs of a network that reads nothing but frozen features, by way of the cache."""
    # In training's layout, since another rounds differently and so would not find its features.
    laid_out(network.eval(), network.channels_last)
    store = FeatureStore(network, prepared.cropping.shape, torch.device("cpu"))

    @torch.no_grad()
    def outputs_of(crops: np.ndarray) -> dict[str, np.ndarray]:
        outputs = network(torch.from_numpy(crops), torch.from_numpy(store(crops)))
        return {name: value.numpy() for name, value in outputs.items()}

    return outputs_of


def fit_network(network: Network, recipe: Recipe, prepared: Prepared, seed: int, history: History) -> Stage:
    learns = any(weight.requires_grad for weight in network.parameters())
    notes = []
    if learns:
        if all(item.sample.bona_fide for item in prepared.train):
            raise InputError(
                f"Recipe {recipe.name} learns from attacks, and the data has none with a usable face. "
                "Add some, or use the default recipe or `facepad adapt`, which need bona fide captures alone."
            )
        notes = train_network(network, prepared, recipe, seed, history)
    elif recipe.head is None:
        raise InputError(f"Recipe {recipe.name} has a frozen network, so it needs a [head].")

    spread = prepared.train[:: max(len(prepared.train) // 4, 1)]
    crops = np.stack([item.pixels(item.cut_positions[0])[..., : len(prepared.cropping.planes)] for item in spread])
    graph = export_network(network, crops)
    outputs = {output.name for output in graph.graph.output}
    names = network.map_names
    views = network.map_views or (0,) * len(names)
    return Stage(
        graph,
        is_fixed=not learns,
        outputs_of=None if network.reads_crops else kept_outputs(network, prepared),
        families=prepared.families if "attack_scores" in outputs else (),
        maps=tuple(EvidenceMap(name=name, view=view) for name, view in zip(names, views, strict=True)),
        notes=(*notes, *network.notes),
        licences=tuple(network.licences),
    )
