"""`facepad.train`."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from facepad import training
from facepad.api.inputs import Data, Label, read_samples
from facepad.arguments import Jobs, PathLike, Seed, about, checked
from facepad.data import Split, read_registration, split_samples
from facepad.defaults import DEFAULT_RECIPE
from facepad.faces import DetectorChoice
from facepad.runtime import Model
from facepad.training.recipe import parse_change, recipe_file
from facepad.training.unread_channels import refuse_unread_channels

logger = logging.getLogger(__name__)


@checked
def train(
    data: Data,
    recipe: PathLike | None = None,
    *,
    settings: Mapping[str, Any] | Sequence[str] = (),
    channels: str | Sequence[str] | None = None,
    registration: PathLike | None = None,
    seed: Seed = 0,
    detector: DetectorChoice | None = None,
    aligned: bool = False,
    bona_fide_label: Label = None,
    jobs: Jobs = -1,
) -> Model:
    """Split the data by subject, fit a recipe on train, and choose its epoch and threshold on dev.

    `recipe` is a name from `recipe_names()` or a TOML file. `settings` changes it: {"training.epochs": 5}.
    `channels` is short for the setting crop.channels, and `registration` is a CSV of point pairs that relates them.
    """
    name = DEFAULT_RECIPE if recipe is None else recipe if isinstance(recipe, str) else Path(recipe)
    with about("recipe"):
        recipe_file(name)
    with about("settings" if settings else "channels" if channels else "recipe"):
        changes = dict(settings if isinstance(settings, Mapping) else map(parse_change, settings))
        changes |= {"crop.channels": channels} if channels else {}
        chosen = training.load_recipe(name, changes)
    samples = read_samples(data, aligned=aligned, bona_fide_label=bona_fide_label)
    if "crop.channels" not in changes:
        refuse_unread_channels(chosen, samples)
    if registration:
        with about("registration"):
            read_registration(Path(registration))
        samples = [replace(sample, registration=Path(registration)) for sample in samples]
    with about("data"):
        split = data.of(samples) if isinstance(data, Split) else split_samples(samples, seed)
    logger.info("%s", split.description)
    return training.train(chosen, split, seed=seed, detector=detector, jobs=jobs)
