"""A model for other runtimes, with its contract and an int8 variant; and another's ONNX file as a model."""

from facepad.exporting.variants import Int8Variant, contract_path, export, int8_variant

__all__ = ["Int8Variant", "contract_path", "export", "int8_variant"]
