"""`facepad evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facepad.cli.console import print_json, say
from facepad.cli.options import (
    Aligned,
    AtOption,
    BonaFideLabel,
    DataArgument,
    DetectorOption,
    JsonFlag,
    ModelArgument,
    read_data,
)
from facepad.inference import Device
from facepad.installation import require_extra
from facepad.publishing import DEV_SCORES, FIGURES, METRICS, REPORT, REPORT_FILES, SCORES, ResultFolder
from facepad.runtime import Card, load

if TYPE_CHECKING:
    from facepad.evaluation import Evaluation

RESULTS = (*REPORT_FILES, METRICS, SCORES, DEV_SCORES)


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
    from facepad import evaluation
    from facepad.cli.metrics import print_summary

    require_extra("tools", "A report")
    scorer = load(model, at=at, threads=1, detector=detector, device=device)
    samples = read_data(data, bona_fide_label, aligned)
    folder = ResultFolder(output, RESULTS, inputs=(model, data))
    result = evaluation.evaluate(scorer, samples)
    with folder.publishing() as drafts:
        write_results(drafts, f"{model.name} on {data.resolve().name}", scorer.card, result, thumbnails)
    (print_json if json else print_summary)(result.summary)
    say(f"The report is {output / REPORT}")


def write_results(folder: Path, title: str, card: Card, result: Evaluation, thumbnails: bool) -> None:
    from facepad.metrics import write_scores, write_summary
    from facepad.report import write_report

    write_scores(folder / SCORES, result.eval.frames)
    if result.dev:
        write_scores(folder / DEV_SCORES, result.dev.frames)
    write_summary(folder / METRICS, result.summary)
    write_report(
        folder / REPORT,
        title=title,
        summary=result.summary,
        dev=result.dev.frames if result.dev else None,
        eval=result.eval.frames,
        card=card.public(),
        epc_thresholds=card.calibration.epc_thresholds,
        embeddings=result.eval.embeddings,
        trained_types=card.training_data.counts,
        thumbnail=result.eval.thumbnail if thumbnails else None,
        figure_folder=folder / FIGURES,
    )
