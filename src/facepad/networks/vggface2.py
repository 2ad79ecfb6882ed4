"""The VGGFace2 ResNet-50, which was trained in Caffe and differs from timm's in more than its weights."""

import re
from pathlib import Path
from typing import Any

import timm
from torch import nn

from facepad.networks.weights import load_strictly, read_weights

VGGFACE2 = "resnet50-vggface2"
_MEAN_RGB = (131.0912, 103.8827, 91.4953)
# Oxford's name for each part of a block -> timm's names for its convolution and its batch norm.
_PARTS = {
    "1x1_reduce": ("conv1", "bn1"),
    "3x3": ("conv2", "bn2"),
    "1x1_increase": ("conv3", "bn3"),
    "1x1_proj": ("downsample.0", "downsample.1"),
}


def load_vggface2(path: Path) -> Any:
    """A timm ResNet-50 for RGB input, from a file with Oxford's or torchvision's key names."""
    saved = read_weights(path)
    tensors = {_timm_key(key): tensor for key, tensor in saved.items() if not key.startswith(("fc.", "classifier."))}
    model: Any = timm.create_model("resnet50", num_classes=0)
    load_strictly(model, tensors, path, VGGFACE2)
    if "conv1.weight" in saved:
        # Conversions with torchvision's names keep Caffe's BGR order; Oxford's own take RGB.
        model.conv1.weight = nn.Parameter(model.conv1.weight.detach().flip(1))
    model.maxpool = nn.MaxPool2d(3, 2, ceil_mode=True)
    for stage in (model.layer2, model.layer3, model.layer4):
        stage[0].conv1.stride, stage[0].conv2.stride = (2, 2), (1, 1)
    model.pretrained_cfg = model.pretrained_cfg | {"mean": [mean / 255 for mean in _MEAN_RGB], "std": [1 / 255] * 3}
    return model


def _timm_key(key: str) -> str:
    if found := re.fullmatch(rf"conv(\d)_(\d)_({'|'.join(_PARTS)})(_bn)?\.(\w+)", key):
        stage, block, part, is_norm, tensor = found.groups()
        return f"layer{int(stage) - 1}.{int(block) - 1}.{_PARTS[part][bool(is_norm)]}.{tensor}"
    return key.replace("conv1_7x7_s2_bn.", "bn1.").replace("conv1_7x7_s2.", "conv1.")
