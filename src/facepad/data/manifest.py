"""The CSV manifest: a row for each sample."""

import math
import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from unicodedata import normalize

from facepad.arguments import unchecked
from facepad.data.sample import SIDE_OF_WORD, Sample
from facepad.errors import InputError
from facepad.labels import TRUTH, attack_type_of
from facepad.phrases import counted, listing
from facepad.tables import Table, read_table, write_table
from facepad.vocabulary import (
    ATTACK,
    BONA_FIDE,
    CHANNELS,
    UNSPECIFIED,
    Channel,
    as_word,
)

_CHANNEL_OF_COLUMN: dict[str, Channel] = {"path": "color", "colour": "color", **{name: name for name in CHANNELS}}
_COLUMNS = (*_CHANNEL_OF_COLUMN, "label", "attack_type", "subject", "split", "aligned", "box", "registration")
# Passing over one of these would quietly give a split that leaks, or train on the test set.
_LOOKALIKES = {
    "subject": {"subjects", "subject_id", "subjectid", "person", "person_id", "client", "client_id", "identity"},
    "split": {"splits", "subset", "partition"},
    "attack_type": {"attacktype", "attack_types", "spoof_type"},
}
# Each value is parsed here, and checking its type again would slow reading by a quarter.
_new_sample = unchecked(Sample)


def read_manifest(path: Path, bona_fide_label: str | None = None) -> list[Sample]:
    """Read every row, then raise one error that lists the bad ones. Paths in the result are absolute."""
    table = read_table(path, _COLUMNS)
    if "label" not in table.columns or not _CHANNEL_OF_COLUMN.keys() & set(table.columns):
        raise InputError(
            f"{path} needs a 'label' column and a 'path' column (or one for each channel: {', '.join(CHANNELS)}). "
            f"Its columns are: {', '.join(table.columns)}."
        )
    for meant, spellings in _LOOKALIKES.items():
        if meant not in table.columns and (found := spellings.intersection(table.columns)):
            raise InputError(
                f"{path} has the column {min(found)!r}, which would be a mere group. Rename it to {meant!r}, "
                "or to something else if that is not what it holds."
            )
    if not table.rows:
        raise InputError(f"{path} has a header but no rows. Add a row for each picture or video.")
    folder = path.parent.resolve()
    samples, problems = [], []
    first_line: dict[str, int] = {}
    for line, row in zip(table.lines, table.rows, strict=True):
        faults: list[str] = []
        sample = _sample(row, table, folder, bona_fide_label, faults)
        for file in dict.fromkeys(sample.files.values()):
            if (earlier := first_line.setdefault(os.path.realpath(file), line)) != line:
                faults.append(f"{file} is on line {earlier} too; keep one of the two rows")
        samples.append(sample)
        if faults:
            problems.append(f"line {line}: {'; '.join(faults)}")
    if problems:
        raise InputError(listing(f"{path} has {counted(len(problems), 'bad row')}:", problems))
    if bona_fide_label is not None and not any(sample.bona_fide for sample in samples):
        raise InputError(f"No row of {path} has the label {bona_fide_label!r}. Check --bona-fide-label.")
    return samples


def _sample(
    row: Mapping[str, str], table: Table, folder: Path, bona_fide_label: str | None, faults: list[str]
) -> Sample:
    """The sample of one row, which is of use only if nothing was added to `faults`."""
    files: dict[Channel, Path] = {}
    for column, channel in _CHANNEL_OF_COLUMN.items():
        if row.get(column) and (file := _file(row[column], folder, faults)) and files.setdefault(channel, file) != file:
            faults.append("two columns name different colour files; keep one")
    if not any(row.get(column) for column in _CHANNEL_OF_COLUMN):
        faults.append("no file is named")
    try:
        attack_type = as_word(attack_type_of(row["label"], row.get("attack_type", ""), bona_fide_label))
    except InputError as error:
        attack_type = UNSPECIFIED
        faults.append(str(error))
    split, aligned = as_word(row.get("split", "")), as_word(row.get("aligned") or "no")
    if split and split not in SIDE_OF_WORD:
        faults.append(f"the split {row['split']!r} is not train, dev or eval")
    if aligned not in TRUTH:
        faults.append(f"aligned is {row['aligned']!r}, not yes or no")
    return _new_sample(
        files=files,
        bona_fide=not attack_type,
        attack_type=attack_type,
        subject=normalize("NFC", row.get("subject", "")),
        split=SIDE_OF_WORD.get(split, ""),
        groups={column: text for column, text in row.items() if column and text and column not in _COLUMNS},
        aligned=TRUTH.get(aligned, False),
        box=_box(row["box"], table, faults) if row.get("box") else None,
        registration=_file(row["registration"], folder, faults) if row.get("registration") else None,
        headings=table.headings,
    )


def _file(text: str, folder: Path, faults: list[str]) -> Path | None:
    # macOS spells accents in file names another way, which shows once files or manifest move to another system.
    for spelling in dict.fromkeys((text, normalize("NFC", text), normalize("NFD", text))):
        path = os.path.normpath(folder / spelling.replace("\\", "/"))
        # Unlike Path.is_file, this is false for a name that is too long.
        if os.path.isfile(path):  # noqa: PTH113
            return Path(path)
    faults.append(f"there is no file {text!r} (paths start at the manifest's folder)")
    return None


def _box(text: str, table: Table, faults: list[str]) -> tuple[float, float, float, float] | None:
    parts = text.strip("()[]").replace(", ", " ").split()
    try:
        x, y, width, height = map(table.number, parts if len(parts) > 1 else "".join(parts).split(","))
        if math.isfinite(x + y + width + height) and width > 0 and height > 0:
            return x, y, width, height
    except ValueError:
        pass
    faults.append(f"the box {text!r} is not 'x y width height' with a positive size")
    return None


def write_manifest(path: str | os.PathLike[str], samples: Sequence[Sample]) -> None:
    """Write the columns that are in use. Files under the manifest's folder get relative paths, others absolute."""
    folder = Path(path).parent.resolve()
    color_only = all(sample.files.keys() == {"color"} for sample in samples)

    @cache
    def place_of_folder(parent: Path) -> Path:
        parent = parent.resolve()
        return parent.relative_to(folder) if parent.is_relative_to(folder) else parent

    def place(file: Path) -> str:
        return (place_of_folder(file.parent) / file.name).as_posix()

    rows = [
        {
            **sample.groups,
            **{"path" if color_only else channel: place(file) for channel, file in sample.files.items()},
            "label": BONA_FIDE if sample.bona_fide else ATTACK,
            "attack_type": sample.attack_type,
            "subject": sample.subject,
            "split": sample.split,
            "aligned": "yes" if sample.aligned else "",
            "box": " ".join(f"{value:g}" for value in sample.box or ()),
            "registration": place(sample.registration) if sample.registration else "",
        }
        for sample in samples
    ]
    used = dict.fromkeys(column for row in rows for column, text in row.items() if text)
    columns = [column for column in _COLUMNS if column in used] + [column for column in used if column not in _COLUMNS]
    typed = {name: sample.headings.get(name, name) for sample in reversed(samples) for name in sample.groups}
    headings = [typed.get(column, column) for column in columns]
    write_table(Path(path), headings, [{typed.get(name, name): text for name, text in row.items()} for row in rows])
