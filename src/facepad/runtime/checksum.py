"""The checksum that ends a model file. A damaged weight is still a number, so nothing else would notice it."""

import zlib

from facepad.errors import InputError

# The protobuf encoding of one more entry of the ONNX metadata, so that any runtime still reads the file.
_HEAD = b"\x72\x19\x0a\x0dfacepad_crc32\x12\x08"
_LENGTH = len(_HEAD) + 8


def with_checksum(content: bytes) -> bytes:
    return content + _ending(content)


def _has_checksum(content: bytes) -> bool:
    return content[-_LENGTH:].startswith(_HEAD)


def verify_checksum(content: bytes, origin: str) -> None:
    """Run before the graph is parsed. Only the card can then tell whether a checksum should have been there."""
    if _has_checksum(content) and content[-_LENGTH:] != _ending(memoryview(content)[:-_LENGTH]):
        raise InputError(f"{origin}: the model is damaged or was edited: its checksum is wrong. Copy it again.")


def require_checksum(content: bytes, file_format: int, origin: str) -> None:
    """Files of format 1 have none."""
    if file_format > 1 and not _has_checksum(content):
        raise InputError(f"{origin}: the model is damaged or was edited: its checksum is missing. Copy it again.")


def _ending(content: bytes | memoryview) -> bytes:
    # Whoever can change the file on purpose can change any digest too, so a slower one would buy nothing.
    return _HEAD + b"%08x" % zlib.crc32(content)
