"""The papers' two largest networks, exported to int8, against the same networks in eager PyTorch, on one thread.

Weights are random, which changes no timing.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn

from facepad.exporting.quantization import quantize
from facepad.faces import Cropping, aligned_landmarks
from facepad.inference import open_session
from facepad.networks import Task, build_network
from facepad.networks.lightcnn import LIGHTCNN, lightcnn29
from facepad.training.batches import network_input
from facepad.training.network_graph import export_network

Pair = tuple[Callable[[], object], Callable[[], object]]


def comparisons() -> dict[str, Pair]:
    """For each network, ours and theirs. Each call scores one capture."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        weights = Path(folder, "lightcnn.pt")
        torch.save(lightcnn29().state_dict(), weights)
        mccnn = _pair(
            {"name": "mccnn", "backbone": LIGHTCNN, "weights": weights},
            Cropping(channels=("gray", "depth", "infrared", "thermal"), size=128),
        )
    # Three branches loaded from one file would be equal, and ONNX Runtime would compute only one of them.
    mixnet = _pair({"name": "mixnet", "backbone": "densenet121", "from_scratch": True}, Cropping(size=224))
    return {"Four-channel LightCNN MCCNN": mccnn, "MixNet-DenseNet121": mixnet}


def _pair(table: dict[str, object], cropping: Cropping) -> Pair:
    task = Task(cropping.planes, 1, 1, cropping.size, ("mask", "print", "replay"), aligned_landmarks(cropping))
    network = build_network(table, task).eval()
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            # Untrained ones are all alike, which would let ONNX Runtime share work that it cannot in a real model.
            nn.init.normal_(layer.bias, std=0.1)
    crops = np.random.default_rng(0).integers(0, 256, (1, *cropping.shape), dtype=np.uint8)
    graph = quantize(export_network(network, crops).SerializeToString(), crops)
    session = open_session(graph.SerializeToString(), threads=1)

    @torch.inference_mode()
    def eager() -> object:
        return network(network_input(torch.from_numpy(crops)))["score"]

    return lambda: session.run(["score"], {"crops": crops}), eager
