"""The multi-channel CNN of George and Marcel (2020): a stream for each plane, of which only the first layers adapt."""

from bisect import bisect_right
from copy import deepcopy
from typing import Literal, Self

import torch
from pydantic import Field
from torch import Tensor, nn

from facepad.errors import InputError
from facepad.networks import lightcnn
from facepad.networks.backbones import PretrainedSettings, probe
from facepad.networks.blocks import standardizer
from facepad.networks.chain import Chain
from facepad.networks.losses import balanced_mean, cross_entropy
from facepad.networks.one_class_loss import OneClassSettings
from facepad.networks.task import Targets, Task
from facepad.networks.weights import file_licence

_DOMAIN_SPECIFIC_REDUCTION = 4
"""LightCNN's domain-specific units end at a quarter of the input's side. Other trunks are cut at the same place."""


class Settings(PretrainedSettings, OneClassSettings):
    frozen_planes: tuple[Literal["gray", "red", "green", "blue", "depth", "infrared", "thermal"], ...] = ("gray",)
    dropout: float = Field(0.5, ge=0, lt=1)


class Mccnn(nn.Module):
    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__()
        unit, shared, self.licences = _pretrained_stream(settings, task.size)
        self.shared = shared.requires_grad_(False)
        (self.width,) = probe(nn.Sequential(unit, shared), (1, task.size, task.size), settings.backbone)
        self.units = nn.ModuleList(
            deepcopy(unit).requires_grad_(plane not in settings.frozen_planes) for plane in task.planes
        )
        self.frozen_planes = [index for index, plane in enumerate(task.planes) if plane in settings.frozen_planes]
        self.adapted_planes = [index for index in range(len(task.planes)) if index not in self.frozen_planes]
        self.pictures = task.pictures
        features = len(task.planes) * task.pictures * self.width
        self.standardize = nn.Identity() if settings.backbone == lightcnn.LIGHTCNN else standardizer(features)
        self.dropout = nn.Dropout(settings.dropout)
        self.embed = nn.Linear(features, settings.embedding_size)
        self.classify = nn.Linear(settings.embedding_size, 1)
        self.one_class_weight = settings.one_class_weight
        self.one_class_loss = settings.one_class_loss()
        if self.frozen_planes:
            self.frozen_features = self._frozen_features
        self.train()

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        # The frozen layers expect their pretrained batch-norm statistics, from the units before them too.
        self.units.eval()
        self.shared.eval()
        return self

    def _stream_features(self, crops: Tensor, planes: list[int]) -> Tensor:
        """[N, planes x pictures x width]. The shared layers see every stream in one batch."""
        if not planes:
            return crops.new_zeros(crops.shape[0], 0)
        pictures = crops.flatten(0, 1)
        adapted = torch.cat([self.units[plane](pictures[:, plane : plane + 1]) for plane in planes])
        return self.shared(adapted).reshape(len(planes), -1, self.pictures * self.width).transpose(0, 1).flatten(1)

    @torch.no_grad()
    def _frozen_features(self, crops: Tensor) -> Tensor:
        """The features that training never changes, [N, K], which a trainer may keep and pass to `forward`."""
        return self._stream_features(crops, self.frozen_planes)

    def forward(self, crops: Tensor, frozen: Tensor | None = None) -> dict[str, Tensor]:
        if frozen is None and self.training:
            # Kept out of the other streams' batch, whose backward pass would cover it too.
            frozen = self._frozen_features(crops)
        if frozen is None:
            features = self._stream_features(crops, self.frozen_planes + self.adapted_planes)
        else:
            features = torch.cat([frozen.float(), self._stream_features(crops, self.adapted_planes).float()], 1)
        embedding = self.embed(self.dropout(self.standardize(features))).float().sigmoid()
        logit = self.classify(embedding).float()[:, 0]
        return {"score": logit.sigmoid(), "embedding": embedding, "logit": logit}

    def loss(self, outputs: dict[str, Tensor], targets: Targets) -> Tensor:
        """Equation 8."""
        binary = balanced_mean(cross_entropy(outputs["logit"], targets.bona_fide), targets.bona_fide)
        one_class = self.one_class_loss(outputs["embedding"], targets.bona_fide)
        return (1 - self.one_class_weight) * binary + self.one_class_weight * one_class


def _pretrained_stream(settings: Settings, size: int) -> tuple[nn.Module, nn.Module, list[str]]:
    """One plane's domain-specific unit, the shared layers after it, and their licences."""
    if settings.backbone == lightcnn.LIGHTCNN:
        if size != lightcnn.INPUT_SIZE:
            raise InputError(f"LightCNN takes {lightcnn.INPUT_SIZE} pixels, not {size}. Change crop.size.")
        path = settings.required_weights()
        layers, cut = list(lightcnn.load_lightcnn(path)), lightcnn.DOMAIN_SPECIFIC_LAYERS
        licences = [file_licence(path, settings.backbone)]
    else:
        chain = Chain(settings, ["gray"])
        pooling = [nn.AdaptiveAvgPool2d(1), nn.Flatten()]
        layers, cut = chain.layers + pooling, bisect_right(chain.reductions, _DOMAIN_SPECIFIC_REDUCTION)
        licences = chain.licences
    return nn.Sequential(*layers[:cut]), nn.Sequential(*layers[cut:]), licences
