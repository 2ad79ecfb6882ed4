"""The rows of a table: recipes with all their changes, trained models, and other people's scores."""

import hashlib
import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from facepad.cache import content_digest, key_of
from facepad.data import Sample
from facepad.errors import InputError
from facepad.experiments.entries import Entry, ModelEntry, ScoresEntry
from facepad.experiments.peer_scores import PeerRows, read_peer_rows
from facepad.experiments.spec import Spec, refuse_repeats
from facepad.faces import Cropping
from facepad.metrics import Rule
from facepad.runtime import Model
from facepad.runtime.modelfile import model_file, read_model
from facepad.training import Recipe, load_recipe
from facepad.training.recipe import parse_change


@dataclass(frozen=True)
class Method:
    """A recipe that is trained on each fold."""

    label: str
    recipe: Recipe

    @property
    def threshold(self) -> str:
        return self.recipe.threshold

    @cached_property
    def key(self) -> str:
        """Of all that decides its results but the data. The detector is keyed apart, since a call may replace it."""
        table = self.recipe.model_dump(mode="json", exclude_unset=True, exclude={"description", "detector"})
        files = list(map(content_or_text, _texts_in([table.get("network"), table.get("loss")])))
        return key_of(json.dumps(table, sort_keys=True), files, self.recipe.code_digests)


@dataclass(frozen=True)
class GivenModel:
    """A model that is only tested."""

    label: str
    threshold: str | None
    """None keeps the model's own."""
    source: str | bytes = field(repr=False)
    """A shipped model's name, a path, or the content of a model that has no file."""
    digest: str
    detector: str
    cropping: Cropping
    max_frames: int

    @property
    def key(self) -> str:
        return key_of(self.digest, self.threshold)

    def open(self) -> Model:
        content = self.source if isinstance(self.source, bytes) else read_model(model_file(self.source))
        if _digest_of(content) != self.digest:
            raise InputError(f"The model {self.label} has changed since the start, or differs on this machine.")
        return Model(content, threads=1, detector=self.detector, origin=self.label)


@dataclass(frozen=True)
class GivenScores:
    label: str
    threshold: str
    rows: dict[str, PeerRows]
    """By the samples' names."""


Contender = Method | GivenModel | GivenScores


def methods_of(spec: Spec, changes: Sequence[str] = ()) -> list[Method]:
    """Later changes win: the spec's, an entry's, its grid's, the channels, and last `changes`."""
    common = spec.set | ({"threshold": spec.threshold} if spec.threshold else {})
    spec.refuse_too_many_runs()
    methods = []
    for entry in spec.recipes:
        last = dict(_changes_for(entry, spec, changes))
        for *values, channels in itertools.product(*entry.grid.values(), spec.channels or [""]):
            point = dict(zip(entry.grid, values, strict=True))
            details = [f"{key.split('.')[-1]}={value}" for key, value in point.items()] + [channels] * bool(channels)
            own = entry.set | point | ({"crop.channels": channels} if channels else {})
            label = f"{entry.title} ({', '.join(details)})" if details else entry.title
            # As a key keeps its first place, the entry's own tables are set before any change reaches into them.
            recipe = load_recipe(entry.recipe, entry.own_changes | common | entry.own_changes | own | last)
            methods.append(Method(label, recipe.looking_in(spec.folder).pinned()))
    refuse_repeats("recipe", (method.label for method in methods))
    return methods


def contenders_of(
    spec: Spec, methods: Sequence[Method], samples: Sequence[Sample], changes: Sequence[str], detector: str | None
) -> list[Contender]:
    rows: list[Contender] = [*methods]
    rows += [_given_model(entry, _rule_for(entry, spec, changes), detector) for entry in spec.models]
    for peer in spec.scores:
        found = read_peer_rows(Path(peer.file), peer.column, samples)
        rows.append(GivenScores(peer.title, _rule_for(peer, spec, changes) or "eer", found))
    refuse_repeats("row", (row.label for row in rows))
    return rows


def content_or_text(value: object) -> str:
    """The digest of the file that a value names, or else the value itself."""
    try:
        return content_digest(Path(str(value))) if value and Path(str(value)).is_file() else str(value)
    except OSError:
        return str(value)


def _given_model(entry: ModelEntry, rule: str | None, detector: str | None) -> GivenModel:
    source: str | bytes
    if isinstance(entry.model, Model):
        source = content = entry.model.content
    else:
        file = model_file(entry.model)
        # Workers have other working folders, and their own copies of a shipped model.
        source, content = str(file.absolute()) if file == Path(entry.model) else entry.model, read_model(file)
    card = Model(content, threads=1, detector=detector, origin=entry.title).card
    reading = detector or card.detector, card.cropping, card.pooling.max_frames
    return GivenModel(entry.title, rule, source, _digest_of(content), *reading)


def _changes_for(entry: Entry, spec: Spec, changes: Sequence[str]) -> Iterator[tuple[str, Any]]:
    """`key=value` is for every row, and `pattern:key=value` for those that the pattern names."""
    for target, value in map(parse_change, changes):
        pattern, _, key = target.rpartition(":")
        named = spec.named(pattern) if pattern else spec.entries
        if key != "threshold" and not any(each in spec.recipes for each in named):
            raise InputError(f"Cannot set {target}: of a trained model or a score file, only the threshold can change.")
        if entry in named:
            yield key, value


def _rule_for(entry: ModelEntry | ScoresEntry, spec: Spec, changes: Sequence[str]) -> str | None:
    stated = entry.threshold or spec.threshold or spec.set.get("threshold")
    rule = dict(_changes_for(entry, spec, changes)).get("threshold", stated)
    return None if rule is None else str(Rule.parse(str(rule)))


def _digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _texts_in(value: Any) -> list[str]:
    """At any depth, since any of them may name a file of weights."""
    inner = list(value.values()) if isinstance(value, dict) else value
    if isinstance(inner, list):
        return sorted(text for each in inner for text in _texts_in(each))
    return [value] if isinstance(value, str) else []
