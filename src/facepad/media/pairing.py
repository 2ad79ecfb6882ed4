"""Which frames of several channels show the same moment."""

from functools import reduce

import numpy as np

from facepad.errors import InputError
from facepad.media.frames import Track
from facepad.vocabulary import Channel

# Sensors start and stop a little apart: by this share of the recording, up to a second, or by a frame or two.
_SLACK_SHARE = 0.1
_MOST_SLACK_SECONDS = 1.0


def pair_frames(tracks: dict[Channel, Track]) -> dict[Channel, np.ndarray]:
    """For each channel, its position at every moment of the recording. The first channel sets the pace."""
    numbers = {channel: track.numbers for channel, track in tracks.items() if track.numbers is not None}
    if len(numbers) == len(tracks):
        common = reduce(np.intersect1d, numbers.values())
        if not len(common):
            raise InputError("the channels have no frame number in common. Give files of the same recording.")
        return {channel: np.searchsorted(own, common) for channel, own in numbers.items()}

    first, *_ = tracks.values()
    paired = {}
    for channel, track in tracks.items():
        positions = None if track is first else _nearest_in_time(first.times, track.times)
        if positions is None and track.length != first.length:
            lengths = ", ".join(f"{name} has {_extent(each)}" for name, each in tracks.items())
            raise InputError(f"the channels differ in length: {lengths}. Cut them to the same stretch of time.")
        paired[channel] = np.arange(first.length) if positions is None else positions
    return paired


def _nearest_in_time(moments: np.ndarray | None, times: np.ndarray | None) -> np.ndarray | None:
    """None unless both are timed and cover the same stretch."""
    if moments is None or times is None or min(len(moments), len(times)) < 2:
        return None
    nearest = np.searchsorted((times[:-1] + times[1:]) / 2, moments)
    period = max(np.median(np.diff(moments)), np.median(np.diff(times)))
    slack = max(1.5 * period, min(_SLACK_SHARE * np.ptp(moments), _MOST_SLACK_SECONDS))
    worst_gap = max(np.abs(times[nearest] - moments).max(), moments[0] - times[0], times[-1] - moments[-1])
    return nearest if worst_gap <= slack else None


def _extent(track: Track) -> str:
    frames = "1 frame" if track.length == 1 else f"{track.length} frames"
    return frames if track.times is None else f"{frames} over {np.ptp(track.times):.2f} s"
