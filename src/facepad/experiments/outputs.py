"""The files that an experiment leaves beside its runs."""

import statistics
from collections.abc import Iterator
from decimal import Decimal
from itertools import count
from pathlib import Path
from typing import Any

from facepad.experiments.latex import as_latex
from facepad.experiments.markdown import as_markdown
from facepad.experiments.results import Results, Section
from facepad.experiments.store import RUNS
from facepad.files import file_word, write_atomically
from facepad.metrics import read_scores
from facepad.publishing import DEV_SCORES, FIGURES, REPORT, REPORT_FILES, SCORES, ResultFolder
from facepad.tables import write_table

_RESULT_COLUMNS = (
    "protocol", "fold", "recipe", "figure", "mean", "deviation", "runs", "planned_runs", "published_mean",
    "published_deviation", "simulated",
)  # fmt: skip
OUTPUTS = (*REPORT_FILES, "results.csv", "runs.csv", "results.md", "results.tex")
# Characters of a row's figures that fit beside its label on A4.
_PAGE_WIDTH = 78


def write_outputs(folder: ResultFolder, results: Results) -> None:
    figures = dict.fromkeys(str(figure) for table in results.tables for figure in table.figures)
    columns = ["protocol", "fold", "recipe", "seed", *figures, "threshold", "simulated", "folder"]
    with folder.publishing() as drafts:
        write_table(drafts / "results.csv", _RESULT_COLUMNS, _result_rows(results))
        write_table(drafts / "runs.csv", columns, _run_rows(results))
        write_atomically(drafts / "results.md", as_markdown(results))
        write_atomically(drafts / "results.tex", as_latex(results))
        _write_report(drafts, folder.path / RUNS, results)


def _result_rows(results: Results) -> Iterator[dict[str, object]]:
    for table in results.tables:
        for row in table.rows:
            for figure in table.figures:
                values = row.values(figure)
                published = [float(Decimal(part) / 100) for part in row.published.get(figure, "").split("±") if part]
                yield {
                    "protocol": table.protocol,
                    "fold": table.fold,
                    "recipe": row.label,
                    "figure": str(figure),
                    "mean": statistics.fmean(values) if values else None,
                    "deviation": statistics.pstdev(values) if len(values) > 1 else None,
                    "runs": len(values),
                    "planned_runs": row.planned,
                    "simulated": results.simulated,
                } | dict(zip(("published_mean", "published_deviation"), published, strict=False))


def _run_rows(results: Results) -> Iterator[dict[str, object]]:
    for section in results.sections:
        for run, summary in section.finished:
            yield {str(figure): figure.value_in(summary) for figure in section.tables[0].figures} | {
                "protocol": run.protocol,
                "fold": run.fold.name,
                "recipe": run.method.label,
                "seed": run.seed,
                "threshold": summary["threshold"],
                "simulated": summary["simulated"],
                "folder": f"{RUNS}/{run.name}",
            }


def _write_report(drafts: Path, runs: Path, results: Results) -> None:
    from facepad.report.figure_files import finished
    from facepad.report.page import write_page

    numbers = count(1)

    def plots(section: Section) -> Iterator[tuple[bytes, str, str]]:
        for figure, fold, caption in _curves(runs, section):
            name = f"det-{next(numbers)}-{file_word(section.tables[0].protocol)}-{file_word(fold)}"
            yield finished(figure, name, drafts / FIGURES, results.simulated), fold, caption

    write_page(
        drafts / REPORT,
        "experiment.html",
        title=results.title,
        simulated=results.simulated,
        results=results,
        parts=[(section, plots(section)) for section in results.sections],
        page_width=_PAGE_WIDTH,
    )


def _curves(folder: Path, section: Section) -> Iterator[tuple[Any, str, str]]:
    """A plot, its name and its caption for each fold. Models have scales of their own, so folds are never pooled."""
    from facepad.report.curves import det_figure

    table = section.tables[0]
    # A search that is judged on dev must not tempt its reader with eval.
    on_dev = {figure.split for figure in table.figures if figure.is_rate} == {"dev"}
    numbers = {row.label: number for number, row in enumerate(table.rows, 1)}
    runs = [run for run, _ in section.finished if run.seed == section.finished[0][0].seed]
    for fold in dict.fromkeys(run.fold.name for run in runs):
        curves = {
            f"{numbers[run.method.label]} {run.method.label}": read_scores(
                folder / run.name / (DEV_SCORES if on_dev else SCORES)
            )
            for run in runs
            if run.fold.name == fold
        }
        if any(scores.curve is not None for scores in curves.values()):
            yield det_figure(curves), fold, f"DET curves on {'dev' if on_dev else 'eval'}, seed {runs[0].seed}."
