"""Turning a spec and data into runs, each named after everything that decides its result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from facepad.cache import key_of
from facepad.data import Sample, Split
from facepad.data.protocols import make_folds
from facepad.errors import InputError
from facepad.experiments.code import code_key
from facepad.experiments.copies import without_copies
from facepad.experiments.methods import (
    Contender,
    GivenModel,
    GivenScores,
    Method,
    contenders_of,
    content_or_text,
    methods_of,
)
from facepad.experiments.spec import ProtocolEntry, Spec
from facepad.experiments.workers import thread_budget
from facepad.files import file_word
from facepad.progress import track
from facepad.threads import map_on_threads


@dataclass(frozen=True)
class Run:
    method: Contender
    protocol: str
    fold: Split
    seed: int
    threshold_on: str
    detector: str
    training_key: str
    """Runs that share it share one model and threshold."""
    name: str
    """Of its folder."""

    def __str__(self) -> str:
        return f"{self.method.label}, {self.protocol}, {self.fold.name}, seed {self.seed}"


def plan_runs(
    spec: Spec,
    samples: Sequence[Sample],
    changes: Sequence[str] = (),
    detector: str | None = None,
    methods: Sequence[Method] | None = None,
) -> list[Run]:
    """`methods` is what `methods_of` gives, for a caller that has it already."""
    trained = methods_of(spec, changes) if methods is None else methods
    rows = contenders_of(spec, trained, samples, changes, detector)
    folds = [
        (entry.label, fold, seed)
        for entry in spec.protocols
        for seed in spec.seeds
        for fold in _folds(entry, samples, seed)
    ]
    spec.refuse_too_many_runs(len(folds))
    used = {id(sample): sample for _, fold, _ in folds for sample in fold.train + fold.dev + fold.eval}
    hashed = map_on_threads(_sample_key, used.values(), thread_budget())
    keys = dict(zip(used, track(hashed, "Reading files", len(used)), strict=True))
    runs, code = [], code_key()
    for protocol, fold, seed in folds:
        fold = without_copies(fold, lambda sample: keys[id(sample)].first_file)
        sides = (fold.train, fold.dev, fold.eval)
        train, dev, evaluation = (key_of([keys[id(sample)].whole for sample in side]) for side in sides)
        for method in rows:
            # A paper's habit of setting the threshold on eval is for its own recipes alone.
            side = "dev" if spec.threshold_on == "eval" and not isinstance(method, Method) else spec.threshold_on
            word, finder, own = _identity(method, fold, detector)
            training_key = key_of(code, own, train, dev, seed, content_or_text(finder), side)
            name = f"{file_word(word)}_{file_word(fold.name)}_seed{seed}_{key_of(training_key, evaluation)[:12]}"
            runs.append(Run(method, protocol, fold, seed, side, finder, training_key, name))
    return runs


def _identity(method: Contender, fold: Split, detector: str | None) -> tuple[str, str, str]:
    """A word for a run's folder, its detector if it has one, and a key for all else that the row adds to the fold."""
    match method:
        case Method(recipe=recipe):
            return recipe.name, recipe.detector if detector is None else detector, method.key
        case GivenModel():
            return "model", method.detector, method.key
        case GivenScores():
            rows = [method.rows.get(sample.name) for sample in fold.train + fold.dev + fold.eval]
            return "scores", "", key_of(rows, method.threshold)


def _folds(entry: ProtocolEntry, samples: Sequence[Sample], seed: int) -> Iterator[Split]:
    try:
        folds = {fold.name: fold for fold in make_folds(samples, entry.protocol, seed)}
        if absent := [name for name in entry.folds if name not in folds]:
            raise InputError(f"It has no fold {absent[0]!r}, only: {', '.join(folds)}.")
    except InputError as error:
        raise InputError(f"Protocol {entry.label}: {error}") from None
    return (folds[name] for name in dict.fromkeys(entry.folds or folds))


class _SampleKey(NamedTuple):
    first_file: str
    whole: str


def _sample_key(sample: Sample) -> _SampleKey:
    files = sorted((channel, content_or_text(file)) for channel, file in sample.files.items())
    labels = (sample.category, sample.subject, sorted(sample.groups.items()))
    whole = key_of(files, labels, sample.aligned, sample.box, content_or_text(sample.registration))
    return _SampleKey(content_or_text(sample.name), whole)
