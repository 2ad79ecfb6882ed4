"""`facepad.train`."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from facepad import training
from facepad.api.inputs import Data, Label, read_samples
from facepad.arguments import Expected, Jobs, PathLike, Seed, about, checked
from facepad.data import Split, read_registration, split_samples
from facepad.defaults import DEFAULT_RECIPE
from facepad.errors import ArgumentError
from facepad.faces import DetectorChoice
from facepad.runtime import Model
from facepad.training import Epoch, Recipe, TrainedModel
from facepad.training.recipe import OWN_NETWORK, dotted, own_changes, parse_change, recipe_file
from facepad.training.trained import past_of
from facepad.training.unread_channels import refuse_unread_channels

logger = logging.getLogger(__name__)

OwnNetwork = Annotated[
    str | Callable[..., Any] | Model | None,
    Expected("a torch module, a class or function that makes one, or a name such as 'my_package:MyNet'"),
]
OwnFunction = Annotated[str | Callable[..., Any] | None, Expected("a function, or a name such as 'my_package:mine'")]


@checked
def train(
    data: Data,
    recipe: Annotated[PathLike, Expected("a recipe's name, a TOML file's path")] | None = None,
    *,
    network: OwnNetwork = None,
    loss: OwnFunction = None,
    augment: OwnFunction = None,
    callback: Callable[[Epoch], object] | None = None,
    settings: Mapping[str, Any] | Sequence[str] = (),
    channels: str | Sequence[str] | None = None,
    registration: PathLike | None = None,
    seed: Seed = 0,
    detector: DetectorChoice | None = None,
    aligned: bool = False,
    bona_fide_label: Label = None,
    jobs: Jobs = -1,
) -> TrainedModel:
    """Split the data by subject, fit a recipe on train, and choose its epoch and threshold on dev.

    `recipe` is a name from `recipe_names()` or a TOML file. `settings` changes it: {"training.epochs": 5}.
    `channels` is short for the setting crop.channels, and `registration` is a CSV of point pairs that relates them.

    `network` is a `Network`, or a plain module: pictures in 0..1 in, a logit out, higher for bona fide. A module is
    trained in place, and one that was trained before goes on from there, by default with its last recipe.
    `loss(logit, bona_fide)` and `augment(picture)` replace the recipe's. `callback` is given each `Epoch`.
    """
    network = _module_of(network) if isinstance(network, Model) else network
    given = {"network": network, "loss": loss, "augment": augment, "settings": settings or None, "channels": channels}
    with about("settings"):
        changes = dotted(dict(settings)) if isinstance(settings, Mapping) else dict(map(parse_change, settings))
    changes = own_changes(network, loss, augment) | changes | ({"crop.channels": channels} if channels else {})
    blamed = " or ".join(name for name, value in given.items() if value is not None) or "recipe"
    chosen = _recipe(recipe, network, changes, blamed)
    samples = read_samples(data, aligned=aligned, bona_fide_label=bona_fide_label)
    if "crop.channels" not in changes and not past_of(network):
        refuse_unread_channels(chosen, samples)
    if registration:
        with about("registration"):
            read_registration(Path(registration))
        samples = [replace(sample, registration=Path(registration)) for sample in samples]
    with about("data"):
        split = data.of(samples) if isinstance(data, Split) else split_samples(samples, seed)
    logger.info("%s", split.description)
    return training.train(chosen, split, callback=callback, seed=seed, detector=detector, jobs=jobs)


def _module_of(model: Model) -> Any:
    if not isinstance(model, TrainedModel) or model.network is None:
        raise ArgumentError(
            "train(): network is a model without a PyTorch module. Only one that train() has just made from a "
            "network has it. To fit a model file to new captures, use facepad.adapt."
        )
    return model.network


def _recipe(recipe: PathLike | None, network: Any, changes: Mapping[str, Any], blamed: str) -> Recipe:
    if recipe is None and (past := past_of(network)):
        with about(blamed):
            return past.recipe.changed(changes)
    default = DEFAULT_RECIPE if network is None else OWN_NETWORK
    name = default if recipe is None else recipe if isinstance(recipe, str) else Path(recipe)
    with about("recipe"):
        recipe_file(name)
    with about(blamed):
        return training.load_recipe(name, changes)
