"""DeepPixBiS (George and Marcel 2019): every patch of the face is asked whether it is bona fide."""

from bisect import bisect_left
from typing import Literal

from pydantic import Field
from torch import Tensor, nn

from facepad.networks.backbones import Backbone, BackboneSettings, probe
from facepad.networks.base import Network
from facepad.networks.branch import label_maps
from facepad.networks.chain import Chain
from facepad.networks.losses import cross_entropy
from facepad.networks.task import Targets, Task
from facepad.vocabulary import ATTACK

_MAP_REDUCTION = 16
"""A DenseNet first reaches it at its second transition layer, where the paper cuts."""


class Settings(BackboneSettings):
    backbone: str = "densenet121.tv_in1k"
    frozen_stages: Literal[0] = 0
    """The last stages are cut off, and all the others learn."""
    map_weight: float = Field(0.5, ge=0, le=1)
    """The map's share of the loss."""
    score: Literal["map", "binary", "both"] = "map"


class DeepPixBiS(Network):
    settings_type = Settings

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__()
        backbone = Backbone(settings, task.planes, task.size)
        chain = Chain(backbone, settings.backbone)
        self.encoder = nn.Sequential(*chain.layers[: bisect_left(chain.reductions, _MAP_REDUCTION) + 1]).train()
        channels, side, _ = probe(self.encoder, (len(task.planes), task.size, task.size), settings.backbone)
        self.map_shape = (task.pictures, side, side)
        self.decoder = nn.Conv2d(channels, 1, 1)
        self.linear = nn.Linear(task.pictures * side * side, 1)
        self.settings = settings
        self.licences = backbone.licences
        self.map_names, self.map_views = label_maps([ATTACK], task)

    def forward(self, crops: Tensor) -> dict[str, Tensor]:
        patch_logits = self.decoder(self.encoder(crops.flatten(0, 1))).float().reshape(-1, *self.map_shape)
        patches = patch_logits.sigmoid().flatten(1)
        logit = self.linear(patches).float()[:, 0]
        scores = {"map": patches.mean(1), "binary": logit.sigmoid()}
        scores["both"] = (scores["map"] + scores["binary"]) / 2
        return {"score": scores[self.settings.score], "embedding": patches, "map": -patch_logits, "logit": logit}

    def loss(self, outputs: dict[str, Tensor], targets: Targets) -> Tensor:
        pixel_wise = cross_entropy(-outputs["map"], targets.bona_fide.view(-1, 1, 1, 1)).mean()
        binary = cross_entropy(outputs["logit"], targets.bona_fide).mean()
        return self.settings.map_weight * pixel_wise + (1 - self.settings.map_weight) * binary
