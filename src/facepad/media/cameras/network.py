"""Network streams. One thread receives and another decodes, so that no backlog can hide in the socket."""

import logging
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import monotonic

import av
from av.container import InputContainer

from facepad.errors import InputError
from facepad.media import limits
from facepad.media.cameras.address import SCHEMES, Address
from facepad.media.cameras.captures import CLOSING_SECONDS, Capture, Captures, ConnectionLost
from facepad.media.cameras.certificates import certificate_fault, tls_options
from facepad.media.cameras.clock import StreamClock
from facepad.media.cameras.packets import Packets
from facepad.media.frames import Decoding
from facepad.media.video_frames import FrameConverter, decoder_options, video_stream

logger = logging.getLogger(__name__)

LATE_SECONDS = 2.0
"""A backlog on the camera's side that has not cleared in this time is shed by connecting again."""

_OPTIONS = {
    # Neither local files nor playlists, which would let the server choose what is opened next.
    "protocol_whitelist": ",".join((*SCHEMES, "tcp", "tls", "udp", "rtp")),
    "format_whitelist": "rtsp,mpjpeg,mjpeg,jpeg_pipe,mpegts,flv,live_flv,mov,matroska,avi,h264,hevc",
    "analyzeduration": "500000",
}
# A lost UDP packet smears the picture until the next key frame.
_RTSP_OPTIONS = _OPTIONS | {"rtsp_flags": "prefer_tcp"}
# FFmpeg numbers the frames of the other formats at an assumed rate.
_TIMED_FORMATS = {"rtsp", "mpegts", "flv", "live_flv", "mov", "matroska"}
_MJPEG_TAIL_BYTES = 1024
_POLL_SECONDS = 0.1
_DECODING = Decoding("color")


def stream_captures(address: Address, ca_file: Path | None) -> Captures:
    options = (_RTSP_OPTIONS if address.scheme.startswith("rtsp") else _OPTIONS) | tls_options(address, ca_file)
    return _decode(address, options, ca_file)


def _decode(address: Address, options: dict[str, str], ca_file: Path | None) -> Captures:
    container = _open(address, options, ca_file)
    try:
        stream = video_stream(container, _DECODING.limits)
        decoder, converter = stream.codec_context, FrameConverter(stream, _DECODING)
    except BaseException:
        container.close()
        raise
    # From here on only the receiver touches the container. The decoder does not depend on it.
    receiver = _Receiver(container, stream)
    packets, number, warned = receiver.packets, 0, False
    try:
        while not packets.exhausted:
            if (arrival := packets.take(_POLL_SECONDS)) is not None:
                if arrival.dropped_before:
                    decoder.flush_buffers()
                    number += arrival.dropped_before
                for frame in _whole_frames(decoder, arrival.packet):
                    captured = receiver.clock.captured(frame.time, arrival.time)
                    yield Capture(number, captured, partial(converter.plane, frame))
                    number += 1
            if packets.overran and not warned:
                logger.warning("Decoding cannot keep up with %s, and skips. Choose a smaller stream of it.", address)
                warned = True
            yield None
    finally:
        receiver.close()
    if receiver.error:
        raise receiver.error


def _open(address: Address, options: dict[str, str], ca_file: Path | None) -> InputContainer:
    # FFmpeg's own time-outs only free the threads: the caller has given up by then.
    timeouts = limits.STREAM_OPENING_SECONDS + CLOSING_SECONDS, limits.STREAM_TIMEOUT_SECONDS + CLOSING_SECONDS
    try:
        return av.open(
            address.url, "r", options=decoder_options(_DECODING.limits), container_options=options, timeout=timeouts
        )
    except av.FFmpegError as error:
        cause = error.strerror
    # Raised out here, since FFmpeg's error repeats the URL, password and all, and would stay attached.
    raise ConnectionLost(
        certificate_fault(address, ca_file)
        or f"it gives no video ({cause}). Check the address and the login; playlists are not followed."
    )


def _whole_frames(decoder: av.VideoCodecContext, packet: av.Packet) -> list[av.VideoFrame]:
    # A stream mends itself at its next key frame.
    with suppress(av.FFmpegError):
        return [frame for frame in decoder.decode(packet) if not frame.is_corrupt]
    return []


class _Receiver:
    """Takes packets off the network as they come, and closes the container when it is done."""

    def __init__(self, container: InputContainer, stream: av.VideoStream) -> None:
        self.packets, self.clock = Packets(), StreamClock()
        self.error: Exception | None = None
        self._thread = threading.Thread(target=self._run, args=(container, stream), name="facepad-receive", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self.packets.end()
        self._thread.join(CLOSING_SECONDS)

    def _run(self, container: InputContainer, stream: av.VideoStream) -> None:
        try:
            with container:
                self._receive(container, stream)
        except Exception as error:
            self.error = error
        finally:
            self.packets.end()

    def _receive(self, container: InputContainer, stream: av.VideoStream) -> None:
        """Returns only when closed, or at the end of a file of stated length. A camera's stream has no proper end."""
        is_mjpeg = container.format.name == "mpjpeg"
        size = container.size or 0
        # Some MJPEG cameras state a length that they never mean to reach.
        is_file = size > 0 and not is_mjpeg
        is_timed = not is_file and not _TIMED_FORMATS.isdisjoint(container.format.name.split(","))
        cause, received = "the camera hung up", 0
        try:
            for packet in container.demux(stream):
                if self.packets.ended:
                    return
                now, stamp = monotonic(), packet.pts if packet.dts is None else packet.dts
                if is_timed and stamp is not None:
                    self.clock.note(float(stamp * packet.time_base), now)
                if self.clock.late_for > LATE_SECONDS:
                    raise ConnectionLost("its frames come late. The network is too slow for it, or its clock is.")
                self.packets.put(packet, now)
                received = max(received, (packet.pos or 0) + packet.size)
        except av.FFmpegError as error:
            cause = str(error.strerror)
        else:
            if is_file:
                return
        # A file of MJPEG ends in an error, on the boundary of a part that never comes.
        if not (is_mjpeg and size > 0 and received >= size - _MJPEG_TAIL_BYTES):
            raise (InputError if is_file else ConnectionLost)(f"it broke off ({cause}). Check the connection.")
