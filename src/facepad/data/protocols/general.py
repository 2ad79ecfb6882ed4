"""Protocols that work on any manifest. Each is a table of settings that makes folds."""

from collections.abc import Collection, Iterator, Sequence
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from facepad.data.dealing import deal
from facepad.data.protocols.folds import Sides, Test, close_fold, hold_out
from facepad.data.sample import SIDES, Sample
from facepad.data.splits import DEV_SHARE, Split, how_divided, identity_of, recording_of
from facepad.errors import InputError
from facepad.settings import Settings
from facepad.vocabulary import as_word, attack_family

_FAMILIES_OF_DIMENSION = {"2d": {"print", "replay"}, "3d": {"mask"}}


def _as_texts(value: object) -> object:
    """Let TOML give one value for a list of one, and 3 for "3"."""
    values = value if isinstance(value, list | tuple) else [value]
    return [str(each) if type(each) is int else each for each in values]


Values = Annotated[tuple[str, ...], BeforeValidator(_as_texts), Field(min_length=1)]


class Selection(Settings):
    """The settings that every general protocol has."""

    where: dict[str, Values] = Field(default_factory=dict)
    """Use only the samples with one of these values in each column."""
    dev_share: float = Field(default=DEV_SHARE, gt=0, le=0.5)
    """The part of train that becomes dev, where the data states no dev."""

    def select(self, samples: Sequence[Sample]) -> Sequence[Sample]:
        for column, values in self.where.items():
            chosen = having(samples, column, values)
            # Bona fide samples have no attack type, and are needed whichever attacks are chosen.
            keeps_bona_fide = as_word(column) == "attack_type"
            samples = [sample for sample in samples if chosen(sample) or (keeps_bona_fide and sample.bona_fide)]
        return samples


class Grandtest(Selection):
    kind: Literal["grandtest"] = "grandtest"

    def folds(self, samples: Sequence[Sample], seed: int) -> Iterator[Split]:
        yield close_fold("grandtest", *hold_out(self.select(samples), seed), seed, self.dev_share)


class UnseenAttack(Selection):
    kind: Literal["unseen-attack"] = "unseen-attack"
    attacks: Values
    """Attack types, families, "2d" or "3d"."""

    def folds(self, samples: Sequence[Sample], seed: int) -> Iterator[Split]:
        samples = self.select(samples)
        present = attack_types(samples)
        held: set[str] = set()
        for name in map(as_word, self.attacks):
            families = _FAMILIES_OF_DIMENSION.get(name, {name})
            if not (matches := {kind for kind in present if kind == name or attack_family(kind) in families}):
                raise InputError(f"No attack is of the type or family {name!r}. The types are: {', '.join(present)}.")
            held |= matches
        # Glasses and the like are partly flat and partly solid, so in training they would give away either kind.
        by_dimension = any(as_word(name) in _FAMILIES_OF_DIMENSION for name in self.attacks)
        unused = [kind for kind in present if by_dimension and attack_family(kind) == "partial" and kind not in held]
        samples = [sample for sample in samples if sample.category not in unused]
        fold = _unseen_fold(f"unseen-{'+'.join(self.attacks)}", samples, held, seed, self.dev_share)
        yield fold.noting(f"Partial attacks are left out of every set: {', '.join(unused)}.") if unused else fold


class LeaveOneAttackOut(Selection):
    kind: Literal["leave-one-attack-out"] = "leave-one-attack-out"
    by: Literal["type", "family"] = "type"

    def folds(self, samples: Sequence[Sample], seed: int) -> Iterator[Split]:
        samples = self.select(samples)
        held: dict[str, set[str]] = {}
        for kind in attack_types(samples):
            held.setdefault(kind if self.by == "type" else attack_family(kind), set()).add(kind)
        if len(held) < 2:
            raise InputError(f"Leaving one attack out needs a second attack {self.by}. Fill in the attack_type column.")
        for name, kinds in held.items():
            yield _unseen_fold(name, samples, kinds, seed, self.dev_share)


class LeaveOneGroupOut(Selection):
    kind: Literal["leave-one-group-out"] = "leave-one-group-out"
    column: str
    groups: dict[str, Values] | Values = Field(default_factory=dict)
    """The groups to leave out one by one, or a table from each fold's name to its groups. By default, all."""

    def folds(self, samples: Sequence[Sample], seed: int) -> Iterator[Split]:
        samples = self.select(samples)
        groups = self.groups or values_of(samples, self.column)
        for name, values in (groups if isinstance(groups, dict) else {value: (value,) for value in groups}).items():
            yield self._fold(name, samples, having(samples, self.column, values), seed)

    def _fold(self, name: str, samples: Sequence[Sample], held: Test, seed: int) -> Split:
        rest, evaluation = [sample for sample in samples if not held(sample)], list(filter(held, samples))
        if set(map(identity_of, rest)).isdisjoint(map(identity_of, evaluation)):
            return close_fold(name, {"train": rest, "dev": [], "eval": evaluation}, "", seed, self.dev_share)
        sides, note = hold_out(samples, seed, lambda sample: not held(sample), held)
        fold = close_fold(name, sides, note, seed, self.dev_share)
        return fold.noting(f"Some subjects occur under more than one {self.column}; each is used on one side only.")


class KFold(Selection):
    kind: Literal["k-fold"] = "k-fold"
    k: int = Field(default=5, ge=2, le=100)
    by: Literal["subject", "video"] = "subject"

    def folds(self, samples: Sequence[Sample], seed: int) -> Iterator[Split]:
        samples = self.select(samples)
        unit_of = identity_of if self.by == "subject" else recording_of
        if (units := len(set(map(unit_of, samples)))) < self.k:
            raise InputError(f"{self.k} folds need as many {self.by}s, and there are {units}. Lower k.")
        how = how_divided(samples) if self.by == "subject" else "by video."
        parts = deal(samples, [1 / self.k] * self.k, seed, unit_of)
        for number, part in enumerate(parts, 1):
            train = [sample for other in parts if other is not part for sample in other]
            sides: Sides = {"train": train, "dev": [], "eval": part}
            yield close_fold(f"fold-{number}", sides, f"Folds were made {how}", seed, self.dev_share, unit_of)


class CrossDatabase(Selection):
    kind: Literal["cross-database"] = "cross-database"
    train: Values
    eval: Values
    """A fold for each. All folds have the same train and dev."""

    def folds(self, samples: Sequence[Sample], seed: int) -> Iterator[Split]:
        samples = self.select(samples)
        members = {name: list(filter(having(samples, "dataset", [name]), samples)) for name in self.train + self.eval}
        own = {
            name: close_fold(name, *hold_out(members[name], seed), seed, self.dev_share)
            for name in dict.fromkeys(self.train)
        }
        for name in self.eval:
            notes = [f"{source}: {fold.remarks}" for source, fold in own.items() if fold.remarks]
            sides: Sides = {side: [each for fold in own.values() for each in getattr(fold, side)] for side in SIDES[:2]}
            if name in own:
                sides["eval"] = own[name].eval
            elif any(sample.split == "eval" for sample in members[name]):
                target, note = hold_out(members[name], seed)
                sides["eval"] = target["eval"]
                notes += [f"{name}: {note}"] if note else []
            else:
                sides["eval"] = members[name]
            yield close_fold(f"{'+'.join(own)}-to-{name}", sides, " ".join(notes), seed, self.dev_share)


def attack_types(samples: Sequence[Sample]) -> list[str]:
    return sorted({sample.category for sample in samples if not sample.bona_fide})


def values_of(samples: Sequence[Sample], column: str) -> list[str]:
    """The values of a column, with those that differ only in case or hyphens counted once."""
    word = as_word(column)
    values = {as_word(value): value for value in sorted({sample.value(word) for sample in samples}) if value}
    if not values:
        columns = sorted({name for sample in samples for name in sample.groups})
        raise InputError(f"The data has no column {column!r}. Its group columns are: {', '.join(columns) or 'none'}.")
    return list(values.values())


def having(samples: Sequence[Sample], column: str, values: Collection[str]) -> Test:
    """A test for one of `values` in a column. A value that no sample has is taken for a mistake."""
    present = values_of(samples, column)
    word, wanted = as_word(column), set(map(as_word, values))
    if absent := [value for value in values if as_word(value) not in map(as_word, present)]:
        raise InputError(f"No sample has the {column} {absent[0]!r}. The data has: {', '.join(present[:30])}.")
    return lambda sample: as_word(sample.value(word)) in wanted


def _unseen_fold(name: str, samples: Sequence[Sample], held: Collection[str], seed: int, dev_share: float) -> Split:
    sides, note = hold_out(
        samples,
        seed,
        lambda sample: sample.category not in held,
        lambda sample: sample.bona_fide or sample.category in held,
    )
    if all(sample.bona_fide for sample in sides["eval"]):
        raise InputError(f"Fold {name}: eval has no {' or '.join(sorted(held))}. Move some there, or remove the split.")
    return close_fold(name, sides, note, seed, dev_share)
