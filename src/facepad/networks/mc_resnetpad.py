"""MC-ResNetPAD (Parkin and Grinchuk 2019): a residual stream for each channel, aggregated at every stage."""

import torch
from pydantic import Field
from torch import Tensor, nn

from facepad import settings
from facepad.networks.blocks import Residual, convolution
from facepad.networks.branch import Branch
from facepad.networks.classifier import BinaryClassifier
from facepad.networks.task import Task

_BLOCKS_OF_STAGE = (1, 2, 5, 3)
_STREAM_STAGES = 3


class Settings(settings.Settings):
    width: int = Field(32, ge=1, le=128)
    """The stem's feature maps, which each stage doubles."""


def _stage(index: int, inputs: int, outputs: int) -> nn.Module:
    blocks = (Residual(outputs, nn.PReLU) for _ in range(_BLOCKS_OF_STAGE[index]))
    return nn.Sequential(convolution(inputs, outputs, nn.PReLU, padding=0), nn.MaxPool2d(2), *blocks)


class _AggregatingTrunk(nn.Module):
    def __init__(self, width: int, channels: list[slice]) -> None:
        super().__init__()
        widths = [width * 2**index for index in range(len(_BLOCKS_OF_STAGE) + 1)]
        stages = range(_STREAM_STAGES)
        self.channels = channels
        self.stems = nn.ModuleList(
            convolution(planes.stop - planes.start, width, nn.PReLU, padding=0) for planes in channels
        )
        self.streams = nn.ModuleList(
            nn.ModuleList(_stage(index, widths[index], widths[index + 1]) for _ in channels) for index in stages
        )
        self.reductions = nn.ModuleList(
            nn.Conv2d(len(channels) * widths[index + 1], widths[index + 1], 1) for index in stages
        )
        self.aggregations = nn.ModuleList(_stage(index + 1, widths[index + 1], widths[index + 2]) for index in stages)
        self.joint = _stage(_STREAM_STAGES, len(channels) * widths[-2], widths[-1])

    def forward(self, pictures: Tensor) -> Tensor:
        centered = (pictures - 0.5) / 0.2
        features = [stem(centered[:, planes]) for stem, planes in zip(self.stems, self.channels, strict=True)]
        aggregated: Tensor | float = 0.0
        for streams, reduce, aggregate in zip(self.streams, self.reductions, self.aggregations, strict=True):
            features = [stream(own) for stream, own in zip(streams.children(), features, strict=True)]
            joined = torch.cat(features, 1)
            aggregated = aggregate(reduce(joined).relu() + aggregated)
        return self.joint(joined) + aggregated


class McResNetPad(BinaryClassifier):
    settings_type = Settings

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(Branch(_AggregatingTrunk(settings.width, task.channels), "mc-resnetpad", task), task)
        self.notes = ["Trained from random weights, without the original's face-recognition pretraining."]
