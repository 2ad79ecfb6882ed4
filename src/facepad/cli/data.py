"""`facepad data import`, `inspect` and `merge`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

import facepad
from facepad.cli.console import print_json, say
from facepad.cli.layout import console, plain
from facepad.cli.options import Aligned, BonaFideLabel, DataArgument, DetectorOption, JsonFlag
from facepad.errors import InputError
from facepad.ownership import own_file
from facepad.phrases import counted, listing

_SHOWN = 5
Manifest = Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The CSV manifest to write.")]


def import_dataset(
    name: Annotated[str, typer.Argument(help="Such as wmca, siw-m or oulu-npu. An unknown name lists them all.")],
    root: Annotated[Path, typer.Argument(help="The dataset's folder, as it was delivered.")],
    output: Manifest,
    lists: Annotated[Path | None, typer.Option(help="The folder of the dataset's list files, if not in ROOT.")] = None,
    markers: Annotated[Path | None, typer.Option(help="For wmca-raw: a CSV file of marker points by date.")] = None,
    json: JsonFlag = False,
) -> None:
    """Write the manifest of a public dataset. Missing files are reported, and the rest is imported."""
    from facepad.data.importers import import_samples

    _require_csv(output)
    with own_file(output, [markers] if markers else []):
        result = import_samples(name, root, output, lists=lists, markers=markers)
    if json:
        print_json({**vars(result), "samples": len(result.samples)})
        return
    for heading, files in (("Missing", result.missing), ("Left out", result.skipped)):
        if files:
            say(listing(f"{heading}: {counted(len(files), 'file')} (--json lists them all)", files, _SHOWN), "yellow")
    for note in result.notes:
        say(note, "yellow")
    say(f"Wrote {counted(len(result.samples), 'sample')} to {output}.")


def merge(
    inputs: Annotated[list[Path], typer.Argument(metavar="DATA...", help="Manifests or folders.")],
    output: Manifest,
    bona_fide_label: BonaFideLabel = None,
) -> None:
    """Join manifests into one, keeping the subjects of different datasets apart."""
    from facepad.data import merge_samples, read_samples, write_manifest

    _require_csv(output)
    # A folder is read through its manifest, if it has one.
    with own_file(output, [*inputs, *(path / "manifest.csv" for path in inputs)]):
        samples = merge_samples(read_samples(path, bona_fide_label=bona_fide_label) for path in inputs)
        write_manifest(output, samples)
    say(f"Wrote {counted(len(samples), 'sample')} to {output}.")


def inspect(
    data: DataArgument,
    detector: DetectorOption = None,
    aligned: Aligned = False,
    bona_fide_label: BonaFideLabel = None,
    json: JsonFlag = False,
) -> None:
    """Count the data, and look for unreadable files, duplicates, leaks, missing faces and shortcuts.

    It reads five frames of each video. A shortcut takes ten samples of each class to find, and is flagged from 65%.
    """
    from rich.table import Column, Table

    from facepad.data.inspection import inspect_samples

    found = inspect_samples(
        facepad.read_samples(data, aligned=aligned, bona_fide_label=bona_fide_label), detector=detector
    )
    if json:
        print_json(found)
        return
    size = f"{counted(found['samples'], 'sample')}, {counted(found['subjects'], 'subject')}"
    console.print(f"{size}; {', '.join(found['channels'])}")
    counts = found["counts"]
    table = Table("", *(Column(split, justify="right") for split in counts), box=None, pad_edge=False)
    for category in next(iter(counts.values())):
        table.add_row(plain(category), *(f"{row[category]:,}" for row in counts.values()))
    console.print(table)
    for text, is_fault in _findings(found):
        console.print(plain(f"\n{text}", "yellow" if is_fault else ""), soft_wrap=True)


def _findings(found: dict[str, Any]) -> Iterator[tuple[str, bool]]:
    """Each paragraph of the inspection, and whether it calls for attention."""
    if found["without_subject"]:
        yield f"Without a subject: {found['without_subject']:,}. A split cannot keep their people apart.", True
    totals = sum(map(Counter, found["counts"].values()), Counter[str]())
    reasons = Counter((row["category"], row["reason"]) for row in found["unusable"])
    serious = [group for group in found["duplicates"] if group["spans"] or group["kind"] == "exact"]
    sections = {
        "Unreadable files": [f"{row['path']}: {row['error']}" for row in found["unreadable"]],
        "In more than one split": [
            f"{row['kind']} {row['name']}: {', '.join(row['splits'])}" for row in found["crossing_splits"]
        ],
        "Groups of duplicates": [
            f"{len(group['paths'])} {group['kind']}{' across ' * bool(group['spans'])}{' and '.join(group['spans'])}: "
            f"{', '.join(group['paths'][:2])}{', ...' * (len(group['paths']) > 2)}"
            for group in serious
        ],
    }
    for heading, lines in sections.items():
        yield listing(f"{heading}: {len(lines) or 'none'}", lines, _SHOWN), bool(lines)
    if alike := len(found["duplicates"]) - len(serious):
        yield f"Groups of near duplicates within one label, split and subject: {alike:,}", False
    lines = [
        f"{kind}, {reason}: {count:,} ({count / totals[kind]:.1%})" for (kind, reason), count in reasons.most_common()
    ]
    yield listing(f"No usable face: {reasons.total() or 'none'}", lines), bool(lines)
    lines = [
        f"{row['feature']}: {row['balanced_accuracy']:.0%}{', a shortcut that a model may learn' * row['worrying']}"
        for row in found["shortcuts"]
    ]
    if lines:
        heading = "The label guessed from one property alone (balanced accuracy; chance is 50%):"
        yield listing(heading, lines), any(row["worrying"] for row in found["shortcuts"])
    yield "--json lists every file.", False


def _require_csv(output: Path) -> None:
    if output.is_dir() or output.suffix.lower() != ".csv":
        raise InputError(f"{output}: name a manifest that ends in .csv.")
