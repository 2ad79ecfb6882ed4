"""The bundled model's network: one small trunk judges the face and its surroundings, with a branch per family."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from facepad.errors import InputError
from facepad.networks.backbones import Backbone, BackboneSettings
from facepad.networks.base import Network
from facepad.networks.branch import Branch, label_maps
from facepad.networks.task import Targets, Task

SMOOTHING = 0.02
"""Keeps a view from growing so sure that it outvotes the other."""
FAMILY_WEIGHT = 0.1
DROPOUT = 0.2
NORM_MOMENTUM = 0.03
"""Batches vary widely under augmentation, so their statistics are averaged over more of them than is usual."""


class Settings(BackboneSettings):
    backbone: str = "mobilenetv3_large_100.ra_in1k"
    frozen: tuple[str, ...] = ()
    """Modules of the backbone that keep their weights and statistics."""


class TwoView(Network):
    """The odds of an attack are the sum of the branches' odds, so the branches' maps explain the score itself."""

    settings_type = Settings

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__()
        backbone = Backbone(settings, task.planes, task.size)
        try:
            backbone.freeze(() if settings.from_scratch else settings.frozen)
        except AttributeError as error:
            raise InputError(
                f"network.frozen does not suit {settings.backbone}: {error}. Name its modules, or set it to []."
            ) from None
        _prepare_layers(backbone)
        names = task.families or ("attack",)
        self.branch = Branch(nn.Sequential(backbone, nn.Dropout2d(DROPOUT)), settings.backbone, task, len(names))
        # A random head would send large, meaningless gradients through the pretrained layers.
        nn.init.zeros_(self.branch.linear.weight)
        # Start at even odds. From any other, the first steps give every weight one sign, and the trunk then marks one
        # class by silence, which leaves that class no embedding, no map and no family.
        nn.init.constant_(self.branch.linear.bias, -math.log(len(names)))
        self.licences = backbone.licences
        self.map_names, self.map_views = label_maps(names, task)
        self._has_families = bool(task.families)

    def forward(self, crops: Tensor) -> dict[str, Tensor]:
        logits, maps, features = self.branch(crops)
        logit = -logits.logsumexp(1)
        outputs = {"score": logit.sigmoid(), "embedding": features, "map": maps, "logits": logits, "logit": logit}
        return outputs | ({"attack_scores": (-logits).sigmoid()} if self._has_families else {})

    def loss(self, outputs: dict[str, Tensor], targets: Targets) -> Tensor:
        """Each view must tell the class by itself: under one joint loss, a bezel would spare the face any learning."""
        logits = outputs["logits"]
        of_views = outputs["map"].mean((2, 3)).view(*logits.shape, -1).logsumexp(1)
        attack = SMOOTHING + (1 - 2 * SMOOTHING) * (1 - targets.bona_fide)
        detection = functional.binary_cross_entropy_with_logits(of_views, attack[:, None].expand_as(of_views))
        naming = functional.cross_entropy(logits, targets.family, ignore_index=-1, reduction="none").mean()
        return detection + FAMILY_WEIGHT * naming


def _prepare_layers(backbone: nn.Module) -> None:
    for parent in list(backbone.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, nn.BatchNorm2d):
                layer.momentum = NORM_MOMENTUM
            elif isinstance(layer, nn.Conv2d) and layer.groups > 1:
                setattr(parent, name, _InFloat32(layer))


class _InFloat32(nn.Module):
    """Keeps a depthwise convolution out of autocast: on CPUs its bfloat16 gradient takes up to 40 times as long."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, features: Tensor) -> Tensor:
        if features.device.type != "cpu":
            return self.layer(features)
        with torch.autocast("cpu", enabled=False):
            return self.layer(features.float()).to(features.dtype)
