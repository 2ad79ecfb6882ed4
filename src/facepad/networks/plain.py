"""A plain PyTorch module as a network: pictures in, a logit out."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from facepad.errors import InputError
from facepad.networks.base import Network


class PlainNetwork(Network):
    """The module judges each view or frame by itself, and its outputs are averaged over them."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, crops: Tensor) -> dict[str, Tensor]:
        views = int(crops.shape[1])
        # After a reshape the exporter would no longer know the pictures' size, which adaptive pooling needs.
        pictures = torch.cat([crops[:, view] for view in range(views)])
        given = self.module(pictures)
        outputs = dict(given) if isinstance(given, Mapping) else {"logit": given}
        outputs["logit"] = self._one_logit_each(outputs.get("logit", given), pictures)
        for name, value in outputs.items():
            if not (isinstance(value, Tensor) and value.shape[:1] == pictures.shape[:1]):
                raise InputError(f"The output {name!r} must be a tensor with a row for each picture.")
        return {name: value.float().reshape(views, -1, *value.shape[1:]).mean(0) for name, value in outputs.items()}

    def _one_logit_each(self, logit: object, pictures: Tensor) -> Tensor:
        name = type(self.module).__name__
        if not isinstance(logit, Tensor):
            raise InputError(
                f"{name} must give a tensor of logits, or a dict with 'logit', not this {type(logit).__name__}."
            )
        if logit.numel() != pictures.shape[0]:
            raise InputError(
                f"{name} gives the shape {list(logit.shape)} for pictures {list(pictures.shape)}. It must give one "
                "logit for each picture, [N] or [N, 1], higher for bona fide."
            )
        if logit.grad_fn and logit.grad_fn.name().startswith(("Sigmoid", "Softmax")):
            raise InputError(f"{name} ends in a sigmoid or softmax. Remove that: facepad needs the logit.")
        return logit.reshape(-1)


def unwrapped(network: Network) -> nn.Module:
    """The module as its user knows it."""
    return network.module if isinstance(network, PlainNetwork) else network
