"""How large an input may be. Sizes are checked from headers, before any pixel is decoded."""

from dataclasses import dataclass

from facepad.errors import InputError, LimitError

MAX_PICTURE_BYTES = 256 * 2**20
MAX_FILE_BYTES = 8 * 2**30
"""For videos and stored arrays, which are read a frame at a time."""
MAX_CHUNK_BYTES = 64 * 2**20
"""For one chunk of an HDF5 dataset, which is inflated whole."""

MAX_PIXELS = 85_000_000
MAX_JPEG_PIXELS = 210_000_000
"""Higher than for other pictures: phones take 200 megapixels, and a JPEG is reduced while it is decoded."""
MAX_VIDEO_PIXELS = 36_000_000
"""Per frame: 8K fits."""
MAX_ANIMATION_PIXELS = 1_000_000_000
"""Over all frames of an animated picture, where reaching one frame means decoding all before it."""
MAX_SLOW_PIXELS = 2_500_000
"""For the rare encodings that Pillow decodes in Python, such as run-length BMP and PPM as text."""
MAX_ELONGATION = 10_000
"""The long side in short sides. The time of a search for faces grows with it, however few the pixels."""

MAX_FRAMES = 250_000
MAX_SECONDS = 3600

STREAM_TIMEOUT_SECONDS = 10.0
STREAM_OPENING_SECONDS = 45.0
"""Until the first frame. A stream starts at a key frame, and some cameras send only a few of those a minute."""


def check_limit(amount: float, limit: int, unit: str) -> None:
    if amount > limit:
        raise LimitError(f"it has {amount:,.0f} {unit}, past the limit of {limit:,}. Use a smaller or shorter copy.")


@dataclass(frozen=True)
class Limits:
    """The limits that a caller may tighten. The defaults suit one's own files."""

    pixels: int = MAX_PIXELS
    jpeg_pixels: int = MAX_JPEG_PIXELS
    video_pixels: int = MAX_VIDEO_PIXELS
    animation_pixels: int = MAX_ANIMATION_PIXELS
    elongation: int = MAX_ELONGATION
    frames: int = MAX_FRAMES
    seconds: int = MAX_SECONDS

    def check_length(self, frames: int) -> None:
        if frames == 0:
            raise InputError("it holds no frames, so it is empty or cut short. Record or save it again.")
        check_limit(frames, self.frames, "frames")

    def check_shape(self, width: int, height: int) -> None:
        if max(width, height) > self.elongation * min(width, height):
            raise LimitError(
                f"it is over {self.elongation:,} times as long as it is wide. Cut out the part with the face."
            )

    def check_animation(self, pixels: int) -> None:
        check_limit(pixels, self.animation_pixels, "pixels in all its frames")


DEFAULT_LIMITS = Limits()
