"""A network of branches on one trunk that never learns, so that each picture passes through the trunk only once."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Self

import torch
from torch import Tensor, nn

from facepad.networks.backbones import Backbone, PretrainedSettings, probe
from facepad.networks.base import DevPass, Network
from facepad.networks.blocks import as_color, standardizer
from facepad.networks.task import COLOR_PLANES, Targets, Task
from facepad.networks.transformer import cut_transformer


class OnFrozenTrunk(Network):
    """The inner network is given standardised feature maps in place of crops, with every channel's side by side."""

    has_frozen_features = True
    reads_crops = False

    def __init__(self, settings: PretrainedSettings, task: Task, build_inner: Callable[[Task], Network]) -> None:
        super().__init__()
        backbone = Backbone(settings, COLOR_PLANES, task.size)
        self.trunk = nn.Sequential(*cut_transformer(backbone) or [backbone]).requires_grad_(False).eval()
        self.task, self.licences = task, backbone.licences
        per_channel, self.side, _ = probe(self.trunk, backbone.input_shape, settings.backbone)
        self.width = len(task.channels) * per_channel
        self.standardize = standardizer(task.pictures * self.width)
        self.inner = build_inner(replace(task, planes=("feature",) * self.width, size=self.side))
        self.map_names, self.map_views = self.inner.map_names, self.inner.map_views

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        return self.inner.notes

    def select(self, run_on_dev: DevPass) -> None:
        self.inner.select(run_on_dev)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.trunk.eval()
        return self

    def _cells(self, crops: Tensor) -> Tensor:
        """[N, pictures x width, cells]"""
        pictures = torch.stack([as_color(crops[:, :, planes]) for planes in self.task.channels], 2)
        return self.trunk(pictures.flatten(0, 2)).float().reshape(-1, self.task.pictures * self.width, self.side**2)

    @torch.no_grad()
    def frozen_features(self, crops: Tensor) -> Tensor:
        return self._cells(crops).mean(2)

    def forward(self, crops: Tensor, frozen: Tensor | None = None) -> dict[str, Tensor]:
        if frozen is None and self.training:
            frozen = self.frozen_features(crops)
        # The branches are linear, so a map's mean gives them the same logits as the map.
        cells, side = (self._cells(crops), self.side) if frozen is None else (frozen[..., None], 1)
        features = self.standardize(cells).reshape(-1, self.task.pictures, self.width, side, side)
        return self.inner(features) | {"features": features}

    def loss(self, outputs: dict[str, Tensor], targets: Targets) -> Tensor:
        return self.inner.loss(outputs, replace(targets, crops=outputs["features"]))
