"""`facepad adapt`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facepad.cli.console import console, plain, print_json, say
from facepad.cli.options import (
    Aligned,
    BonaFideLabel,
    DetectorOption,
    JsonFlag,
    ModelOption,
    read_data,
    require_writable,
)
from facepad.errors import InputError
from facepad.runtime import load

if TYPE_CHECKING:
    from facepad.data import Sample

_HINT = "If DATA shows nothing but a live person, say so with --all-bona-fide."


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
    ] = 0.02,
    trust_labels: Annotated[
        bool, typer.Option("--trust-labels", help="Learn from captures whose labels look wrong to the model.")
    ] = False,
    aligned: Aligned = False,
    detector: DetectorOption = None,
    bona_fide_label: BonaFideLabel = None,
    json: JsonFlag = False,
) -> None:
    """Fit a model to one camera from a few captures, and compare before and after on some that are kept aside."""
    from facepad import adaptation
    from facepad.cli.comparison import print_comparison

    require_writable(output)
    scorer = load(model, threads=1, detector=detector)
    samples = _as_bona_fide(data, aligned) if all_bona_fide else _labelled(data, bona_fide_label, aligned)
    result = adaptation.adapt(scorer, samples, max_increase=max_increase, trust_labels=trust_labels)
    result.model.save(output)
    rates = {"before": result.before, "after": result.after}
    if json:
        figures = {**rates, "elsewhere": result.elsewhere, "warnings": result.warnings}
        print_json({"model": str(output), "threshold": result.model.card.threshold, **figures})
    else:
        print_comparison("On the captures kept aside", rates, result.warnings)
        console.print(plain(result.cost))
    say(f"Saved {output}. These captures are from one session: try it on another day, and with other attacks.")


def _labelled(data: Path, bona_fide_label: str | None, aligned: bool) -> list[Sample]:
    if data.is_file() and not _is_table(data):
        raise InputError(f"{data}: a picture or video has no label. {_HINT}")
    try:
        return read_data(data, bona_fide_label, aligned)
    except InputError as error:
        raise InputError(f"{error}\n{_HINT}" if data.is_dir() else str(error)) from None


def _as_bona_fide(data: Path, aligned: bool) -> list[Sample]:
    """Unlabelled captures. Whatever does carry a label is refused, since the flag must not overrule one."""
    from facepad.data import Sample
    from facepad.data.folders import group_channels
    from facepad.labels import names_attack_type
    from facepad.media import find_media
    from facepad.vocabulary import ATTACK_WORDS, as_word, known_family

    if not data.exists():
        raise InputError(f"{data} does not exist. Name a video, or a folder of captures.")
    if _is_table(data) or any(file.name.casefold() == "manifest.csv" for file in data.glob("*")):
        raise InputError(f"{data}: a manifest gives its own labels. Leave out --all-bona-fide.")
    data = data.resolve()
    if data.is_file():
        return [Sample({"color": data}, True, aligned=aligned)]
    captures = group_channels(data, find_media(data))
    if not captures:
        raise InputError(f"{data}: no pictures or videos in this folder.")
    inner = {name for folders in captures for name in folders}
    for name in (data.name, *sorted(inner)):
        # The folder itself may well be called photos or phone, which further down would name an attack.
        is_type = names_attack_type(name) if name in inner else as_word(name).removesuffix("s") == known_family(name)
        if is_type or as_word(name) in ATTACK_WORDS:
            raise InputError(
                f"{data}: the folder {name}/ seems to hold attacks. Leave out --all-bona-fide, or rename it."
            )
    return [Sample(files, True, aligned=aligned) for found in captures.values() for files in found]


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv", ".txt")
