"""`facepad adapt`."""

from pathlib import Path
from typing import Annotated

import typer

import facepad
from facepad.cli.console import print_json, say
from facepad.cli.layout import console, plain
from facepad.cli.options import Aligned, BonaFideLabel, DetectorOption, JsonFlag, ModelOption
from facepad.defaults import MAX_ADAPT_INCREASE
from facepad.runtime.modelfile import require_writable


def adapt(
    data: Annotated[
        Path,
        typer.Argument(metavar="DATA", help="Class folders or a manifest; with --all-bona-fide, a video or folder."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    model: ModelOption = None,
    all_bona_fide: Annotated[
        bool, typer.Option("--all-bona-fide", help="DATA has no labels, and shows only live people.")
    ] = False,
    max_increase: Annotated[
        float, typer.Option(help="How much an error rate on other cameras may rise, by estimate: 0.02 is 2 points.")
    ] = MAX_ADAPT_INCREASE,
    trust_labels: Annotated[
        bool, typer.Option("--trust-labels", help="Learn from captures whose labels look wrong to the model.")
    ] = False,
    aligned: Aligned = False,
    detector: DetectorOption = None,
    bona_fide_label: BonaFideLabel = None,
    json: JsonFlag = False,
) -> None:
    """Fit a model to one camera from a few captures, and compare before and after on some that are kept aside."""
    from facepad.cli.comparison import as_dicts, print_comparison

    require_writable(output)
    result = facepad.adapt(
        model or "bundled",
        data,
        all_bona_fide=all_bona_fide,
        max_increase=max_increase,
        trust_labels=trust_labels,
        detector=detector,
        aligned=aligned,
        bona_fide_label=bona_fide_label,
    )
    result.save(output)
    rates = {"before": result.before, "after": result.after}
    if json:
        figures = {**as_dicts(rates), "elsewhere": result.elsewhere, "warnings": result.warnings}
        print_json({"model": str(output), "threshold": result.card.threshold, **figures})
    else:
        print_comparison("On the captures kept aside", rates, result.warnings)
        console.print(plain(result.cost))
    say(f"Saved {output}. These captures are from one session: try it on another day, and with other attacks.")
