"""CASIA-SURF, the challenge release: masked face crops in three modalities, with lists of labels."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from facepad.data.importers.delivery import Delivery, list_rows
from facepad.data.sample import Sample, Side
from facepad.errors import InputError
from facepad.vocabulary import Channel

_LISTS: dict[Side, str] = {"train": "train_list.txt", "dev": "val_private_list.txt", "eval": "test_private_list.txt"}
_CHANNELS: tuple[Channel, ...] = ("color", "depth", "infrared")


def read(delivery: Delivery) -> Iterator[Sample]:
    for side, name in _LISTS.items():
        if path := delivery.find_list(name):
            yield from _read_list(delivery, path, side)
        else:
            delivery.result.missing.append(name)
    delivery.result.notes.append("The three modalities are not in register; each is only resized.")


def _read_list(delivery: Delivery, path: Path, side: Side) -> Iterator[Sample]:
    for line, (*names, label) in list_rows(path):
        if len(names) != len(_CHANNELS) or label not in ("0", "1"):
            raise InputError(f"{path}, line {line}: expected three paths and the label 0 or 1.")
        base = path.parent if (path.parent / names[0]).is_file() else delivery.root
        if absent := [name for name in names if not (base / name).is_file()]:
            delivery.result.missing.extend(absent)
            continue
        # Only the training paths tell the subject: Training/real_part/SUBJECT/TAKE.rssdk/color/1.jpg.
        parts = PurePosixPath(names[0]).parts
        subject = parts[-4] if len(parts) >= 4 and parts[-3].endswith(".rssdk") else ""
        files = {channel: (base / name).absolute() for channel, name in zip(_CHANNELS, names, strict=True)}
        yield Sample(files, label == "1", "" if label == "1" else "print", subject, side, aligned=True)
