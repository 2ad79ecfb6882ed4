"""The calls that `facepad` offers by name. Each module is imported when one of its names is first used."""
