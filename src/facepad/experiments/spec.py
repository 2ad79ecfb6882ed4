"""An experiment's spec: what to train, how to test it, and which figures to show."""

import math
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from facepad.data.protocols import Protocol
from facepad.errors import InputError, LimitError
from facepad.experiments.entries import Changes, Entry, ModelEntry, RecipeEntry, RuleText, ScoresEntry
from facepad.experiments.figures import Figure
from facepad.settings import Settings
from facepad.training.recipe import read_toml

SPECS = Path(__file__).parent / "specs"
MAX_RUNS = 10_000


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _channels(value: Any) -> Any:
    return ",".join(map(str, value)) if isinstance(value, list) else value


Several = BeforeValidator(_listed)
Channels = Annotated[str, BeforeValidator(_channels)]
Columns = Annotated[tuple[Annotated[str, AfterValidator(lambda text: str(Figure.parse(text)))], ...], Several]
Percentage = Annotated[str, Field(pattern=r"^[0-9]+(\.[0-9]+)?( ± [0-9]+(\.[0-9]+)?)?$")]


class ProtocolEntry(Settings):
    protocol: Protocol
    label: str
    folds: Annotated[tuple[str, ...], Several] = ()
    """Only the folds of these names."""
    columns: Columns = ()
    """In place of the spec's."""

    @model_validator(mode="before")
    @classmethod
    def _from_name_or_table(cls, value: Any) -> Any:
        table = dict(value) if isinstance(value, dict) else {"name": value}
        own = {key: table.pop(key) for key in ("label", "folds", "columns") if key in table}
        protocol = table["name"] if table.keys() == {"name"} else table
        return {"protocol": protocol, "label": table.get("name") or table.get("kind", "")} | own


class Published(Settings):
    """A paper's figures for one table. They are text, which keeps the paper's digits."""

    protocol: str
    fold: str = ""
    columns: Columns
    rows: dict[str, tuple[Percentage, ...]]

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        if not all(figure.is_rate and figure.expanded([]) for figure in map(Figure.parse, self.columns)):
            raise ValueError("each published column is one rate")
        if uneven := [label for label, values in self.rows.items() if len(values) != len(self.columns)]:
            raise ValueError(f"the row {uneven[0]!r} needs one figure for each column")
        return self


class Spec(Settings):
    title: str
    recipes: Annotated[tuple[RecipeEntry, ...], Several] = ()
    models: Annotated[tuple[ModelEntry, ...], Several] = ()
    """Model files or shipped models, which are tested as they are."""
    scores: Annotated[tuple[ScoresEntry, ...], Several] = ()
    """Other people's score files."""
    protocols: Annotated[tuple[ProtocolEntry, ...], Several, Field(min_length=1)]
    channels: Annotated[tuple[Channels, ...], Several] = ()
    seeds: Annotated[tuple[Annotated[int, Field(ge=0, lt=2**32)], ...], Several, Field(min_length=1)] = (0,)
    set: Changes = {}
    """Changes to every recipe."""
    threshold: RuleText | None = None
    """By default, each recipe's own rule."""
    threshold_on: Literal["train", "dev", "eval"] = "dev"
    columns: Annotated[Columns, Field(min_length=1)] = ("apcer", "bpcer", "acer", "eer")
    by_fold: bool = False
    """A table for each fold, after that of their mean."""
    notes: Annotated[tuple[str, ...], Several] = ()
    source: str = ""
    """Where the published figures are from."""
    published: tuple[Published, ...] = ()
    folder: Annotated[Path, Field(exclude=True)] = Path()
    """Of the spec's file, where named code is looked for first."""

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if not self.entries:
            raise ValueError("it needs recipes, models or scores to compare")
        labels = [entry.label for entry in self.protocols]
        refuse_repeats("protocol", labels)
        refuse_repeats("seed", self.seeds)
        refuse_repeats("published table", (f"{table.protocol} {table.fold}".strip() for table in self.published))
        if self.published and not self.source:
            raise ValueError("published figures need a source")
        if unknown := [table.protocol for table in self.published if table.protocol not in labels]:
            raise ValueError(f"figures are published for {unknown[0]!r}, but the protocols are: {', '.join(labels)}")
        return self

    @property
    def entries(self) -> list[Entry]:
        return [*self.recipes, *self.models, *self.scores]

    def named(self, pattern: str) -> list[Entry]:
        if entries := [entry for entry in self.entries if entry.is_named(pattern)]:
            return entries
        known = dict.fromkeys(name for entry in self.entries for name in (entry.name, entry.title))
        raise InputError(f"The experiment has no recipe {pattern!r}. It has: {', '.join(known)}.")

    def only(self, patterns: Iterable[str]) -> Self:
        """The spec with only the rows of these names or labels."""
        chosen = [entry for pattern in patterns for entry in self.named(pattern)]
        return self.with_entries(entry for entry in self.entries if entry in chosen)

    def with_entries(self, entries: Iterable[Entry]) -> Self:
        listed = list(entries)
        kinds = {"recipes": RecipeEntry, "models": ModelEntry, "scores": ScoresEntry}
        return self.but(**{key: tuple(e for e in listed if isinstance(e, kind)) for key, kind in kinds.items()})

    def refuse_too_many_runs(self, folds: int | None = None) -> None:
        """`folds` counts those of every protocol and seed. Until it is known, each is taken to have one."""
        points = sum(math.prod(map(len, entry.grid.values())) for entry in self.recipes)
        rows = points * max(len(self.channels), 1) + len(self.models) + len(self.scores)
        if (runs := rows * (folds or len(self.protocols) * len(self.seeds))) > MAX_RUNS:
            raise LimitError(
                f"The spec asks for {runs:,} runs or more, and the limit is {MAX_RUNS:,}. Make it smaller."
            )


def spec_names() -> list[str]:
    return sorted(file.stem for file in SPECS.glob("*.toml"))


def load_spec(name_or_file: str | Path) -> Spec:
    """A shipped spec or a TOML file. The files and code that it names are looked for beside it."""
    file = SPECS / f"{name_or_file}.toml" if name_or_file in spec_names() else Path(name_or_file)
    if not file.is_file():
        raise InputError(f"{name_or_file}: neither a file nor one of the specs: {', '.join(spec_names())}.")
    spec = Spec.parse({"title": file.stem} | read_toml(file), f"Spec {name_or_file}")
    return spec.with_entries(entry.beside(file.parent) for entry in spec.entries).but(folder=file.parent)


def refuse_repeats(kind: str, names: Iterable[object]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"The spec has the {kind} {repeated[0]} twice. Remove one, or give each its own label.")
