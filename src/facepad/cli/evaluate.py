"""`facepad evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

import facepad
from facepad.cli.console import print_json, say
from facepad.cli.options import Aligned, AtOption, BonaFideLabel, DataArgument, DetectorOption, JsonFlag, ModelArgument
from facepad.inference import Device


def evaluate(
    model: ModelArgument,
    data: DataArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the results.")],
    at: AtOption = None,
    thumbnails: Annotated[bool, typer.Option("--thumbnails", help="Show the worst mistakes' faces.")] = False,
    aligned: Aligned = False,
    device: Annotated[Device, typer.Option(help="cuda needs onnxruntime-gpu.")] = "cpu",
    detector: DetectorOption = None,
    bona_fide_label: BonaFideLabel = None,
    json: JsonFlag = False,
) -> None:
    """Measure a model at its own threshold, and write scores.csv, metrics.json and report.html."""
    from facepad.cli.metrics import print_summary
    from facepad.evaluation.result import report_folder

    report_folder(output, (model, data))
    result = facepad.evaluate(
        model, data, at=at, detector=detector, device=device, aligned=aligned, bona_fide_label=bona_fide_label
    )
    report = result.save(output, thumbnails=thumbnails)
    (print_json if json else print_summary)(result.summary)
    say(f"The report is {report}")
