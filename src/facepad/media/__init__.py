"""Pictures, videos, arrays and cameras, decoded to upright frames."""

from facepad.installation import warn_if_opencv_lost_its_windows
from facepad.media.folders import find_media
from facepad.media.frames import ColorOrder, Frame
from facepad.media.limits import DEFAULT_LIMITS, Limits
from facepad.media.live import live_frames
from facepad.media.recordings import Recording, Source, open_recording, stored_markers

warn_if_opencv_lost_its_windows()

__all__ = [
    "DEFAULT_LIMITS", "ColorOrder", "Frame", "Limits", "Recording", "Source", "find_media", "live_frames",
    "open_recording", "stored_markers",
]  # fmt: skip
