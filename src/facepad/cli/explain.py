"""`facepad explain`."""

from pathlib import Path
from typing import Annotated

import typer

import facepad
from facepad.cli.console import say
from facepad.cli.inputs import gather, with_channels
from facepad.cli.options import Aligned, BoxOption, ChannelFile, DetectorOption, JsonFlag, ModelOption
from facepad.cli.verdicts import print_results
from facepad.errors import InputError
from facepad.faces import parse_box
from facepad.runtime import load


def explain(
    path: Annotated[Path, typer.Argument(help="A picture or a video.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Default: NAME-explained.png, here.")] = None,
    model: ModelOption = None,
    depth: ChannelFile = None,
    infrared: ChannelFile = None,
    thermal: ChannelFile = None,
    box: BoxOption = None,
    aligned: Aligned = False,
    detector: DetectorOption = None,
    json: JsonFlag = False,
) -> None:
    """Draw where the model sees evidence of an attack. Exits with 1 when there is no usable face to draw."""
    from facepad.report.annotation import unused_path
    from facepad.report.signed_pictures import require_signable

    if path.is_dir():
        raise InputError(f"{path} is a folder. Name one picture or video.")
    output = output or unused_path(Path(path.name), "explained", ".png")
    require_signable(output, [file for file in (path, depth, infrared, thermal) if file])
    scorer = load(model, detector=detector)
    (item,) = with_channels(
        gather([str(path)], depth=depth, infrared=infrared, thermal=thermal), scorer.card.cropping.sensors
    )
    explained = facepad.explain(scorer, item.files, box=parse_box(box), aligned=aligned)
    print_results([(str(path), explained.result)], json, len(str(path)))
    if explained.picture is None:
        raise typer.Exit(1)
    explained.save(output)
    say(f"The explanation is {output}")
