"""A table of mean and deviation, with published figures beside them, for every format to print."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

from facepad.experiments.figures import Figure, Summary
from facepad.report.wording import UNKNOWN

Marked = TypeVar("Marked")
_COLUMN_GAP = 2


@dataclass(frozen=True)
class Row:
    label: str
    summaries: list[Summary]
    planned: int
    published: dict[Figure, str]
    """In percent, as the paper prints them."""

    def values(self, figure: Figure) -> list[float]:
        return [value for summary in self.summaries if (value := figure.value_in(summary)) is not None]

    @property
    def competes(self) -> bool:
        """Not if it has met some of the test data, or was spared some of it."""
        return not any(summary.get("seen") or summary.get("absent") for summary in self.summaries)

    def text(self, figure: Figure) -> str:
        if not (values := self.values(figure)):
            return UNKNOWN
        scale = 100 if figure.is_rate else 1
        text = f"{scale * statistics.fmean(values):.2f}"
        if len(values) > 1:
            text += f" ± {scale * statistics.pstdev(values):.2f}"
        return text if len(values) == len(self.summaries) else f"{text} (n={len(values)})"


@dataclass(frozen=True)
class Table:
    protocol: str
    fold: str
    """Empty for the mean over all folds."""
    figures: list[Figure]
    rows: list[Row]

    def __str__(self) -> str:
        lines = [self.headings, *self.marked_cells(str, "*{}".format)]
        first, *others = (max(map(len, column)) for column in zip(*lines, strict=True))
        aligned = ([label.ljust(first), *map(str.rjust, cells, others, strict=True)] for label, *cells in lines)
        return "\n".join([self.title, *map((" " * _COLUMN_GAP).join, aligned)])

    @property
    def title(self) -> str:
        return f"{self.protocol}: {self.fold}" if self.fold else self.protocol

    @property
    def columns(self) -> list[tuple[Figure, bool]]:
        """Each column's figure, and whether it is the published one."""
        published = {figure for row in self.rows for figure in row.published}
        return [(figure, flag) for figure in self.figures for flag in (False, True) if figure in published or not flag]

    @property
    def headings(self) -> list[str]:
        return ["recipe", "runs", *("published " * flag + figure.heading for figure, flag in self.columns)]

    @property
    def cells(self) -> list[list[str]]:
        return [
            [
                row.label,
                str(len(row.summaries)) + f" of {row.planned}" * (len(row.summaries) < row.planned),
                *(row.published.get(figure, UNKNOWN) if flag else row.text(figure) for figure, flag in self.columns),
            ]
            for row in self.rows
        ]

    def best_rows(self, figure: Figure) -> list[Row]:
        """Of the rows whose every run has the figure, those with the best mean as printed. None if all are alike."""
        whole = [row for row in self.rows if row.planned and row.competes and len(row.values(figure)) == row.planned]
        means = [float(row.text(figure).split()[0]) for row in whole]
        if len(set(means)) < 2:
            return []
        best = max(means) if figure.higher_is_better else min(means)
        return [row for row, mean in zip(whole, means, strict=True) if mean == best]

    def marked_cells(self, escape: Callable[[str], Marked], stress: Callable[[Marked], Marked]) -> list[list[Marked]]:
        """`cells` in some markup, with the best value of each measured column stressed."""
        best = [[], [], *([] if flag else self.best_rows(figure) for figure, flag in self.columns)]
        return [
            [stress(escape(cell)) if row in rows else escape(cell) for cell, rows in zip(cells, best, strict=True)]
            for row, cells in zip(self.rows, self.cells, strict=True)
        ]

    def parts(self, width: int, measure: Callable[[str], float] = len) -> Iterator[Table]:
        """The figures dealt over tables no wider than `width` by `measure`, not counting the rows' labels."""
        part = replace(self, figures=[])
        for figure in self.figures:
            wider = replace(part, figures=[*part.figures, figure])
            if part.figures and wider._width(measure) > width:
                yield part
                wider = replace(part, figures=[figure])
            part = wider
        yield part

    def _width(self, measure: Callable[[str], float]) -> float:
        """With each word of a heading on a line of its own."""
        _, *columns = zip(self.headings, *self.cells, strict=True)
        return sum(max(map(measure, [*heading.split(), *cells])) + _COLUMN_GAP for heading, *cells in columns)
