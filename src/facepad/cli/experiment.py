"""`facepad experiment`."""

from pathlib import Path
from typing import Annotated

import typer

from facepad.cli.options import Aligned, BonaFideLabel, DataArgument, DetectorOption, read_data


def experiment(
    spec: Annotated[str, typer.Argument(metavar="SPEC", help="A TOML file, or the name of a shipped spec.")],
    data: DataArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for runs and tables.")],
    recipes: Annotated[list[str] | None, typer.Option("--recipe", help="Run only this recipe or label.")] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting of every recipe.")
    ] = None,
    keep_models: Annotated[bool, typer.Option("--keep-models", help="Save each run's model.")] = False,
    jobs: Annotated[int, typer.Option(min=1, help="Processes on this machine.")] = 1,
    aligned: Aligned = False,
    detector: DetectorOption = "mtcnn",
    bona_fide_label: BonaFideLabel = None,
) -> None:
    """Compare recipes over protocols, channels, folds and seeds. Finished runs are not repeated."""
    from facepad.experiments import load_spec, run_experiment

    chosen = load_spec(spec)
    chosen = chosen.only(recipes) if recipes else chosen
    samples = read_data(data, bona_fide_label, aligned)
    if run_experiment(chosen, samples, output, changes=changes or (), detector=detector, keep_models=keep_models):
        raise typer.Exit(1)
