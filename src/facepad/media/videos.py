"""Video files. One pass over the packets times every frame; a second decodes only what the wanted frames need."""

from array import array
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

import av
import numpy as np
from av.container import InputContainer

from facepad.errors import InputError, LimitError
from facepad.media.containers import is_whole
from facepad.media.content import CUT_SHORT, Content, open_content
from facepad.media.frames import Decoding, Plane, Track
from facepad.media.limits import Limits, check_limit
from facepad.media.video_frames import FrameConverter, decoder_options, video_stream

# These store frames in the order of decoding, without the times at which to show them.
_UNTIMED_DEMUXERS = ("avi", "asf", "mpeg")
# Some encoders end on a packet or two that hold no picture of their own.
_EMPTY_PACKETS = 2
_DURATION_SLACK_SECONDS = 0.25


@dataclass(frozen=True, eq=False)
class _Index:
    stamps: np.ndarray
    """Of each frame, in the order shown and in the stream's time base."""
    entries: np.ndarray
    """For each frame, the number of the packet at which decoding can start."""
    counted: bool
    """Whether a decoded frame is known only by counting from the first, since its stamp says nothing."""


def video_track(content: Content, demuxer: str, decoding: Decoding) -> Track:
    limits = decoding.limits
    with _opened(content, demuxer, limits) as (container, stream):
        # Matroska's duration is the time at which it ends, and a clock need not start at zero.
        stated = (container.duration or 0) - max(container.start_time or 0, 0)
        check_limit(stated / av.time_base, limits.seconds, "seconds")
        index = _index(container, stream, demuxer, limits)
        times = (index.stamps - index.stamps[0]) * float(stream.time_base or 0)
    check_limit(times[-1], limits.seconds, "seconds")
    if not is_whole(content, demuxer, limits):
        raise InputError(CUT_SHORT)

    def read(positions: Sequence[int]) -> Iterator[Plane]:
        with _opened(content, demuxer, limits) as (container, stream):
            converter = FrameConverter(stream, decoding)
            # Decoders paint over damage unless told not to. H.264's marks the frame, and if told would also
            # balk at starting from some key frames.
            if stream.codec_context.name != "h264":
                stream.codec_context.options["err_detect"] = "crccheck+explode"
            # The last frame is decoded whether wanted or not: a damaged tail shows only then.
            frames = _decode(container, stream, index, [*positions, len(times) - 1])
            yield from map(converter.plane, islice(frames, len(positions)))
            next(frames)

    return Track(read, len(times), is_video=True, times=times)


@contextmanager
def _opened(content: Content, demuxer: str, limits: Limits) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    # FFmpeg gets an open file, one demuxer and no protocol, so nothing in the file can make it open anything else.
    with (
        open_content(content) as file,
        av.open(
            file,
            "r",
            format=demuxer,
            container_options={"protocol_whitelist": "none", "format_whitelist": demuxer},
            options=decoder_options(limits),
        ) as container,
    ):
        stream = video_stream(container, limits)
        if not stream.codec_context.width:
            raise LimitError(f"its frame size is missing or past the limit of {limits.video_pixels:,} pixels.")
        yield container, stream


def _index(container: InputContainer, stream: av.VideoStream, demuxer: str, limits: Limits) -> _Index:
    counted = demuxer in _UNTIMED_DEMUXERS and stream.codec_context.has_b_frames
    stamps, key_stamps, key_numbers = array("q"), array("q"), array("q")
    packets, seconds = 0, 0.0
    for packet in container.demux():
        if packet.is_corrupt:
            raise InputError(CUT_SHORT)
        stamp = packet.dts if counted or packet.pts is None else packet.pts
        if stamp is not None:
            seconds = max(seconds, float((stamp + (packet.duration or 0)) * packet.time_base))
        if packet.stream is not stream or not packet.size:
            continue
        if stamp is not None:
            if packet.is_keyframe:
                key_stamps.append(stamp)
                key_numbers.append(packets)
            # A recording that joined a stream midway begins with frames that nothing can decode.
            if key_stamps and stamp >= key_stamps[0] and not packet.is_discard:
                stamps.append(stamp)
        packets += 1
        check_limit(packets, limits.frames, "frames or more")
    if _ends_early(container, stream, demuxer, packets, seconds):
        raise InputError(CUT_SHORT)
    limits.check_length(len(stamps))
    if np.any(np.diff(key_stamps) < 0):
        raise InputError("its clock runs backwards, as when files are joined end to end. Encode it again.")
    shown = np.sort(stamps)
    keys = np.zeros(len(shown), int) if counted else np.searchsorted(key_stamps, shown, side="right") - 1
    return _Index(shown, np.asarray(key_numbers)[keys], counted)


def _ends_early(container: InputContainer, stream: av.VideoStream, demuxer: str, packets: int, seconds: float) -> bool:
    """Whether the header promises more than the packets held."""
    if demuxer == "mov":
        return packets < sum(entry.size > 0 for entry in stream.index_entries)
    if demuxer == "avi":
        return seconds < (stream.frames - _EMPTY_PACKETS) * (stream.time_base or 0)
    return demuxer in ("asf", "flv") and seconds < (container.duration or 0) / av.time_base - _DURATION_SLACK_SECONDS


def _decode(
    container: InputContainer, stream: av.VideoStream, index: _Index, positions: Sequence[int]
) -> Iterator[av.VideoFrame]:
    wanted = deque(positions)
    frame, reached = None, -1
    for frame in _needed_frames(container, stream, index, wanted):
        if frame.is_corrupt:
            raise InputError(f"it is damaged near frame {wanted[0]}. Copy or record it again.")
        if index.counted or frame.pts is None:
            reached += 1
        else:
            reached = int(np.searchsorted(index.stamps, frame.pts, side="right")) - 1
        while wanted and wanted[0] <= reached:
            wanted.popleft()
            yield frame
    if frame is None or reached + _EMPTY_PACKETS < len(index.stamps) - 1:
        raise InputError(CUT_SHORT)
    yield from [frame] * len(wanted)


def _needed_frames(
    container: InputContainer, stream: av.VideoStream, index: _Index, wanted: deque[int]
) -> Iterator[av.VideoFrame]:
    """Decode towards the head of `wanted`, which the caller advances, passing over what it does not depend on."""
    decoder = stream.codec_context
    # Only in H.264 is a frame marked as no reference sure to be none.
    skips_frames = decoder.name == "h264" and not index.counted
    wanted_stamps = set(index.stamps[list(wanted)].tolist())
    entered_at = None
    for number, packet in enumerate(packet for packet in container.demux(stream) if packet.size):
        if number < index.entries[wanted[0]]:
            entered_at = None
            continue
        if entered_at is None:
            decoder.flush_buffers()
            entered_at = packet.pts or 0
        # Frames that follow a key frame but are shown before it lean on the stretch that was passed over.
        if not index.counted and packet.pts is not None and packet.pts < entered_at:
            continue
        if skips_frames:
            decoder.skip_frame = "DEFAULT" if packet.pts in wanted_stamps else "NONREF"
        yield from decoder.decode(packet)
    yield from decoder.decode(None)
