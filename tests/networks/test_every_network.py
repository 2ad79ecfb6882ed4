"""What the trainer relies on, for the network of every recipe."""

import io

import numpy as np
import pytest
import torch
from tiny_networks import RGB, make_batch, make_task
from tiny_recipes import NETWORK_RECIPES, tiny_changes

from facepad.errors import InputError
from facepad.inference import open_session
from facepad.networks import build_network

# One recipe for each distinct arrangement of a network, with planes and views beyond the recipe's own.
CASES = {
    "one-class": {"planes": (*RGB, "depth"), "views": 2},
    "mccnn-occl-gmm": {"planes": ("depth", "gray"), "views": 2},
    "mccnn-bce": {},
    "deeppixbis": {"views": 2},
    "mc-resnetpad": {"planes": (*RGB, "depth")},
    "resnet50": {},
    "mixnet-resnet50": {},
    "mixnet-oneclass": {"planes": ("gray", "thermal"), "views": 2},
    "independent-branches": {},
    "deep-tree": {},
    "auxiliary": {"clip": 4},
}
TRAINED = [name for name in CASES if name != "one-class"]


def build(name, folder, **layout):
    changes = tiny_changes(name, folder)
    own = {key.removeprefix("network."): value for key, value in changes.items() if key.startswith("network.")}
    task = make_task(size=changes["crop.size"], **layout)
    return build_network(NETWORK_RECIPES[name]["network"] | own, task), task


@pytest.mark.parametrize("name", TRAINED)
def test_every_trainable_weight_gets_a_finite_gradient_from_any_batch_in_bfloat16(name, weights_folder):
    network, task = build(name, weights_folder, **CASES[name])
    for family in [(-1, -1, 0, 1, 1, 2), (-1, -1), (1, 1)]:
        batch = make_batch(task, family)
        network.zero_grad()
        with torch.autocast("cpu", torch.bfloat16):
            loss = network.loss(network.train()(batch.crops), batch)
        loss.backward()
        assert loss.dtype == torch.float32 and loss.isfinite() and loss != 0
        for key, weight in network.named_parameters():
            assert not weight.requires_grad or (weight.grad is not None and weight.grad.isfinite().all()), key


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", CASES)
def test_the_exported_graph_agrees_at_another_batch_size(name, weights_folder):
    network, task = build(name, weights_folder, **CASES[name])
    crops = make_batch(task).crops
    with torch.no_grad():
        expected = network.eval()(crops)
    file = io.BytesIO()
    torch.onnx.export(
        network,
        (crops[:1],),
        file,
        input_names=["crops"],
        output_names=list(expected),
        dynamic_axes={key: {0: "batch"} for key in ("crops", *expected)},
        opset_version=17,
        dynamo=False,
    )
    values = open_session(file.getvalue(), 1).run(list(expected), {"crops": crops.numpy()})
    for (key, source), value in zip(expected.items(), values, strict=True):
        assert len(source) == len(crops), key
        np.testing.assert_allclose(value, source, atol=1e-4, rtol=1e-3, err_msg=key)
    if "map" in expected:
        assert expected["map"].shape[1] == len(network.map_names)


@pytest.mark.parametrize(
    ("name", "layout", "message"),
    [
        ("mixnet-resnet50", {"families": ()}, "attack_type column"),
        ("independent-branches", {"families": ()}, "attack_type column"),
        ("deep-tree", {"views": 2}, "one view"),
        ("auxiliary", {"views": 2}, "one view"),
        ("auxiliary", {"planes": ("gray",), "clip": 5}, "Add color"),
    ],
)
def test_data_that_a_network_cannot_take_is_refused_with_the_remedy(name, layout, message, weights_folder):
    with pytest.raises(InputError, match=message):
        build(name, weights_folder, **layout)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"name": "alexnet"}, "Choose one of.*mixnet"),
        ({"name": "mccnn", "marign": 2}, "marign"),
        ({"name": "mccnn", "margin": -1}, "margin"),
        ({"name": "mc-resnetpad", "width": 1}, "Raise crop.size"),
    ],
)
def test_bad_settings_are_named(table, message):
    with pytest.raises(InputError, match=message):
        build_network(table, make_task())
