"""Samples from the public datasets, in the layouts in which they are delivered."""

from facepad.data.importers.delivery import Imported
from facepad.data.importers.table import DATASETS, import_samples

__all__ = ["DATASETS", "Imported", "import_samples"]
