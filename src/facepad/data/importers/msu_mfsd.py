"""MSU-MFSD (Michigan State)."""

from collections.abc import Iterator
from itertools import product

from facepad.data.importers.delivery import VIDEOS, Delivery
from facepad.data.sample import Sample, Side

_TRAIN_CLIENTS = (2, 3, *range(5, 10), 11, 12, 21, 22, 34, 53, 54, 55)
_TEST_CLIENTS = (1, 13, 14, 23, 24, 26, 28, 29, 30, 32, 33, 35, 36, 37, 39, 42, *range(48, 52))
_ATTACK_TYPES = {"": "", "printed_photo": "print", "ipad_video": "replay", "iphone_video": "replay"}


def read(delivery: Delivery) -> Iterator[Sample]:
    found = {file.stem.lower(): file for file, _ in delivery.files(r"(?:real|attack)_client\d{3}_\w+_scene01", VIDEOS)}
    for client, camera, device in product(_TRAIN_CLIENTS + _TEST_CLIENTS, ("android", "laptop"), _ATTACK_TYPES):
        parts = ("attack" if device else "real", f"client{client:03}", camera, "SD", device, "scene01")
        name = "_".join(filter(None, parts))
        if file := found.pop(name.lower(), None):
            groups = {"camera": camera, "device": device} if device else {"camera": camera}
            split: Side = "train" if client in _TRAIN_CLIENTS else "eval"
            yield Sample({"color": file}, not device, _ATTACK_TYPES[device], f"{client:03}", split, groups)
        else:
            delivery.result.missing.append(name)
    for file in found.values():
        delivery.skip(file, "not in the public split")
