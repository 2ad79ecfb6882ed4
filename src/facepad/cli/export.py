"""`facepad export`."""

from pathlib import Path
from typing import Annotated

import typer

from facepad.cli.console import print_json, say
from facepad.cli.options import (
    Aligned,
    BonaFideLabel,
    DetectorOption,
    JsonFlag,
    ModelArgument,
    read_data,
    require_writable,
)
from facepad.errors import InputError
from facepad.ownership import own_file, require_replaceable
from facepad.runtime import load


def export(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The model file to write. The contract goes beside it.")
    ],
    model: ModelArgument = "bundled",  # type: ignore[assignment]
    int8: Annotated[bool, typer.Option("--int8", help="Quantise the network, and choose its threshold anew.")] = False,
    data: Annotated[Path | None, typer.Option(help="For --int8: bona fide captures and attacks.")] = None,
    max_increase: Annotated[
        float | None, typer.Option(help="Refuse int8 if APCER or BPCER rises by more. Default: 0.02, or 2 points.")
    ] = None,
    aligned: Aligned = False,
    detector: DetectorOption = None,
    bona_fide_label: BonaFideLabel = None,
    json: JsonFlag = False,
) -> None:
    """Write a model for other runtimes, with a contract that says how to feed it and read it."""
    from facepad import exporting
    from facepad.cli.comparison import print_comparison

    if int8 and data is None:
        raise InputError("--int8 needs --data: captures on which to quantise the model and choose its threshold.")
    if not int8 and (data or max_increase is not None):
        raise InputError("--data and --max-increase belong to --int8. Add it, or leave them out.")
    require_writable(output)
    require_replaceable(contract := exporting.contract_path(output))
    scorer, rates = load(model, threads=1, detector=detector), None
    if data:
        if output.exists() and output.samefile(model):
            raise InputError(f"{output}: the float model cannot be recovered from the int8 one. Name a new file.")
        bound = exporting.MAX_INCREASE if max_increase is None else max_increase
        variant = exporting.int8_variant(scorer, read_data(data, bona_fide_label, aligned), max_increase=bound)
        scorer, rates = variant.model, variant.rates
    with own_file(contract):
        exporting.export(scorer, output)
    warnings = scorer.card.calibration.warnings if rates else ()
    if json:
        files = {"model": str(output), "contract": str(contract)}
        print_json({**files, "threshold": scorer.card.threshold, "rates": rates, "warnings": warnings})
    elif rates:
        print_comparison("Calibration samples", rates, warnings)
    say(f"Wrote {output} and {contract}")
