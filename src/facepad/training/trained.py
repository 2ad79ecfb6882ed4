"""What training gives, and what is remembered of a network so that it can be trained further."""

import logging
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from facepad.data.splits import require_classes
from facepad.errors import InputError
from facepad.evaluation.fingerprints import joined_fingerprints, partition
from facepad.phrases import counted
from facepad.runtime import Card, Model
from facepad.training.history import Epoch
from facepad.training.preparation import Prepared
from facepad.training.recipe import Recipe

if TYPE_CHECKING:
    from torch import nn

logger = logging.getLogger(__name__)


class TrainedModel(Model):
    """A model fresh from training. Its file holds neither of these two attributes."""

    history: tuple[Epoch, ...] = ()
    """Empty for a recipe without epochs."""
    network: nn.Module | None = None
    """The PyTorch module, on the CPU with its best epoch's weights. Give it to `train` again to train it further."""


@dataclass(frozen=True)
class Past:
    """A module's last training."""

    recipe: Recipe
    """It must not hold the module, or the module would never be freed."""
    card: Card
    families: tuple[str, ...]
    history: tuple[Epoch, ...]

    def continued(self, prepared: Prepared) -> Prepared:
        """The data for more training: what the module has learnt from cannot choose its epoch or threshold."""
        learnt, dev = partition(prepared.dev, self.card.training_data.fingerprints)
        if learnt:
            logger.warning("Moving %s that the network has learnt from out of dev.", counted(len(learnt), "sample"))
        train = prepared.train + [item for item in learnt if item.cut_positions]
        try:
            require_classes({"train": [item.sample for item in train], "dev": [item.sample for item in dev]})
        except InputError as error:
            raise InputError(f"Without the samples that the network has learnt from before: {error}") from None
        return replace(prepared, train=train, dev=dev, families=self.families)

    def handing_down(self, card: Card) -> Card:
        """A new card that also owns up to the earlier data, so that no evaluation takes it for unseen."""
        earlier, data = self.card.training_data, card.training_data
        return card.but(
            recipe=card.recipe | {key: self.card.recipe[key] for key in ("network", "description")},
            training_data=data.but(
                description=f"{data.description} Its earlier training: {earlier.description}",
                simulated=data.simulated or earlier.simulated,
                fingerprints=joined_fingerprints(data.fingerprints, earlier.fingerprints),
            ),
            calibration=card.calibration.but(fingerprints=self.card.calibration.fingerprints),
        )


PASTS: WeakKeyDictionary[object, Past] = WeakKeyDictionary()


def past_of(network: object) -> Past | None:
    # Unlike `get`, `in` takes a name or any other value that has no weak reference.
    return PASTS[network] if network in PASTS else None
