"""SiW-Mv2 (Michigan State, 2022). Its protocols are lists of names that the authors publish apart from the videos."""

from collections import defaultdict
from collections.abc import Iterator

from facepad.data.importers import siw_m
from facepad.data.importers.delivery import VIDEOS, Delivery, list_rows
from facepad.data.sample import Sample, Side

_ATTACK_TYPE_OF_PREFIX = {**siw_m.ATTACK_TYPE_OF_PREFIX, "partial_eye": "partial_eye", "partial_mouth": "partial_mouth"}
_SIDE_OF_LIST: dict[str, Side] = {
    "trainlist_live": "train",
    "trainlist_all": "train",
    "testlist_live": "eval",
    "testlist_all": "eval",
}
_DOMAIN_LISTS = ("train_A_pretrain", "test_A_pretrain", "test_B_spoof", "test_C_race", "test_D_age", "test_E_ill")


def read(delivery: Delivery) -> Iterator[Sample]:
    lists_of: dict[str, list[str]] = defaultdict(list)
    absent = []
    for listed in (*_SIDE_OF_LIST, *_DOMAIN_LISTS):
        if path := delivery.find_list(f"{listed}.txt"):
            # The training lists repeat names, to balance the attack types.
            for video in dict.fromkeys(words[0].lower() for _, words in list_rows(path)):
                lists_of[video].append(listed)
        else:
            absent.append(f"{listed}.txt")
    if absent:
        delivery.result.notes.append(f"The protocols need {', '.join(absent)}. Name their folder with --lists.")
    videos = list(delivery.files(siw_m.NAME, VIDEOS))
    delivery.expect(lists_of, {file.stem.lower() for file, _ in videos})
    for file, name in videos:
        attack_type = _ATTACK_TYPE_OF_PREFIX[name["prefix"].lower()]
        lists = lists_of.get(file.stem.lower(), [])
        yield Sample(
            {"color": file},
            not attack_type,
            attack_type,
            split=_SIDE_OF_LIST.get(lists[0], "") if lists else "",
            groups={"lists": " ".join(lists)} if lists else {},
        )
