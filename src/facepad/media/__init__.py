"""Pictures, videos, arrays and cameras, decoded to upright frames."""

from facepad.media.folders import find_media
from facepad.media.frames import ColorOrder, Frame
from facepad.media.limits import (
    MAX_FILE_BYTES,
    MAX_FRAMES,
    MAX_JPEG_PIXELS,
    MAX_PICTURE_BYTES,
    MAX_PIXELS,
    MAX_SECONDS,
    MAX_VIDEO_PIXELS,
)
from facepad.media.live import live_frames
from facepad.media.recordings import Recording, Source, open_recording, stored_markers

__all__ = [
    "MAX_FILE_BYTES",
    "MAX_FRAMES",
    "MAX_JPEG_PIXELS",
    "MAX_PICTURE_BYTES",
    "MAX_PIXELS",
    "MAX_SECONDS",
    "MAX_VIDEO_PIXELS",
    "ColorOrder",
    "Frame",
    "Recording",
    "Source",
    "find_media",
    "live_frames",
    "open_recording",
    "stored_markers",
]
