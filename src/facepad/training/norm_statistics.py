"""Batch-norm statistics: sharing them between GPUs, and bringing them up to date with the weights."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

import torch
from timm.layers import convert_sync_batchnorm
from torch import nn
from torch.nn.modules.batchnorm import _BatchNorm


def with_shared_statistics[M: nn.Module](network: M) -> M:
    """PyTorch's own conversion would drop the activations that timm keeps inside its batch-norm layers."""
    return cast(M, convert_sync_batchnorm(network))


@contextmanager
def recompute_statistics(network: nn.Module) -> Iterator[bool]:
    """The layers that learn statistics take the plain mean over the batches that pass within. Gives whether any do.

    Their running averages lag behind the weights, so far in a short training that the model can be left at chance.
    """
    layers = [layer for layer in network.train().modules() if isinstance(layer, _BatchNorm) and layer.training]
    momenta = [layer.momentum for layer in layers]
    others = [each for each in network.modules() if not isinstance(each, _BatchNorm)]
    untouched = [(buffer, buffer.clone()) for module in others for buffer in module.buffers(recurse=False)]
    for layer in layers:
        layer.momentum = None
        if layer.num_batches_tracked is not None:
            layer.num_batches_tracked.zero_()
    with torch.no_grad():
        yield bool(layers)
        for buffer, value in untouched:
            buffer.copy_(value)
    for layer, momentum in zip(layers, momenta, strict=True):
        layer.momentum = momentum
