"""An experiment's spec: what to train, how to test it, and which figures to show."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from facepad.data.protocols import Protocol
from facepad.errors import InputError
from facepad.metrics import Rule
from facepad.settings import Settings
from facepad.training import recipe_names
from facepad.training.recipe import read_toml

SPECS = Path(__file__).parent / "specs"


def _dotted(table: Any) -> Any:
    """TOML reads an unquoted `training.epochs = 2` as nested tables, which must not replace the recipe's own."""
    if not isinstance(table, dict):
        return table
    flat = {}
    for key, value in table.items():
        nested = _dotted(value).items() if isinstance(value, dict) else ()
        flat |= {f"{key}.{inner}": each for inner, each in nested} or {key: value}
    return flat


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _channels(value: Any) -> Any:
    return ",".join(map(str, value)) if isinstance(value, list) else value


Changes = Annotated[dict[str, Any], BeforeValidator(_dotted)]
Several = BeforeValidator(_listed)
Channels = Annotated[str, BeforeValidator(_channels)]


class RecipeEntry(Settings):
    recipe: str
    label: str = ""
    set: Changes = {}
    grid: Annotated[dict[str, Annotated[list[Any], Field(min_length=1)]], BeforeValidator(_dotted)] = {}
    """A row for each combination of these settings."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"recipe": value} if isinstance(value, str) else value

    @property
    def title(self) -> str:
        return self.label or Path(self.recipe).name.removesuffix(".toml")


class ProtocolEntry(Settings):
    protocol: Protocol
    label: str
    folds: Annotated[tuple[str, ...], Several] = ()
    """Only the folds of these names."""

    @model_validator(mode="before")
    @classmethod
    def _from_name_or_table(cls, value: Any) -> Any:
        table = dict(value) if isinstance(value, dict) else {"name": value}
        own = {key: table.pop(key) for key in ("label", "folds") if key in table}
        protocol = table["name"] if table.keys() == {"name"} else table
        return {"protocol": protocol, "label": table.get("name") or table.get("kind")} | own


class Spec(Settings):
    title: str
    recipes: Annotated[tuple[RecipeEntry, ...], Several, Field(min_length=1)]
    protocols: Annotated[tuple[ProtocolEntry, ...], Several, Field(min_length=1)]
    channels: Annotated[tuple[Channels, ...], Several] = ()
    seeds: Annotated[tuple[Annotated[int, Field(ge=0, lt=2**32)], ...], Several, Field(min_length=1)] = (0,)
    set: Changes = {}
    """Changes to every recipe."""
    threshold: Annotated[str, AfterValidator(lambda text: str(Rule.parse(text)))] | None = None
    """By default, each recipe's own rule."""
    threshold_on: Literal["train", "dev", "eval"] = "dev"
    columns: Annotated[tuple[str, ...], Several, Field(min_length=1)] = ("apcer", "bpcer", "acer", "eer")

    def only(self, names: Iterable[str]) -> "Spec":
        """The spec with only the recipes of these names or labels."""
        names = list(names)
        known = {name: None for entry in self.recipes for name in (entry.recipe, entry.title)}
        if unknown := [name for name in names if name not in known]:
            raise InputError(f"The spec has no recipe {unknown[0]!r}. It has: {', '.join(known)}.")
        return self.but(recipes=tuple(entry for entry in self.recipes if entry.recipe in names or entry.title in names))


def spec_names() -> list[str]:
    return sorted(file.stem for file in SPECS.glob("*.toml"))


def load_spec(name_or_file: str | Path) -> Spec:
    """A shipped spec or a TOML file. Recipe files are looked for beside it."""
    file = SPECS / f"{name_or_file}.toml" if name_or_file in spec_names() else Path(name_or_file)
    if not file.is_file():
        raise InputError(f"{name_or_file}: neither a file nor one of the specs: {', '.join(spec_names())}.")
    spec = Spec.parse({"title": file.stem} | read_toml(file), f"Spec {name_or_file}")
    refuse_repeats("protocol", (entry.label for entry in spec.protocols))
    refuse_repeats("seed", spec.seeds)
    recipes = (
        entry if entry.recipe in recipe_names() else entry.but(recipe=str(file.parent / entry.recipe))
        for entry in spec.recipes
    )
    return spec.but(recipes=tuple(recipes))


def refuse_repeats(kind: str, names: Iterable[object]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"The spec has the {kind} {repeated[0]} twice. Remove one, or give each its own label.")
