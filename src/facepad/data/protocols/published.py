"""The protocols of papers and datasets, by name. They expect the columns that `facepad data import` writes."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from facepad.data.protocols.folds import Sides, close_fold, hold_out
from facepad.data.protocols.general import (
    CrossDatabase,
    Grandtest,
    KFold,
    LeaveOneAttackOut,
    UnseenAttack,
    attack_types,
)
from facepad.data.sample import Sample
from facepad.data.splits import DEV_SHARE, Split, carve_dev, recording_of
from facepad.errors import InputError
from facepad.vocabulary import as_word, attack_family


@dataclass(frozen=True)
class Published:
    datasets: tuple[str, ...]
    make: Callable[[Sequence[Sample], int], Iterable[Split]]
    note: str = ""

    def folds(self, samples: Sequence[Sample], seed: int) -> Iterator[Split]:
        # Data that names no dataset at all is taken to be the one that the protocol is for.
        if len(self.datasets) > 1 or any("dataset" in sample.groups for sample in samples):
            samples = [sample for name in self.datasets for sample in _of_dataset(samples, name)]
        return (fold.noting(self.note) for fold in self.make(samples, seed))


def _of_dataset(samples: Sequence[Sample], name: str) -> list[Sample]:
    if found := [sample for sample in samples if as_word(sample.value("dataset")) == as_word(name)]:
        return found
    raise InputError(
        f"This protocol needs the dataset {name}. Write its manifest with 'facepad data import {name}', "
        "and join manifests with 'facepad data merge'."
    )


def _mixnet_intra(samples: Sequence[Sample], seed: int) -> Iterator[Split]:
    siw_m = sorted(_of_dataset(samples, "siw-m"), key=lambda sample: sample.name)
    generator = random.Random(seed)
    chosen = _of_dataset(samples, "smad") + [sample for sample in siw_m if sample.attack_type == "replay"]
    for category, count in (("bona_fide", 217), ("print", 104)):
        pool = [sample for sample in siw_m if sample.category == category and sample.split != "eval"]
        chosen += generator.sample(pool, min(count, len(pool)))
    return KFold(k=3, by="video").folds(chosen, seed)


def _mixnet_cross_unseen(samples: Sequence[Sample], seed: int) -> Iterator[Split]:
    evaluation = [
        sample
        for sample in _of_dataset(samples, "siw-m")
        if (sample.split == "eval" if sample.bona_fide else attack_family(sample.attack_type) == "mask")
    ]
    for fold in _mixnet_intra(samples, seed):
        sides: Sides = {"train": fold.train, "dev": fold.dev, "eval": evaluation}
        yield close_fold(fold.name, sides, fold.remarks, seed, DEV_SHARE, recording_of)


def _oulu(unseen: dict[str, str], samples: Sequence[Sample], seed: int) -> Split:
    """The fold that keeps one value of each column for eval. Bona fide videos have no instrument, and always stay."""

    if not all({"phone", "session"} <= sample.groups.keys() for sample in samples):
        raise InputError("This protocol needs the columns that 'facepad data import oulu-npu' writes.")

    def held(sample: Sample) -> list[bool]:
        return [sample.groups[column] == value for column, value in unseen.items() if column in sample.groups]

    sides, note = hold_out(samples, seed, lambda sample: not any(held(sample)), lambda sample: all(held(sample)))
    return close_fold("+".join(f"{column}-{value}" for column, value in unseen.items()), sides, note, seed, DEV_SHARE)


def _oulu_protocol(unseen: dict[str, str], by_phone: bool) -> Published:
    folds = [{**unseen, "phone": phone} for phone in "123456"] if by_phone else [unseen]
    return Published(("oulu-npu",), lambda samples, seed: (_oulu(fold, samples, seed) for fold in folds))


def _listed(samples: Sequence[Sample], *lists: str) -> list[Sample]:
    if found := [sample for sample in samples if set(lists).intersection(sample.value("lists").split())]:
        return found
    raise InputError(f"No video is in SiW-Mv2's list {lists[0]}. Import it with --lists and the authors' list files.")


def _siw_mv2_known(samples: Sequence[Sample], seed: int) -> Iterator[Split]:
    return Grandtest().folds(_listed(samples, "trainlist_live", "trainlist_all", "testlist_live", "testlist_all"), seed)


def _siw_mv2_unknown(samples: Sequence[Sample], seed: int) -> Iterator[Split]:
    train = _listed(samples, "trainlist_live", "trainlist_all")
    for kind in attack_types(samples):
        sides: Sides = {
            "train": [each for each in train if each.category != kind],
            "dev": [],
            "eval": _listed(samples, "testlist_live") + [sample for sample in samples if sample.category == kind],
        }
        yield close_fold(kind, sides, "", seed, DEV_SHARE)


def _siw_mv2_domains(samples: Sequence[Sample], seed: int) -> Iterator[Split]:
    domains = ("A_pretrain", "B_spoof", "C_race", "D_age", "E_ill")
    tests = {domain: _listed(samples, f"test_{domain}") for domain in domains}
    tested = {sample.name for members in tests.values() for sample in members}
    train = [sample for sample in _listed(samples, "train_A_pretrain") if sample.name not in tested]
    for domain, evaluation in tests.items():
        yield close_fold(domain, {"train": train, "dev": [], "eval": evaluation}, "", seed, DEV_SHARE)


def _nuaa(samples: Sequence[Sample], seed: int) -> Iterator[Split]:
    if not all("session" in sample.groups for sample in samples):
        raise InputError("This protocol needs the session column. Write the manifest with 'facepad data import nuaa'.")
    train, dev = carve_dev([sample for sample in samples if sample.groups["session"].lstrip("0") != "3"], seed)
    evaluation = [sample for sample in samples if sample.groups["session"].lstrip("0") == "3"]
    sides: Sides = {"train": train, "dev": dev, "eval": evaluation}
    yield close_fold("nuaa", sides, "Dev was carved out of train by subject.", seed, DEV_SHARE, recording_of)


_MLFP = "The paper's split is unknown, so ours differs. Ours keeps subjects apart, but not the masks themselves."
_SIW_M = "The paper's split of SiW-M is unknown, so ours differs."
_MIXNET = "The paper's choice of videos and its folds are unknown, so ours differ."
_mlfp = partial(Published, ("mlfp",), note=_MLFP)

PUBLISHED = {
    "wmca-grandtest": Published(("wmca",), Grandtest().folds),
    "wmca-unseen-2d": Published(("wmca",), UnseenAttack(attacks=("2d",)).folds),
    "wmca-unseen-3d": Published(("wmca",), UnseenAttack(attacks=("3d",)).folds),
    "wmca-leave-one-out": Published(("wmca",), LeaveOneAttackOut().folds),
    "mlfp-grandtest": _mlfp(Grandtest(dev_share=0.1).folds),
    "mlfp-unseen-print": _mlfp(UnseenAttack(attacks=("print",), dev_share=0.1).folds),
    "mlfp-unseen-mask": _mlfp(UnseenAttack(attacks=("mask",), dev_share=0.1).folds),
    "siw-m-grandtest": Published(("siw-m",), Grandtest().folds, _SIW_M),
    "siw-m-leave-one-out": Published(
        ("siw-m",), LeaveOneAttackOut(dev_share=0.05).folds, "The paper's 5% for dev are unknown, so ours differ."
    ),
    "wmca-to-siw-m": Published(("wmca", "siw-m"), CrossDatabase(train=("wmca",), eval=("wmca", "siw-m")).folds, _SIW_M),
    "siw-m-to-wmca": Published(
        ("wmca", "siw-m"), CrossDatabase(train=("siw-m",), eval=("siw-m", "wmca")).folds, _SIW_M
    ),
    "mixnet-intra": Published(("siw-m", "smad"), _mixnet_intra, _MIXNET),
    "mixnet-cross-unseen": Published(("siw-m", "smad"), _mixnet_cross_unseen, _MIXNET),
    "replay-attack": Published(("replay-attack",), Grandtest().folds),
    "msu-mfsd": Published(("msu-mfsd",), Grandtest().folds),
    "oulu-npu-1": _oulu_protocol({"session": "3"}, by_phone=False),
    "oulu-npu-2": _oulu_protocol({"instrument": "2"}, by_phone=False),
    "oulu-npu-3": _oulu_protocol({}, by_phone=True),
    "oulu-npu-4": _oulu_protocol({"session": "3", "instrument": "2"}, by_phone=True),
    "siw-mv2-1": Published(("siw-mv2",), _siw_mv2_known),
    "siw-mv2-2": Published(("siw-mv2",), _siw_mv2_unknown),
    "siw-mv2-3": Published(
        ("siw-mv2",), _siw_mv2_domains, "Videos that the authors list for both training and testing are only tested."
    ),
    "nuaa": Published(
        ("nuaa",), _nuaa, "NUAA's own split is by recording session, so subjects of train and dev are in eval too."
    ),
}
