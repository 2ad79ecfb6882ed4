"""Score files: ours, and Bob's CSV, four-column and two-column formats."""

import math
import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from facepad.errors import InputError, LimitError
from facepad.labels import TRUTH, attack_type_of
from facepad.metrics.scores import RESERVED_COLUMNS, Scores
from facepad.tables import Table, parse_table, read_text, write_table
from facepad.vocabulary import ATTACK, BONA_FIDE, as_word

MAX_ATTACK_TYPES = 1000
_OWN_COLUMNS = ("label", "attack_type", "score", "is_bonafide")
_BRANCH_PREFIX = "branch_score_"
_BOB_NAMES = {"claimed_id": "subject", "video_key": "path", "test_label": "path", "frame_id": "frame"}
_NO_SCORE = frozenset({"", "na", "n/a", "#n/a", "none", "null"})
_FORMATS = (
    "A score file is a CSV whose header names label and score (and attack_type), "
    "or has Bob's two columns (label score) or four (claimed-id real-id name score)."
)


def read_scores(path: Path | str, *, bona_fide_label: str | None = None) -> Scores:
    """Read any of the four formats. `bona_fide_label` says which label is bona fide where labels are numbers."""
    text = read_text(Path(path))
    table = parse_table(text, _OWN_COLUMNS, str(path))
    is_guess = False
    if table is None:
        table = _headerless_table(text, str(path))
        if "label" in table.columns and bona_fide_label is None:
            bona_fide_label = "1"
            # Bob's own labels are 1 and -1.
            is_guess = any(re.match(r"[02-9]", label) for label in set(table.column("label")))
    if "score" not in table.columns or not {"label", "is_bonafide"} & set(table.columns):
        raise InputError(f"{path} has the columns {', '.join(table.columns)}. {_FORMATS}")
    if not table.cells:
        raise InputError(f"{path} holds no scores.")
    scores = _scores_of(table, str(path), bona_fide_label)
    if is_guess:
        scores.warn(
            f"{Path(path).name} has no header, so its label 1 is taken as bona fide, as in Bob. "
            "Confirm that with --bona-fide-label 1, or correct it, as with --bona-fide-label 0."
        )
    return scores


def write_scores(path: Path, scores: Scores) -> None:
    """Write a CSV that both `read_scores` and Bob read, at full precision."""
    columns = {
        "label": np.where(scores.bona_fide, BONA_FIDE, ATTACK),
        "attack_type": scores.attack_type,
        "score": scores.score,
        "is_bonafide": scores.bona_fide,
    }
    columns |= {
        name if name in RESERVED_COLUMNS else column_of_group(name): values for name, values in scores.columns.items()
    }
    columns |= {_BRANCH_PREFIX + name: values for name, values in scores.branch_scores.items()}
    rows = zip(*(values.tolist() for values in columns.values()), strict=True)
    write_table(path, list(columns), (dict(zip(columns, row, strict=True)) for row in rows))


def column_of_group(name: str) -> str:
    """The column for one of the user's groups, whose own name may mean something else in a score file."""
    taken = as_word(name) in (*_OWN_COLUMNS, *RESERVED_COLUMNS) or as_word(name).startswith(_BRANCH_PREFIX)
    return f"group_{name}" if taken else name


def score_in(table: Table, cell: str) -> float:
    """NaN where the cell says that there is no score."""
    return math.nan if cell.lower() in _NO_SCORE else table.number(cell)


def _headerless_table(text: str, name: str) -> Table:
    """Bob's two or four columns, under the names of his CSV format or ours."""
    cells: list[tuple[str, ...]] = []
    lines, width = [], 0
    for line, content in enumerate(text.split("\n"), start=1):
        row = content.split()
        if not row or row[0].startswith("#"):
            continue
        width = width or len(row)
        if len(row) != width or width not in (2, 4):
            raise InputError(f"{name}, line {line}: cannot read '{content[:60].strip()}'. {_FORMATS}")
        if width == 4:
            claimed, real, sample, score = row
            row = [claimed, sample, str(claimed == real), "" if claimed == real else real, score]
        cells.append(tuple(row))
        lines.append(line)
    columns = ["claimed_id", "test_label", "is_bonafide", "attack_type", "score"] if width == 4 else ["label", "score"]
    return Table(columns, cells, lines, " ")


def _scores_of(table: Table, name: str, bona_fide_label: str | None) -> Scores:
    def convert(function: Callable[..., Any], *columns: str) -> list[Any]:
        cells: list[Sequence[str]] = [
            table.column(c) if c in table.columns else [""] * len(table.cells) for c in columns
        ]
        converted: list[Any] = []
        try:
            converted.extend(map(function, *cells, strict=False))
        except InputError as error:
            raise InputError(f"{name}, line {table.lines[len(converted)]}: {error}") from None
        return converted

    number = partial(score_in, table)
    spellings: dict[str, str] = {}

    @cache
    def type_of(label: str, flag: str, stated_type: str) -> str:
        attack_type = _attack_type(label, flag, stated_type, bona_fide_label)
        return attack_type and spellings.setdefault(as_word(attack_type), attack_type)

    score = convert(number, "score")
    attack_type = np.array(convert(type_of, "label", "is_bonafide", "attack_type"), dtype=object)
    if len(spellings) > MAX_ATTACK_TYPES:
        raise LimitError(f"{name} has over {MAX_ATTACK_TYPES} attack types. Name the kind of attack, not each sample.")
    branches = [column for column in table.columns if column.startswith(_BRANCH_PREFIX)]
    columns = {c: np.array(table.column(c), dtype=object) for c in table.columns if c not in (*_OWN_COLUMNS, *branches)}
    if "label" not in table.columns:
        for theirs, ours in _BOB_NAMES.items():
            if theirs in columns and ours not in columns:
                columns[ours] = columns.pop(theirs)
    branch_scores = {column.removeprefix(_BRANCH_PREFIX): np.array(convert(number, column)) for column in branches}
    return Scores(np.array(score), attack_type == "", attack_type, columns, branch_scores, table.headings)


def _attack_type(label: str, flag: str, stated_type: str, bona_fide_label: str | None) -> str:
    """The attack type of a row, empty if it is bona fide. `flag` is its `is_bonafide` cell."""
    flagged = TRUTH.get(flag.lower())
    if flag and not label:
        if flagged is None:
            raise InputError(f"is_bonafide is {flag[:40]!r}; write True or False")
        label = BONA_FIDE if flagged else ATTACK
    attack_type = attack_type_of(label, stated_type, bona_fide_label)
    if flagged == bool(attack_type):
        raise InputError(f"the label {label!r} contradicts is_bonafide {flag!r}; mend one of them")
    return attack_type
