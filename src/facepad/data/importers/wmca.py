"""WMCA (Idiap): the preprocessed face crops, and the raw recordings."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from facepad.data.importers.delivery import Delivery
from facepad.data.importers.wmca_markers import Markers
from facepad.data.sample import Sample, Side
from facepad.errors import InputError
from facepad.progress import track
from facepad.vocabulary import CHANNELS, Channel

_NAME = r"(?P<client>\d{3})_(?P<session>\d\d)_\d{3}_(?P<type>\d)_(?P<instrument>\d\d)"
# Copies differ in whether a face-station folder lies above the date folders.
_RGB_TREE = r"[^/]*rgb/(?:face-station/)?(?:[\d.]+/)?"
_SUFFIXES = (".hdf5", ".h5")

_CLIENTS: dict[Side, str] = {
    "train": "2 4 5 7 14 15 21 28 29 32 34 37 38 40 41 45 46 54 61 62 64 65 68 69 98 104 106 108 501 503 506 513 515 "
    "516 533",
    "dev": "3 6 9 10 13 16 18 19 22 23 24 26 33 42 47 48 52 55 56 57 58 59 66 70 71 105 107 110 502 504 507 512 "
    "532 534",
    "eval": "1 8 11 12 17 20 25 27 30 31 35 36 39 43 44 49 50 51 53 60 63 67 72 73 99 100 101 102 103 109 505 514 530 "
    "535",
}
_SIDE_OF_CLIENT = {int(client): side for side, clients in _CLIENTS.items() for client in clients.split()}

# The type in a name does not give the category: that takes the instrument's number too.
_INSTRUMENTS = (
    ("", 0, range(3)),
    ("glasses", 1, (1, *range(3, 8), 15, 16)),
    ("rigid_mask", 1, (2, 13, 14)),
    ("fake_head", 2, range(1, 8)),
    ("paper_mask", 2, range(8, 12)),
    ("rigid_mask", 2, range(12, 18)),
    ("flexible_mask", 2, (18, *range(75, 100))),
    ("print", 3, [number for number in range(1, 15) if number % 5]),
    ("replay", 3, (5, 10, 15)),
    ("replay", 4, range(1, 19)),
)
_ATTACK_TYPES = {(kind, number): name for name, kind, numbers in _INSTRUMENTS for number in numbers}


def read_preprocessed(delivery: Delivery) -> Iterator[Sample]:
    videos: dict[str, Sample] = {}
    trees: dict[str, dict[str, Path]] = defaultdict(dict)
    # The tree is part of the pattern, or its files would pass for second copies of the other tree's.
    for file, name, sample in _videos(delivery, rf"(?P<rgb>{_RGB_TREE})?{_NAME}"):
        trees["RGB" if name["rgb"] else "CDIT"].setdefault(file.stem, file)
        videos[file.stem] = sample
    for tree, files in trees.items():
        delivery.result.missing.extend(f"{stem} in the {tree} tree" for stem in videos if stem not in files)
    rgb, cdit = trees["RGB"], trees["CDIT"]
    for stem, sample in videos.items():
        channels: dict[Channel, Path] = dict.fromkeys(CHANNELS, cdit[stem]) if stem in cdit else {}
        if channels or not cdit:
            yield replace(sample, files={**channels, "color": rgb.get(stem) or cdit[stem]}, aligned=True)
    if cdit and not rgb:
        delivery.result.notes.append("There is no RGB tree, so the colour channel is the gray one of the CDIT files.")


def read_raw(delivery: Delivery) -> Iterator[Sample]:
    markers = Markers(delivery)
    videos = list(_videos(delivery, _NAME))
    for file, _, sample in track(videos, "Reading markers", len(videos)):
        try:
            registration = markers.registration(file)
        except InputError as error:
            delivery.skip(file, str(error))
        else:
            yield replace(sample, files=dict.fromkeys(CHANNELS, file), registration=registration)


def _videos(delivery: Delivery, pattern: str) -> Iterator[tuple[Path, re.Match[str], Sample]]:
    for file, name in delivery.files(pattern, _SUFFIXES):
        attack_type = _ATTACK_TYPES.get((int(name["type"]), int(name["instrument"])))
        side = _SIDE_OF_CLIENT.get(int(name["client"]))
        if attack_type is None or side is None:
            delivery.skip(file, "not in WMCA's protocols, which leave out wigs and makeup")
        else:
            yield (
                file,
                name,
                Sample({}, not attack_type, attack_type, name["client"], side, {"session": name["session"]}),
            )
