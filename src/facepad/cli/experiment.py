"""`facepad experiment`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import facepad
from facepad.cli.console import say
from facepad.cli.layout import console, plain
from facepad.cli.options import Aligned, BonaFideLabel, DataArgument, DetectorOption

if TYPE_CHECKING:
    from facepad.experiments import Results


def experiment(
    spec: Annotated[str, typer.Argument(metavar="SPEC", help="A TOML file, or a shipped spec such as mccnn-table-2.")],
    data: DataArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for runs and tables.")],
    recipes: Annotated[
        list[str] | None, typer.Option("--recipe", help="Run only the rows of this name or label; * is any text.")
    ] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="[RECIPE:]KEY=VALUE", help="Change a setting of every recipe, or of those named."
        ),
    ] = None,
    keep_models: Annotated[bool, typer.Option("--keep-models", help="Save each run's model.")] = False,
    jobs: Annotated[int, typer.Option(min=1, max=512, help="Processes on this machine, which share its cores.")] = 1,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Crop and run on this Dask cluster.")] = None,
    aligned: Aligned = False,
    detector: DetectorOption = None,
    bona_fide_label: BonaFideLabel = None,
) -> None:
    """Compare recipes, models and score files over protocols, folds and seeds. Finished runs are not repeated."""
    results = facepad.experiment(
        spec,
        data,
        output,
        only=recipes or (),
        settings=changes or (),
        keep_models=keep_models,
        jobs=jobs,
        cluster=cluster,
        detector=detector,
        aligned=aligned,
        bona_fide_label=bona_fide_label,
    )
    _print_tables(results)
    say(f"Wrote {output / 'report.html'}, and beside it the tables as CSV, Markdown and LaTeX.")
    if results.failures:
        say(f"Failed runs: {len(results.failures)}. The same command tries only those again.", "red")
        raise typer.Exit(1)


def _print_tables(results: Results) -> None:
    from rich.table import Column, Table

    for section in results.sections:
        for table in section.tables:
            console.print(plain(table.title, "bold"))
            # Two lines to a heading, and no cell cut short or folded: a narrow terminal wraps the lines instead.
            first, *others = (plain("\n".join(heading.rsplit(" ", 1))) for heading in table.headings)
            shown = Table(Column(first), *(Column(each, justify="right") for each in others), box=None, pad_edge=False)
            for cells in table.marked_cells(str, "*{}".format):
                shown.add_row(*map(plain, cells))
            shown.width = console.measure(shown, options=console.options.update_width(10_000)).maximum
            console.print(shown, "", crop=False)
        for note in section.remarks:
            console.print(plain(f"{note}\n"), soft_wrap=True)
    for note in results.leading_notes:
        console.print(plain(note), soft_wrap=True)
