"""Which pages of a TIFF are frames, and the float pages that Pillow cannot decode."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags

from facepad.errors import InputError
from facepad.media.content import CUT_SHORT
from facepad.media.frames import Decoding, Plane, Track
from facepad.media.limits import check_limit
from facepad.media.planes import as_plane

Tag = ExifTags.Base
Tags = Mapping[int, Any]

_REDUCED_OR_MASK = 0b101
_FLOAT = 3
_SEPARATE_PLANES = 2


def frame_pages(pages: Iterable[Tags]) -> list[int]:
    """The numbers of the pages that are not thumbnails or masks. Not every writer marks its thumbnails."""
    found = [(tags.get(Tag.NewSubfileType, 0) & _REDUCED_OR_MASK, _pixels(tags)) for tags in pages]
    sizes = {number: pixels for number, (is_extra, pixels) in enumerate(found) if not is_extra} or {0: 0}
    return [number for number, pixels in sizes.items() if pixels >= next(iter(sizes.values()))]


def float_track(encoded: bytes, decoding: Decoding) -> Track | None:
    """None unless the TIFF holds floats."""
    directories = _directories(encoded)
    first = next(directories, None)
    if first is None or _FLOAT not in first.get(Tag.SampleFormat, ()):
        return None
    pages = [first]
    for tags in directories:
        pages.append(tags)
        decoding.limits.check_length(len(pages))
    numbers = frame_pages(pages)
    for number in numbers:
        _check_page(pages[number], decoding)
    decoding.limits.check_animation(sum(_pixels(pages[number]) for number in numbers))

    def read(positions: Sequence[int]) -> Iterator[Plane]:
        for position in positions:
            yield as_plane(_decode(encoded, numbers[position]), replace(decoding, color="rgb"))

    return Track(read, len(numbers), is_video=len(numbers) > 1)


def _directories(encoded: bytes) -> Iterator[Tags]:
    from PIL.TiffImagePlugin import ImageFileDirectory_v2

    file = io.BytesIO(encoded)
    header = file.read(16 if b"+" in encoded[2:4] else 8)  # BigTIFF's is longer.
    offset, visited = ImageFileDirectory_v2(header).next, set()
    while offset and offset not in visited:
        visited.add(offset)
        tags = ImageFileDirectory_v2(header)
        file.seek(offset)
        tags.load(file)
        if Tag.ImageWidth not in tags or Tag.ImageLength not in tags:
            raise InputError(CUT_SHORT)
        yield tags
        offset = tags.next


def _pixels(tags: Tags) -> int:
    return tags[Tag.ImageWidth] * tags[Tag.ImageLength]


def _check_page(tags: Tags, decoding: Decoding) -> None:
    planes = tags.get(Tag.SamplesPerPixel, 1)
    # OpenCV would take separate planes for interleaved ones, without a word.
    is_separate = planes > 1 and tags.get(Tag.PlanarConfiguration) == _SEPARATE_PLANES
    if is_separate or planes not in (1, 3, 4) or not set(tags[Tag.BitsPerSample]) <= {32, 64}:
        raise InputError("its floats are in a rare layout. Save them with 32 bits, as gray or as interleaved RGB.")
    tile = tags.get(Tag.TileWidth, 0) * tags.get(Tag.TileLength, 0)
    # The limit allows for four bytes a pixel, and these may have thirty-two.
    limit = decoding.limits.pixels * 32 // (planes * tags[Tag.BitsPerSample][0])
    check_limit(max(_pixels(tags), tile), limit, "pixels")


def _decode(encoded: bytes, page: int) -> np.ndarray:
    """Upright, and in RGB order."""
    _, pages = cv2.imdecodemulti(np.frombuffer(encoded, np.uint8), cv2.IMREAD_UNCHANGED, range=(page, page + 1))
    if not pages:
        raise InputError(CUT_SHORT)
    return np.atleast_3d(pages[0])[..., 2::-1]
