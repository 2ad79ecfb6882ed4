"""Validated, immutable settings: recipes, cards and experiment specs."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from facepad.errors import InputError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, table: Any, origin: str) -> Self:
        """Validate a table, or raise one error that names `origin` and every bad key."""
        try:
            return cls.model_validate(table)
        except ValidationError as error:
            faults = (_in_words(cls, fault) for fault in error.errors())
            raise InputError(f"{origin}: " + "; ".join(fault.removeprefix(": ") for fault in faults)) from None

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return self.model_copy(update=changes)


def _in_words(settings: type[Settings], fault: Mapping[str, Any]) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] != "extra_forbidden":
        return f"{key}: {fault['msg']}"
    known = list(_keys(settings))
    meant = [each for each in known if each.endswith(f".{key}")] or get_close_matches(key, known, 1, 0.8)
    return f"{key}: no such setting" + (f" (did you mean {' or '.join(meant)}?)" if meant else "")


def _keys(settings: type[Settings]) -> Iterator[str]:
    """Dotted, down through the tables that every instance has."""
    for name, field in settings.model_fields.items():
        yield name
        if isinstance(field.default, Settings):
            yield from (f"{name}.{inner}" for inner in _keys(type(field.default)))
