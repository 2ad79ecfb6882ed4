"""MobileNetV3 as the trunk of the small bundled model: crops in, the means of its blocks' wide inner layers out.

The graph is written by hand, so that both views share one copy of the weights, which the file holds in float16.
"""

from collections.abc import Iterator

import numpy as np
import onnx
import timm
import torch
from timm.layers import BatchNormAct2d
from timm.models import MobileNetV3
from torch import nn

from facepad.branches.trunk import VIEWS
from facepad.faces import Cropping
from facepad.graphs import GraphBuilder

BACKBONE = "mobilenetv3_large_100.ra_in1k"
LICENCE = "Trunk: timm's MobileNetV3-Large, trained on ImageNet, unchanged but for float16, under Apache-2.0."
CROPPING = Cropping(size=128, views=VIEWS)
REDUCTIONS = (2, 1)
"""Of the face and of the surroundings."""
BLOCKS = 13
"""The last two hold most of the weights, and tell no more about an attack."""
_ACTIVATIONS = {nn.ReLU: "Relu", nn.Hardswish: "HardSwish"}


def pretrained_trunk() -> onnx.ModelProto:
    return trunk_of(timm.create_model(BACKBONE, pretrained=True))


@torch.no_grad()
def trunk_of(network: MobileNetV3) -> onnx.ModelProto:
    """The embedding holds, view by view, the signed root of the mean of each channel of each depthwise layer."""
    writer = _Writer(network)
    graph = writer.graph
    views = graph.several("Split", len(VIEWS), "crops", axis=1)
    means = [mean for pair in zip(views, REDUCTIONS, strict=True) for mean in writer.means(*pair)]
    joined = graph.op("Flatten", graph.op("Concat", *means, axis=1))
    # Roots follow exposure less than the means do, and keep one strong channel from deciding alone.
    embedding = graph.op("Mul", graph.op("Sign", joined), graph.op("Sqrt", graph.op("Abs", joined)))
    width = len(VIEWS) * sum(block.conv_dw.out_channels for block in writer.blocks[1:])
    model = graph.model({"crops": ["batch", *CROPPING.shape]}, {"embedding": (embedding, ["batch", width])})
    model.graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.UINT8
    return model


class _Writer:
    def __init__(self, network: MobileNetV3) -> None:
        self.graph, self._network = GraphBuilder("trunk"), network
        self.blocks = [block for stage in network.blocks for block in stage][:BLOCKS]
        self._weights: dict[nn.Conv2d, tuple[str, str]] = {}

    def means(self, view: str, reduction: int) -> Iterator[str]:
        op, first = self.graph.op, self.blocks[0]
        x = self._convolved(self._standardised(view, reduction), self._network.conv_stem, self._network.bn1)
        x = op("Add", self._convolved(self._convolved(x, first.conv_dw, first.bn1), first.conv_pw, first.bn2), x)
        for block in self.blocks[1:]:
            inner = self._convolved(self._convolved(x, block.conv_pw, block.bn1), block.conv_dw, block.bn2)
            yield (mean := op("GlobalAveragePool", inner))
            if block is self.blocks[-1]:
                return
            if not isinstance(block.se, nn.Identity):
                gate = self._convolved(op("Relu", self._convolved(mean, block.se.conv_reduce)), block.se.conv_expand)
                inner = op("Mul", inner, op("HardSigmoid", gate, alpha=1 / 6))
            narrowed = self._convolved(inner, block.conv_pwl, block.bn3)
            x = op("Add", narrowed, x) if block.has_skip else narrowed

    def _standardised(self, view: str, reduction: int) -> str:
        graph, settings = self.graph, self._network.pretrained_cfg
        mean, deviation = (255 * np.reshape(settings[key], (3, 1, 1)) for key in ("mean", "std"))
        x = graph.cast(graph.op("Transpose", graph.reshape(view, -1, *CROPPING.shape[1:]), perm=[0, 3, 1, 2]), "f4")
        if reduction > 1:
            x = graph.op("AveragePool", x, kernel_shape=[reduction] * 2, strides=[reduction] * 2)
        return graph.op("Mul", graph.op("Sub", x, graph.constant(mean)), graph.constant(1 / deviation))

    def _convolved(self, x: str, layer: nn.Conv2d, norm: BatchNormAct2d | None = None) -> str:
        graph = self.graph
        if layer not in self._weights:
            weight, bias = layer.weight, layer.bias
            if norm:
                statistics = norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias
                weight, bias = nn.utils.fuse_conv_bn_weights(weight, bias, *statistics)
            stored = graph.constant(weight.detach().numpy(), np.float16)
            self._weights[layer] = graph.cast(stored, np.float32), graph.constant(bias.detach().numpy())
        window = {"strides": layer.stride, "pads": 2 * layer.padding, "group": layer.groups}
        y = graph.op("Conv", x, *self._weights[layer], **window)
        return graph.op(_ACTIVATIONS[type(norm.act)], y) if norm and not isinstance(norm.act, nn.Identity) else y
