"""Building blocks of the networks that are defined here and trained from random weights."""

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


def halved(side: int, times: int) -> int:
    """The side that is left after that many padded layers of stride 2."""
    return -(-side // 2**times)
