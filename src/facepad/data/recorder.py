"""Choosing the frames of a take that are worth keeping, and what to tell the person at the camera."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from facepad.data.takes import Take
from facepad.faces import Box, Cropper, Cropping, Detector
from facepad.faces.face import region
from facepad.media import Frame

SECONDS_APART = 0.25
_LEAST_CHANGE = 1.0
"""In gray levels, of a thumbnail small enough to average a sensor's noise away."""
_THUMBNAIL = (24, 24)
# Gray, so that a camera without colour can be recorded too.
_CROPPING = Cropping(channels=("gray",), size=32)


class Skip(NamedTuple):
    reason: str
    advice: str


_UNCHANGED = Skip("unchanged", "Move a little: the picture is the same as the last.")
_RECORDED = Skip("already_recorded", "These pictures are in the folder already. Record something new.")


def record_take(
    take: Take, frames: Iterable[Frame], detector: Detector, *, count: int, apart: float = SECONDS_APART
) -> Iterator[Skip | None]:
    """Save whole frames that show one usable face, until there are `count`. Gives None for each, or why it was skipped.

    They are saved without loss, so that a model learns from the very pixels that it will be given.
    """
    cropper = Cropper(_CROPPING, detector)
    last: Frame | None = None
    for frame in frames:
        if last and frame.time is not None and last.time is not None and frame.time - last.time < apart:
            continue
        # A large frame arrives reduced, and its face must be usable at the size at which it is saved.
        crop, pixels = cropper.crop(replace(frame, scale=1)), frame.planes["color"]
        if crop.reason:
            yield Skip(crop.reason.value, crop.reason.advice)
        elif last and crop.face and _change(last.planes["color"], pixels, crop.face.box) < _LEAST_CHANGE:
            yield _UNCHANGED
        elif take.is_recorded(png := cv2.imencode(".png", pixels[..., ::-1])[1].tobytes()):
            yield _RECORDED
        else:
            take.add(png)
            last = frame
            yield None
            if take.count >= count:
                return


def _change(before: np.ndarray, after: np.ndarray, box: Box) -> float:
    if before.shape != after.shape:
        return np.inf
    first, second = (
        cv2.resize(region(each, box), _THUMBNAIL, interpolation=cv2.INTER_AREA) for each in (before, after)
    )
    return float(cv2.absdiff(first, second).mean())
