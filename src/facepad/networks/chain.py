"""A convolutional backbone as a plain chain of layers, for networks that cut it part-way."""

import math
from contextlib import suppress

import torch
from torch import Tensor, nn

from facepad.errors import InputError
from facepad.networks.backbones import Backbone

_PROBE_SIZE = 96


class Chain:
    """The layers from the pixels to the last feature map, with the factor by which each output is reduced."""

    def __init__(self, backbone: Backbone, name: str) -> None:
        backbone.eval()
        self.layers: list[nn.Module] = []
        self.reductions: list[int] = []
        planes = backbone.input_shape[0]
        # timm does not promise that a model's children run in order, so the chain is checked against the model.
        features = torch.rand(1, planes, _PROBE_SIZE, _PROBE_SIZE, generator=torch.Generator().manual_seed(0))
        with torch.no_grad(), suppress(RuntimeError, TypeError, ValueError, AssertionError):
            expected = backbone(features)
            for layer in (backbone.normalize, *_children(backbone.model)):
                features = layer(features)
                if not isinstance(features, Tensor) or features.ndim != 4:
                    break
                self.layers.append(layer)
                self.reductions.append(2 ** round(math.log2(_PROBE_SIZE / features.shape[-1])))
                if features.shape == expected.shape and torch.allclose(features, expected):
                    return
        raise InputError(
            f"{name} is not a plain chain of convolutional stages, so this network cannot cut it. "
            "Set network.backbone to a ResNet, DenseNet, MobileNet or the like."
        )


def _children(model: nn.Module) -> list[nn.Module]:
    return [layer for child in model.children() for layer in (child if isinstance(child, nn.Sequential) else [child])]
