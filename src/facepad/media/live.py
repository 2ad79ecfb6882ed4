"""Cameras and network streams."""

import threading
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing, nullcontext, suppress
from functools import partial
from time import monotonic
from urllib.parse import urlsplit

import cv2

from facepad.errors import InputError
from facepad.media import limits
from facepad.media.frames import Decoding, Frame, Plane, naming
from facepad.media.planes import as_plane

_SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https")
_STREAM_OPTIONS = {
    # Neither local files nor playlists, which would let the server choose what is opened next.
    "protocol_whitelist": ",".join((*_SCHEMES, "tcp", "tls", "udp", "rtp")),
    "format_whitelist": "rtsp,mpjpeg,mjpeg,jpeg_pipe,mpegts,flv,live_flv,mov,matroska,avi,h264,hevc",
    "analyzeduration": "500000",
}
# A lost UDP packet smears the picture until the next key frame.
_RTSP_OPTIONS = _STREAM_OPTIONS | {"rtsp_flags": "prefer_tcp"}
_CLOSING_SECONDS = 1.0

# Frames wait unconverted, since most may be dropped.
_Captures = Generator[Callable[[], Plane], None, None]


def live_frames(source: int | str) -> Generator[Frame, None, None]:
    """The newest colour frame of a camera (by number) or a stream (by URL), whenever the caller is ready for one.

    `index` counts dropped frames too, and `time` is of arrival. Ends when the stream does. Raises InputError when the
    source cannot be opened, breaks off or falls silent. Closing the generator releases the camera.
    """
    if isinstance(source, int) or source.isdecimal():
        name, captures = f"camera {source}", _camera_captures(int(source))
    else:
        name, captures = _without_secrets(source), _stream_captures(source)
    with naming(name), closing(_Newest(captures)) as newest:
        capture = newest.take()
        if capture is None:
            raise InputError("it ended before its first frame. Check the address.")
        while capture:
            index, time, convert = capture
            pixels, factor = convert()
            yield Frame({"color": pixels}, index, time, float(factor))
            capture = newest.take()


class _Newest:
    """Drains a source on a thread of its own, and keeps only the last capture."""

    def __init__(self, captures: _Captures) -> None:
        self._waiting: deque[tuple[int, float, Callable[[], Plane]]] = deque(maxlen=1)
        self._changed = threading.Condition()
        self._ended = False
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._drain, args=(captures,), name="facepad-live", daemon=True)
        self._thread.start()

    def take(self) -> tuple[int, float, Callable[[], Plane]] | None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._waiting or self._ended, limits.STREAM_TIMEOUT_SECONDS):
                raise InputError(f"no frame came for {limits.STREAM_TIMEOUT_SECONDS:g} s. Check the connection.")
            if self._waiting:
                return self._waiting.pop()
        if self._error:
            raise self._error
        return None

    def close(self) -> None:
        self._ended = True
        self._thread.join(_CLOSING_SECONDS)

    def _drain(self, captures: _Captures) -> None:
        try:
            with closing(captures):
                for index, convert in enumerate(captures):
                    if index == 0:
                        start = monotonic()
                    with self._changed:
                        if self._ended:
                            return
                        self._waiting.append((index, monotonic() - start, convert))
                        self._changed.notify()
        except Exception as error:
            self._error = error
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify()


def _camera_captures(number: int) -> _Captures:
    camera = cv2.VideoCapture(number)
    try:
        if not camera.isOpened():
            raise InputError("it cannot be opened. Check that it is plugged in, allowed, and not in use elsewhere.")
        while (pixels := camera.read()[1]) is not None:
            yield partial(as_plane, pixels, Decoding("color", "bgr"))
        raise InputError("it stopped giving frames. Check its cable.")
    finally:
        camera.release()


def _stream_captures(url: str) -> _Captures:
    import av

    from facepad.media.video_frames import FrameConverter, decoder_options, video_stream

    # FFmpeg's own time-out only frees this thread: the caller has given up by then.
    timeout = limits.STREAM_TIMEOUT_SECONDS + _CLOSING_SECONDS
    options = _RTSP_OPTIONS if urlsplit(url).scheme.startswith("rtsp") else _STREAM_OPTIONS
    decoding = Decoding("color")
    try:
        with av.open(
            url, options=decoder_options(decoding.limits), container_options=options, timeout=timeout
        ) as container:
            stream = video_stream(container, decoding.limits)
            converter = FrameConverter(stream, decoding)
            # An MJPEG stream ends on the boundary of a part that never comes.
            with suppress(av.InvalidDataError) if container.format.name == "mpjpeg" else nullcontext():
                for packet in container.demux(stream):
                    # A stream mends itself at its next key frame.
                    with suppress(av.InvalidDataError):
                        whole = [frame for frame in packet.decode() if not frame.is_corrupt]
                        yield from (partial(converter.plane, frame) for frame in whole)
    except av.FFmpegError as error:
        # FFmpeg's error repeats the URL, password and all.
        raise InputError(
            f"it gives no video ({error.strerror}). Check the address and the login; playlists are not followed."
        ) from None


def _without_secrets(url: str) -> str:
    """The URL as it may be shown, if it is one that may be opened."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in _SCHEMES and parts.hostname:
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    raise InputError(f"A camera is a number such as 0, or a URL that begins with {'://, '.join(_SCHEMES)}://.")
