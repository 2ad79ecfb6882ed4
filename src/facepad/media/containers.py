"""Whether a video file is all there, by its container's own structure. FFmpeg often ends quietly at a cut."""

import struct
from typing import BinaryIO

from facepad.media import limits
from facepad.media.content import Content, open_content, size_of

_SEGMENT = 0x18538067
_CLUSTER = 0x1F43B675
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_ASF_HEAD_BYTES = 2**16
_FLV_TAG_HEADER_BYTES = 11
# Every frame comes with some blocks of sound.
_MOST_PARTS = 8 * limits.MAX_FRAMES


def is_whole(content: Content, demuxer: str) -> bool:
    end = size_of(content)
    if demuxer == "mpegts":
        return end % 188 == 0 or end % 192 == 0
    check = {"matroska": _matroska, "mov": _mov, "asf": _asf, "flv": _flv}.get(demuxer)
    with open_content(content) as file:
        return check is None or check(file, end)


def _mov(file: BinaryIO, end: int) -> bool:
    """No box of frames runs past the end. Phones append data of their own, which need not be a box."""
    start = 0
    for _ in range(_MOST_PARTS):
        file.seek(start)
        header = file.read(16)
        if len(header) < 8:
            return False
        size, name, long_size = struct.unpack(">I4sQ", header.ljust(16, b"\0"))
        size = long_size if size == 1 else size
        start += size
        if size < 8 or start >= end:
            return start <= end or name not in (b"moof", b"mdat")
    return False


def _asf(file: BinaryIO, end: int) -> bool:
    """The header states the file's size, or 0 if it was broadcast."""
    _, _, properties = file.read(_ASF_HEAD_BYTES).partition(_ASF_FILE_PROPERTIES)
    return int.from_bytes(properties[24:32], "little") <= end


def _flv(file: BinaryIO, end: int) -> bool:
    """Each tag is followed by its size, which the last tag must confirm."""
    file.seek(end - 4)
    size = int.from_bytes(file.read(4))
    file.seek(max(0, end - 4 - size))
    return int.from_bytes(file.read(4)[1:]) + _FLV_TAG_HEADER_BYTES == size


def _matroska(file: BinaryIO, end: int) -> bool:
    """Stepping from element to element, into segments and clusters, arrives exactly at the end."""
    for _ in range(_MOST_PARTS):
        if file.tell() >= end:
            return file.tell() == end
        name, coded_size = _coded_number(file), _coded_number(file)
        if not name or not coded_size:
            return False
        marker = 1 << coded_size.bit_length() - 1
        size = coded_size - marker
        is_open_ended = size == marker - 1
        if not is_open_ended and file.tell() + size > end:
            return False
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
