"""What a spec says of its rows: recipes to train, models that are trained already, and other people's scores."""

import os
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, BeforeValidator, Field, InstanceOf, model_validator

from facepad.metrics import Rule
from facepad.runtime import Model
from facepad.runtime.modelfile import model_file
from facepad.settings import Settings
from facepad.training import recipe_names
from facepad.training.own_code import is_reference, reference_to
from facepad.training.recipe import OWN_NETWORK, dotted, own_changes


def _path_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


Value = Annotated[Any, AfterValidator(reference_to)]
Changes = Annotated[dict[str, Value], BeforeValidator(dotted)]
Code = Annotated[str | None, BeforeValidator(reference_to)]
Name = Annotated[str, BeforeValidator(_path_text), Field(min_length=1)]
RuleText = Annotated[str, AfterValidator(lambda text: str(Rule.parse(text)))]


class Entry(Settings):
    main_key: ClassVar[str]
    """The key that a bare name or path stands for."""
    label: str = ""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {cls.main_key: value} if isinstance(value, str | os.PathLike | Model) else value

    @property
    def name(self) -> str:
        return Path(getattr(self, self.main_key)).stem

    @property
    def title(self) -> str:
        return self.label or self.name

    def is_named(self, pattern: str) -> bool:
        """Whether this is the entry's label or name. A `*` stands for any text."""
        return any(name == pattern or fnmatchcase(name, pattern) for name in (self.title, self.name))

    def beside(self, folder: Path) -> Self:
        """A copy whose file is the one in this folder, if there is such a file and no shipped one has the name."""
        name = getattr(self, self.main_key)
        is_shipped = name in recipe_names() or model_file(name) != Path(name)
        return self.but(**{self.main_key: str(folder / name)}) if (folder / name).is_file() and not is_shipped else self


class RecipeEntry(Entry):
    main_key = "recipe"
    recipe: Name = OWN_NETWORK
    network: Code = None
    loss: Code = None
    augment: Code = None
    set: Changes = {}
    grid: Annotated[dict[str, Annotated[list[Value], Field(min_length=1)]], BeforeValidator(dotted)] = {}
    """A row for each combination of these settings."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        if callable(value) or is_reference(value):
            return {"network": value}
        if isinstance(value, dict) and not value.keys() & {"recipe", "network"}:
            raise ValueError("a row needs a recipe or a network")
        return {"recipe": value} if isinstance(value, str | os.PathLike) else value

    @property
    def title(self) -> str:
        recipe = Path(self.recipe).name.removesuffix(".toml")
        own = [code.rpartition(":")[2] for code in (self.network, self.loss, self.augment) if code]
        return self.label or " + ".join(own if self.network and recipe == OWN_NETWORK else [recipe, *own])

    @property
    def own_changes(self) -> dict[str, Any]:
        return own_changes(self.network, self.loss, self.augment)


class ModelEntry(Entry):
    main_key = "model"
    model: Name | InstanceOf[Model]
    threshold: RuleText | None = None
    """By default the spec's rule, and without one the model's own threshold."""

    @property
    def name(self) -> str:
        return self.model.card.recipe_name if isinstance(self.model, Model) else super().name


class ScoresEntry(Entry):
    main_key = "file"
    file: Name
    column: str = "score"
    threshold: RuleText | None = None
    """By default the spec's rule, and without one `eer`."""

    @property
    def title(self) -> str:
        return self.label or (self.name if self.column == "score" else self.column)
