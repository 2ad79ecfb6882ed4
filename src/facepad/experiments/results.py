"""From finished runs to tables, with their notes and warnings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from facepad.data.sample import without_folder
from facepad.experiments.figures import Figure, Summary, figures_of
from facepad.experiments.notes import SIMULATED, experiment_notes, protocol_notes, run_warnings
from facepad.experiments.plan import Run
from facepad.experiments.spec import Spec
from facepad.experiments.store import RUNS, finished_summary
from facepad.experiments.table import Row, Table


@dataclass(frozen=True)
class Section:
    """What there is to say of one protocol."""

    tables: list[Table]
    notes: list[str]
    finished: list[tuple[Run, Summary]]

    @property
    def warnings(self) -> list[str]:
        return run_warnings(self.finished)

    @property
    def remarks(self) -> list[str]:
        """All that goes under the tables."""
        return [f"Warning: {warning}" for warning in self.warnings] + self.notes


@dataclass(frozen=True)
class Results:
    title: str
    simulated: bool
    notes: list[str]
    sections: list[Section]
    failures: list[str]

    def __repr__(self) -> str:
        return f"Results({self.title!r}, tables={len(self.tables)}, failures={len(self.failures)})"

    def __str__(self) -> str:
        """The tables with all their notes, as plain text."""
        parts = [part for section in self.sections for part in (*map(str, section.tables), *section.remarks)]
        return "\n\n".join([*parts, *self.leading_notes])

    @property
    def tables(self) -> list[Table]:
        return [table for section in self.sections for table in section.tables]

    @property
    def leading_notes(self) -> list[str]:
        return [SIMULATED] * self.simulated + [f"Failed: {failure}" for failure in self.failures] + self.notes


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
        sections.append(Section(tables, protocol_notes(own, finished), finished))
    simulated = any(summary["simulated"] for summary in summaries.values())
    failed = [
        f"{run}: {without_folder(failures[run.name], run.fold.train + run.fold.dev + run.fold.eval)}"
        for run in runs
        if run.name in failures
    ]
    figures = {figure for section in sections for table in section.tables for figure in table.figures}
    notes = experiment_notes(spec, runs, figures, changes)
    if any(table.best_rows(figure) for section in sections for table in section.tables for figure in table.figures):
        notes.append("The best mean of a column is marked, among rows with all their runs. Its lead may be chance.")
    return Results(spec.title, simulated, notes, sections, failed)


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
