"""What the frozen part of a network gives for a frame is computed once, for all epochs and for other runs."""

import hashlib
import tempfile
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from facepad.cache import cache_section, is_whole, key_of
from facepad.files import replacing
from facepad.networks import Network
from facepad.threads import READING_NPY
from facepad.training.batches import Frames, network_input


class FeatureStore:
    """The frozen features of any crops, through the cache."""

    def __init__(self, network: Network, shape: Sequence[int], device: torch.device) -> None:
        self._network, self._device, self._folder = network, device, cache_section("features")
        # The answer to one picture of noise stands for the weights, the code and the precision alike. Recipes and
        # seeds that share a trunk therefore share its features.
        self._planes = shape[-1]
        noise = np.random.default_rng(0).integers(256, size=(1, *shape), dtype=np.uint8)
        self._key = _digest(self._computed(noise))

    def __call__(self, crops: np.ndarray) -> np.ndarray:
        """From uint8 [N, V, S, S, P] to float32 [N, K]. A plane of depth targets is left out."""
        crops = crops[..., : self._planes]
        entries = [self._folder / f"{key_of(self._key, _digest(each))}.npz" for each in crops]
        rows = {}
        if new := [place for place, entry in enumerate(entries) if not is_whole(entry)]:
            rows = dict(zip(new, self._computed(crops[new]), strict=True))
        for place, entry in enumerate(entries):
            if place in rows:
                with replacing(entry) as file:
                    np.savez(file, features=rows[place])
            else:
                with READING_NPY, np.load(entry) as stored:
                    rows[place] = stored["features"]
        return np.stack([rows[place] for place in range(len(crops))])

    @torch.no_grad()
    def _computed(self, crops: np.ndarray) -> np.ndarray:
        pictures = network_input(torch.from_numpy(crops).to(self._device), self._network.channels_last)
        return self._network.frozen_features(pictures).float().cpu().numpy()


class FrozenFeatures:
    """The features of a set's frames and their mirror images, in one temporary file that is quick to draw from."""

    def __init__(self, frames: Frames, store: Callable[[np.ndarray], np.ndarray]) -> None:
        self._frames, self._store = frames, store
        self._known = np.zeros(2 * len(frames), bool)
        self._rows: np.ndarray | None = None

    def fetch(self, variant: Tensor) -> Tensor:
        places = variant.cpu().numpy()
        if len(new := np.unique(places[~self._known[places]])):
            computed = self._store(np.stack([self._frames.crops_of(int(place)) for place in new]))
            if self._rows is None:
                with tempfile.TemporaryFile(dir=cache_section("features")) as file:
                    self._rows = np.memmap(file, np.float32, "w+", shape=(len(self._known), computed.shape[1]))
            self._rows[new], self._known[new] = computed, True
        assert self._rows is not None
        return torch.from_numpy(np.asarray(self._rows[places]))


def _digest(values: np.ndarray) -> str:
    return hashlib.sha256(values.tobytes()).hexdigest()
