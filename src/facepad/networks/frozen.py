"""A pretrained model as a fixed feature extractor, for a head to be fitted on."""

from typing import Self

import torch
from torch import Tensor

from facepad.networks.backbones import Backbone, PretrainedSettings, probe
from facepad.networks.base import Network
from facepad.networks.blocks import as_color
from facepad.networks.task import COLOR_PLANES, Task

Settings = PretrainedSettings


class FrozenExtractor(Network):
    """Concatenates the pooled features of every view and, within a view, of every channel."""

    settings_type = Settings

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__()
        self.channels = task.channels
        self.size = task.size
        self.backbone = Backbone(settings, COLOR_PLANES, task.size).requires_grad_(False).eval()
        probe(self.backbone, self.backbone.input_shape, settings.backbone)
        self.width = task.pictures * len(self.channels) * self.backbone.model.head_hidden_size
        self.licences = self.backbone.licences

    def train(self, mode: bool = True) -> Self:
        return super().train(False)

    def forward(self, crops: Tensor) -> dict[str, Tensor]:
        pictures = torch.stack([as_color(crops[:, :, planes]) for planes in self.channels], 2)
        features = self.backbone.pooled(pictures.reshape(-1, 3, self.size, self.size))
        return {"embedding": features.reshape(-1, self.width)}
