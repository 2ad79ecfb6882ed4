"""The network stage: build it, fit it, and turn it into a graph that is proven to agree with it."""

import io
import warnings
from collections.abc import Callable

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from facepad.errors import FacepadError, InputError
from facepad.faces import aligned_landmarks
from facepad.graphs import IR_VERSION, OPSET
from facepad.inference import open_session
from facepad.networks import Network, Task, build_network
from facepad.runtime import EvidenceMap
from facepad.training.batches import network_input
from facepad.training.fitting import Trainer
from facepad.training.frozen_features import FeatureStore
from facepad.training.preparation import Prepared
from facepad.training.recipe import Recipe
from facepad.training.stage import Stage

OUTPUTS = ("score", "embedding", "attack_scores", "map")
TOLERANCE = 2e-3
"""Of each output's largest value."""


def new_network(recipe: Recipe, prepared: Prepared, seed: int) -> Network:
    cropping = prepared.cropping
    landmarks = aligned_landmarks(cropping)
    task = Task(cropping.planes, len(cropping.views), cropping.clip, cropping.size, prepared.families, landmarks)
    torch.manual_seed(seed)
    return build_network(recipe.network or {}, task)


def train_network(network: Network, prepared: Prepared, recipe: Recipe, seed: int) -> list[str]:
    """Gives notes for the card."""
    settings = recipe.training
    if settings.tuning_steps:
        network.adapt(False)
    notes = [f"Kept epoch {Trainer(network, prepared, recipe, seed).fit()} of {settings.epochs}."]
    if settings.tuning_steps:
        network.adapt(True)
        if network.reads_crops:
            tuning = settings.but(epochs=1, steps_per_epoch=settings.tuning_steps, learning_rate=settings.tuning_rate)
            helped = Trainer(network, prepared, recipe.but(training=tuning), seed).fit(may_keep_start=True)
            notes.append(f"Tuning the units {'lowered the loss on dev' if helped else 'did not help and was undone'}.")
    return notes


def kept_outputs(network: Network, prepared: Prepared) -> Callable[[np.ndarray], dict[str, np.ndarray]]:
    """From crops to the outputs of a network that reads nothing but frozen features, by way of the cache."""
    # In training's layout, since another rounds differently and so would not find its features.
    network.eval().to(memory_format=torch.channels_last)
    store = FeatureStore(network, prepared.cropping.shape, torch.device("cpu"))

    @torch.no_grad()
    def outputs_of(crops: np.ndarray) -> dict[str, np.ndarray]:
        outputs = network(torch.from_numpy(crops), torch.from_numpy(store(crops)))
        return {name: value.numpy() for name, value in outputs.items()}

    return outputs_of


def fit_network(recipe: Recipe, prepared: Prepared, seed: int) -> Stage:
    network = new_network(recipe, prepared, seed)
    learns = any(weight.requires_grad for weight in network.parameters())
    notes = []
    if learns:
        if all(item.sample.bona_fide for item in prepared.train):
            raise InputError(
                f"Recipe {recipe.name} learns from attacks, and the data has none with a usable face. "
                "Add some, or use the default recipe or `facepad adapt`, which need bona fide captures alone."
            )
        notes = train_network(network, prepared, recipe, seed)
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


class _Deployed(nn.Module):
    """A network as the graph has it: bytes in, public outputs out."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, crops: Tensor) -> dict[str, Tensor]:
        outputs = self.network(network_input(crops))
        if "logit" in outputs and "score" not in outputs:
            outputs = outputs | {"score": outputs["logit"].sigmoid()}
        return {name: outputs[name] for name in OUTPUTS if name in outputs}


def export_network(network: nn.Module, crops: np.ndarray) -> onnx.ModelProto:
    """The graph of a network, checked against it on these uint8 crops [N, V, S, S, P]."""
    deployed, examples = _Deployed(network).eval(), torch.from_numpy(crops)
    file = io.BytesIO()
    with torch.no_grad(), warnings.catch_warnings():
        # The tracing exporter warns of its age and of every Python condition. It is many times faster than its
        # successor, and the comparison below, at another batch size, is the real check.
        warnings.simplefilter("ignore")
        expected = deployed(examples)
        torch.onnx.export(
            deployed,
            (examples[:1],),
            file,  # type: ignore[arg-type]
            input_names=["crops"],
            output_names=list(expected),
            dynamic_axes={name: {0: "batch"} for name in ("crops", *expected)},
            opset_version=OPSET,
            dynamo=False,
        )
    values = open_session(file.getvalue(), torch.get_num_threads()).run(list(expected), {"crops": crops})
    for (name, source), value in zip(expected.items(), values, strict=True):
        allowed = TOLERANCE * max(float(source.abs().max()), 1) if source.numel() else 0
        if value.shape != source.shape or not np.allclose(value, source.numpy(), rtol=0, atol=allowed):
            raise FacepadError(f"The exported graph's {name} disagrees with the network's, so no model was written.")
    graph = onnx.load_from_string(file.getvalue())
    graph.ir_version = IR_VERSION
    return graph
