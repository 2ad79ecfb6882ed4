"""The codes that depth cameras give where they measured nothing."""

import numpy as np

# The top of 16 bits, as from a RealSense, and the same after millimetres were turned into metres.
_SIXTEEN_BIT_HOLES = (65535, 65.535)
_KINECT_HOLE = 2047
_KINECT_HIGHEST_READING = 1500


def with_holes_as_zero(depth: np.ndarray) -> np.ndarray:
    highest = depth.max()
    is_hole = np.isclose(highest, _SIXTEEN_BIT_HOLES, rtol=1e-6).any()
    if highest == _KINECT_HOLE:
        # In millimetres 2047 is a distance like any other, and then has neighbours.
        is_hole = not ((depth > _KINECT_HIGHEST_READING) & (depth < highest)).any()
    return np.where(depth == highest, 0, depth) if is_hole else depth
