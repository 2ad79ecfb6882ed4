"""Printing the error rates of several versions of a model side by side."""

from collections.abc import Iterable, Mapping
from typing import Any

from rich.table import Column, Table

from facepad.cli.layout import console, plain
from facepad.metrics import Rates
from facepad.metrics.typed_rates import Counts
from facepad.report.wording import percent
from facepad.vocabulary import BONA_FIDE


def print_comparison(heading: str, versions: Mapping[str, Rates], warnings: Iterable[str]) -> None:
    """`versions` gives each column's rates, all on the same captures."""
    table = Table(heading, *(Column(name, justify="right") for name in versions), box=None, pad_edge=False)
    counts = [rates.counts for rates in versions.values()]
    for name in counts[0]:
        row = "BPCER" if name == BONA_FIDE else f"APCER, {name}"
        table.add_row(plain(row), *(_cell(each[name], name == BONA_FIDE) for each in counts))
    console.print(table)
    for warning in warnings:
        console.print(plain(f"Warning: {warning}", "yellow"))


def as_dicts(versions: Mapping[str, Rates]) -> dict[str, Any]:
    return {name: rates.to_dict() for name, rates in versions.items()}


def _cell(counts: Counts, bona_fide: bool) -> str:
    errors, total = counts["rejected" if bona_fide else "accepted"], counts["scored"]
    return f"{errors:,} of {total:,} ({percent(errors / total)})" if total else "no score"
