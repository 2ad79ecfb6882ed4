"""What training reports after each epoch."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field


@dataclass(frozen=True)
class Epoch:
    """One epoch's figures. The epoch with the lowest `dev_loss` is the one that is kept."""

    number: int
    """From 1. It counts on when a network is trained further."""
    train_loss: float
    dev_loss: float
    dev_eer: float | None
    """Of the network's own score on the dev frames, as a fraction. None if dev has one class."""
    learning_rate: float
    """That of the epoch's last step."""

    @property
    def scalars(self) -> dict[str, float]:
        """The figures by name, as `wandb.log` and TensorBoard's `add_scalars` take them."""
        return {name: value for name, value in asdict(self).items() if name != "number" and value is not None}


Callback = Callable[[Epoch], object]
"""Called after each epoch. It may raise StopIteration, which ends the training and keeps its best epoch."""


@dataclass
class History:
    """A network's epochs so far, and who is told of each new one."""

    epochs: list[Epoch] = field(default_factory=list)
    callback: Callback | None = None
    is_stopped: bool = False

    def tell(self) -> None:
        try:
            if self.callback:
                self.callback(self.epochs[-1])
        except StopIteration:
            self.is_stopped = True
