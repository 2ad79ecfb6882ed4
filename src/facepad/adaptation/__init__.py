"""Refitting a model's branches to one camera, while holding on to what its training data taught."""

from facepad.adaptation.adapting import Adaptation, adapt, adapt_crops
from facepad.adaptation.captures import Capture

__all__ = ["Adaptation", "Capture", "adapt", "adapt_crops"]
