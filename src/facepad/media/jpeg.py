"""A JPEG's header and pixels, at sizes that Pillow refuses unless its process-wide limit is raised."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from facepad.errors import InputError
from facepad.media.content import CUT_SHORT

# Padding, restarts and the other markers that have no segment are passed over, as libjpeg does.
_SEGMENT = re.compile(rb"\xff([^\x00\x01\xd0-\xd9\xff])(..)", re.DOTALL)
_STARTS_OF_FRAME = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_START_OF_SCAN = 0xDA
# Huffman and quantisation tables, the restart interval, JFIF and comments.
_PLAIN_SEGMENTS = frozenset({0xC4, 0xDB, 0xDD, 0xE0, 0xFE})
# Despite their names, these set only the scale.
_REDUCED_BY = {
    1: 0,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
}


@dataclass(frozen=True)
class Header:
    width: int
    height: int
    planes: int
    is_plain: bool
    """It is 8-bit gray or colour with no profile or orientation, as the frames of a webcam are."""
    as_one_pixel: bytes
    """A copy that claims to have one pixel, so that Pillow will read the metadata."""


def read_header(encoded: bytes) -> Header:
    place, end, has_metadata = 0, len(encoded), False
    for marker, start, stop in _segments(encoded):
        if marker == _START_OF_SCAN:
            end = stop
            break
        if marker not in _STARTS_OF_FRAME:
            has_metadata |= marker not in _PLAIN_SEGMENTS
        elif place:
            raise InputError(CUT_SHORT)
        else:
            place = start
    # The ending is searched for, since phones append data. The header may hold a thumbnail with an ending of its own.
    if not place or encoded.rfind(b"\xff\xd9") < end:
        raise InputError(CUT_SHORT)
    bits, height, width, planes = struct.unpack_from(">BHHB", encoded, place)
    if not (width and height):
        raise InputError(CUT_SHORT)
    is_plain = bits == 8 and planes in (1, 3) and not has_metadata
    return Header(width, height, planes, is_plain, encoded[: place + 1] + b"\0\1\0\1" + encoded[place + 5 : end])


def decode(encoded: bytes, factor: int = 1, is_gray: bool = False) -> np.ndarray:
    """OpenCV decodes straight into an array, which spares Pillow's copies: a third of the time."""
    planes = cv2.IMREAD_GRAYSCALE if is_gray else cv2.IMREAD_COLOR
    flags = planes | cv2.IMREAD_IGNORE_ORIENTATION | _REDUCED_BY[factor]
    pixels = cv2.imdecode(np.frombuffer(encoded, np.uint8), flags)
    if pixels is None:
        raise InputError(CUT_SHORT)
    # IMREAD_COLOR_RGB came with OpenCV 4.11, and a user may have put their own, older cv2 back.
    return pixels if is_gray else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, pixels)


def _segments(encoded: bytes) -> Iterator[tuple[int, int, int]]:
    """Each marker, with where its content starts and ends."""
    end = 0
    while segment := _SEGMENT.search(encoded, end):
        end = segment.start(2) + max(int.from_bytes(segment[2]), 2)
        yield segment[1][0], segment.end(), end
