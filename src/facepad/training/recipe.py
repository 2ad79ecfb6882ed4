"""Recipes: how faces are cropped and which stages learn from them, as validated TOML."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, PlainSerializer, model_validator
from pydantic_core import to_jsonable_python

from facepad.branches.settings import BranchSettings
from facepad.defaults import DEFAULT_RECIPE
from facepad.errors import InputError
from facepad.faces import DEFAULT_DETECTOR, DetectorKind, ModelChannel, View
from facepad.heads import GmmSettings, HeadSettings
from facepad.metrics import Rule
from facepad.runtime import Pooling
from facepad.settings import Settings
from facepad.training.own_code import imported, is_reference, name_of, own_search_path, source_digest

RECIPES = Path(__file__).parents[1] / "recipes"
OWN_NETWORK = "own-network"
"""The recipe for a network that comes without one. It is not among the others, since it cannot train by itself."""
AUGMENTATIONS = ("none", "flip", "jitter", "capture")

Changes = Iterable[str] | Mapping[str, Any]
"""`dotted.key=value` texts, or a mapping of dotted keys."""
# Python objects go on the card by their names alone.
Described = PlainSerializer(lambda value: to_jsonable_python(value, fallback=name_of), when_used="json")


def _channel_list(value: Any) -> Any:
    """Let `--set crop.channels=gray,depth` do without TOML's brackets and quotes."""
    return (
        value.replace(" ", "").split(",")
        if isinstance(value, str) and not value.startswith(("available", "one-"))
        else value
    )


def _augmentation(value: Any) -> Any:
    if not (callable(value) or is_reference(value) or (isinstance(value, str) and value in AUGMENTATIONS)):
        raise ValueError(f"choose one of {', '.join(AUGMENTATIONS)}, or your own as my_package:function")
    return value


def _loss_table(value: Any) -> Any:
    table = value if isinstance(value, dict) else {"name": value}
    if not (callable(table.get("name")) or is_reference(table.get("name"))):
        raise ValueError("name a function or a class, as in my_package:my_loss")
    return table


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
    augment: Annotated[Any, AfterValidator(_augmentation), Described] = "flip"
    balance: str = ""
    """Draw both classes equally often, and favour the rare values of this column where the data has it."""
    depth_targets: bool = False
    dev_frames: Annotated[int, Field(ge=2)] = 2000
    """The most dev frames on which the epoch is chosen."""
    mixed_precision: bool = True
    """bfloat16, where the device computes in it."""

    @property
    def has_own_augmentation(self) -> bool:
        return self.augment not in AUGMENTATIONS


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
    network: Annotated[dict[str, Any], Described] | None = None
    """Checked by the network that it names, since that takes PyTorch."""
    loss: Annotated[dict[str, Any], BeforeValidator(_loss_table), Described] | None = None
    """In place of the network's own."""
    training: TrainingTable = TrainingTable()
    head: HeadSettings | None = None
    branches: BranchSettings | None = None
    families: dict[str, str] = {}
    code_folders: Annotated[tuple[Path, ...], Field(exclude=True)] = ()
    """Where named code is looked for first."""
    code_digests: Annotated[dict[str, str], Field(exclude=True)] = {}
    """The state of each reference's files, once it is `pinned`."""

    @model_validator(mode="after")
    def _check_stages(self) -> Self:
        if sum(stage is not None for stage in (self.descriptor, self.network, self.branches)) != 1:
            raise ValueError("a recipe has either a [descriptor] or a [network] or [branches]")
        if self.network is None and (self.loss or self.training.has_own_augmentation):
            raise ValueError("your own loss or augmentation needs a recipe with a [network], such as resnet50")
        if self.training.has_own_augmentation and self.training.depth_targets:
            raise ValueError("your own augmentation would not move the depth targets; set training.depth_targets=false")
        if self.branches and (self.head or self.training != TrainingTable()):
            raise ValueError("[branches] go with no [head] or [training]; for those, add --recipe fast or another")
        if self.descriptor and not self.head:
            raise ValueError("a [descriptor] needs a [head]")
        if self.join and not (self.network and isinstance(self.head, GmmSettings) and self.head.probability):
            raise ValueError("join needs a [network] and a gmm [head] with probability = true")
        return self

    @property
    def needs_scenes(self) -> bool:
        """Whether training varies the face's surroundings, which must then be kept beside its crops."""
        return self.training.augment == "capture" or self.branches is not None

    @property
    def own_code(self) -> list[Any]:
        """The user's network, loss and augmentation: each a reference or an object."""
        named = [(self.network or {}).get("name"), (self.loss or {}).get("name"), self.training.augment]
        return [code for code in named if callable(code) or is_reference(code)]

    @property
    def holds_objects(self) -> bool:
        """Whether it holds Python objects, whose state no file stands for."""
        objects: list[object] = []
        to_jsonable_python([self.network, self.loss, self.training.augment], fallback=objects.append)
        return bool(objects)

    def pinned(self) -> Self:
        """A copy that keeps to its named code as that is now. Where that is not to be had, it fails."""
        references = list(filter(is_reference, self.own_code))
        if self.code_digests or not references:
            return self
        digests = {each: source_digest(each, self.code_folders) for each in references}
        return self.but(code_digests=digests, code_folders=(*self.code_folders, *own_search_path()))

    def resolved(self, code: Any) -> Any:
        """What one of its references names. Anything else is given back."""
        return imported(code, self.code_folders, self.pinned().code_digests[code]) if is_reference(code) else code

    def changed(self, changes: Changes) -> Recipe:
        return _recipe_of(dict(self), changes, f"Recipe {self.name}", self.code_folders)

    def looking_in(self, folder: Path) -> Self:
        """A copy that looks for its named code in this folder first."""
        return self.but(code_folders=(folder.absolute(), *self.code_folders)) if self.own_code else self


def own_changes(network: Any = None, loss: Any = None, augment: Any = None) -> dict[str, Any]:
    """The changes that put these in place of a recipe's own."""
    changes: dict[str, Any] = {}
    if network is not None:
        changes |= {"network": {"name": network}, "description": f"The network {name_of(network)}."}
    if loss is not None:
        changes["loss"] = {"name": loss}
    if augment is not None:
        changes["training.augment"] = augment
    return changes


def recipe_names() -> list[str]:
    return sorted(file.stem for file in RECIPES.glob("*.toml"))


def recipe_file(name_or_file: str | Path) -> Path:
    if name_or_file == OWN_NETWORK:
        return Path(__file__).with_name(f"{OWN_NETWORK}.toml")
    shipped = [*recipe_names(), *(f"papers/{file.stem}" for file in RECIPES.glob("papers/*.toml"))]
    file = RECIPES / f"{name_or_file}.toml" if name_or_file in shipped else Path(name_or_file)
    if not file.is_file():
        raise InputError(f"{name_or_file}: neither a file nor one of the recipes: {', '.join(recipe_names())}.")
    return file


def load_recipe(name_or_file: str | Path = DEFAULT_RECIPE, changes: Changes = ()) -> Recipe:
    """A shipped recipe or a TOML file, changed by `dotted.key=value` texts or by a mapping of dotted keys."""
    file = recipe_file(name_or_file)
    beside = () if file.is_relative_to(RECIPES.parent) else (file.parent.absolute(),)
    return _recipe_of({"name": file.stem} | read_toml(file), changes, f"Recipe {name_or_file}", beside)


def _recipe_of(table: dict[str, Any], changes: Changes, origin: str, folders: tuple[Path, ...]) -> Recipe:
    for key, value in changes.items() if isinstance(changes, Mapping) else map(parse_change, changes):
        *parents, last = key.split(".")
        target = table
        for parent in parents:
            inner = target.get(parent)
            if not isinstance(inner, dict | BaseModel | None):
                raise InputError(f"Cannot set {key}: {parent} is not a table.")
            # A copy, since the table may be the caller's or another recipe's.
            target[parent] = dict(inner or {})
            target = target[parent]
        target[last] = value
    recipe = Recipe.parse(table | {"code_digests": {}}, origin)
    return recipe.but(code_folders=tuple(dict.fromkeys([*folders, Path.cwd()]))) if recipe.own_code else recipe


def read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: not TOML in UTF-8 ({error}).") from None


def dotted(table: Any) -> Any:
    """TOML reads an unquoted `training.epochs = 2` as nested tables, which must not replace the recipe's own."""
    if not isinstance(table, dict):
        return table
    flat: dict[str, Any] = {}
    for key, value in table.items():
        nested = dotted(value).items() if isinstance(value, dict) else ()
        flat |= {f"{key}.{inner}": each for inner, each in nested} or {key: value}
    return flat


def parse_change(text: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise InputError(f"Expected key=value, such as training.epochs=5, but got {text!r}.")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except ValueError, RecursionError:
        return key, value
