"""Two processes against one, as docs/scaling.md reports. torchrun starts this very file."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import facepad
from facepad.cli import main
from facepad.data import read_samples, split_samples
from facepad.training import load_recipe
from facepad.training.fitting import Trainer
from facepad.training.network_stage import new_network, train_network
from facepad.training.preparation import prepare

RECIPE = "papers/mccnn-occl-gmm"
CENTER = "one_class_loss.0.running.value"


def settings(folder):
    return [
        "crop.size=32",
        "crop.channels=gray,depth",
        "network.backbone=test_resnet",
        f"network.weights='{folder / 'test_resnet.safetensors'}'",
        "network.dropout=0",
        # One epoch, since a near tie on dev could make the two runs keep different ones.
        "training.epochs=1",
        "training.steps_per_epoch=10",
        "training.batch_size=32",
        "training.mixed_precision=false",
        "head.components=1",
    ]


def train_all(manifest, folder, name):
    """Save the weights with and without MCCNN's batch norm, which CPUs do not share, and the command's model."""
    recipe = load_recipe(RECIPE, settings(folder))
    prepared = prepare(recipe, split_samples(read_samples(manifest)), jobs=1)
    weights = {"start": new_network(recipe, prepared, 0).state_dict()}
    for variant in ("batch_norm", "plain"):
        network = new_network(recipe, prepared, 0)
        if variant == "plain":
            network.standardize = torch.nn.Identity()
        Trainer(network, prepared, recipe, 0).fit()
        weights[variant] = network.state_dict()
    network = new_network(recipe, prepared, 0)
    train_network(
        network, prepared, load_recipe(RECIPE, [*settings(folder), "training.epochs=2", "training.tuning_steps=2"]), 0
    )
    weights["tuned last"] = network.state_dict()
    torch.save(weights, folder / f"{name}.pt")
    options = [part for setting in settings(folder) for part in ("--set", setting)]
    with pytest.raises(SystemExit, match="0"):
        main(["train", str(manifest), "--recipe", RECIPE, *options, "-o", str(folder / f"{name}.onnx")])


@pytest.fixture
def trained(manifest, tmp_path, free_port):
    from tiny_recipes import tiny_weights

    tiny_weights("test_resnet", tmp_path)
    train_all(manifest, tmp_path, "alone")
    launch = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={free_port}",
    ]
    loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
    environment = os.environ | {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": loopback, "CUDA_VISIBLE_DEVICES": ""}
    subprocess.run([sys.executable, *launch, __file__, manifest, tmp_path], env=environment, check=True, timeout=300)
    return [torch.load(tmp_path / f"{name}.pt") for name in ("alone", "rank0", "rank1")]


def flat(weights):
    learnt = (name for name in weights if name.endswith(("weight", "bias")) and not name.startswith("standardize"))
    return torch.cat([weights[name].flatten() for name in learnt])


def test_two_processes_match_one(trained, manifest, tmp_path):
    alone, first, second = trained
    for variant, tolerance in [("plain", 1e-5), ("batch_norm", 0.02)]:
        assert torch.equal(flat(first[variant]), flat(second[variant]))
        assert torch.equal(first[variant][CENTER], second[variant][CENTER])
        assert (first[variant][CENTER] - alone[variant][CENTER]).abs().max() < tolerance
    assert torch.equal(flat(first["tuned last"]), flat(second["tuned last"]))
    moved = (flat(alone["plain"]) - flat(alone["start"])).norm()
    assert (flat(first["plain"]) - flat(alone["plain"])).norm() < 1e-3 * moved

    assert not (tmp_path / "rank1.onnx").exists()
    captures = [{name: sample.files[name] for name in ("color", "depth")} for sample in read_samples(manifest)]
    one, two = (
        [model.check(capture, aligned=True).score for capture in captures]
        for model in (facepad.load(tmp_path / f"{name}.onnx", threads=1) for name in ("alone", "rank0"))
    )
    assert np.corrcoef(one, two)[0, 1] > 0.98


if __name__ == "__main__":
    train_all(Path(sys.argv[1]), Path(sys.argv[2]), f"rank{os.environ['RANK']}")
