"""The marker points that register the streams of raw WMCA recordings."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

import numpy as np

from facepad import media
from facepad.data.importers.delivery import Delivery
from facepad.data.registration import write_registration
from facepad.errors import InputError
from facepad.tables import read_table
from facepad.vocabulary import CHANNELS, Channel, as_word

_COLUMNS = ("period", "stream", "marker", "x", "y")
_PERIOD = re.compile(r"(?:from_)?(\d{4}-\d\d-\d\d)?_?(?:to_(\d{4}-\d\d-\d\d))?")
Points = Mapping[Channel, np.ndarray]


class Markers:
    """Writes a file of point pairs beside the manifest for each calibration that is met."""

    def __init__(self, delivery: Delivery) -> None:
        self._folder = delivery.manifest.resolve().with_name(f"{delivery.manifest.stem}-registration")
        self._periods = _read_periods(delivery.markers) if delivery.markers else {}
        self._written: set[Path] = set()

    def registration(self, recording: Path) -> Path:
        """The file for a recording's own markers, with those of its day for any stream that has none."""
        points = dict(media.stored_markers(recording))
        if len(points) < len(CHANNELS) and self._periods:
            points = {**self._of_day(recording.parent.name), **points}
        if len(points) < len(CHANNELS) or len({marks.shape for marks in points.values()}) > 1:
            raise InputError("it lacks markers for some stream; name a file of them with --markers")
        digest = hashlib.sha256(np.array([points[channel] for channel in CHANNELS], float).tobytes()).hexdigest()
        path = self._folder / f"{digest[:12]}.csv"
        if path not in self._written:
            write_registration(path, {channel: points[channel] for channel in CHANNELS[1:]}, points["color"])
            self._written.add(path)
        return path

    def _of_day(self, folder: str) -> Points:
        try:
            day = datetime.strptime(folder, "%d.%m.%y").date().isoformat()
        except ValueError:
            raise InputError("its folder is not a date (DD.MM.YY), which is what chooses the markers") from None
        return next((points for (first, last), points in self._periods.items() if first <= day <= last), {})


def _read_periods(path: Path) -> dict[tuple[str, str], Points]:
    """Each stream's points in the order of their marker names, by the first and last day of their period."""
    table = read_table(path, _COLUMNS)
    if not set(_COLUMNS) <= set(table.columns):
        raise InputError(f"{path} needs the columns {', '.join(_COLUMNS)}.")
    found: dict[tuple[str, str], dict[str, dict[str, list[float]]]] = defaultdict(lambda: defaultdict(dict))
    for line, row in zip(table.lines, table.rows, strict=True):
        try:
            if not (period := _PERIOD.fullmatch(row["period"])):
                raise InputError("write the period as to_2018-04-17, 2018-04-18_to_2018-04-23 or from_2018-04-24.")
            point = [table.number(row["x"]), table.number(row["y"])]
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
        found[period[1] or "0000", period[2] or "9999"][as_word(row["stream"])][row["marker"]] = point
    return {
        days: {name: np.array([xy for _, xy in sorted(marks[name].items())]) for name in CHANNELS if name in marks}
        for days, marks in found.items()
    }
