"""The bytes of a file or an upload, and the format that they begin with."""

import io
import re
import stat
from pathlib import Path
from typing import BinaryIO

from facepad.errors import InputError
from facepad.media.limits import MAX_FILE_BYTES, MAX_PICTURE_BYTES, check_limit

Content = Path | bytes

CUT_SHORT = "its end is cut short or damaged. Copy or save it again."

PICTURE_SIGNATURES = {
    "jpeg": rb"\xff\xd8\xff",
    "png": rb"\x89PNG",
    "webp": rb"RIFF....WEBP",
    "gif": rb"GIF8[79]a",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "bmp": rb"BM",
    "netpbm": rb"P[2356]\s",
    "avif": rb"....ftyp(?:....){0,8}?avi[fs]",
    "heif": rb"....ftyp(?:hei[cxms]|hev[cx]|mif1|msf1)",
}
_SIGNATURES = PICTURE_SIGNATURES | {
    "npy": rb"\x93NUMPY",
    "hdf5": rb"\x89HDF",
    # Videos go by the name of FFmpeg's demuxer.
    "mov": rb"....(?:ftyp|moov|mdat|wide|free|skip)",
    "matroska": rb"\x1a\x45\xdf\xa3",
    "avi": rb"RIFF....AVI ",
    "asf": rb"\x30\x26\xb2\x75",
    "flv": rb"FLV\x01",
    "mpeg": rb"\0\0\x01\xba",
    "mpegts": rb"(?:G.{187}){3}|(?:....G.{187}){3}",
}
_HEAD_BYTES = 3 * 192


def open_content(content: Content) -> BinaryIO:
    return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")


def size_of(content: Content) -> int:
    return len(content) if isinstance(content, bytes) else content.stat().st_size


def picture_bytes(content: Content) -> bytes:
    check_limit(size_of(content), MAX_PICTURE_BYTES, "bytes")
    return content if isinstance(content, bytes) else content.read_bytes()


def format_of(content: Content) -> str:
    """The format by the first bytes alone, so that no decoder but that format's ever sees the file."""
    try:
        # Opening a pipe or a device could wait for ever.
        if isinstance(content, Path) and not stat.S_ISREG(content.stat().st_mode):
            raise InputError("it is a folder or a device. Name a picture or video file.")
        with open_content(content) as file:
            head = file.read(_HEAD_BYTES)
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the path.") from error
    if not head:
        raise InputError("it is empty. Copy or save it again.")
    check_limit(size_of(content), MAX_FILE_BYTES, "bytes")
    for name, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return name
    raise InputError("it is not a picture or video in a format that facepad reads. Save it as JPEG, PNG or MP4.")
