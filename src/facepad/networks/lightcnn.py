"""LightCNN-29, first version (Wu et al. 2018), with the layer names of its public checkpoint."""

from collections import OrderedDict
from pathlib import Path

import torch
from torch import Tensor, nn

from facepad.errors import InputError
from facepad.networks.weights import load_strictly, read_weights

LIGHTCNN = "lightcnn-29"
INPUT_SIZE = 128
DOMAIN_SPECIFIC_LAYERS = 5
"""conv1, block1 and group1, with their two pools."""

_VARIANT_OF_KEY = {
    "fc.weight": "LightCNN-29 v2",
    "features.0.filter.weight": "LightCNN-9",
    "layer_dict.ch_0_conv1.filter.weight": "a whole MCCNN trained with Idiap's code",
}


class MaxFeatureMap(nn.Module):
    """The element-wise maximum of the two halves of a layer's outputs."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.filter = layer

    def forward(self, features: Tensor) -> Tensor:
        return torch.maximum(*self.filter(features).chunk(2, 1))


def _convolution(inputs: int, outputs: int, kernel: int) -> MaxFeatureMap:
    return MaxFeatureMap(nn.Conv2d(inputs, 2 * outputs, kernel, padding=kernel // 2))


class _ResidualBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv1 = _convolution(width, width, 3)
        self.conv2 = _convolution(width, width, 3)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.conv2(self.conv1(features))


def lightcnn29() -> nn.Sequential:
    """With random weights: one plane [N, 1, 128, 128] in 0..1 to 256 features."""
    layers: OrderedDict[str, nn.Module] = OrderedDict(conv1=_convolution(1, 48, 5), pool0=nn.MaxPool2d(2))
    for stage, (inputs, outputs) in enumerate([(48, 96), (96, 192), (192, 128), (128, 128)], 1):
        layers[f"block{stage}"] = nn.Sequential(*(_ResidualBlock(inputs) for _ in range(stage)))
        layers[f"group{stage}"] = nn.Sequential(
            OrderedDict(conv_a=_convolution(inputs, inputs, 1), conv=_convolution(inputs, outputs, 3))
        )
        if stage != 3:
            layers[f"pool{stage}"] = nn.MaxPool2d(2)
    layers["flatten"] = nn.Flatten()
    layers["fc"] = MaxFeatureMap(nn.Linear(128 * 8 * 8, 512))
    return nn.Sequential(layers)


def load_lightcnn(path: Path) -> nn.Sequential:
    """The pretrained network without `fc2`, its identity classifier."""
    tensors = read_weights(path)
    for key, variant in _VARIANT_OF_KEY.items():
        if key in tensors:
            raise InputError(
                f"{path} holds {variant}. MCCNN needs the first version of LightCNN-29, "
                "which is published as LightCNN_29Layers_checkpoint.pth.tar."
            )
    model = lightcnn29()
    load_strictly(model, {key: tensor for key, tensor in tensors.items() if not key.startswith("fc2.")}, path, LIGHTCNN)
    return model
