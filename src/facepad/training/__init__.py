"""Turning a recipe and labelled captures into a model. PyTorch is imported only by recipes with a network."""

from facepad.training.pipeline import train
from facepad.training.recipe import Recipe, load_recipe, recipe_names

__all__ = ["Recipe", "load_recipe", "recipe_names", "train"]
