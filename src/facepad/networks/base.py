"""What the trainer asks of a network, with a default for all but `forward`."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from torch import Tensor, nn

from facepad.errors import InputError
from facepad.networks.losses import cross_entropy
from facepad.networks.task import Targets
from facepad.settings import Settings

DevPass = Callable[[], tuple[dict[str, Tensor], Targets]]
"""Runs the network over dev, and gives all its outputs with the labels."""


class Network(nn.Module):
    """The base of every network. `forward` maps crops, float [N, views, planes, size, size] in 0..1, to named tensors:

    - `logit` [N] rises towards bona fide. The default `loss` reads it.
    - `score` [N] rises towards bona fide too, and is the sigmoid of `logit` unless it is given.
    - `embedding` [N, D], if given, is what a head is fitted on and what `facepad adapt` refits.
    - `attack_scores` [N, families], if given, is 1 minus each family's attack probability.
    - `map` [N, M, h, w], if given, rises with the evidence of an attack.

    Other keys serve `loss` and are not exported. A class that a recipe names is called with the other keys of
    `[network]`, and with the data's `Task` if it has a parameter `task`.
    """

    settings_type: ClassVar[type[Settings] | None] = None
    """If set, it validates the recipe's `[network]` table, and the class is built as `cls(settings, task)`."""
    map_names: Sequence[str] = ()
    """A name for each of the M maps."""
    map_views: Sequence[int] = ()
    """The view that each map covers. By default, the first."""
    notes: Sequence[str] = ()
    """Sentences for the model's card, read after training."""
    licences: Sequence[str] = ()
    """The terms of any pretrained weights, for the card."""
    has_frozen_features: bool = False
    """Whether the trainer may keep `frozen_features` and pass them to `forward` as its second argument."""
    reads_crops: bool = True
    """False if the frozen features are all that `forward` needs, so that no picture is loaded twice."""
    channels_last: bool = False
    """True lays weights and crops out as `torch.channels_last`, which is quicker, but breaks some uses of `view`."""

    def loss(self, outputs: dict[str, Tensor], targets: Targets) -> Tensor:
        """One number for a batch. By default, the binary cross-entropy of `logit`."""
        return cross_entropy(outputs["logit"], targets.bona_fide).mean()

    def frozen_features(self, crops: Tensor) -> Tensor:
        """What training does not change, [N, K], computed once for each picture. See `has_frozen_features`."""
        raise NotImplementedError(f"{type(self).__name__} sets has_frozen_features, so it must define frozen_features.")

    def adapt(self, adapting: bool) -> None:
        """Hold, or release, the layers that learn only in the last `training.tuning_steps` steps."""
        raise InputError("This network has no layers that are tuned last, as MCCNN has. Set training.tuning_steps=0.")

    def select(self, run_on_dev: DevPass) -> None:
        """Called once after the last epoch, for a network that keeps the best of several candidates inside it."""
