"""Splitting scores by the user's own columns, such as camera or skin tone."""

import re

import numpy as np

from facepad.metrics.scores import RESERVED_COLUMNS, Scores, rows_by_value
from facepad.vocabulary import as_word

MAX_GROUP_VALUES = 50
_NUMBER = re.compile(r"((?:^-)?\d+(?:\.\d+)?)")

Groups = dict[str, np.ndarray]
"""The rows of each value of a column."""


def group_columns(scores: Scores) -> dict[str, Groups]:
    """The columns that have several values."""
    found = {name: _groups(values) for name, values in scores.columns.items() if name not in RESERVED_COLUMNS}
    return {name: groups for name, groups in found.items() if len(groups) > 1}


def _groups(values: np.ndarray) -> Groups:
    """Spellings of one word are one group, as in protocols, under the commonest of them."""
    spellings: dict[str, Groups] = {}
    for text, rows in rows_by_value(values).items():
        spellings.setdefault(as_word(text), {})[text] = rows
    groups = {
        max(alike.items(), key=lambda spelling: len(spelling[1]))[0]: np.sort(np.concatenate(list(alike.values())))
        for alike in spellings.values()
    }
    return {value: groups[value] for value in sorted(groups, key=_natural_order)}


def _natural_order(value: str) -> tuple[bool, list[float | str]]:
    """2 comes before 10, and a value that is not stated comes last."""
    parts = _NUMBER.split(value.casefold())
    return not value, [float(part) if place % 2 else part for place, part in enumerate(parts)]
