"""Whether a video file is all there, by its container's own structure. FFmpeg often ends quietly at a cut."""

import struct
from collections.abc import Callable
from functools import partial
from typing import BinaryIO

from facepad.media.content import Content, open_content, size_of
from facepad.media.limits import Limits

_SEGMENT = 0x18538067
_CLUSTER = 0x1F43B675
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_ASF_HEAD_BYTES = 2**16
_FLV_TAG_HEADER_BYTES = 11
_BOXES_OF_FRAMES = (b"moof", b"mdat")
# Every frame comes with some blocks of sound.
_PARTS_PER_FRAME = 8
# An upload may add a line ending, and a browser ends each chunk on the first byte of the next. Neither holds a frame.
_MOST_STRAY_BYTES = 4


def is_whole(content: Content, demuxer: str, limits: Limits) -> bool:
    most_parts = _PARTS_PER_FRAME * limits.frames
    checks: dict[str, Callable[[BinaryIO, int], bool]] = {
        "matroska": partial(_matroska, most_parts=most_parts),
        "mov": partial(_mov, most_parts=most_parts),
        "asf": _asf,
        "flv": _flv,
        "mpegts": _mpegts,
    }
    with open_content(content) as file:
        return demuxer not in checks or checks[demuxer](file, size_of(content))


def _mov(file: BinaryIO, end: int, most_parts: int) -> bool:
    """No box of frames runs past the end. Phones append data of their own, which need not be a box."""
    start = 0
    for _ in range(most_parts):
        file.seek(start)
        header = file.read(16)
        if len(header) < 8:
            return len(header) <= _MOST_STRAY_BYTES or not any(box.startswith(header[4:]) for box in _BOXES_OF_FRAMES)
        size, name, long_size = struct.unpack(">I4sQ", header.ljust(16, b"\0"))
        size = long_size if size == 1 else size
        start += size
        if size < 8 or start >= end:
            return start <= end or name not in _BOXES_OF_FRAMES
    return False


def _asf(file: BinaryIO, end: int) -> bool:
    """The header states the file's size, or 0 if it was broadcast."""
    _, _, properties = file.read(_ASF_HEAD_BYTES).partition(_ASF_FILE_PROPERTIES)
    return int.from_bytes(properties[24:32], "little") <= end


def _flv(file: BinaryIO, end: int) -> bool:
    """Each tag is followed by its size, which the last tag must confirm."""
    for tag_end in range(end - 4 - _MOST_STRAY_BYTES, end - 3):
        file.seek(tag_end)
        size = int.from_bytes(file.read(4))
        file.seek(max(0, tag_end - size))
        if int.from_bytes(file.read(4)[1:]) + _FLV_TAG_HEADER_BYTES == size:
            return True
    return False


def _mpegts(file: BinaryIO, end: int) -> bool:
    """Packets have 188 bytes and begin with G. Camcorders put four more before each."""
    stray = end % (188 if file.read(3 * 188)[::188] == b"GGG" else 192)
    file.seek(end - stray)
    return stray <= _MOST_STRAY_BYTES and file.read(1) != b"G"


def _matroska(file: BinaryIO, end: int, most_parts: int) -> bool:
    """Stepping from element to element, into segments and clusters, arrives at the end."""
    for _ in range(most_parts):
        if end - file.tell() <= _MOST_STRAY_BYTES:
            return True
        name, coded_size = _coded_number(file), _coded_number(file)
        if not name or not coded_size:
            return False
        marker = 1 << coded_size.bit_length() - 1
        size = coded_size - marker
        is_open_ended = size == marker - 1
        if not is_open_ended and file.tell() + size > end:
            return False
        if name == _SEGMENT and not is_open_ended:
            end = file.tell() + size
        if name not in (_SEGMENT, _CLUSTER):
            file.seek(size, 1)
    return False


def _coded_number(file: BinaryIO) -> int:
    """An EBML number with its marker bit, whose place in the first byte gives the length; 0 if there is none."""
    first = file.read(1)
    if first in (b"", b"\0"):
        return 0
    following = 8 - first[0].bit_length()
    rest = file.read(following)
    return int.from_bytes(first + rest) if len(rest) == following else 0
