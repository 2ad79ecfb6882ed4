"""Cameras that are plugged in."""

from functools import partial
from time import monotonic, sleep

import cv2

from facepad.media.cameras.captures import Capture, Captures, ConnectionLost
from facepad.media.frames import Decoding
from facepad.media.planes import as_plane

UNPLUGGED_AFTER_SECONDS = 2.0
_RETRY_SECONDS = 0.02


def webcam_captures(number: int) -> Captures:
    """Opens the camera at once, on the caller's thread: macOS asks for permission only from the main one."""
    camera = cv2.VideoCapture(number)
    if not camera.isOpened():
        camera.release()
        raise ConnectionLost("it cannot be opened. Check that it is plugged in, allowed, and not in use elsewhere.")
    return _read(camera)


def _read(camera: cv2.VideoCapture) -> Captures:
    count, last_frame = 0, monotonic()
    try:
        while True:
            if (pixels := camera.read()[1]) is not None:
                last_frame = monotonic()
                yield Capture(count, last_frame, partial(as_plane, pixels, Decoding("color", "bgr")))
                count += 1
            elif count and monotonic() - last_frame > UNPLUGGED_AFTER_SECONDS:
                raise ConnectionLost("it stopped giving frames. Check its cable.")
            else:
                sleep(_RETRY_SECONDS)
                yield None
    finally:
        camera.release()
