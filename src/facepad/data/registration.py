"""Point pairs that bring the channels of a camera rig into register."""

import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from facepad.errors import InputError
from facepad.tables import read_table, write_table
from facepad.vocabulary import CHANNELS, Channel, as_word

_COLUMNS = ("channel", "x", "y", "reference_x", "reference_y")
_FARTHEST_POINT = 1e6


def read_registration(path: str | os.PathLike[str]) -> dict[Channel, np.ndarray]:
    """For each channel in a file of point pairs, the 3x3 homography from its pixels to the reference channel's."""
    table = read_table(Path(path), _COLUMNS)
    if not table.rows or not set(_COLUMNS) <= set(table.columns):
        raise InputError(f"{path} needs the columns {', '.join(_COLUMNS)}, and four rows or more for each channel.")
    pairs: dict[str, list[list[float]]] = defaultdict(list)
    for line, row in zip(table.lines, table.rows, strict=True):
        if as_word(row["channel"]) not in CHANNELS:
            raise InputError(f"{path}, line {line}: {row['channel']!r} is not one of {', '.join(CHANNELS)}.")
        try:
            pair = [table.number(row[column]) for column in _COLUMNS[1:]]
        except ValueError:
            pair = [np.nan]
        if not all(abs(value) < _FARTHEST_POINT for value in pair):
            raise InputError(f"{path}, line {line}: {', '.join(_COLUMNS[1:])} must all be positions in pixels.")
        pairs[as_word(row["channel"])].append(pair)
    return {channel: _homography(np.array(pairs[channel]), path, channel) for channel in CHANNELS if channel in pairs}


def _homography(pairs: np.ndarray, path: str | os.PathLike[str], channel: Channel) -> np.ndarray:
    import cv2

    source, target = pairs[:, :2], pairs[:, 2:]
    if _spans_a_plane(source) and _spans_a_plane(target):
        matrix, _ = cv2.findHomography(source, target)
        # Points paired in the wrong order fold the picture, which puts some of them behind the horizon.
        if matrix is not None and abs(np.sign(source @ matrix[2, :2] + matrix[2, 2]).sum()) == len(source):
            return matrix
    raise InputError(
        f"{path}: the points of {channel} do not fix a mapping. Give four pairs or more, spread over the picture "
        "with no three on a line, and check that each row holds the same spot in both channels."
    )


def _spans_a_plane(points: np.ndarray) -> bool:
    """Whether the identity is the only homography that leaves all of `points` in place."""
    x, y = ((points - points.mean(axis=0)) / (points.std() or 1)).T
    one, zero = np.ones_like(x), np.zeros_like(x)
    equations = np.hstack([[x, y, one, zero, zero, zero, x * x, x * y], [zero, zero, zero, x, y, one, x * y, y * y]])
    return bool(np.linalg.matrix_rank(equations, tol=1e-6) == 8)


def write_registration(path: Path, points: Mapping[Channel, np.ndarray], reference: np.ndarray) -> None:
    """Write each channel's (N, 2) points beside the same N points in the reference channel, as x and y."""
    rows = [
        dict(zip(_COLUMNS, (channel, *(f"{value:g}" for value in pair)), strict=True))
        for channel, own in points.items()
        for pair in np.hstack([own, reference])
    ]
    write_table(path, _COLUMNS, rows)
