"""Video files. One pass over the packets times every frame; a second decodes only what the wanted frames need."""

from array import array
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from facepad.errors import InputError
from facepad.media import limits
from facepad.media.content import Content, open_content
from facepad.media.frames import Decoding, Plane, Track
from facepad.media.planes import as_plane, reduced_size, upright

_ORIENTATION_OF_QUARTER_TURNS = (1, 8, 3, 6)


@dataclass(frozen=True, eq=False)
class _Index:
    stamps: np.ndarray
    """Of each frame, in the order shown and in the stream's time base."""
    entries: np.ndarray
    """For each frame, the number of the packet from which it can be decoded."""


def video_track(content: Content, demuxer: str, decoding: Decoding) -> Track:
    with _opened(content, demuxer) as (container, stream):
        index = _index(container, stream)
        times = (index.stamps - index.stamps[0]) * float(stream.time_base)

    def read(positions: Sequence[int]) -> Iterator[Plane]:
        with _opened(content, demuxer) as (container, stream):
            stream.codec_context.thread_count = decoding.threads
            reformatter = VideoReformatter()
            for frame in _wanted_frames(container, stream, index, positions):
                yield video_plane(frame, stream, reformatter, decoding)

    return Track(read, len(times), is_video=True, times=times)


def video_plane(frame, stream, reformatter, decoding: Decoding) -> Plane:
    width, height = round(frame.width * (stream.sample_aspect_ratio or 1)), frame.height
    factor = decoding.reduction(width, height)
    width, height = reduced_size(width, height, factor)
    layout = "gray16le" if decoding.channel != "color" and frame.format.name.startswith("gray16") else "rgb24"
    pixels = reformatter.reformat(frame, width, height, layout, interpolation="AREA").to_ndarray()
    pixels, _ = as_plane(pixels, replace(decoding, color="rgb", reduce=False))
    return upright(pixels, _ORIENTATION_OF_QUARTER_TURNS[round(frame.rotation / 90) % 4]), factor


@contextmanager
def _opened(content: Content, demuxer: str) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    options = {"protocol_whitelist": "none", "format_whitelist": demuxer}
    with open_content(content) as file, av.open(file, "r", format=demuxer, container_options=options) as container:
        if not container.streams.video:
            raise InputError("it has no video track.")
        yield container, container.streams.video[0]


def _index(container: InputContainer, stream: av.VideoStream) -> _Index:
    stamps, keys = array("q"), [(-(2**62), 0)]
    for number, packet in enumerate(container.demux(stream)):
        if packet.size and not packet.is_discard:
            stamps.append(packet.pts)
            if packet.is_keyframe:
                keys.append((packet.pts, number))
    limits.check_length(len(stamps))
    shown = np.sort(stamps)
    key_stamps, key_numbers = np.array(sorted(keys)).T
    return _Index(shown, key_numbers[np.searchsorted(key_stamps, shown, side="right") - 1])


def _wanted_frames(container, stream, index: _Index, positions: Sequence[int]) -> Iterator[av.VideoFrame]:
    wanted = deque(positions)
    for packet in container.demux(stream):
        for frame in packet.decode():
            while index.stamps[wanted[0]] <= frame.pts:
                yield frame
                wanted.popleft()
                if not wanted:
                    return
    raise InputError("its last frames cannot be decoded. Copy or record it again.")
