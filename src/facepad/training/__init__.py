"""Turning a recipe and labelled captures into a model. PyTorch is imported only by recipes with a network."""

from facepad.training.history import Epoch
from facepad.training.pipeline import train
from facepad.training.recipe import Recipe, load_recipe, recipe_names
from facepad.training.trained import TrainedModel

__all__ = ["Epoch", "Recipe", "TrainedModel", "load_recipe", "recipe_names", "train"]
