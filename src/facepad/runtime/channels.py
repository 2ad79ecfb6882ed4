"""Which channel a file, an array or a camera is when nobody names one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from facepad.media import Frame, Source
from facepad.media.recordings import ChannelSource
from facepad.vocabulary import Channel


def main_channel(sensors: Sequence[Channel]) -> Channel:
    """A model's only channel, or else colour."""
    return sensors[0] if len(sensors) == 1 else "color"


def by_channel(source: Source, sensors: Sequence[Channel]) -> Mapping[Channel, ChannelSource]:
    """A bare source is the main channel, unless it is an HDF5 file, which holds them all."""
    if isinstance(source, Mapping):
        return source
    holds_all = isinstance(source, str | PathLike) and Path(source).suffix.lower() in (".h5", ".hdf5")
    return dict.fromkeys(sensors if holds_all else [main_channel(sensors)], source)


def from_camera(frame: Frame, sensors: Sequence[Channel]) -> Frame:
    """An infrared webcam delivers its one plane as three equal colours."""
    if main_channel(sensors) != "infrared":
        return frame
    return replace(frame, planes={"infrared": frame.planes["color"][..., 1]}, scale=1)
