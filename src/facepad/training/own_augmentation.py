"""The user's own augmentation: a function from one picture to another, as torchvision's transforms are."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from facepad.errors import InputError
from facepad.training.own_code import blaming, name_of
from facepad.training.recipe import Recipe

MOST_CLIPPED = 0.1
"""How far the mean pixel may lie outside 0..1. Noise and lighting stay below that, and standardising does not."""


class OwnAugmentation:
    def __init__(self, recipe: Recipe) -> None:
        self.name = name_of(recipe.training.augment)
        function = recipe.resolved(recipe.training.augment)
        with blaming(f"The augmentation {self.name} cannot be built"):
            self._function = function() if isinstance(function, type) else function

    def __call__(self, crops: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Vary uint8 crops [V, S, S, P]. Each view gets the same random numbers."""
        seed = int(rng.integers(2**32))
        views = torch.stack([self._varied(view, seed) for view in torch.from_numpy(crops).permute(0, 3, 1, 2) / 255])
        return (views.clamp(0, 1) * 255).round().byte().permute(0, 2, 3, 1).numpy()

    def refuse_other_range(self, planes: int, size: int) -> None:
        ramp = torch.linspace(0, 1, size).expand(planes, size, size)
        varied = torch.stack([self._varied(ramp, seed) for seed in range(8)])
        if not (varied - varied.clamp(0, 1)).abs().mean() < MOST_CLIPPED:
            raise InputError(
                f"The augmentation {self.name} gives values from {varied.min():.3g} to {varied.max():.3g}, and they "
                "must stay within 0..1. Normalise inside the network, so that the deployed model does it too."
            )

    def _varied(self, picture: Tensor, seed: int) -> Tensor:
        with _seeded(seed), blaming(f"The augmentation {self.name} fails on a picture {list(picture.shape)}"):
            varied = self._function(picture.clone(memory_format=torch.contiguous_format))
        if not isinstance(varied, Tensor) or varied.shape != picture.shape:
            given = list(varied.shape) if isinstance(varied, Tensor) else type(varied).__name__
            raise InputError(
                f"The augmentation {self.name} must give a tensor of the picture's shape, {list(picture.shape)}, "
                f"not {given}. The size is set by crop.size."
            )
        return varied.detach().float()


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Whichever global generator the function draws from, a run repeats, and the generator is left as it was."""
    of_python, of_numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(of_python)
            np.random.set_state(of_numpy)  # noqa: NPY002
