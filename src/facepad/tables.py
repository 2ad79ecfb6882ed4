"""CSV files as people and spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from facepad.errors import InputError, LimitError
from facepad.files import replacing
from facepad.vocabulary import as_word

MAX_BYTES = 512 * 2**20
_MAX_TITLE_LINES = 50
_DELIMITERS = ",;\t"
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+([eE][+-]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# Apostrophes count too, so that text which already looks guarded survives a round trip.
_FORMULA = re.compile(r"['\s]*[=+@-]")


@dataclass(frozen=True)
class Table:
    columns: list[str]
    """The headers, folded by `as_word`."""
    cells: list[tuple[str, ...]]
    """Stripped text, a tuple for each row that is not empty."""
    lines: list[int]
    """The line of the file, from 1, on which each row starts."""
    delimiter: str
    headings: dict[str, str] = field(default_factory=dict)
    """Each column's header as it was typed."""

    @cached_property
    def rows(self) -> list[dict[str, str]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.cells]

    def column(self, name: str) -> list[str]:
        index = self.columns.index(name)
        return [row[index] for row in self.cells]

    def number(self, text: str) -> float:
        """Read a cell with a decimal point or comma. The caller adds the file and line to the `InputError`."""
        if _MAYBE_THOUSANDS.fullmatch(text) and self._is_ambiguous(text):
            raise InputError(f"'{text}' could be a decimal or thousands. Save numbers without thousands separators.")
        try:
            # Python alone would read 1_0 as ten.
            return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-").replace("_", "?"))
        except ValueError:
            raise InputError(f"'{text[:40]}' is not a number. Write it like 0.75 or 1234.5.") from None

    def _is_ambiguous(self, number: str) -> bool:
        """Whether the rest of the file leaves open that the mark in 1,234 or 1.234 separates thousands."""
        if "," in number:
            return self.delimiter != ";" and not self._shows_decimal_commas
        return self.delimiter != "," and self._shows_decimal_commas

    @cached_property
    def _shows_decimal_commas(self) -> bool:
        cells = chain.from_iterable(self.cells)
        return any("," in c and _DECIMAL_COMMA.fullmatch(c) and not _MAYBE_THOUSANDS.fullmatch(c) for c in cells)


def read_text(path: Path) -> str:
    """A UTF-8 file, without its byte-order mark and with every line ending as a line feed."""
    not_utf8 = f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' (in Excel: File, Save As)."
    try:
        if not path.is_file():
            raise InputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
        if path.stat().st_size > MAX_BYTES:
            raise LimitError(f"{path} is over the limit of {MAX_BYTES >> 20} MiB for a table. Drop unused columns.")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(not_utf8) from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if "\0" in text:
        raise InputError(not_utf8)
    return text


def read_table(path: Path | str, known_columns: Collection[str]) -> Table:
    """Read a file separated by commas, semicolons or tabs, whose header names some of `known_columns`."""
    table = parse_table(read_text(Path(path)), known_columns, str(path))
    if table is None:
        raise InputError(f"{path} has no header row. Add one that names the columns: {', '.join(known_columns)}.")
    return table


def parse_table(text: str, known_columns: Collection[str], name: str) -> Table | None:
    """The table in `text`, or None if it has no header. `name` stands for it in errors."""
    found = _find_header(text, known_columns)
    if found is None:
        return None
    title_lines, delimiter = found
    reader = csv.reader(
        islice(io.StringIO(text), title_lines, None), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    cells, lines, line = [], [], title_lines + 1
    try:
        header = [cell.strip() for cell in next(reader)]
        named = [index for index, cell in enumerate(header) if cell]
        width = named[-1] + 1 if named else 0
        line = title_lines + reader.line_num + 1
        for record in reader:
            row = [cell.strip() for cell in record]
            if any(row[width:]):
                raise InputError(
                    f"{name}, line {line}: more cells than the header's {width}. "
                    f"Name every column, and put quotes around cells that contain {delimiter!r}."
                )
            # Files that were joined end to end repeat their header.
            if any(row) and row != header:
                row += [""] * (width - len(row))
                cells.append(tuple([_unguarded(row[index]) for index in named]))
                lines.append(line)
            line = title_lines + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: {error}. Look for a stray quotation mark.") from None
    typed = [_unguarded(header[index]) for index in named]
    columns = list(map(as_word, typed))
    if repeated := [column for column, count in Counter(columns).items() if count > 1]:
        raise InputError(f"{name}, line {title_lines + 1}: two columns are called '{repeated[0]}'. Rename one.")
    return Table(columns, cells, lines, delimiter, dict(zip(columns, typed, strict=True)))


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """Write UTF-8 CSV atomically. Text never runs as a formula, so pass numbers as numbers. Absent cells stay empty."""
    with replacing(path) as partial, partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_guarded, columns))
        writer.writerows([_guarded(row.get(column)) for column in columns] for row in rows)


def _find_header(text: str, known_columns: Collection[str]) -> tuple[int, str] | None:
    """The first line, and its delimiter, to name the most known columns. Titles and `sep=` lines come before it."""
    known = {as_word(column) for column in known_columns}
    found, most = None, 0
    for index, line in enumerate(text[: 2**20].split("\n")[:_MAX_TITLE_LINES]):
        for delimiter in _DELIMITERS:
            count = len(known & {as_word(cell.strip().strip('"')) for cell in line.split(delimiter)})
            if count > most:
                found, most = (index, delimiter), count
    return found


def _guarded(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell
