"""The tables as Markdown and LaTeX, in which users' text stays text."""

import re
from collections.abc import Iterator, Sequence

from facepad.experiments.notes import SIMULATED
from facepad.experiments.results import Results, Table

_LATEX = str.maketrans(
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


def as_markdown(results: Results) -> str:
    blocks = [f"# {_markdown(results.title)}", _markdown_list(leading_notes(results))]
    for section in results.sections:
        for table in section.tables:
            heading, *rows = (f"| {' | '.join(map(_markdown, row))} |" for row in (table.headings, *table.cells))
            rule = "|---" + "|---:" * (len(table.headings) - 1) + "|"
            blocks += [f"## {_markdown(table.title)}", "\n".join([heading, rule, *rows])]
        blocks.append(_markdown_list(section.notes))
    return "\n\n".join(filter(None, blocks)) + "\n"


def as_latex(results: Results) -> str:
    """A fragment to `\\input`, which needs no package."""
    lines = list(_latex_list(leading_notes(results)))
    for section in results.sections:
        for table in section.tables:
            lines += _latex_table(table, f"{results.title}, {table.title}" + " (simulated)" * results.simulated)
        lines += _latex_list(section.notes)
    return "\n".join(lines) + "\n"


def leading_notes(results: Results) -> list[str]:
    return [SIMULATED] * results.simulated + [f"Failed: {failure}" for failure in results.failures] + results.notes


def _one_line(text: str) -> str:
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]|:(?=//)|(?<=www)\.", r"\\\g<0>", _one_line(text))


def _markdown_list(items: Sequence[str]) -> str:
    return "\n".join(f"- {_markdown(item)}" for item in items)


def _latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", _one_line(text).translate(_LATEX))


def _latex_list(items: Sequence[str]) -> Iterator[str]:
    if items:
        yield from (r"\begin{itemize}", *(rf"\item {_latex(item)}" for item in items), r"\end{itemize}")


def _latex_table(table: Table, caption: str) -> list[str]:
    # A word to a line keeps wide tables on the page.
    stacks = [r"\shortstack{" + r"\\".join(map(_latex, words.split())) + "}" for words in table.headings]
    heading, *rows = (" & ".join(row) + r" \\" for row in (stacks, *(map(_latex, cells) for cells in table.cells)))
    return [
        r"\begin{table}[htbp]",
        rf"\caption{{{_latex(caption)}}}",
        r"\centering\small",
        rf"\begin{{tabular}}{{l{'r' * (len(table.headings) - 1)}}}",
        *(r"\hline", heading, r"\hline", *rows, r"\hline"),
        r"\end{tabular}",
        r"\end{table}",
    ]
