"""Refitting a model's branches to one camera, while holding on to what its training data taught."""

from facepad.adaptation.adapting import Adaptation, AdaptedModel, adapt, adapt_crops
from facepad.adaptation.captures import Capture

__all__ = ["Adaptation", "AdaptedModel", "Capture", "adapt", "adapt_crops"]
