"""Train, dev and eval sets that share no subject and no file."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from facepad.arguments import checked
from facepad.data.dealing import deal
from facepad.data.sample import SIDES, Sample, Side
from facepad.errors import InputError
from facepad.phrases import counted, listing

DEV_SHARE = 0.22
RISK = "One person may be on both sides, which makes the error rates look better than they are."
UnitOf = Callable[[Sample], tuple[str, str]]


@checked
@dataclass(frozen=True)
class Split:
    """The three sets of one training. A protocol makes one for each of its folds."""

    train: list[Sample]
    dev: list[Sample]
    eval: list[Sample]
    remarks: str = ""
    """How the sets were made, and where they differ from a paper's."""
    name: str = ""
    """Of a protocol's fold."""
    may_share_people: bool = False

    @property
    def note(self) -> str:
        """All that a reader of the results must know."""
        return f"{self.remarks} {RISK * self.may_share_people}".strip()

    @property
    def description(self) -> str:
        """The name, the note and the size of each set."""
        sizes = ", ".join(f"{side} {_size(getattr(self, side))}" for side in SIDES if getattr(self, side))
        return " ".join(filter(None, (self.name and f"Fold {self.name}.", self.note, f"Samples: {sizes}.")))

    def of(self, samples: Sequence[Sample]) -> Split:
        """This fold's name and note on samples that state their sides."""
        sides, _ = stated_sides(samples)
        # Not by subject: some published protocols do put one on several sides.
        refuse_leaks(sides, recording_of)
        require_classes({side: sides[side] for side in SIDES[:2]})
        return replace(self, train=sides["train"], dev=sides["dev"], eval=sides["eval"])

    def noting(self, note: str) -> Split:
        return replace(self, remarks=f"{note} {self.remarks}".strip())

    def __repr__(self) -> str:
        name = f"{self.name!r}, " if self.name else ""
        return f"Split({name}train={len(self.train)}, dev={len(self.dev)}, eval={len(self.eval)})"


def recording_of(sample: Sample) -> tuple[str, str]:
    """The video that a sample was cut from, if the manifest says, else its own file."""
    if "video" not in sample.groups:
        return "file", sample.name
    # Videos are often numbered afresh for each subject.
    return "video", "/".join(filter(None, (sample.subject.casefold(), sample.groups["video"])))


def identity_of(sample: Sample) -> tuple[str, str]:
    """What a split must not divide: the subject, in any case, or for want of one the recording."""
    return ("subject", sample.subject.casefold()) if sample.subject else recording_of(sample)


def split_samples(samples: Sequence[Sample], seed: int = 0) -> Split:
    """Divide samples into train and dev, keeping to the splits that they state. Only a stated split gives eval."""
    sides, unplaced = stated_sides(samples)
    refuse_leaks(sides)
    stated = any(sides.values())
    steps = ["The data states its own split."] if stated else []
    if sides["dev"]:
        sides["train"] += unplaced
        if unplaced:
            steps.append(f"Train also has {counted(len(unplaced), 'sample')} with no stated split.")
    elif pool := sides["train"] + unplaced:
        sides["train"], sides["dev"] = carve_dev(pool, seed)
        steps.append(f"{'Dev was carved out of train' if stated else 'Split'} {how_divided(pool)}")
    if not sides["train"]:
        raise InputError("No sample is left to train on. Give some the split 'train', or remove the split column.")
    refuse_leaks(sides)
    require_classes({side: sides[side] for side in SIDES[:2]})
    return Split(sides["train"], sides["dev"], sides["eval"], " ".join(steps), "", dealt_nameless(sides))


def stated_sides(samples: Sequence[Sample]) -> tuple[dict[Side, list[Sample]], list[Sample]]:
    """The samples on each side, and those on none. One that states no split follows its subject."""
    side_of = {identity_of(sample): sample.split for sample in samples if sample.split}
    sides: dict[Side, list[Sample]] = {side: [] for side in SIDES}
    unplaced: list[Sample] = []
    for sample in samples:
        side = sample.split or side_of.get(identity_of(sample))
        (sides[side] if side else unplaced).append(sample)
    return sides, unplaced


def carve_dev(
    samples: Sequence[Sample], seed: int, share: float = DEV_SHARE, unit_of: UnitOf = identity_of
) -> tuple[list[Sample], list[Sample]]:
    """Train and dev, each with every class that `samples` have."""
    for bona_fide in sorted({sample.bona_fide for sample in samples}):
        holders = {unit_of(sample) for sample in samples if sample.bona_fide == bona_fide}
        if len(holders) == 1:
            kind, name = holders.pop()
            raise InputError(
                f"Every {_class_name(bona_fide)} sample for training is of one {kind} ({name}), and train and dev must "
                f"not share a {kind}. Add captures of another {kind}"
                + (", or leave the subjects out to split by file, which flatters dev." if kind == "subject" else ".")
            )
    train, dev = deal(samples, (1 - share, share), seed, unit_of)
    return train, dev


def how_divided(samples: Sequence[Sample]) -> str:
    """The end of a sentence on how `samples` were dealt."""
    nameless = [sample for sample in samples if not sample.subject]
    if not nameless:
        return "by subject."
    unit = "video" if all("video" in sample.groups for sample in nameless) else "file"
    how = (
        f"by {unit}, because no subject is given"
        if len(nameless) == len(samples)
        else f"by subject, and by {unit} for {counted(len(nameless), 'sample')} without one"
    )
    return f"{how}."


def dealt_nameless(sides: Mapping[Side, Sequence[Sample]]) -> bool:
    """Whether the sides are not simply those that the data states, although some subjects are unknown."""
    is_dealt = any(sample.split != side for side, members in sides.items() for sample in members)
    return is_dealt and not all(sample.subject for members in sides.values() for sample in members)


def crossings(
    sides: Mapping[Side, Sequence[Sample]], unit_of: UnitOf = identity_of
) -> dict[tuple[str, str], list[Side]]:
    """Each subject, video and file that is on more than one side, as (kind, name), with those sides."""
    found: dict[tuple[str, str], list[Side]] = defaultdict(list)
    for side, members in sides.items():
        keys = set(map(unit_of, members))
        for key in keys | {("file", str(file)) for sample in members for file in sample.files.values()}:
            found[key].append(side)
    return dict(sorted(item for item in found.items() if len(item[1]) > 1))


def refuse_leaks(sides: Mapping[Side, Sequence[Sample]], unit_of: UnitOf = identity_of) -> None:
    if leaks := [f"{kind} {name} is in {' and '.join(on)}" for (kind, name), on in crossings(sides, unit_of).items()]:
        heading = "The split leaks. Move each of these to one side, or remove the split to have one made by subject:"
        raise InputError(listing(heading, leaks))


def require_classes(sides: Mapping[Side, Sequence[Sample]]) -> None:
    """Every side needs bona fide samples, and dev needs attacks when train has them."""
    for side, members in sides.items():
        if not any(sample.bona_fide for sample in members):
            raise InputError(f"There is no bona fide sample in {side}. Add some, or change the split.")
    if not all(sample.bona_fide for sample in sides["train"]) and all(sample.bona_fide for sample in sides["dev"]):
        raise InputError("Train has attacks but dev has none. Add some to dev, or leave dev out to have it made.")


def _class_name(bona_fide: bool) -> str:
    return "bona fide" if bona_fide else "attack"


def _size(samples: Sequence[Sample]) -> str:
    subjects = {sample.subject.casefold() for sample in samples if sample.subject}
    return f"{len(samples):,}" + (f" ({counted(len(subjects), 'subject')})" if subjects else "")
