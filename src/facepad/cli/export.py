"""`facepad export`."""

from pathlib import Path
from typing import Annotated

import typer

import facepad
from facepad.cli.console import print_json, say
from facepad.cli.options import Aligned, BonaFideLabel, DetectorOption, JsonFlag, ModelArgument
from facepad.defaults import MAX_INT8_INCREASE


def export(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The model file to write. The contract goes beside it.")
    ],
    model: ModelArgument = "bundled",  # type: ignore[assignment]
    int8: Annotated[bool, typer.Option("--int8", help="Quantise the network, and choose its threshold anew.")] = False,
    data: Annotated[Path | None, typer.Option(help="For --int8: bona fide captures and attacks.")] = None,
    max_increase: Annotated[
        float | None, typer.Option(help=f"Refuse int8 if APCER or BPCER rises by more. Default: {MAX_INT8_INCREASE}.")
    ] = None,
    aligned: Aligned = False,
    detector: DetectorOption = None,
    bona_fide_label: BonaFideLabel = None,
    json: JsonFlag = False,
) -> None:
    """Write a model for other runtimes, with a contract that says how to feed it and read it.

    --int8 prints the rates of the model as given, and of the float and int8 models with thresholds from --data.
    """
    from facepad.cli.comparison import as_dicts, print_comparison

    result = facepad.export(
        model,
        output,
        int8=int8,
        data=data,
        max_increase=max_increase,
        detector=detector,
        aligned=aligned,
        bona_fide_label=bona_fide_label,
    )
    card = result.model.card
    warnings = card.calibration.warnings if int8 else ()
    if json:
        files = {"model": str(output), "contract": str(result.contract)}
        print_json(
            {**files, "threshold": card.threshold, "rates": as_dicts(result.rates) or None, "warnings": warnings}
        )
    elif int8:
        print_comparison("Calibration samples", result.rates, warnings)
    say(f"Wrote {output} and {result.contract}")
