"""A JPEG's header and pixels, at sizes that Pillow refuses unless its process-wide limit is raised."""

import io
import re
import struct
from dataclasses import dataclass

import cv2
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from facepad.errors import InputError
from facepad.media.content import CUT_SHORT

# Padding, restarts and the other markers that have no segment are passed over, as libjpeg does.
_SEGMENT = re.compile(rb"\xff([^\x00\x01\xd0-\xd9\xff])(..)", re.DOTALL)
_STARTS_OF_FRAME = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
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
    metadata: JpegImageFile
    """Pillow's reading of a copy that claims to have one pixel: good for the mode, the profile and EXIF."""


def read_header(encoded: bytes) -> Header:
    place = _place_of_size(encoded)
    height, width = struct.unpack_from(">HH", encoded, place)
    stream = io.BytesIO(b"".join([encoded[:place], b"\0\1\0\1", memoryview(encoded)[place + 4 :]]))
    metadata = JpegImageFile(stream)
    # The ending is searched for, since phones append data. The header may hold a thumbnail with an ending of its own.
    if not (width and height) or metadata.size != (1, 1) or encoded.rfind(b"\xff\xd9") < stream.tell():
        raise InputError(CUT_SHORT)
    return Header(width, height, metadata)


def decode(encoded: bytes, factor: int = 1, is_gray: bool = False) -> np.ndarray:
    """OpenCV decodes straight into an array, which spares Pillow's copies: a third of the time."""
    planes = cv2.IMREAD_GRAYSCALE if is_gray else cv2.IMREAD_COLOR
    flags = planes | cv2.IMREAD_IGNORE_ORIENTATION | _REDUCED_BY[factor]
    pixels = cv2.imdecode(np.frombuffer(encoded, np.uint8), flags)
    if pixels is None:
        raise InputError(CUT_SHORT)
    # IMREAD_COLOR_RGB came with OpenCV 4.11, and a user may have put their own, older cv2 back.
    return pixels if is_gray else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, dst=pixels)


def _place_of_size(encoded: bytes) -> int:
    place = 0
    while segment := _SEGMENT.search(encoded, place):
        if segment[1][0] in _STARTS_OF_FRAME:
            return segment.end() + 1
        place = segment.start(2) + max(int.from_bytes(segment[2]), 2)
    raise InputError(CUT_SHORT)
