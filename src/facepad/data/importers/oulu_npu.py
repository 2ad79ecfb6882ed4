"""OULU-NPU (University of Oulu). A name is phone, recording session, user and kind of access."""

from collections.abc import Iterator
from itertools import product

from facepad.data.importers.delivery import VIDEOS, Delivery
from facepad.data.sample import Sample, Side

# The attack type, and which of the two printers or two displays was used.
_ACCESSES = {"1": ("", ""), "2": ("print", "1"), "3": ("print", "2"), "4": ("replay", "1"), "5": ("replay", "2")}


def read(delivery: Delivery) -> Iterator[Sample]:
    videos = list(delivery.files(r"([1-6])_([1-3])_(0[1-9]|[1-4]\d|5[0-5])_([1-5])", VIDEOS))
    users = [f"{user:02}" for user in range(1, 56)]
    delivery.expect(map("_".join, product("123456", "123", users, _ACCESSES)), {file.stem for file, _ in videos})
    for file, name in videos:
        phone, session, user, access = name.groups()
        attack_type, instrument = _ACCESSES[access]
        split: Side = "train" if int(user) <= 20 else "dev" if int(user) <= 35 else "eval"
        groups = {"phone": phone, "session": session, **({"instrument": instrument} if instrument else {})}
        yield Sample({"color": file}, not attack_type, attack_type, user, split, groups)
