"""How a model wants its faces cropped. This is stored in every model's card."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from facepad.settings import Settings
from facepad.vocabulary import Channel

ModelChannel = Literal["color", "gray", "depth", "infrared", "thermal"]
"""What a model reads: `gray` is computed from the colour camera."""

Row = tuple[float, float, float]


class View(Settings):
    alignment: Literal["five-point", "lightcnn", "eyes", "surroundings"] = "five-point"
    """`surroundings` is not rotated. It is cut off at the picture's edges and stretched, so no pixel is invented."""
    scale: Annotated[float, Field(ge=0.1, le=8)] = 1.3
    """For `five-point` and `surroundings`, the side of the view in face sides."""
    extend: bool = False
    """Repeat the picture's outermost pixels where the view reaches past it. Black there looks like a bezel."""


class Registration(Settings):
    homographies: dict[Channel, tuple[Row, Row, Row]]
    """From each channel's pixels to those of the reference channel."""
    sizes: dict[Channel, tuple[int, int]] = {}
    """The width and height of each channel's frames, where known: a homography holds for one resolution only."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(np.linalg.matrix_rank(matrix) < 3 for matrix in self.homographies.values()):
            raise ValueError("a homography has no inverse")
        return self


class Cropping(Settings):
    channels: Annotated[tuple[ModelChannel, ...], Field(min_length=1)] = ("color",)
    size: Annotated[int, Field(ge=16, le=1024)] = 128
    views: Annotated[tuple[View, ...], Field(min_length=1, max_length=8)] = (View(),)
    clip: Annotated[int, Field(ge=1, le=128)] = 1
    """Consecutive frames that are scored together."""
    registration: Registration | None = None
    unit_free: bool = True
    """Whether a flat surface gives one crop in any units. In models of format 1 it depends on the type of the data."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(self.channels)) < len(self.channels):
            raise ValueError("a channel is named twice")
        if self.clip > 1 and len(self.views) > 1:
            raise ValueError("a clip of several frames has one view")
        return self

    @property
    def planes(self) -> tuple[str, ...]:
        """The names of the last axis of a crop."""
        return tuple(
            plane
            for channel in self.channels
            for plane in (("red", "green", "blue") if channel == "color" else (channel,))
        )

    @property
    def sensors(self) -> tuple[Channel, ...]:
        """The channels that a capture must bring."""
        return tuple(dict.fromkeys("color" if channel == "gray" else channel for channel in self.channels))

    @property
    def shape(self) -> tuple[int, int, int, int]:
        """The shape of one sample's crops: views or frames, rows, columns, planes."""
        return len(self.views) * self.clip, self.size, self.size, len(self.planes)
