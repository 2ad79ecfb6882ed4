"""Choosing a protocol by its name or by a table of settings."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from facepad.data.protocols.general import (
    CrossDatabase,
    Grandtest,
    KFold,
    LeaveOneAttackOut,
    LeaveOneGroupOut,
    UnseenAttack,
)
from facepad.data.protocols.published import PUBLISHED
from facepad.data.sample import Sample
from facepad.data.splits import Split
from facepad.settings import Settings

_SHORTHANDS: dict[str, dict[str, str]] = {
    "grandtest": {"kind": "grandtest"},
    "unseen-2d": {"kind": "unseen-attack", "attacks": "2d"},
    "unseen-3d": {"kind": "unseen-attack", "attacks": "3d"},
    "leave-one-attack-out": {"kind": "leave-one-attack-out"},
    "k-fold": {"kind": "k-fold"},
}
PROTOCOL_NAMES = (*_SHORTHANDS, *PUBLISHED)


class Named(Settings):
    kind: Literal["published"] = "published"
    name: str

    @field_validator("name")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in PUBLISHED:
            close = difflib.get_close_matches(name[:60], PROTOCOL_NAMES, cutoff=0.7) or PROTOCOL_NAMES
            raise ValueError(f"no protocol is called {name!r}; give a table of settings, or one of {', '.join(close)}")
        return name

    def folds(self, samples: Sequence[Sample], seed: int) -> Iterator[Split]:
        return PUBLISHED[self.name].folds(samples, seed)


def _as_table(value: object) -> object:
    if isinstance(value, str):
        return _SHORTHANDS.get(value.lower(), {"kind": "published", "name": value.lower()})
    return value


Protocol = Annotated[
    Grandtest | UnseenAttack | LeaveOneAttackOut | LeaveOneGroupOut | KFold | CrossDatabase | Named,
    Field(discriminator="kind"),
    BeforeValidator(_as_table),
]
"""The type of a settings field that takes a protocol's name or table."""


class _Choice(Settings):
    protocol: Protocol


def make_folds(samples: Sequence[Sample], protocol: Protocol | str | Mapping[str, Any], seed: int = 0) -> list[Split]:
    """The folds of a protocol. Unless a fold's note says otherwise, its three sets share no subject."""
    return list(_Choice.parse({"protocol": protocol}, "Bad protocol").protocol.folds(samples, seed))
