"""`facepad train` and `facepad recipes`."""

import os
from pathlib import Path
from typing import Annotated

import typer

import facepad
from facepad.cli.console import print_json, say
from facepad.cli.layout import console, plain
from facepad.cli.options import Aligned, BonaFideLabel, DataArgument, DetectorOption, JsonFlag, Seed
from facepad.defaults import DEFAULT_RECIPE
from facepad.runtime.modelfile import require_writable


def train(
    data: DataArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    recipe: Annotated[
        str | None, typer.Option(help="A name from `facepad recipes`, or a TOML file.", show_default=DEFAULT_RECIPE)
    ] = None,
    network: Annotated[str | None, typer.Option(metavar="MODULE:NAME", help="Train your own network.")] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting of the recipe.")
    ] = None,
    channels: Annotated[str | None, typer.Option(help="Such as gray,depth. Short for --set crop.channels=...")] = None,
    registration: Annotated[Path | None, typer.Option(help="A CSV of point pairs that relates the channels.")] = None,
    aligned: Aligned = False,
    seed: Seed = 0,
    detector: DetectorOption = None,
    bona_fide_label: BonaFideLabel = None,
    json: JsonFlag = False,
) -> None:
    """Split your captures by subject, fit a recipe, choose its threshold on dev, and save one model file."""
    from facepad.cli.info import print_calibration

    require_writable(output)
    model = facepad.train(
        data,
        recipe,
        network=network,
        settings=changes or (),
        channels=channels,
        registration=registration,
        seed=seed,
        detector=detector,
        aligned=aligned,
        bona_fide_label=bona_fide_label,
    )
    # Under torchrun every process ends with the same model.
    if os.environ.get("RANK", "0") == "0":
        model.save(output)
        print_calibration(model.card, json)
        say(f"Saved {output}. For honest error rates, run `facepad evaluate` on captures that it has not met.")


def recipes(
    name: Annotated[str | None, typer.Argument(help="Print this recipe as TOML, to copy and change.")] = None,
    json: JsonFlag = False,
) -> None:
    """List the methods that `train` can fit."""
    from rich.table import Table

    from facepad.training import load_recipe, recipe_names
    from facepad.training.recipe import recipe_file

    chosen = [load_recipe(each) for each in ([name] if name else recipe_names())]
    if json:
        for recipe in chosen:
            print_json(recipe.model_dump(mode="json", exclude_none=True))
    elif name:
        console.print(plain(recipe_file(name).read_text("utf-8-sig")), soft_wrap=True, end="")
    else:
        table = Table("Recipe", "Method", box=None, pad_edge=False)
        table.columns[0].no_wrap = True
        for recipe in chosen:
            table.add_row(plain(recipe.name), plain(recipe.description))
        console.print(table)
