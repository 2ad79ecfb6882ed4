"""A network and its loss as one module, which is the unit that distributed training keeps in step."""

import tempfile
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from facepad.data.cache import cache_section
from facepad.networks import Targets
from facepad.training.batches import Batch


def network_input(crops: Tensor) -> Tensor:
    """uint8 [N, V, S, S, P] as float [N, V, P, S, S] from 0 to 1."""
    return crops.permute(0, 1, 4, 2, 3).float() / 255


class FrozenFeatures:
    """What a network's frozen part gave for each frame and its mirror image, kept on disk after the first epoch."""

    def __init__(self, frames: int) -> None:
        self._known = np.zeros(2 * frames, bool)
        self._rows: np.ndarray | None = None

    def fetch(self, network: Any, crops: Tensor, variant: Tensor) -> Tensor:
        places = variant.cpu().numpy()
        if (new := ~self._known[places]).any():
            with torch.no_grad():
                computed = network.frozen_features(crops[torch.from_numpy(new)]).float().cpu().numpy()
            if self._rows is None:
                with tempfile.TemporaryFile(dir=cache_section("features")) as file:
                    self._rows = np.memmap(file, np.float32, "w+", shape=(len(self._known), computed.shape[1]))
            self._rows[places[new]], self._known[places[new]] = computed, True
        assert self._rows is not None
        return torch.from_numpy(np.asarray(self._rows[places])).to(crops.device)


class Objective(nn.Module):
    def __init__(self, network: nn.Module, has_depth_targets: bool) -> None:
        super().__init__()
        self.network: Any = network
        self._has_depth_targets = has_depth_targets

    def forward(self, batch: Batch, frozen: FrozenFeatures) -> Tensor:
        return self.network.loss(*self.predict(batch, frozen))

    def predict(self, batch: Batch, frozen: FrozenFeatures) -> tuple[dict[str, Tensor], Targets]:
        crops, depth = network_input(batch.crops), None
        if self._has_depth_targets:
            crops, depth = crops[:, :, :-1], crops[:, -1, -1]
        targets = Targets(batch.bona_fide, batch.family, crops, depth)
        if hasattr(self.network, "frozen_features") and bool((batch.variant >= 0).all()):
            return self.network(crops, frozen.fetch(self.network, crops, batch.variant)), targets
        return self.network(crops), targets
