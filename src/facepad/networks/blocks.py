"""Layers that several networks use."""

from collections.abc import Callable

from torch import Tensor, nn

Activation = Callable[[int], nn.Module]
"""Makes the activation for a number of channels."""


def convolution(inputs: int, outputs: int, activation: Activation, stride: int = 1, padding: int = 1) -> nn.Module:
    """A 3x3 convolution, batch norm and the activation."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, padding, bias=False), nn.BatchNorm2d(outputs), activation(outputs)
    )


class Residual(nn.Module):
    """Two convolutions, plus the input."""

    def __init__(self, width: int, activation: Activation) -> None:
        super().__init__()
        self.body = nn.Sequential(convolution(width, width, activation), convolution(width, width, activation))

    def forward(self, features: Tensor) -> Tensor:
        return features + self.body(features)


def standardizer(features: int) -> nn.Module:
    """Centres and scales a trunk's pooled features before a sigmoid layer.

    They are mostly positive, so without it all weights of a unit move the same way and saturate it within a few steps.
    The large epsilon keeps a feature that was silent in training from exploding on a new face.
    """
    # Frozen at a scale of 1, since the ONNX exporter cannot work out the width of a layer with affine=False.
    return nn.BatchNorm1d(features, eps=1e-2).requires_grad_(False)


def as_color(pictures: Tensor) -> Tensor:
    """One channel [N, V, planes, size, size] for a trunk that expects red, green and blue: a single plane is gray."""
    return pictures.expand(-1, -1, 3, -1, -1)


def halved(side: int, times: int) -> int:
    """The side that is left after that many padded layers of stride 2."""
    return -(-side // 2**times)
