"""Validated, immutable settings: recipes, cards and experiment specs."""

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
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            raise InputError(f"{origin}: " + "; ".join(fault.removeprefix(": ") for fault in faults)) from None

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return self.model_copy(update=changes)
