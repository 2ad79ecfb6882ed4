"""From finished runs to tables of mean and deviation, with published figures beside them."""

import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from facepad.experiments.figures import Figure, Summary, figures_of
from facepad.experiments.notes import experiment_notes, protocol_notes
from facepad.experiments.plan import Run
from facepad.experiments.spec import Spec
from facepad.experiments.store import RUNS, finished_summary
from facepad.report.wording import UNKNOWN


@dataclass(frozen=True)
class Row:
    label: str
    summaries: list[Summary]
    planned: int
    published: dict[Figure, str]
    """In percent, as the paper prints them."""

    def values(self, figure: Figure) -> list[float]:
        return [value for summary in self.summaries if (value := figure.value_in(summary)) is not None]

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


@dataclass(frozen=True)
class Section:
    """What there is to say of one protocol."""

    tables: list[Table]
    notes: list[str]
    finished: list[tuple[Run, Summary]]


@dataclass(frozen=True)
class Results:
    title: str
    simulated: bool
    notes: list[str]
    sections: list[Section]
    failures: list[str]

    @property
    def tables(self) -> list[Table]:
        return [table for section in self.sections for table in section.tables]


def gather_results(
    spec: Spec, runs: Sequence[Run], failures: Mapping[str, str], folder: Path, changes: Sequence[str]
) -> Results:
    summaries = {run.name: summary for run in runs if (summary := finished_summary(folder / RUNS / run.name))}
    sections = []
    for entry in spec.protocols:
        own = [run for run in runs if run.protocol == entry.label]
        finished = [(run, summaries[run.name]) for run in own if run.name in summaries]
        columns = entry.columns or spec.columns
        tables = [_table(spec, columns, own, summaries, "")]
        if spec.by_fold:
            folds = dict.fromkeys(run.fold.name for run in own)
            tables += [_table(spec, columns, own, summaries, fold) for fold in folds]
        sections.append(Section(tables, protocol_notes(own, [summary for _, summary in finished]), finished))
    simulated = any(summary["simulated"] for summary in summaries.values())
    failed = [f"{run}: {failures[run.name]}" for run in runs if run.name in failures]
    figures = {figure for section in sections for table in section.tables for figure in table.figures}
    return Results(spec.title, simulated, experiment_notes(spec, runs, figures, changes), sections, failed)


def _table(spec: Spec, columns: Iterable[str], runs: Sequence[Run], summaries: dict[str, Summary], fold: str) -> Table:
    protocol = runs[0].protocol
    published = dict(_published(spec, protocol, fold))
    names: dict[str, list[str]] = {}
    for run in runs:
        if fold in ("", run.fold.name):
            names.setdefault(run.method.label, []).append(run.name)
    rows = []
    for label in dict.fromkeys([*names, *published]):
        planned = names.get(label, [])
        finished = [summaries[name] for name in planned if name in summaries]
        rows.append(Row(label, finished, len(planned), published.get(label, {})))
    figures = figures_of(columns, [summary for row in rows for summary in row.summaries])
    figures += [figure for row in rows for figure in row.published]
    return Table(protocol, fold, list(dict.fromkeys(figures)), rows)


def _published(spec: Spec, protocol: str, fold: str) -> Iterator[tuple[str, dict[Figure, str]]]:
    for table in spec.published:
        if (table.protocol, table.fold) == (protocol, fold):
            for label, values in table.rows.items():
                yield label, dict(zip(map(Figure.parse, table.columns), values, strict=True))
