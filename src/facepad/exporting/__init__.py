"""A model for other runtimes: its written contract, and an int8 variant."""

from facepad.exporting.variants import Int8Variant, contract_path, export, int8_variant

__all__ = ["Int8Variant", "contract_path", "export", "int8_variant"]
