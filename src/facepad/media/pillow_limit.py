"""Pillow refuses the header of a 200-megapixel JPEG. Its limit is process-wide, so it is raised only briefly."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image

from facepad.errors import LimitError
from facepad.media.limits import MAX_JPEG_PIXELS

# Never held while a header is read: a padded one takes seconds, and would hold up every other picture.
_lock = threading.Lock()
_found: list[int | None] = []
"""The limit that each present reader found. The first is the program's own."""


@contextmanager
def room_for_large_jpegs() -> Iterator[None]:
    with _lock:
        _found.append(limit := Image.MAX_IMAGE_PIXELS)
        Image.MAX_IMAGE_PIXELS = limit and max(limit, MAX_JPEG_PIXELS)
    try:
        yield
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise LimitError(f"it has more than {MAX_JPEG_PIXELS:,} pixels. Use a smaller copy.") from None
    finally:
        with _lock:
            Image.MAX_IMAGE_PIXELS = _found.pop()
