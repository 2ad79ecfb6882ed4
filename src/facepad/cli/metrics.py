"""`facepad metrics`, and the table of rates that other commands print too."""

from pathlib import Path
from typing import Annotated, Any

import typer

import facepad
from facepad.cli.console import print_json, say
from facepad.cli.layout import console, plain
from facepad.cli.options import BonaFideLabel, JsonFlag
from facepad.publishing import METRICS
from facepad.report import wording
from facepad.report.headline import headline


def metrics(
    dev: Annotated[Path, typer.Argument(help="The score file on which the threshold is chosen.")],
    eval: Annotated[Path | None, typer.Argument(help="A score file to which that threshold is applied.")] = None,
    at: Annotated[
        str, typer.Option(metavar="RULE", help="eer, min-hter, bpcer=R, apcer=R (the worst type) or threshold=T.")
    ] = "eer",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Write metrics.json and report.html here.")
    ] = None,
    bona_fide_label: BonaFideLabel = None,
    json: JsonFlag = False,
) -> None:
    """Error rates from anyone's score files. A higher score must mean bona fide."""
    from facepad.evaluation.result import report_folder

    if output:
        report_folder(output, (dev, eval or dev), with_scores=False)
    result = facepad.evaluate_scores(dev, eval, at=at, bona_fide_label=bona_fide_label)
    (print_json if json else print_summary)(result.summary)
    if output:
        say(f"Wrote {output / METRICS} and {result.save(output)}")


def print_summary(summary: dict[str, Any]) -> None:
    """Print the result of `metrics.summarize` as tables, followed by its warnings."""
    simulated = ", on SIMULATED data" if summary["simulated"] else ""
    console.print(plain(f"Threshold {summary['threshold']} ({summary['rule']}){simulated}"))
    split = "eval" if summary["eval"] else "dev"
    console.print(plain(" ".join([f"On {split}:", *map("".join, headline(summary[split]))])))
    terms = "BPCER: scored bona fide rejected. APCER: attacks of the worst type accepted."
    console.print(plain(f"{terms} {wording.dev_meaning(summary)}".strip()), style="dim")
    for ending, splits in wording.levels_of(summary).items():
        _print_table(f"Rates{ending}", list(splits), wording.rate_rows(splits))
        _print_table(f"APCER of each type{ending}", list(splits), wording.type_rows(splits))
        console.print(plain(wording.resampling(splits)), style="dim")
    for warning in summary["warnings"]:
        console.print(plain(f"Warning: {warning}"), style="yellow")


def _print_table(heading: str, splits: list[str], rows: list[wording.Row]) -> None:
    from rich import box
    from rich.table import Column, Table

    columns = [Column(heading, overflow="fold")]
    for split in splits:
        columns += [Column(split, justify="right", no_wrap=True), Column(style="dim", overflow="fold")]
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(plain(row.name), *(text for cell in row.cells for text in (cell.value, cell.interval)))
    if rows:
        console.print(table)
