"""Arrays, in memory and in .npy files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from facepad.errors import InputError
from facepad.media.content import CUT_SHORT, Content, open_content, size_of
from facepad.media.frames import Decoding, Plane, Track
from facepad.media.limits import check_limit
from facepad.media.planes import as_plane
from facepad.threads import READING_NPY

_PLANE_COUNTS = (1, 3, 4)


@dataclass(frozen=True)
class Layout:
    """What the axes of an array mean."""

    is_stack: bool
    length: int
    planes_first: bool

    @classmethod
    def of(cls, shape: tuple[int, ...], dtype: np.dtype, decoding: Decoding) -> Layout:
        if dtype.kind not in "uif":
            raise InputError(f"its values are of type {dtype}. Pixels are integers or floats.")
        is_stack = len(shape) == 4
        if len(shape) == 3 and shape[2] not in _PLANE_COUNTS:
            is_stack = shape[0] not in (_PLANE_COUNTS if decoding.channel == "color" else (1,))
            if is_stack and shape[0] in _PLANE_COUNTS and dtype == np.uint8:
                raise InputError(
                    f"its shape {shape} could be {shape[0]} frames or one colourised picture. "
                    "For frames, add a last axis of length 1."
                )
        sides = shape[1:] if is_stack else shape
        planes_first = len(sides) == 3 and sides[2] not in _PLANE_COUNTS
        if len(sides) == 3 and sides[0 if planes_first else 2] in _PLANE_COUNTS:
            sides = sides[1:] if planes_first else sides[:2]
        if len(sides) != 2 or min(sides) <= max(_PLANE_COUNTS):
            raise InputError(
                f"its shape {shape} is not clearly that of a picture. Use (height, width), with 1, 3 or 4 planes "
                "first or last, and for a video the frames before all else."
            )
        length = shape[0] if is_stack else 1
        check_limit(sides[0] * sides[1], decoding.limits.pixels, "pixels")
        decoding.limits.check_length(length)
        return cls(is_stack, length, planes_first)

    def plane(self, array: np.ndarray, position: int, decoding: Decoding) -> Plane:
        """Read one frame, from an array or from anything that is indexed like one."""
        pixels = np.asarray(array[position] if self.is_stack else array)
        return as_plane(np.moveaxis(pixels, 0, 2) if self.planes_first else pixels, decoding)


def array_track(array: np.ndarray, decoding: Decoding) -> Track:
    layout = Layout.of(array.shape, array.dtype, decoding)
    return Track(
        lambda positions: (layout.plane(array, position, decoding) for position in positions),
        layout.length,
        is_video=layout.is_stack,
    )


def npy_track(content: Content, decoding: Decoding) -> Track:
    """Only the header is parsed, so a pickle is refused unread and a stack is never loaded whole."""
    npy = np.lib.format
    with open_content(content) as file, READING_NPY:
        read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        shape, is_fortran, dtype = read_header(file)
        offset = file.tell()
    layout = Layout.of(shape, dtype, decoding)
    if offset + prod(shape) * dtype.itemsize > size_of(content):
        raise InputError(CUT_SHORT)

    def read(positions: Sequence[int]) -> Iterator[Plane]:
        for position in positions:
            # Mapped anew for each frame, so that pages already read do not pile up in memory.
            buffer = content if isinstance(content, bytes) else np.memmap(content, mode="r")
            array = np.ndarray(shape, dtype, buffer, offset, order="F" if is_fortran else "C")
            pixels, factor = layout.plane(array, position, decoding)
            yield pixels.copy(), factor

    return Track(read, layout.length, layout.is_stack)
