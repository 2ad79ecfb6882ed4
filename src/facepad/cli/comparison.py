"""Printing the error rates of several versions of a model side by side."""

from collections.abc import Iterable, Mapping
from typing import Any

from rich.table import Column, Table

from facepad.cli.console import console, plain
from facepad.report.wording import percent


def print_comparison(heading: str, versions: Mapping[str, dict[str, Any]], warnings: Iterable[str]) -> None:
    """`versions` gives each column's `metrics.rates`, all on the same captures."""
    table = Table(heading, *(Column(name, justify="right") for name in versions), box=None, pad_edge=False)
    counts = [rates["counts"] for rates in versions.values()]
    table.add_row("BPCER", *(_cell(each["bona_fide"], "rejected") for each in counts))
    for name in counts[0]["by_type"]:
        table.add_row(plain(f"APCER, {name}"), *(_cell(each["by_type"][name], "accepted") for each in counts))
    console.print(table)
    for warning in warnings:
        console.print(plain(f"Warning: {warning}", "yellow"))


def _cell(counts: dict[str, int], error: str) -> str:
    errors, total = counts[error], counts["scored"]
    return f"{errors:,} of {total:,} ({percent(errors / total)})" if total else "no score"
