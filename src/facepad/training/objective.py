"""A network and its loss as one module, which is the unit that distributed training keeps in step."""

from torch import Tensor, nn

from facepad.networks import Network, Targets
from facepad.training.batches import Batch, network_input
from facepad.training.frozen_features import FrozenFeatures
from facepad.training.own_loss import OwnLoss
from facepad.training.recipe import Recipe


class Objective(nn.Module):
    def __init__(self, network: Network, recipe: Recipe, has_depth_targets: bool) -> None:
        super().__init__()
        self.network = network
        self.loss = OwnLoss(recipe) if recipe.loss else network.loss
        self._has_depth_targets = has_depth_targets

    def forward(self, batch: Batch, frozen: FrozenFeatures | None) -> Tensor:
        return self.loss(*self.predict(batch, frozen))

    def predict(self, batch: Batch, frozen: FrozenFeatures | None) -> tuple[dict[str, Tensor], Targets]:
        crops, depth = network_input(batch.crops, self.network.channels_last), None
        if self._has_depth_targets:
            crops, depth = crops[:, :, :-1], crops[:, -1, -1]
        targets = Targets(batch.bona_fide, batch.family, crops, depth)
        if frozen and bool((batch.variant >= 0).all()):
            return self.network(crops, frozen.fetch(batch.variant).to(crops.device)), targets
        return self.network(crops), targets
