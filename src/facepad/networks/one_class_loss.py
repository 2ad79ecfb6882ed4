"""The one-class contrastive loss of George and Marcel (2020)."""

from typing import Literal, get_args

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from facepad.errors import InputError
from facepad.networks.losses import RunningMean
from facepad.settings import Settings

CenterRule = Literal["moving-average", "reference"]


class OneClassSettings(Settings):
    embedding_size: int = Field(10, ge=1, le=4096)
    one_class_weight: float = Field(0.0, ge=0, le=1)
    """λ of the paper's Equation 8: this loss's share of the total."""
    margin: float = Field(3.0, gt=0)
    """How far attacks are pushed from the bona fide centre."""
    center_rate: float = Field(0.1, gt=0, le=1)
    """The rate in Equation 6."""
    center_rule: CenterRule = "moving-average"

    def one_class_loss(self) -> OneClassContrastiveLoss:
        return OneClassContrastiveLoss(self.embedding_size, self.margin, self.center_rate, self.center_rule)


class _ReferenceCenter(RunningMean):
    """The authors' code: a random start, and one step shared by all dimensions."""

    def __init__(self, dimensions: int, rate: float) -> None:
        super().__init__(dimensions, rate)
        self.value.normal_()

    def step(self, difference: Tensor) -> Tensor:
        return self.rate * difference.mean()


class OneClassContrastiveLoss(nn.Module):
    """Pulls bona fide embeddings to their centre and pushes attacks at least `margin` away from it (Equation 7).

    In training mode each call first moves the centre, which is a buffer and gets no gradient. Equation 6 as printed
    would settle at half the bona fide mean, so the default rule is the moving average that the paper's text describes.
    Under torch.distributed, every process must make the same number of calls in training mode.
    """

    def __init__(
        self,
        dimensions: int = 10,
        margin: float = 3.0,
        center_rate: float = 0.1,
        center_rule: CenterRule = "moving-average",
    ) -> None:
        super().__init__()
        if center_rule not in get_args(CenterRule):
            raise InputError(f"center_rule is {center_rule!r}. Choose one of: {', '.join(get_args(CenterRule))}.")
        self.margin = margin
        self.running = (_ReferenceCenter if center_rule == "reference" else RunningMean)(dimensions, center_rate)

    @property
    def center(self) -> Tensor:
        return self.running.value

    def forward(self, embeddings: Tensor, bona_fide: Tensor) -> Tensor:
        """The batch's mean loss, for `embeddings` [N, dimensions] and `bona_fide` [N], 1 or true for bona fide."""
        if bona_fide.ndim != 1 or embeddings.shape != (len(bona_fide), len(self.center)):
            raise InputError(
                f"Expected embeddings [N, {len(self.center)}] and labels [N], "
                f"not {list(embeddings.shape)} and {list(bona_fide.shape)}."
            )
        bona_fide = bona_fide.float()
        self.running.update(embeddings, bona_fide)
        distance = torch.linalg.vector_norm(embeddings.float() - self.center, dim=1)
        shortfall = functional.relu(self.margin - distance)
        return (bona_fide * distance**2 + (1 - bona_fide) * shortfall**2).mean() / 2
