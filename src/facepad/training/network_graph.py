"""Turning a network into a graph that is proven to agree with it."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from facepad.errors import FacepadError
from facepad.graphs import IR_VERSION, OPSET
from facepad.inference import open_session
from facepad.networks import Network
from facepad.training.batches import network_input
from facepad.training.own_code import blaming

OUTPUTS = ("score", "embedding", "attack_scores", "map")
TOLERANCE = 2e-3
"""Of each output's largest value."""


def public_outputs(outputs: dict[str, Tensor]) -> dict[str, Tensor]:
    if "logit" in outputs and "score" not in outputs:
        outputs = outputs | {"score": outputs["logit"].float().sigmoid()}
    return {name: outputs[name] for name in OUTPUTS if name in outputs}


class _Deployed(nn.Module):
    """A network as the graph has it: bytes in, public outputs out."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, crops: Tensor) -> dict[str, Tensor]:
        return public_outputs(self.network(network_input(crops, self.network.channels_last)))


@contextmanager
def _unfused_attention() -> Iterator[None]:
    """Without gradients, PyTorch's transformer layers turn into one operator that ONNX lacks."""
    was_enabled = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        yield
    finally:
        torch.backends.mha.set_fastpath_enabled(was_enabled)


def export_network(network: Network, crops: np.ndarray) -> onnx.ModelProto:
    """The graph of a network, checked against it on these uint8 crops [N, V, S, S, P]."""
    deployed, examples = _Deployed(network).eval(), torch.from_numpy(crops)
    file = io.BytesIO()
    with (
        torch.no_grad(),
        warnings.catch_warnings(),
        _unfused_attention(),
        blaming("The network cannot be exported to ONNX"),
    ):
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
        session = open_session(file.getvalue(), torch.get_num_threads())
    with blaming("The exported graph takes only one picture at a time (write x.shape[0], not len(x))"):
        values = session.run(list(expected), {"crops": crops})
    for (name, source), value in zip(expected.items(), values, strict=True):
        allowed = TOLERANCE * max(float(source.abs().max()), 1) if source.numel() else 0
        if value.shape != source.shape or not np.allclose(value, source.numpy(), rtol=0, atol=allowed):
            raise FacepadError(
                f"The exported graph's {name} disagrees with the network's, so no model was written. In eval mode, a "
                "network must draw no random numbers, and must not take a tensor's values into Python or NumPy."
            )
    graph = onnx.load_from_string(file.getvalue())
    graph.ir_version = IR_VERSION
    return graph
