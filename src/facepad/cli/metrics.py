"""`facepad metrics`, and the table of rates that other commands print too."""

from pathlib import Path
from typing import Annotated, Any

import typer

from facepad.cli.console import console, plain, print_json, say
from facepad.cli.options import BonaFideLabel, JsonFlag
from facepad.installation import require_extra
from facepad.publishing import FIGURES, METRICS, REPORT, REPORT_FILES, ResultFolder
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
    from facepad.metrics import Rule, choose_threshold, read_scores, summarize, write_summary

    if output:
        require_extra("tools", "A report")
    rule = Rule.parse(at)
    folder = ResultFolder(output, (*REPORT_FILES, METRICS), inputs=(dev, eval or dev)) if output else None
    dev_scores = read_scores(dev, bona_fide_label=bona_fide_label)
    eval_scores = read_scores(eval, bona_fide_label=bona_fide_label) if eval else None
    summary = summarize(choose_threshold(dev_scores, rule), rule, dev_scores, eval_scores)
    if json:
        print_json(summary)
    else:
        print_summary(summary)
    if folder:
        from facepad.report import write_report

        with folder.publishing() as drafts:
            write_summary(drafts / METRICS, summary)
            write_report(
                drafts / REPORT,
                title=f"Scores of {(eval or dev).name}",
                summary=summary,
                dev=dev_scores,
                eval=eval_scores,
                figure_folder=drafts / FIGURES,
            )
        say(f"Wrote {folder.path / METRICS} and {folder.path / REPORT}")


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
