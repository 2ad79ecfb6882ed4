"""A trunk with a linear layer on its pooled features, which makes class activation maps exact."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from facepad.networks.backbones import Backbone, BackboneSettings, TrunkSettings, probe
from facepad.networks.task import Task


class Evidence(NamedTuple):
    logits: Tensor
    """[N, outputs], rising towards attack."""
    maps: Tensor
    """[N, outputs x pictures, h, w]. The mean of one output's maps is its logit."""
    features: Tensor
    """[N, pictures x channels]."""


class Branch(nn.Module):
    """Runs one trunk over every picture of a crop and gives `outputs` attack logits."""

    def __init__(self, trunk: nn.Module, name: str, task: Task, outputs: int = 1, licences: Sequence[str] = ()) -> None:
        super().__init__()
        self.trunk = trunk
        self.name = name
        self.licences = licences
        self.pictures = task.pictures
        self.channels, self.side, _ = probe(trunk, (len(task.planes), task.size, task.size), name)
        self.linear = nn.Linear(self.pictures * self.channels, outputs)

    @classmethod
    def on_backbone(cls, settings: BackboneSettings, task: Task, outputs: int = 1) -> Self:
        if isinstance(settings, TrunkSettings) and settings.on_frozen_trunk:
            branch = cls(nn.Identity(), settings.backbone, task, outputs)
            # With more features than examples, training would never undo most of a random start.
            nn.init.zeros_(branch.linear.weight)
            return branch
        backbone = Backbone(settings, task.planes, task.size)
        return cls(backbone, settings.backbone, task, outputs, backbone.licences)

    def forward(self, crops: Tensor) -> Evidence:
        grid = self.trunk(crops.flatten(0, 1))
        # A frozen trunk's features come already pooled in training.
        side = 1 if grid.shape[-1] == 1 else self.side
        grid = grid.reshape(-1, self.pictures, self.channels, side**2)
        features = grid.mean(3).flatten(1)
        weights = self.linear.weight.view(-1, self.pictures, self.channels).transpose(0, 1)
        maps = (self.pictures * weights @ grid).transpose(1, 2) + self.linear.bias.view(-1, 1, 1)
        maps = maps.reshape(-1, self.linear.out_features * self.pictures, side, side)
        return Evidence(self.linear(features).float(), maps.float(), features.float())


def run_branches(branches: Sequence[Branch], crops: Tensor) -> Evidence:
    """The evidence of several branches side by side, with all maps at the finest size among them."""
    side = max(branch.side for branch in branches)
    logits, maps, features = zip(*(branch(crops) for branch in branches), strict=True)
    resized = [
        own if branch.side == side else functional.interpolate(own, (side, side), mode="bilinear")
        for branch, own in zip(branches, maps, strict=True)
    ]
    return Evidence(torch.cat(logits, 1), torch.cat(resized, 1), torch.cat(features, 1))


def licences_of(branches: Sequence[Branch]) -> list[str]:
    return list(dict.fromkeys(licence for branch in branches for licence in branch.licences))


def label_maps(names: Sequence[str], task: Task) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """`map_names` and `map_views` for one map of each name over each picture."""
    return tuple(name for name in names for _ in range(task.pictures)), tuple(range(task.pictures)) * len(names)
