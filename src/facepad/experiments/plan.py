"""Turning a spec and data into runs, each named after everything that decides its result."""

import itertools
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from facepad.cache import content_digest, key_of
from facepad.data import Sample, Split
from facepad.data.protocols import make_folds
from facepad.errors import InputError, LimitError
from facepad.experiments.code import code_key
from facepad.experiments.copies import without_copies
from facepad.experiments.spec import ProtocolEntry, RecipeEntry, Spec, refuse_repeats
from facepad.experiments.workers import thread_budget
from facepad.files import file_word
from facepad.progress import track
from facepad.threads import map_on_threads
from facepad.training import Recipe, load_recipe
from facepad.training.recipe import parse_change

MAX_RUNS = 10_000


@dataclass(frozen=True)
class Method:
    """A recipe with all its changes: one row of a table."""

    label: str
    recipe: Recipe


@dataclass(frozen=True)
class Run:
    method: Method
    protocol: str
    fold: Split
    seed: int
    threshold_on: str
    detector: str
    training_key: str
    """Runs that share it share one model."""
    name: str
    """Of its folder."""

    def __str__(self) -> str:
        return f"{self.method.label}, {self.protocol}, {self.fold.name}, seed {self.seed}"


def methods_of(spec: Spec, changes: Sequence[str] = ()) -> list[Method]:
    """Later changes win: the spec's, an entry's, its grid's, the channels, and last `changes`."""
    common = spec.set | ({"threshold": spec.threshold} if spec.threshold else {})
    points = sum(math.prod(map(len, entry.grid.values())) for entry in spec.recipes)
    _refuse_too_many(points * max(len(spec.channels), 1) * len(spec.protocols) * len(spec.seeds))
    methods = []
    for entry in spec.recipes:
        last = dict(_changes_for(entry, spec, changes))
        for *values, channels in itertools.product(*entry.grid.values(), spec.channels or [""]):
            point = dict(zip(entry.grid, values, strict=True))
            details = [f"{key.split('.')[-1]}={value}" for key, value in point.items()] + [channels] * bool(channels)
            own = entry.set | point | ({"crop.channels": channels} if channels else {})
            label = f"{entry.title} ({', '.join(details)})" if details else entry.title
            methods.append(Method(label, load_recipe(entry.recipe, common | own | last)))
    refuse_repeats("recipe", (method.label for method in methods))
    return methods


def plan_runs(
    spec: Spec, samples: Sequence[Sample], changes: Sequence[str] = (), detector: str | None = None
) -> list[Run]:
    methods = methods_of(spec, changes)
    folds = [
        (entry.label, fold, seed)
        for entry in spec.protocols
        for seed in spec.seeds
        for fold in _folds(entry, samples, seed)
    ]
    _refuse_too_many(len(methods) * len(folds))
    used = {id(sample): sample for _, fold, _ in folds for sample in fold.train + fold.dev + fold.eval}
    hashed = map_on_threads(_sample_key, used.values(), thread_budget())
    keys = dict(zip(used, track(hashed, "Reading files", len(used)), strict=True))
    runs, code = [], code_key()
    for protocol, fold, seed in folds:
        fold = without_copies(fold, lambda sample: keys[id(sample)].first_file)
        sides = (fold.train, fold.dev, fold.eval)
        train, dev, evaluation = (key_of([keys[id(sample)].whole for sample in side]) for side in sides)
        for method in methods:
            finder = method.recipe.detector if detector is None else detector
            recipe = _recipe_key(method.recipe)
            training_key = key_of(code, recipe, train, dev, seed, _content(finder), spec.threshold_on)
            words = f"{file_word(method.recipe.name)}_{file_word(fold.name)}"
            name = f"{words}_seed{seed}_{key_of(training_key, evaluation)[:12]}"
            runs.append(Run(method, protocol, fold, seed, spec.threshold_on, finder, training_key, name))
    return runs


def _changes_for(entry: RecipeEntry, spec: Spec, changes: Sequence[str]) -> Iterator[tuple[str, Any]]:
    """`key=value` is for every recipe, and `pattern:key=value` for those that the pattern names."""
    for target, value in map(parse_change, changes):
        pattern, _, key = target.rpartition(":")
        if not pattern or entry in spec.named(pattern):
            yield key, value


def _refuse_too_many(runs: int) -> None:
    if runs > MAX_RUNS:
        raise LimitError(f"The spec asks for {runs:,} runs or more, and the limit is {MAX_RUNS:,}. Make it smaller.")


def _folds(entry: ProtocolEntry, samples: Sequence[Sample], seed: int) -> Iterator[Split]:
    try:
        folds = {fold.name: fold for fold in make_folds(samples, entry.protocol, seed)}
        if absent := [name for name in entry.folds if name not in folds]:
            raise InputError(f"It has no fold {absent[0]!r}, only: {', '.join(folds)}.")
    except InputError as error:
        raise InputError(f"Protocol {entry.label}: {error}") from None
    return (folds[name] for name in dict.fromkeys(entry.folds or folds))


def _recipe_key(recipe: Recipe) -> str:
    # The detector is keyed apart, since a call may replace it.
    table = recipe.model_dump(mode="json", exclude_unset=True, exclude={"description", "detector"})
    return key_of(json.dumps(table, sort_keys=True), _content((recipe.network or {}).get("weights")))


class _SampleKey(NamedTuple):
    first_file: str
    whole: str


def _sample_key(sample: Sample) -> _SampleKey:
    files = sorted((channel, _content(file)) for channel, file in sample.files.items())
    labels = (sample.category, sample.subject, sorted(sample.groups.items()))
    whole = key_of(files, labels, sample.aligned, sample.box, _content(sample.registration))
    return _SampleKey(_content(sample.name), whole)


def _content(value: object) -> str:
    """The digest of the file that a value names, or else the value itself."""
    try:
        return content_digest(Path(str(value))) if value and Path(str(value)).is_file() else str(value)
    except OSError:
        return str(value)
