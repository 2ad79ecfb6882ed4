"""The multi-channel CNN of George and Marcel (2020): a stream for each channel, whose first layers alone adapt."""

from bisect import bisect_right
from collections.abc import Sequence
from copy import deepcopy
from typing import Literal, Self

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from facepad.errors import InputError
from facepad.networks import lightcnn
from facepad.networks.backbones import Backbone, PretrainedSettings, probe
from facepad.networks.base import Network
from facepad.networks.blocks import as_color, standardizer
from facepad.networks.chain import Chain
from facepad.networks.losses import balanced_mean, cross_entropy
from facepad.networks.one_class_loss import OneClassSettings
from facepad.networks.task import COLOR_PLANES, Targets, Task
from facepad.networks.transformer import TokenStatistics, cut_transformer
from facepad.networks.weights import file_licence

_DOMAIN_SPECIFIC_REDUCTION = 4
"""LightCNN's domain-specific units end at a quarter of the input's side. Other trunks are cut at the same place."""


class Settings(PretrainedSettings, OneClassSettings):
    streams: Literal["planes", "channels"] = "planes"
    """With `channels`, red, green and blue go through the trunk together, as it was trained."""
    frozen_planes: tuple[Literal["gray", "red", "green", "blue", "depth", "infrared", "thermal"], ...] = ("gray",)
    """A stream of these planes alone has a unit that never adapts."""
    dropout: float = Field(0.5, ge=0, lt=1)
    """On the streams' features."""
    separate_views: bool = False
    """Each view has its own embedding and one-class loss. With one for all, a bezel spares the face any learning."""
    keep_trunk_features: bool = False
    """The embedding ends in what the trunk itself makes of the first view: a transformer's class token, or else all.

    The learned units discard whatever the known attacks do not need, and with it what marks an unknown one.
    """


class Mccnn(Network):
    settings_type = Settings

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__()
        on_lightcnn = settings.backbone == lightcnn.LIGHTCNN
        self.in_color = settings.streams == "channels" and not on_lightcnn
        self.streams = task.channels if self.in_color else [slice(at, at + 1) for at in range(len(task.planes))]
        planes = COLOR_PLANES if self.in_color else ("gray",)
        unit, shared, self.licences = _pretrained_stream(settings, planes, task.size)
        self.shared = shared.requires_grad_(False)
        (self.width,) = probe(nn.Sequential(unit, shared), (len(planes), task.size, task.size), settings.backbone)
        self.units = nn.ModuleList(deepcopy(unit) for _ in self.streams)
        self._adaptable = [not set(task.planes[stream]) <= set(settings.frozen_planes) for stream in self.streams]
        self.adapt(True)
        self.pictures = task.pictures
        features = len(self.streams) * task.pictures * self.width
        self.standardize = nn.Identity() if on_lightcnn else standardizer(features)
        self.dropout = nn.Dropout(settings.dropout)
        groups = task.pictures if settings.separate_views else 1
        self.embed = nn.ModuleList(nn.Linear(features // groups, settings.embedding_size) for _ in range(groups))
        self.classify = nn.Linear(groups * settings.embedding_size, 1)
        tokens = (layer.last_class_token for layer in shared.children() if isinstance(layer, TokenStatistics))
        self._kept = next(tokens, slice(self.width)) if settings.keep_trunk_features else None
        self.one_class_weight = settings.one_class_weight
        self.one_class_loss = nn.ModuleList(settings.one_class_loss() for _ in range(groups))
        self.train()

    def adapt(self, adapting: bool) -> None:
        """Let the units learn, or hold them all so that the last two layers can learn quickly from kept features."""
        self._adapted = [index for index, adaptable in enumerate(self._adaptable) if adaptable and adapting]
        self._frozen = [index for index in range(len(self.streams)) if index not in self._adapted]
        for index, unit in enumerate(self.units):
            unit.requires_grad_(index in self._adapted)
        self.reads_crops = bool(self._adapted)
        self.has_frozen_features = bool(self._frozen)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        # The frozen layers expect their pretrained batch-norm statistics, from the units before them too.
        self.units.eval()
        self.shared.eval()
        return self

    def _stream_features(self, crops: Tensor, streams: Sequence[int]) -> Tensor:
        """[N, streams, pictures x width]. The shared layers see every stream in one batch."""
        if not streams:
            return torch.zeros(len(crops), 0, self.pictures * self.width, device=crops.device)
        inputs = (crops[:, :, self.streams[index]] for index in streams)
        pictures = ((as_color(own) if self.in_color else own).flatten(0, 1) for own in inputs)
        adapted = torch.cat([self.units[index](own) for index, own in zip(streams, pictures, strict=True)])
        return self.shared(adapted).float().reshape(len(streams), -1, self.pictures * self.width).transpose(0, 1)

    @torch.no_grad()
    def frozen_features(self, crops: Tensor) -> Tensor:
        """The features that training does not change, [N, K], which a trainer may keep and pass to `forward`."""
        return self._stream_features(crops, self._frozen).flatten(1)

    def forward(self, crops: Tensor, frozen: Tensor | None = None) -> dict[str, Tensor]:
        if frozen is None and self.training:
            # Kept out of the other streams' batch, whose backward pass would cover it too.
            frozen = self.frozen_features(crops)
        if frozen is None:
            features = self._stream_features(crops, range(len(self.streams)))
        else:
            kept = frozen.view(len(frozen), len(self._frozen), self.pictures * self.width)
            features = torch.cat([kept, self._stream_features(crops, self._adapted)], 1)
            features = features[:, np.argsort(self._frozen + self._adapted)]
        standardized = self.dropout(self.standardize(features.flatten(1)))
        groups = standardized.reshape(-1, len(self.streams), self.pictures * self.width).chunk(len(self.embed), 2)
        parts = [embed(group.flatten(1)) for embed, group in zip(self.embed, groups, strict=True)]
        embedding = torch.cat(parts, 1).float().sigmoid()
        logit = self.classify(embedding).float()[:, 0]
        if self._kept:
            embedding = torch.cat([embedding, features[:, :, : self.width][:, :, self._kept].flatten(1)], 1)
        return {"score": logit.sigmoid(), "embedding": embedding, "logit": logit}

    def loss(self, outputs: dict[str, Tensor], targets: Targets) -> Tensor:
        """Equation 8."""
        binary = balanced_mean(cross_entropy(outputs["logit"], targets.bona_fide), targets.bona_fide)
        parts = outputs["embedding"][:, : self.classify.in_features].chunk(len(self.embed), 1)
        losses = [loss(part, targets.bona_fide) for loss, part in zip(self.one_class_loss, parts, strict=True)]
        one_class = torch.stack(losses).mean()
        return (1 - self.one_class_weight) * binary + self.one_class_weight * one_class


def _pretrained_stream(settings: Settings, planes: Sequence[str], size: int) -> tuple[nn.Module, nn.Module, list[str]]:
    """One stream's domain-specific unit, the shared layers after it, and their licences."""
    if settings.backbone == lightcnn.LIGHTCNN:
        if size != lightcnn.INPUT_SIZE:
            raise InputError(f"LightCNN takes {lightcnn.INPUT_SIZE} pixels, not {size}. Change crop.size.")
        path = settings.required_weights()
        layers, cut = list(lightcnn.load_lightcnn(path)), lightcnn.DOMAIN_SPECIFIC_LAYERS
        return nn.Sequential(*layers[:cut]), nn.Sequential(*layers[cut:]), [file_licence(path, settings.backbone)]
    backbone, pooling = Backbone(settings, planes, size), (nn.AdaptiveAvgPool2d(1), nn.Flatten())
    if parts := cut_transformer(backbone):
        return parts[0], nn.Sequential(parts[1], *pooling), backbone.licences
    chain = Chain(backbone, settings.backbone)
    cut = bisect_right(chain.reductions, _DOMAIN_SPECIFIC_REDUCTION)
    return nn.Sequential(*chain.layers[:cut]), nn.Sequential(*chain.layers[cut:], *pooling), backbone.licences
