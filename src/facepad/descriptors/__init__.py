"""Hand-made texture descriptors of face crops. They run before the graph, and the model's card names them."""

from facepad.descriptors.catalog import DescriptorName, describe, require_descriptor

__all__ = ["DescriptorName", "describe", "require_descriptor"]
