"""The steps that all protocols share: finding an eval set, holding samples out, and closing a fold."""

from collections.abc import Callable, Sequence

from facepad.data.dealing import deal
from facepad.data.sample import Sample, Side
from facepad.data.splits import (
    Split,
    UnitOf,
    carve_dev,
    dealt_nameless,
    how_divided,
    identity_of,
    refuse_leaks,
    require_classes,
    stated_sides,
)
from facepad.errors import InputError
from facepad.phrases import counted

EVAL_SHARE = 0.25
Sides = dict[Side, list[Sample]]
Test = Callable[[Sample], bool]


def anything(sample: Sample) -> bool:
    return True


def hold_out(
    samples: Sequence[Sample], seed: int, trains: Test = anything, tests: Test = anything
) -> tuple[Sides, str]:
    """The sides with only what `trains` allows in train and dev and what `tests` allows in eval, and a note.

    Stated splits are kept. Samples that state none are dealt between train and eval, and so are those of train when
    there is no stated eval.
    """
    sides, free = stated_sides(samples)
    if not sides["eval"]:
        free, sides["train"] = sides["train"] + free, []
    train, evaluation = deal(free, (1 - EVAL_SHARE, EVAL_SHARE), seed, identity_of, lambda sample: not trains(sample))
    sides = {
        "train": list(filter(trains, sides["train"] + train)),
        "dev": list(filter(trains, sides["dev"])),
        "eval": list(filter(tests, sides["eval"] + evaluation)),
    }
    # What was dealt to a side that cannot use it goes to the other, unless its subject would then be on both.
    learnt = set(map(identity_of, sides["train"] + sides["dev"]))
    sides["eval"] += [sample for sample in train if tests(sample) and identity_of(sample) not in learnt]
    tested = set(map(identity_of, sides["eval"]))
    sides["train"] += [sample for sample in evaluation if trains(sample) and identity_of(sample) not in tested]
    divided = [sample for sample in free if trains(sample) and tests(sample)]
    note = f"Eval has about a quarter of {counted(len(divided), 'sample')}, chosen {how_divided(divided)}"
    return sides, note if divided else ""


def close_fold(name: str, sides: Sides, note: str, seed: int, dev_share: float, unit_of: UnitOf = identity_of) -> Split:
    """Carve dev out of train if there is none, and refuse a fold that leaks or cannot be run."""
    train, dev, evaluation = sides["train"], sides["dev"], sides["eval"]
    notes = [note]
    try:
        refuse_leaks(sides, unit_of)
        if not evaluation:
            raise InputError("No sample is left for eval. Add subjects, or change the split or the protocol.")
        if not dev:
            notes.append(f"Dev was carved out of train {how_divided(train) if unit_of is identity_of else 'by video.'}")
            train, dev = carve_dev(train, seed, dev_share, unit_of)
        require_classes({"train": train, "dev": dev})
    except InputError as error:
        raise InputError(f"Fold {name}: {error}") from None
    if all(sample.bona_fide for sample in train):
        notes.append("Train has no attacks, so only one-class recipes can run.")
    if len({sample.bona_fide for sample in evaluation}) == 1:
        notes.append(f"Eval has no {'attacks' if evaluation[0].bona_fide else 'bona fide samples'}.")
    risky = unit_of is not identity_of or dealt_nameless({"train": train, "dev": dev, "eval": evaluation})
    return Split(train, dev, evaluation, " ".join(filter(None, notes)), name, risky)
