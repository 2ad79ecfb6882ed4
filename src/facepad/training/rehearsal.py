"""Trying the user's own code on a few pictures of noise, so that its faults show before any face is cropped."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from facepad.data import Sample
from facepad.errors import InputError
from facepad.networks import Network, Targets
from facepad.training.batches import network_input
from facepad.training.network_graph import export_network, public_outputs
from facepad.training.network_stage import new_network
from facepad.training.objective import Objective
from facepad.training.own_augmentation import OwnAugmentation
from facepad.training.own_code import blaming, is_reference, name_of
from facepad.training.preparation import Prepared, families_of, resolve_cropping
from facepad.training.recipe import Recipe
from facepad.training.trained import past_of

ROWS = 6
"""Unlike the usual counts of planes, views and classes, so that no wrong shape fits by chance."""


def rehearse(recipe: Recipe, samples: Sequence[Sample]) -> None:
    """Raise for any fault that training or exporting would meet later. No weight is changed."""
    assert recipe.network is not None
    cropping, past = resolve_cropping(recipe, samples), past_of(recipe.network.get("name"))
    families = past.families if past else families_of(recipe, samples)
    brightest = np.linspace(255, 40, ROWS).reshape(-1, 1, 1, 1, 1)
    crops = (np.random.default_rng(0).random((ROWS, *cropping.shape)) * brightest).astype(np.uint8)
    if recipe.training.has_own_augmentation:
        OwnAugmentation(recipe).refuse_other_range(len(cropping.planes), cropping.size)
    build = partial(new_network, recipe, Prepared(cropping, [], [], families, False), 0)
    network = build().cpu()
    if is_reference(recipe.network["name"]) and _learning_weights(network) & _learning_weights(build()):
        raise InputError(
            f"{recipe.network['name']} gives the same layers each time, so one fold would start from what another "
            "has learnt. Name a class or a function that builds them anew."
        )
    name, pictures = name_of(recipe.network["name"]), network_input(torch.from_numpy(crops), network.channels_last)
    layout = f"{cropping.size}-pixel crops with the planes {', '.join(cropping.planes)}"
    with torch.no_grad(), blaming(f"{name} fails on {layout}"):
        outputs, alone = network.eval()(pictures), network(pictures[:1])
    _check_outputs(name, outputs, network, len(families), recipe)
    objective = Objective(network, recipe, has_depth_targets=False)
    if _learning_weights(network):
        bona_fide = torch.arange(ROWS) % 2
        family = torch.where((bona_fide == 0) & bool(families), 0, -1)
        depth = pictures[:, 0, 0] if recipe.training.depth_targets else None
        with _state_restored(objective), blaming(f"{name} cannot be trained"):
            _check_loss(objective, Targets(bona_fide.float(), family, pictures, depth))
    export_network(network, crops)
    for key, value in public_outputs(outputs).items():
        if not torch.allclose(value[:1], public_outputs(alone)[key], rtol=1e-2, atol=1e-3):
            raise InputError(f"In eval mode, {name}'s {key} for a picture depends on the others in its batch.")


def _learning_weights(network: Network) -> set[nn.Parameter]:
    return {weight for weight in network.parameters() if weight.requires_grad}


def _check_outputs(name: str, outputs: object, network: Network, families: int, recipe: Recipe) -> None:
    if not isinstance(outputs, Mapping) or not all(isinstance(each, Tensor) for each in outputs.values()):
        raise InputError(f'{name} is a facepad.Network, so it must give a dict of tensors, such as {{"logit": ...}}.')
    shapes: dict[str, list[int | str]] = {
        "logit": [ROWS],
        "score": [ROWS],
        "embedding": [ROWS, "D"],
        "attack_scores": [ROWS, families],
        "map": [ROWS, len(network.map_names), "h", "w"],
    }
    for key in shapes.keys() & outputs.keys():
        given, wanted = list(outputs[key].shape), shapes[key]
        if len(given) != len(wanted) or any(a != b for a, b in zip(given, wanted, strict=True) if isinstance(b, int)):
            hint = {"map": ", with a map for each of its map_names", "attack_scores": ", with a column for each family"}
            shape = ", ".join(map(str, wanted))
            raise InputError(f"{name}'s {key} for {ROWS} samples is {given}, and must be [{shape}]{hint.get(key, '')}.")
        if not outputs[key].isfinite().all():
            raise InputError(f"{name}'s {key} is not a finite number, even before training.")
    if len(network.map_views) not in (0, len(network.map_names)):
        raise InputError(f"{name} needs one of map_views for each of its map_names.")
    if recipe.head and "embedding" not in outputs:
        raise InputError(f"Recipe {recipe.name} fits a head, so {name} must give an 'embedding' [N, D] in a dict.")
    if (recipe.join or not recipe.head) and not outputs.keys() & {"logit", "score"}:
        raise InputError(f"{name} gives neither a 'logit' nor a 'score', only: {', '.join(outputs)}.")


def _check_loss(objective: Objective, targets: Targets) -> None:
    outputs = objective.train().network(targets.crops)
    with blaming("The loss fails on the network's logits"):
        loss = objective.loss(outputs, targets)
    if not isinstance(loss, Tensor) or loss.numel() != 1:
        raise InputError("A network's `loss` must give a tensor with one number for the whole batch.")
    if not loss.isfinite():
        raise InputError(f"The loss is {loss.item()} before training. It is given logits, which may be negative.")
    weights = list(_learning_weights(objective.network))
    if not loss.requires_grad or all(each is None for each in torch.autograd.grad(loss, weights, allow_unused=True)):
        raise InputError("The loss gives the network no gradient. Look for a detach, an item() or a comparison.")


@contextmanager
def _state_restored(module: nn.Module) -> Iterator[None]:
    """Noise must not enter the statistics of a module that the user has handed over."""
    buffers = [(buffer, buffer.clone()) for buffer in module.buffers()]
    try:
        yield
    finally:
        for buffer, value in buffers:
            buffer.detach().copy_(value)
