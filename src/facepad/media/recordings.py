"""Opening any source as a sequence of frames."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np

from facepad.arguments import Expected
from facepad.errors import InputError
from facepad.installation import require_extra
from facepad.media.arrays import array_track, npy_track
from facepad.media.content import PICTURE_SIGNATURES, format_of, picture_bytes
from facepad.media.frames import ColorOrder, Decoding, Frame, Plane, Track, naming
from facepad.media.jpeg_tracks import jpeg_track
from facepad.media.limits import DEFAULT_LIMITS, Limits
from facepad.media.pairing import pair_frames
from facepad.vocabulary import CHANNELS, Channel

if TYPE_CHECKING:
    from PIL.Image import Image
else:
    # Pillow is slow to import, and whoever holds one of its images has imported it already.
    Image = Annotated[
        object,
        Expected("a PIL image", lambda value: isinstance(value, getattr(sys.modules.get("PIL.Image"), "Image", ()))),
    ]

ChannelSource = str | PathLike[str] | bytes | Image | np.ndarray
Source = ChannelSource | Mapping[Channel, ChannelSource]

_GOLDEN_RATIO = (1 + 5**0.5) / 2


@dataclass(frozen=True)
class Recording:
    """`frames` decodes as it goes, once through, and raises InputError where it meets damage."""

    is_video: bool
    frames: Iterator[Frame]


def open_recording(
    source: Source,
    *,
    color: ColorOrder | None = None,
    max_frames: int | None = None,
    run: int = 1,
    uneven: bool = False,
    reduce: bool = True,
    limits: Limits = DEFAULT_LIMITS,
) -> Recording:
    """Open a picture, video or array, or one for each channel. A bare source is the colour channel.

    A string is always the path of a file. `color` is the order of a colour array; pictures and videos state their own.
    A video gives at most `max_frames` evenly spaced starting points, each followed by its next `run - 1` frames; no
    frame comes twice. `uneven` moves each start part of the way to the next, by a share that has no period. `reduce`
    shrinks large colour frames (see `Frame.scale`).
    """
    if color not in (None, "rgb", "bgr"):
        raise InputError(f'color must be "rgb" or "bgr", not {color!r}.')
    if run < 1 or (max_frames is not None and max_frames < 1):
        raise InputError("The number of frames must be at least 1.")
    sources = _by_channel(source)
    names = {channel: _name(given, channel) for channel, given in sources.items()}
    tracks = {}
    for channel, given in sources.items():
        with naming(names[channel]):
            tracks[channel] = _track(given, Decoding(channel, color, reduce, limits))
    with naming(" with ".join(names.values())):
        paired = pair_frames(tracks)
    first = next(iter(tracks))
    chosen = _spread(len(paired[first]), max_frames, run, uneven)
    positions = {channel: paired[channel][chosen].tolist() for channel in tracks}
    return Recording(any(track.is_video for track in tracks.values()), _frames(tracks, positions, names))


def stored_markers(path: str | PathLike[str]) -> dict[Channel, np.ndarray]:
    """The points by which a raw WMCA file registers its channels: [4, 2], x and y in each channel's own pixels.

    Channels without markers are left out, so files of other formats give none.
    """
    with naming(str(path)):
        if format_of(Path(path)) != "hdf5":
            return {}
        require_extra("tools", "HDF5", only="h5py")
        from facepad.media.hdf5 import hdf5_markers

        return hdf5_markers(Path(path))


def _by_channel(source: Source) -> dict[Channel, ChannelSource]:
    if not isinstance(source, Mapping):
        return {"color": source}
    unknown = [repr(name) for name in source if name not in CHANNELS]
    if unknown or not source:
        fault = f"Unknown channel {', '.join(unknown)}" if unknown else "No channel was given"
        raise InputError(f"{fault}. The channels are {', '.join(CHANNELS)}.")
    return {channel: source[channel] for channel in CHANNELS if channel in source}


def _name(source: ChannelSource, channel: Channel) -> str:
    if isinstance(source, str | PathLike):
        return str(source)
    return f"the {channel} {'array' if isinstance(source, np.ndarray) else 'input'}"


def _track(source: ChannelSource, decoding: Decoding) -> Track:
    """Pillow, h5py and PyAV are imported only for the sources that need them."""
    if isinstance(source, np.ndarray):
        return array_track(source, decoding)
    if not isinstance(source, str | PathLike | bytes | bytearray | memoryview):
        from facepad.media.pictures import image_track

        return image_track(source, decoding)
    content = Path(source) if isinstance(source, str | PathLike) else bytes(source)
    format_name = format_of(content)
    if format_name == "jpeg":
        return jpeg_track(picture_bytes(content), decoding)
    if format_name in PICTURE_SIGNATURES:
        from facepad.media.pictures import picture_track

        return picture_track(picture_bytes(content), format_name, decoding)
    if format_name == "npy":
        return npy_track(content, decoding)
    if format_name == "hdf5":
        require_extra("tools", "HDF5", only="h5py")
        from facepad.media.hdf5 import hdf5_track

        return hdf5_track(content, decoding)
    from facepad.media.videos import video_track

    return video_track(content, format_name, decoding)


def _spread(length: int, max_frames: int | None, run: int, uneven: bool) -> np.ndarray:
    if max_frames is None or max_frames * run >= length:
        return np.arange(length)
    last_start = length - run
    starts = np.arange(max_frames) * last_start // (max_frames - 1) if max_frames > 1 else np.array([last_start // 2])
    if uneven:
        room = np.diff(starts) - run + 1
        starts[:-1] += (np.arange(len(room)) * _GOLDEN_RATIO % 1 * room).astype(int)
    return (starts[:, None] + np.arange(run)).ravel()


def _frames(
    tracks: dict[Channel, Track], positions: dict[Channel, list[int]], names: dict[Channel, str]
) -> Iterator[Frame]:
    readers = [_read(track, positions[channel], names[channel]) for channel, track in tracks.items()]
    first_channel, first = next(iter(tracks.items()))
    for position, *planes in zip(positions[first_channel], *readers, strict=True):
        yield Frame(
            planes={channel: pixels for channel, (pixels, _) in zip(tracks, planes, strict=True)},
            index=position if first.numbers is None else int(first.numbers[position]),
            time=None if first.times is None else float(first.times[position] - first.times[0]),
            scale=float(max(factor for _, factor in planes)),
        )


def _read(track: Track, positions: Sequence[int], name: str) -> Iterator[Plane]:
    with naming(name):
        yield from track.read(positions)
