"""The tables as LaTeX that fits a page, needs no package, and keeps users' text as text."""

import math
import re
from collections.abc import Iterator, Sequence
from unicodedata import normalize

from facepad.experiments.markdown import one_line
from facepad.experiments.results import Results
from facepad.experiments.table import Table

# In digits and lines of \footnotesize, on the narrow page of the article class.
_PAGE_WIDTH, _LABEL_WIDTH, _PAGE_LINES = 77, 18, 36
_LONGEST_WORD = 14
# LaTeX gives up when too many floats wait for a page.
_FLOATS_AT_ONCE = 16

_PREAMBLE = (
    r"% pdfLaTeX prints the code of a letter that it lacks. XeLaTeX and LuaLaTeX print the letter if the font has it.",
    r"\ifdefined\Umathcode",
    r'\providecommand{\facepadletter}[1]{\iffontchar\font"#1 \char"#1 \else[U+#1]\allowbreak\fi}',
    r"\else",
    r"\providecommand{\facepadletter}[1]{[U+#1]\allowbreak}",
    r"\fi",
)
_COMMANDS = (
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After a line break or an item, a bare bracket or star would be read as part of that command.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "\N{EN DASH}": r"\textendash{}",
    }
)
# What LaTeX's default font encoding can set.
_PLAIN_LETTERS = "ßæÆœŒøØłŁ°µ×—‘’“”…"  # noqa: RUF001
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)


def as_latex(results: Results) -> str:
    """A fragment to `\\input`."""
    lines, floats = [*_PREAMBLE, *_list(results.leading_notes)], 0
    for section in results.sections:
        for table in section.tables:
            caption = f"{results.title}, {table.title}" + " (simulated)" * results.simulated
            for number, tabular in enumerate(_tabulars(table)):
                floats += 1
                lines += [r"\begin{table}[htbp]", rf"\caption{{{_text(caption + ', continued' * bool(number))}}}"]
                lines += [r"\centering\footnotesize\setlength{\tabcolsep}{3pt}\renewcommand{\arraystretch}{1.15}"]
                lines += [*tabular, r"\end{table}"]
                lines += [r"\clearpage"] * (floats % _FLOATS_AT_ONCE == 0)
        lines += _list(section.remarks)
    return "\n".join(lines) + "\n"


def _tabulars(table: Table) -> Iterator[list[str]]:
    """The table in pieces, each no wider and no longer than a page."""
    for part in table.parts(_PAGE_WIDTH - _LABEL_WIDTH, _width):
        # A word to a line keeps the columns narrow.
        stacks = [r"\shortstack[r]{" + r"\\".join(map(_text, _words(heading))) + "}" for heading in part.headings]
        pages: list[list[str]] = []
        room = 0
        for row, (label, *cells) in zip(part.rows, part.marked_cells(_text, r"\textbf{{{}}}".format), strict=True):
            # Ragged lines are seldom full.
            height = math.ceil(1.3 * _width(row.label) / _LABEL_WIDTH) or 1
            if height > room:
                pages.append([])
                room = _PAGE_LINES
            room -= height
            pages[-1].append(" & ".join([rf"\raggedright {label}", *cells]).replace(r" $\pm$ ", r"$\pm$") + r" \\")
        for rows in pages:
            yield [
                rf"\begin{{tabular}}{{p{{{_LABEL_WIDTH / 2:g}em}}{'r' * (len(stacks) - 1)}}}",
                *(r"\hline\noalign{\smallskip}", " & ".join(stacks) + r" \\", r"\hline", *rows, r"\hline"),
                r"\end{tabular}",
            ]


def _width(text: str) -> float:
    """Roughly, in digits. The spaces around ± are not set."""
    lacking = _text(text).count("facepadletter")
    return len(text.replace(" ± ", "±")) + 0.5 * sum(map(str.isupper, text)) + len("[U+0000]") * lacking


def _words(text: str) -> list[str]:
    return re.findall(rf"\S{{1,{_LONGEST_WORD}}}", text)


def _list(items: Sequence[str]) -> Iterator[str]:
    if items:
        yield from (r"\begin{itemize}\raggedright", *(rf"\item {_text(item)}" for item in items), r"\end{itemize}")


def _text(text: str) -> str:
    words = normalize("NFC", one_line(text)).split()
    escaped = (r"\allowbreak{}".join("".join(map(_character, piece)) for piece in _pieces(word)) for word in words)
    return re.sub("-(?=-)", "-{}", " ".join(escaped))


def _pieces(word: str) -> list[str]:
    """A long word may break after its punctuation, and failing that anywhere."""
    if len(word) <= _LONGEST_WORD:
        return [word]
    return re.findall(rf".{{1,{_LONGEST_WORD - 1}}}?(?:[-_,=/]|$)|.{{1,{_LONGEST_WORD}}}", word)


def _character(character: str) -> str:
    if character in _COMMANDS or character.isascii() or character in _PLAIN_LETTERS:
        return _COMMANDS.get(character, character)
    parts = normalize("NFD", character)
    if parts[0].isascii() and parts[1:] in _ACCENTS:
        return rf"\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return rf"\facepadletter{{{ord(character):04X}}}"
