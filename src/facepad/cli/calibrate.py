"""`facepad calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

import facepad
from facepad.cli.console import say
from facepad.cli.info import print_calibration
from facepad.cli.options import Aligned, BonaFideLabel, DataArgument, DetectorOption, JsonFlag, ModelArgument
from facepad.errors import InputError
from facepad.runtime import load
from facepad.runtime.modelfile import require_writable
from facepad.runtime.operating_points import cost_of

_RULES = "eer, min-hter, bpcer=R, apcer=R, threshold=T, convenient, balanced or strict. Default: the model's own rule."


def calibrate(
    model: ModelArgument,
    data: DataArgument,
    at: Annotated[str | None, typer.Option(metavar="RULE", help=_RULES)] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Save the calibrated model here.")] = None,
    in_place: Annotated[bool, typer.Option("--in-place", help="Replace MODEL.")] = False,
    aligned: Aligned = False,
    detector: DetectorOption = None,
    bona_fide_label: BonaFideLabel = None,
    json: JsonFlag = False,
) -> None:
    """Choose a model's threshold on your own captures. Without -o or --in-place, it is only shown."""
    if in_place and output:
        raise InputError("Give either -o or --in-place.")
    if output := model if in_place else output:
        require_writable(output)
    before = load(model, threads=1, detector=detector)
    after = facepad.calibrate(before, data, at, aligned=aligned, bona_fide_label=bona_fide_label)
    if output:
        after.save(output)
    print_calibration(after.card, json)
    if after.card.threshold != before.card.threshold:
        say(cost_of(before.card, after.card.threshold))
    if output:
        say(f"Saved {output}. Its threshold was {before.card.threshold!r}.")
    else:
        say("Nothing was saved. Add -o FILE to save this model, or --in-place to replace the old one.", "yellow")
