"""Finding each sample's rows in someone else's score file."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facepad.data import Sample
from facepad.errors import InputError
from facepad.metrics import read_scores
from facepad.metrics.score_files import score_in
from facepad.metrics.scores import rows_by_value
from facepad.phrases import counted, listing
from facepad.tables import parse_table, read_text
from facepad.vocabulary import as_word

Parts = tuple[str, ...]
_PATH_COLUMNS = ("path", "file", "filename", "image")


class PeerRows(NamedTuple):
    """One for a picture, and for a video as many as the file has."""

    scores: list[float]
    frames: list[str]


def read_peer_rows(file: Path, column: str, samples: Sequence[Sample]) -> dict[str, PeerRows]:
    """The rows of each sample that has any, by its name. The labels are the data's, and the file's must agree."""
    paths, frames, scores, bona_fide = _read(file, as_word(column))
    rows_of_path = rows_by_value(paths)
    path_of = _matched(list(rows_of_path), samples, file)
    if not path_of:
        raise InputError(
            f"No row of {file} is of a file in the data. It needs a path column, with each file's path from the "
            f"data's folder on. Its first is {str(paths[0])!r}, and the data's is {samples[0].name!r}."
        )
    rows = {name: rows_of_path[path] for name, path in path_of.items()}
    if bona_fide is not None:
        matched = (sample for sample in samples if sample.name in rows)
        if wrong := [each.name for each in matched if np.any(bona_fide[rows[each.name]] != each.bona_fide)]:
            raise InputError(
                listing(f"{file} and the data disagree on the class of {counted(len(wrong), 'file')}:", wrong, 10)
            )
    return {name: PeerRows(scores[own].tolist(), frames[own].tolist()) for name, own in rows.items()}


def _read(file: Path, column: str) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray | None]:
    """Paths, frames, scores, and the classes if the file states them in words."""
    table = parse_table(read_text(file), (*_PATH_COLUMNS, column), str(file))
    if table is not None and column not in table.columns:
        raise InputError(f"{file} has no column {column!r}. Set `column` to one of: {', '.join(table.columns)}.")
    named = [name for name in _PATH_COLUMNS if table and name in table.columns]
    if table is None or not named:
        try:
            read = read_scores(file)
        except InputError as error:
            raise InputError(f"{file} needs the columns path and {column}, or one of Bob's formats. {error}") from None
        return read.column("path"), read.column("frame"), read.score, read.bona_fide
    scores = []
    for line, cell in zip(table.lines, table.column(column), strict=True):
        try:
            scores.append(score_in(table, cell))
        except InputError as error:
            raise InputError(f"{file}, line {line}: {error}") from None
    if not scores:
        raise InputError(f"{file} holds no scores.")
    bona_fide = None
    with suppress(InputError):
        bona_fide = read_scores(file).bona_fide
    frames = table.column("frame") if "frame" in table.columns else [""] * len(scores)
    return np.array(table.column(named[0]), object), np.array(frames, object), np.array(scores), bona_fide


def _matched(paths: Sequence[str], samples: Sequence[Sample], file: Path) -> dict[str, str]:
    """The path that stands for each sample. It may begin elsewhere, as on another machine, and may lack the suffix.

    A path is a sample's if it is the end of the sample's path, or ends with all that lies below the data's folder.
    """
    files = {sample.name: [each.absolute() for each in sample.files.values()] for sample in samples}
    depth = len(_parts(os.path.commonpath([each.parent for own in files.values() for each in own])))
    # For each end of a path: the samples that have it, and whether it reaches up to the data's folder.
    endings: dict[Parts, dict[str, bool]] = {}
    for name, own in files.items():
        for parts in {_parts(spelt) for each in own for spelt in (each, each.with_suffix(""))}:
            for start in range(len(parts)):
                endings.setdefault(parts[start:], {})[name] = start <= depth
    best: dict[str, tuple[int, list[str]]] = {}
    for path in paths:
        parts = _parts(path)
        ending = next((parts[start:] for start in range(len(parts)) if parts[start:] in endings), ())
        owners = endings.get(ending, {})
        names = [name for name, is_whole in owners.items() if is_whole] or [*owners] * (ending == parts)
        if len(names) > 1:
            raise InputError(f"In {file}, {path!r} could be {names[0]} or {names[1]}. Give more of each path.")
        for name in names:
            length, rivals = best.get(name, (0, []))
            if len(ending) >= length:
                best[name] = len(ending), [*rivals * (len(ending) == length), path]
    for name, (_, rivals) in best.items():
        if len(rivals) > 1:
            raise InputError(f"In {file}, both {rivals[0]!r} and {rivals[1]!r} could be {name}. Keep one.")
    return {name: rivals[0] for name, (_, rivals) in best.items()}


def _parts(path: object) -> Parts:
    return tuple(part for part in re.split(r"[/\\]", str(path)) if part not in ("", ".", ".."))
