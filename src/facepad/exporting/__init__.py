"""A model for other runtimes: its written contract, and an int8 variant."""

from facepad.exporting.variants import MAX_INCREASE, Int8Variant, contract_path, export, int8_variant

__all__ = ["MAX_INCREASE", "Int8Variant", "contract_path", "export", "int8_variant"]
