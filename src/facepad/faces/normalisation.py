"""Bringing depth, infrared and thermal readings to 8 bits."""

import numpy as np

from facepad.vocabulary import Channel

DEVIATIONS: dict[Channel, int] = {"depth": 6, "infrared": 3, "thermal": 3}
"""How many median deviations on each side of the median are kept, as in Idiap's WMCA configuration."""
LEAST_READ_SHARE = 0.05
LEAST_RELIEF = 0.002
"""As a share of the distance: a millimetre at half a metre."""


def has_reading(plane: np.ndarray) -> np.ndarray:
    """False at holes: 0 or 1 in integer data, and anything but a positive number in floats such as metres."""
    return np.isfinite(plane) & (plane > 0) if plane.dtype.kind == "f" else plane > 1


def is_dead(face_region: np.ndarray) -> bool:
    """Whether a sensor gave next to nothing on the face, or one value all over it, as no working sensor does."""
    readings = face_region[has_reading(face_region)]
    return bool(readings.size <= LEAST_READ_SHARE * face_region.size or np.ptp(readings) == 0)


def normalise(plane: np.ndarray, face_region: np.ndarray, channel: Channel, unit_free: bool = True) -> np.ndarray:
    """Map the face's median to 127 and a few of its median deviations to 0..255. Holes become 0."""
    readings = face_region[has_reading(face_region)].astype(np.float32)
    median = np.median(readings)
    deviation = np.median(np.abs(readings - median))
    # A flat surface has next to no deviation. Without a floor, its noise would be stretched into a relief.
    if not unit_free:
        floor = median * 1e-3 if plane.dtype.kind == "f" else 1
    elif channel == "depth" and plane.dtype != np.uint8:
        floor = median * LEAST_RELIEF
    else:
        # These scales have no true zero, so only the sensor's own step is free of units.
        floor = deviation or min(np.diff(np.unique(readings)), default=1)
    reach = DEVIATIONS[channel] * max(deviation, floor)
    scaled = 255 * (plane.astype(np.float32) - median + reach) / (2 * reach)
    return np.where(has_reading(plane), scaled.clip(0, 255), 0).astype(np.uint8)


def as_picture(plane: np.ndarray) -> np.ndarray:
    """An RGB picture of any channel, for the face detector and for people."""
    if plane.ndim == 3:
        return plane
    if plane.dtype != np.uint8:
        finite = np.nan_to_num(plane, posinf=0, neginf=0)
        low, high = np.percentile(finite[::4, ::4], (0.5, 99.5))
        plane = ((finite - low) * (255 / max(high - low, 1e-6))).clip(0, 255).astype(np.uint8)
    return np.repeat(plane[..., None], 3, axis=2)
