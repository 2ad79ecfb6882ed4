"""HDF5 files: a dataset for each channel, and WMCA's preprocessed and raw layouts."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from math import prod
from pathlib import PurePosixPath

import h5py
import numpy as np

from facepad.errors import InputError
from facepad.media import limits
from facepad.media.arrays import Layout
from facepad.media.content import Content, open_content
from facepad.media.frames import ColorOrder, Decoding, Plane, Track
from facepad.media.planes import as_plane
from facepad.vocabulary import CHANNELS, Channel, as_word

_RAW_WMCA: dict[str, Channel] = {
    "intelsr300_bgr": "color",
    "intelsr300_depth": "depth",
    "intelsr300_ir": "infrared",
    "seek_ir": "thermal",
}
_ORDER_OF_NAME: dict[str, ColorOrder] = {"color": "rgb", "rgb": "rgb", "bgr": "bgr", "intelsr300_bgr": "bgr"}
_CHANNEL_OF_NAME: dict[str, Channel] = {
    **{channel: channel for channel in CHANNELS},
    **dict.fromkeys(_ORDER_OF_NAME, "color"),
    **_RAW_WMCA,
    "ir": "infrared",
}
_CDIT_PLANES = ("color", "depth", "infrared", "thermal")
_NUMBER = r"-?\d+\.?\d*(?:[eE][-+]?\d+)?"


def hdf5_track(content: Content, decoding: Decoding) -> Track:
    with _opened(content) as file:
        paths = _dataset_paths(file)
        numbered = {int(match[1]): path for path in paths if (match := re.fullmatch(r"Frame_(\d+)/array", path))}
        if numbered:
            return _preprocessed_wmca_track(content, numbered, decoding)
        path = _path_of_channel(paths, decoding.channel)
        name = _name(path)
        # The caller's order is for colours that do not state their own.
        order = decoding.color or "rgb" if name == "color" else _ORDER_OF_NAME.get(name, decoding.color)
        decoding = replace(decoding, color=order)
        layout = _layout(file[path], decoding)
        times = _times(file[path], layout.length)

    def read(positions: Sequence[int]) -> Iterator[Plane]:
        with _opened(content) as file:
            dataset = file[path]
            for position in positions:
                yield layout.plane(dataset, position, decoding)

    numbers = np.arange(layout.length) if name in _RAW_WMCA and times is None else None
    return Track(read, layout.length, layout.is_stack, times, numbers)


def hdf5_markers(content: Content) -> dict[Channel, np.ndarray]:
    markers = {}
    with _opened(content) as file:
        for path in _dataset_paths(file):
            channel = _CHANNEL_OF_NAME.get(_name(path))
            if channel and (points := _numbers_in(file[path], "markers")) is not None:
                if points.size != 8 or points.shape == (2, 4):
                    raise InputError(f"the markers of {path} must be four rows of x and y, not {points.shape}.")
                markers[channel] = points.reshape(4, 2)
    return markers


@contextmanager
def _opened(content: Content) -> Iterator[h5py.File]:
    # A chunk often spans several frames. With room for it in the cache, it is inflated once.
    with open_content(content) as raw, h5py.File(raw, "r", rdcc_nbytes=limits.MAX_CHUNK_BYTES) as file:
        yield file


def _dataset_paths(file: h5py.File) -> list[str]:
    links: dict[str, object] = {}
    file.visititems_links(lambda path, link: links.update({path: link}))
    if any(isinstance(link, h5py.ExternalLink) for link in links.values()):
        raise InputError("it links to another file, which is not followed. Save the data in the file itself.")
    return [path for path in links if isinstance(file.get(path), h5py.Dataset)]


def _name(path: str) -> str:
    return as_word(PurePosixPath(path).name)


def _path_of_channel(paths: list[str], channel: Channel) -> str:
    named = [path for path in paths if _CHANNEL_OF_NAME.get(_name(path)) == channel]
    if len(named) == 1:
        return named[0]
    if len(paths) == 1 and _name(paths[0]) not in _CHANNEL_OF_NAME:
        return paths[0]
    raise InputError(f"it needs exactly one dataset named {channel}, but holds: {', '.join(paths[:10]) or 'none'}.")


def _layout(dataset: h5py.Dataset, decoding: Decoding) -> Layout:
    if dataset.external or dataset.is_virtual:
        raise InputError("its data is kept in another file, which is not opened. Save the data in the file itself.")
    layout = Layout.of(dataset.shape or (), dataset.dtype, decoding)
    limits.check_limit(prod(dataset.chunks or ()) * dataset.dtype.itemsize, limits.MAX_CHUNK_BYTES, "bytes a chunk")
    return layout


def _numbers_in(dataset: h5py.Dataset, attribute: str) -> np.ndarray | None:
    """WMCA stores such lists either as arrays or as text in brackets."""
    if attribute not in dataset.attrs:
        return None
    stored = np.asarray(dataset.attrs[attribute])
    if stored.dtype.kind in "SUO":
        stored = np.array(re.findall(_NUMBER, " ".join(stored.astype(str).ravel())))
    numbers = stored.astype(float)
    if not np.isfinite(numbers).all():
        raise InputError(f"the {attribute} of {dataset.name} are not all numbers.")
    return numbers


def _times(dataset: h5py.Dataset, length: int) -> np.ndarray | None:
    milliseconds = _numbers_in(dataset, "timestamps")
    if milliseconds is None:
        return None
    if milliseconds.size != length or np.any(np.diff(milliseconds.ravel()) < 0):
        raise InputError(f"{dataset.name} needs one timestamp for each of its {length} frames, in rising order.")
    return milliseconds.ravel() / 1000


def _preprocessed_wmca_track(content: Content, paths: dict[int, str], decoding: Decoding) -> Track:
    numbers = np.array(sorted(paths))
    decoding.limits.check_length(len(numbers))
    decoding = replace(decoding, color="rgb")

    def read(positions: Sequence[int]) -> Iterator[Plane]:
        with _opened(content) as file:
            for position in positions:
                dataset = file[paths[numbers[position]]]
                layout = _layout(dataset, replace(decoding, channel="color"))
                if layout.planes_first and len(dataset) == len(_CDIT_PLANES):
                    yield as_plane(dataset[_CDIT_PLANES.index(decoding.channel)], decoding)
                else:
                    yield layout.plane(dataset, 0, decoding)

    return Track(read, len(numbers), is_video=True, numbers=numbers)
