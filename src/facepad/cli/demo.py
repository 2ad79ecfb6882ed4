"""`facepad demo`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import facepad
from facepad.cli.console import say
from facepad.cli.verdicts import print_results
from facepad.installation import require_extra
from facepad.publishing import REPORT
from facepad.runtime import load

EXAMPLE = Path(__file__).parents[1] / "examples" / "astronaut.jpg"
_MODEL = "demo.onnx"


def demo(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="For what it makes.")] = Path(
        "facepad-demo"
    ),
) -> None:
    """Take a tour that needs no data: check a photo, train on generated captures, and write a report."""
    from facepad.cli.metrics import print_summary
    from facepad.data.simulation import simulate
    from facepad.evaluation.result import report_folder, write_results

    require_extra("tools", "The demo")
    folder = report_folder(output, others=[_MODEL])
    say("1. The bundled model checks a public-domain portrait (NASA).", "bold")
    print_results([(EXAMPLE.name, load().check(EXAMPLE))], json=False, name_width=len(EXAMPLE.name))

    say("\n2. A small model learns from generated faces, prints and screens.", "bold")
    samples = facepad.read_samples(simulate(output / "captures", subjects=24, captures=2, seed=0, scenes=True))
    tested = sorted({sample.subject for sample in samples})[::3]
    # So few captures cannot support the recipe's own rule, a BPCER of 1%.
    learnt = [sample for sample in samples if sample.subject not in tested]
    model = facepad.train(learnt, "lbp-svm", settings={"threshold": "eer"})

    say("\n3. It is measured on generated people that it has not met. Having seen so few, it errs often.", "bold")
    evaluation = facepad.evaluate(model, [sample for sample in samples if sample.subject in tested])
    with folder.publishing() as drafts:
        model.save(drafts / _MODEL)
        write_results(drafts, replace(evaluation, title="The demo model on simulated captures"), thumbnails=True)
    print_summary(evaluation.summary)
    say(f"\nOpen {output / REPORT} in a browser. Next, try: facepad check YOUR-PHOTO.jpg")
