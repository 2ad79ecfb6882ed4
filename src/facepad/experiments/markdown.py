"""The tables as Markdown, in which users' text stays text."""

import re
from collections.abc import Sequence

from facepad.experiments.results import Results


def as_markdown(results: Results) -> str:
    blocks = [f"# {_text(results.title)}", _list(results.leading_notes)]
    for section in results.sections:
        for table in section.tables:
            lines = (map(_text, table.headings), *table.marked_cells(_text, "**{}**".format))
            heading, *rows = (f"| {' | '.join(cells)} |" for cells in lines)
            rule = "|---" + "|---:" * (len(table.headings) - 1) + "|"
            blocks += [f"## {_text(table.title)}", "\n".join([heading, rule, *rows])]
        blocks.append(_list(section.remarks))
    return "\n\n".join(filter(None, blocks)) + "\n"


def one_line(text: str) -> str:
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


def _text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]|:(?=//)|(?<=www)\.", r"\\\g<0>", one_line(text))


def _list(items: Sequence[str]) -> str:
    return "\n".join(f"- {_text(item)}" for item in items)
