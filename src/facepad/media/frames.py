"""What the readers give: tracks of one channel each, which are joined into frames."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import Literal

import numpy as np

from facepad.errors import FacepadError, InputError, LimitError, MissingExtraError
from facepad.media.limits import DEFAULT_LIMITS, Limits
from facepad.vocabulary import Channel

ColorOrder = Literal["rgb", "bgr"]

REDUCED_SHORT_SIDE = 600


@dataclass(frozen=True, eq=False)
class Frame:
    """One moment in every channel.

    `color` is upright, contiguous sRGB, uint8 [H, W, 3] in RGB order. Other planes are [H, W] uint8, uint16 or
    float32 with the sensor's values, 0 where it gave no number. Planes may be read-only or share the caller's memory.
    `time` is in seconds from the first frame. `scale` is original pixels per pixel of the `color` plane.
    """

    planes: dict[Channel, np.ndarray]
    index: int = 0
    time: float | None = None
    scale: float = 1.0
    captured: float | None = None
    """For a live frame, the `time.monotonic()` at which it was taken."""


Plane = tuple[np.ndarray, int]
"""The pixels of one channel of one frame, and the factor by which they were reduced."""


@dataclass(frozen=True, eq=False)
class Track:
    """One channel of a recording. `read` decodes the frames at some positions, which never go backwards."""

    read: Callable[[Sequence[int]], Iterator[Plane]]
    length: int
    is_video: bool
    times: np.ndarray | None = None
    numbers: np.ndarray | None = None
    """The frames' own numbers, in formats where some may be missing."""


@dataclass(frozen=True)
class Decoding:
    """What the caller wants from a source."""

    channel: Channel
    color: ColorOrder | None = None
    reduce: bool = True
    limits: Limits = DEFAULT_LIMITS

    def reduction(self, width: int, height: int) -> int:
        """The factor to shrink by. JPEG offers these three for free; the rest follow so that formats agree."""
        if not self.reduce or self.channel != "color":
            return 1
        return next((factor for factor in (8, 4, 2) if min(width, height) >= factor * REDUCED_SHORT_SIDE), 1)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Turn whatever goes wrong in reading an input into an InputError that names it."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"Cannot use {name}: {error}") from error
    except MissingExtraError as error:
        # One such file in a folder must not end the batch.
        raise InputError(f"Cannot use {name}: {error}") from error
    except Exception as error:
        if _is_fault_of_a_library(error):
            raise FacepadError(
                f"A library that reads {name} is broken or too old ({error}). The file may be fine. "
                "Upgrade that library, or install facepad in a new virtual environment."
            ) from error
        from PIL.Image import DecompressionBombError, DecompressionBombWarning

        if isinstance(error, DecompressionBombError | DecompressionBombWarning):
            fault = "it has more pixels than Pillow allows. Use a smaller copy."
            raise LimitError(f"Cannot use {name}: {fault}") from error
        # On damaged files the decoders raise nearly every built-in type, from SyntaxError to KeyError.
        cause = str(getattr(error, "strerror", None) or error).strip().rstrip(".")
        raise InputError(f"Cannot use {name}: it is damaged or cut short ({cause}). Copy or save it again.") from error


def _is_fault_of_a_library(error: Exception) -> bool:
    """No content of a file makes an import fail, or takes a name from a module."""
    return isinstance(error, ImportError) or (isinstance(error, AttributeError) and isinstance(error.obj, ModuleType))
