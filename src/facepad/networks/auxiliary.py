"""Auxiliary supervision (Liu, Jourabloo and Liu 2018): estimate the face's depth and, over a clip, its pulse."""

from itertools import pairwise

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from facepad import settings
from facepad.errors import InputError
from facepad.networks.base import Network
from facepad.networks.blocks import convolution, halved
from facepad.networks.face_depth import FaceDepth
from facepad.networks.losses import balanced_mean, masked_mean
from facepad.networks.pulse import PulseBranch, measured_pulse
from facepad.networks.task import COLOR_PLANES, Targets, Task

_PUBLISHED_MAP_CELLS = 32 * 32
_FACE_DEPTH = 0.1
"""The pulse branch sees only the cells whose estimated depth reaches this."""


class Settings(settings.Settings):
    width: int = Field(64, ge=1, le=256)
    """The stem's feature maps. The other layers scale with it."""
    depth_weight: float = Field(0.015, gt=0)
    """The weight of depth in the score, beside the pulse."""
    squared_error: bool = False
    """For depth. The absolute error favours the median target, so a short training predicts zero for most faces."""


def _convolutions(*widths: int) -> list[nn.Module]:
    return [convolution(inputs, outputs, lambda _: nn.ELU()) for inputs, outputs in pairwise(widths)]


class Auxiliary(Network):
    settings_type = Settings
    map_names = ("missing depth",)

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__()
        if task.clip == 1 and task.views > 1:
            raise InputError(f"The auxiliary network takes one view, not {task.views}. Shorten crop.views.")
        if task.clip > 1 and COLOR_PLANES[0] not in task.planes:
            raise InputError("The pulse is read from skin colour. Add color to crop.channels, or set crop.clip=1.")
        self.task = task
        self.error_power = 2 if settings.squared_error else 1
        self.side = halved(task.size, 3)
        self.depth_weight = settings.depth_weight * _PUBLISHED_MAP_CELLS
        narrow, wide, widest = settings.width, 2 * settings.width, settings.width * 196 // 64
        self.stem = nn.Sequential(*_convolutions(len(task.planes), narrow))
        self.blocks = nn.ModuleList(
            nn.Sequential(*_convolutions(inputs, wide, widest, wide), nn.MaxPool2d(3, 2, 1))
            for inputs in (narrow, wide, wide)
        )
        self.to_depth = nn.Sequential(*_convolutions(3 * wide, wide, narrow), nn.Conv2d(narrow, 1, 3, padding=1))
        self.face_depth = FaceDepth(task.landmarks, self.side)
        if task.clip > 1:
            self.to_skin = nn.Sequential(*_convolutions(3 * wide, wide, 3, 1))
            self.pulse = PulseBranch(self.side**2)

    @property
    def notes(self) -> list[str]:  # type: ignore[override]
        if self.task.clip == 1:
            return [self.face_depth.note, "Trained on single frames: the score comes from depth alone."]
        return [self.face_depth.note, "Clips are scored by depth and pulse, and still pictures by depth alone."]

    def forward(self, crops: Tensor) -> dict[str, Tensor]:
        features, scales = self.stem(crops.flatten(0, 1)), []
        for block in self.blocks:
            features = block(features)
            scales.append(functional.interpolate(features, (self.side, self.side), mode="bilinear"))
        features = torch.cat(scales, 1)
        depth = self.to_depth(features).float().reshape(-1, self.task.clip, self.side, self.side)
        # Both terms are held to their targets' range, so that a wild estimate cannot pass for a live face.
        bounded = depth.clamp(0, 1).mean(1, keepdim=True)
        outputs = {
            "score": self.depth_weight * bounded.flatten(1).square().mean(1),
            "embedding": bounded.flatten(1),
            "map": self.face_depth.template / 2 - bounded,
            "depth": depth,
        }
        if self.task.clip > 1:
            skin = self.to_skin(features).float().reshape(-1, self.task.clip, self.side**2)
            outputs["pulse"] = self.pulse(skin * (depth.flatten(2) >= _FACE_DEPTH))
            outputs["score"] = outputs["score"] + _moves(crops) * outputs["pulse"].square().sum(1).clamp(max=1)
        return outputs

    def loss(self, outputs: dict[str, Tensor], targets: Targets) -> Tensor:
        depth_error = (outputs["depth"] - self.face_depth(targets)[:, None]).abs() ** self.error_power
        total = balanced_mean(depth_error.mean((1, 2, 3)), targets.bona_fide)
        if self.task.clip == 1:
            return total
        red = self.task.planes.index(COLOR_PLANES[0])
        pulse = targets.bona_fide[:, None] * measured_pulse(targets.crops[:, :, red : red + 3], self.task.landmarks)
        return total + masked_mean((outputs["pulse"] - pulse).abs().mean(1), _moves(targets.crops))


def _moves(clips: Tensor) -> Tensor:
    """1 for each clip whose frames differ, and 0 for a still, which arrives as identical frames."""
    return ((clips[:, 1:] - clips[:, :1]).abs().flatten(1).amax(1) > 0).float()
