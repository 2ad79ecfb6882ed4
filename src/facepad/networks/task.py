"""What a network is told about its data."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from facepad.errors import InputError

COLOR_PLANES = ("red", "green", "blue")


@dataclass(frozen=True)
class Task:
    """The layout of the crops and the attack families in the training data.

    The second axis of the crops holds `views` views of one frame or, when `clip` is above 1, that many frames.
    `landmarks` (5, 2) is where alignment puts the eyes, nose and mouth corners in the first view, as (x, y)
    fractions of its side.
    """

    planes: tuple[str, ...]
    views: int
    clip: int
    size: int
    families: tuple[str, ...]
    landmarks: np.ndarray

    @property
    def pictures(self) -> int:
        """The length of the crops' second axis."""
        return self.clip if self.clip > 1 else self.views

    @property
    def channels(self) -> list[slice]:
        """The planes of each channel: three for colour, one for any other."""
        return [
            slice(index, index + (3 if plane == "red" else 1))
            for index, plane in enumerate(self.planes)
            if plane not in COLOR_PLANES[1:]
        ]

    def require_families(self, network: str) -> None:
        if not self.families:
            raise InputError(
                f"The {network} network has a branch for each attack family, but no training attack states its type. "
                "Give the types (folders such as print/ and replay/, or an attack_type column), or use another recipe."
            )


@dataclass(frozen=True)
class Targets:
    """The truth about one batch.

    `bona_fide` is float [N], 1 or 0. `family` is long [N], an index into `Task.families`, or -1 for bona fide and
    for an attack of no stated family. `crops` is the network's input. `depth` is the normalised depth crop,
    float [N, size, size] in 0..1.
    """

    bona_fide: Tensor
    family: Tensor
    crops: Tensor
    depth: Tensor | None = None
