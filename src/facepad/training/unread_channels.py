"""Whoever trains on several channels expects a model that checks them."""

from collections.abc import Sequence

from facepad.data import Sample
from facepad.errors import InputError
from facepad.training.preparation import resolve_cropping
from facepad.training.recipe import Recipe
from facepad.vocabulary import CHANNELS


def refuse_unread_channels(recipe: Recipe, samples: Sequence[Sample]) -> None:
    """For a recipe whose channels the user has not chosen."""
    cropping = resolve_cropping(recipe, samples)
    present = {channel for sample in samples for channel in sample.files}
    finds_the_face = "color" if "color" in present else "infrared"
    used = {*cropping.sensors, finds_the_face, *(["depth"] if recipe.training.depth_targets else [])}
    if unread := " and ".join(channel for channel in CHANNELS if channel in present - used):
        raise InputError(
            f"The data has {unread}, which recipe {recipe.name} would ignore. Choose a recipe that reads it, such as "
            f"--recipe mccnn-occl-gmm, or do without by --channels {','.join(cropping.channels)}."
        )
