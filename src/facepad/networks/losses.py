"""Pieces that several losses share. None divides by zero or loses a gradient when a class is absent from a batch."""

import torch
from torch import Tensor, distributed, nn
from torch.nn import functional


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """Element-wise binary cross-entropy, in float32 whatever the autocast."""
    return functional.binary_cross_entropy_with_logits(
        logits.float(), targets.float().expand_as(logits), reduction="none"
    )


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """The mean over the first axis of the values where `mask` is 1; zero if there are none."""
    return (values * mask).sum(0) / mask.sum(0).clamp(min=1)


def balanced_mean(values: Tensor, bona_fide: Tensor) -> Tensor:
    """The mean of per-sample values [N], with equal weight on each class that is in the batch."""
    classes = torch.stack([bona_fide, 1 - bona_fide], 1).float()
    counts, processes = classes.sum(0), 1
    if values.requires_grad and _is_distributed():
        # Gradients are averaged over the processes, so each weighs its part by the classes of the whole batch.
        distributed.all_reduce(counts)
        processes = distributed.get_world_size()
    return processes * ((values[:, None] * classes).sum(0) / counts.clamp(min=1)).sum() / (counts > 0).sum()


def _is_distributed() -> bool:
    return distributed.is_available() and distributed.is_initialized()


class RunningMean(nn.Module):
    """A moving average of chosen rows that starts at their first mean. It is the same in every process."""

    def __init__(self, dimensions: int, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.value = nn.Buffer(torch.zeros(dimensions))
        self.started = nn.Buffer(torch.tensor(False))

    @torch.no_grad()
    def update(self, rows: Tensor, chosen: Tensor) -> None:
        """Move towards the mean of `rows` [N, D] where `chosen` [N] is 1. Does nothing in eval mode."""
        if not self.training:
            return
        sums = torch.cat([(rows.float() * chosen[:, None]).sum(0), chosen.sum()[None]])
        if _is_distributed():
            distributed.all_reduce(sums)
        # Tensor arithmetic in place of `if`, which would make a GPU wait.
        seen = sums[-1] > 0
        self.value.add_(seen * self.step(sums[:-1] / sums[-1].clamp(min=1) - self.value))
        self.started.logical_or_(seen)

    def step(self, difference: Tensor) -> Tensor:
        return torch.where(self.started, self.rate * difference, difference)
