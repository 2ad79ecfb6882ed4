"""Whether a Matroska or WebM file is all there. FFmpeg ends quietly at damage, and browsers state no duration."""

from typing import BinaryIO

from facepad.media import limits
from facepad.media.content import Content, open_content, size_of

_SEGMENT = 0x18538067
_CLUSTER = 0x1F43B675
# Every frame comes with some blocks of sound.
_MOST_ELEMENTS = 8 * limits.MAX_FRAMES


def is_whole_matroska(content: Content) -> bool:
    """Step from element to element, into segments and clusters, and arrive exactly at the end of the file."""
    end = size_of(content)
    with open_content(content) as file:
        elements = 0
        while file.tell() < end:
            elements += 1
            limits.check_limit(elements, _MOST_ELEMENTS, "blocks or more")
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
    return True


def _coded_number(file: BinaryIO) -> int:
    """An EBML number with its marker bit, whose place in the first byte gives the length; 0 if there is none."""
    first = file.read(1)
    if first in (b"", b"\0"):
        return 0
    following = 8 - first[0].bit_length()
    rest = file.read(following)
    return int.from_bytes(first + rest) if len(rest) == following else 0
