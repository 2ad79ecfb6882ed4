"""Recipes: how faces are cropped and which stages learn from them, as validated TOML."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from facepad.branches.settings import BranchSettings
from facepad.defaults import DEFAULT_RECIPE
from facepad.errors import InputError
from facepad.faces import DEFAULT_DETECTOR, DetectorKind, ModelChannel, View
from facepad.heads import GmmSettings, HeadSettings
from facepad.metrics import Rule
from facepad.runtime import Pooling
from facepad.settings import Settings

RECIPES = Path(__file__).parents[1] / "recipes"


def _channel_list(value: Any) -> Any:
    """Let `--set crop.channels=gray,depth` do without TOML's brackets and quotes."""
    return (
        value.replace(" ", "").split(",")
        if isinstance(value, str) and not value.startswith(("available", "one-"))
        else value
    )


class CropTable(Settings):
    channels: Annotated[
        tuple[ModelChannel, ...] | Literal["available", "available-color", "one-camera"], BeforeValidator(_channel_list)
    ] = ("color",)
    """`available` is gray (`available-color`: colour) and every other channel that the data has. `one-camera` is
    colour, or gray if most pictures are, or infrared if the data has no colour."""
    size: int = 128
    views: tuple[View, ...] = (View(),)
    clip: int = 1


class DescriptorTable(Settings):
    name: Literal["lbp", "mc-lbp", "multiscale-lbp", "lbp-hog", "rdwt-haralick"]


class TrainingTable(Settings):
    epochs: Annotated[int, Field(ge=1)] = 10
    steps_per_epoch: Annotated[int, Field(ge=1)] | None = None
    """By default, one pass over the training frames."""
    batch_size: Annotated[int, Field(ge=2)] = 32
    optimizer: Literal["adam", "adamw", "sgd"] = "adam"
    momentum: Annotated[float, Field(ge=0, lt=1)] = 0.9
    learning_rate: Annotated[float, Field(gt=0)] = 1e-4
    weight_decay: Annotated[float, Field(ge=0)] = 0.0
    schedule: Literal["constant", "cosine"] = "constant"
    tuning_steps: Annotated[int, Field(ge=0)] = 0
    """Above 0, a network's adaptable layers are held through the epochs, and then learn for this many steps."""
    tuning_rate: Annotated[float, Field(gt=0)] = 1e-5
    augment: Literal["none", "flip", "jitter", "capture"] = "flip"
    balance: str = ""
    """Draw both classes equally often, and favour the rare values of this column where the data has it."""
    depth_targets: bool = False
    dev_frames: Annotated[int, Field(ge=2)] = 2000
    """The most dev frames on which the epoch is chosen."""
    mixed_precision: bool = True
    """bfloat16, where the device computes in it."""


class Recipe(Settings):
    name: str
    description: str = ""
    threshold: Annotated[str, AfterValidator(lambda text: str(Rule.parse(text)))] = "eer"
    join: bool = False
    """The score is the lower of the network's and the head's, instead of the head's."""
    doubtful_when_close: tuple[float, float] | None = None
    detector: DetectorKind = DEFAULT_DETECTOR
    crop: CropTable = CropTable()
    pooling: Pooling = Pooling()
    descriptor: DescriptorTable | None = None
    network: dict[str, Any] | None = None
    """Checked by the network that it names, since that takes PyTorch."""
    training: TrainingTable = TrainingTable()
    head: HeadSettings | None = None
    branches: BranchSettings | None = None
    families: dict[str, str] = {}

    @model_validator(mode="after")
    def _check_stages(self) -> Self:
        if sum(stage is not None for stage in (self.descriptor, self.network, self.branches)) != 1:
            raise ValueError("a recipe has either a [descriptor] or a [network] or [branches]")
        if self.branches and (self.head or self.training != TrainingTable()):
            raise ValueError("[branches] go with no [head] or [training]; for those, add --recipe fast or another")
        if self.descriptor and not self.head:
            raise ValueError("a [descriptor] needs a [head]")
        if self.join and not (self.network and isinstance(self.head, GmmSettings) and self.head.probability):
            raise ValueError("join needs a [network] and a gmm [head] with probability = true")
        return self


def recipe_names() -> list[str]:
    return sorted(file.stem for file in RECIPES.glob("*.toml"))


def recipe_file(name_or_file: str | Path) -> Path:
    shipped = [*recipe_names(), *(f"papers/{file.stem}" for file in RECIPES.glob("papers/*.toml"))]
    file = RECIPES / f"{name_or_file}.toml" if name_or_file in shipped else Path(name_or_file)
    if not file.is_file():
        raise InputError(f"{name_or_file}: neither a file nor one of the recipes: {', '.join(recipe_names())}.")
    return file


def load_recipe(name_or_file: str | Path = DEFAULT_RECIPE, changes: Iterable[str] | Mapping[str, Any] = ()) -> Recipe:
    """A shipped recipe or a TOML file, changed by `dotted.key=value` texts or by a mapping of dotted keys."""
    file = recipe_file(name_or_file)
    table = {"name": file.stem} | read_toml(file)
    for key, value in changes.items() if isinstance(changes, Mapping) else map(parse_change, changes):
        *parents, last = key.split(".")
        target: Any = table
        for parent in parents:
            target = target.setdefault(parent, {})
            if not isinstance(target, dict):
                raise InputError(f"Cannot set {key}: {parent} is not a table.")
        target[last] = value
    return Recipe.parse(table, f"Recipe {name_or_file}")


def read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: not TOML in UTF-8 ({error}).") from None


def parse_change(text: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise InputError(f"Expected key=value, such as training.epochs=5, but got {text!r}.")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except ValueError, RecursionError:
        return key, value
