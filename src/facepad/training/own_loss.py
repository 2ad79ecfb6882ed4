"""The user's own loss, in place of the network's."""

from collections.abc import Callable
from copy import deepcopy
from inspect import Parameter, signature
from typing import Any

from torch import Tensor, nn

from facepad.errors import InputError
from facepad.networks import Targets
from facepad.training.own_code import blaming, is_reference, name_of
from facepad.training.recipe import Recipe


class OwnLoss(nn.Module):
    """Calls `loss(logit, bona_fide)`. A further parameter gets the network's output of its name, or `family`.

    The other keys of the recipe's `[loss]` are the arguments of a class, or further arguments of a function.
    """

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.settings = dict(recipe.loss or {})
        named = self.settings.pop("name")
        self.name, loss = name_of(named), recipe.resolved(named)
        if is_reference(named):
            # A named module's own weights must not carry one fold's learning into the next.
            loss = deepcopy(loss)
        if isinstance(loss, type):
            with blaming(f"The loss {self.name} cannot be built"):
                loss, self.settings = loss(**self.settings), {}
        # A module is registered by this, so that its own weights learn too.
        self.function: Callable[..., Any] = loss
        with blaming(f"The loss {self.name} is not a function of (logit, bona_fide)"):
            further = list(signature(loss.forward if isinstance(loss, nn.Module) else loss).parameters.values())[2:]
        self.wanted = [each.name for each in further if _is_required(each) and each.name not in self.settings]

    def forward(self, outputs: dict[str, Tensor], targets: Targets) -> Tensor:
        offered = outputs | {"family": targets.family}
        if absent := [name for name in ("logit", *self.wanted) if name not in offered]:
            raise InputError(
                f"The loss {self.name} needs {absent[0]!r}, and this network offers only: {', '.join(offered)}."
            )
        further = {name: offered[name] for name in self.wanted}
        loss = self.function(outputs["logit"].float(), targets.bona_fide, **further, **self.settings)
        if not isinstance(loss, Tensor):
            raise InputError(f"The loss {self.name} must give a tensor, not {type(loss).__name__}.")
        if loss.shape not in ((), (1,), targets.bona_fide.shape):
            raise InputError(
                f"The loss {self.name} gives the shape {list(loss.shape)}. It must give one number, or one for each "
                "sample. The logits and the labels are both [N]."
            )
        return loss.mean()


def _is_required(parameter: Parameter) -> bool:
    return parameter.default is parameter.empty and parameter.kind not in (
        parameter.VAR_POSITIONAL,
        parameter.VAR_KEYWORD,
    )
