"""A summary of metrics in words and rows, shared by the terminal and the HTML report."""

from typing import Any, NamedTuple

Measured = dict[str, Any]
UNKNOWN = "\N{EN DASH}"


class Cell(NamedTuple):
    value: str
    interval: str = ""
    counts: tuple[str, ...] = ()


class Row(NamedTuple):
    name: str
    meaning: str
    cells: list[Cell]


def percent(rate: float | None) -> str:
    """Rounding never hides that there was an error, or that there was a success."""
    if rate is None:
        return UNKNOWN
    if rate in (0, 1):
        return f"{rate:.0%}"
    if rate < 0.0001:
        return "<0.01%"
    if rate > 0.999:
        return ">99.9%"
    return f"{rate:.2%}" if rate < 0.01 else f"{rate:.1%}"


def span(interval: list[float] | None) -> str:
    return " to ".join(map(percent, interval)) if interval else ""


def splits_of(summary: dict[str, Any]) -> dict[str, Measured]:
    return {split: summary[split] for split in ("dev", "eval") if summary[split]}


def videos_of(summary: dict[str, Any]) -> dict[str, Measured]:
    return {split: measured["video"] for split, measured in splits_of(summary).items() if measured["video"]}


def resampling(splits: dict[str, Measured]) -> str:
    """What the intervals rest on."""
    bounds = {split: measured["intervals"] for split, measured in splits.items()}
    units = ", ".join(f"{split}: {each['units']:,} {each['resampled']}" for split, each in bounds.items())
    return f"Ranges are {next(iter(bounds.values()))['level']:.0%} confidence intervals ({units})."


def rate_rows(splits: dict[str, Measured]) -> list[Row]:
    """The main rates, with a cell for each split. Rows that no split has a value for are left out."""
    measures = list(splits.values())
    meanings = {
        "bpcer": ("BPCER", "bona fide rejected"),
        "apcer": ("APCER", "worst attack type accepted"),
        "apcer_pooled": ("Pooled APCER", "all attacks accepted"),
        "acer": ("ACER", "mean of BPCER, APCER"),
        "hter": ("HTER", "mean of BPCER, pooled APCER"),
        "eer": ("EER", "BPCER = pooled APCER"),
    }
    if any(measured["bpnrr"] or measured["apnrr"] for measured in measures):
        meanings |= {
            "bpnrr": ("BPNRR", "bona fide unscored"),
            "apnrr": ("APNRR", "attacks unscored"),
            "bpcer_fail_closed": ("Fail-closed BPCER", "rejected or unscored"),
        }
    rows = [
        Row(*words, [Cell(percent(m[key]), span(m["intervals"].get(key))) for m in measures])
        for key, words in meanings.items()
    ]
    areas = [Cell(UNKNOWN if m["auc"] is None else f"{m['auc']:.4f}") for m in measures]
    rows.insert(6, Row("AUC", "1 is perfect, 0.5 is chance", areas))
    for rate in dict.fromkeys(rate for m in measures for rate in m["bpcer_at_apcer"]):
        cells = [Cell(percent(m["bpcer_at_apcer"].get(rate))) for m in measures]
        rows.append(Row(f"BPCER at APCER {float(rate):.0%}", "own threshold", cells))
    return [row for row in rows if any(cell.value != UNKNOWN for cell in row.cells)]


def type_rows(splits: dict[str, Measured]) -> list[Row]:
    """The APCER of each attack type in any split, the worst of the last split first."""
    measures = list(splits.values())
    names = sorted({name for measured in measures for name in measured["counts"]["by_type"]})
    names.sort(key=lambda name: -measures[-1]["apcer_by_type"].get(name, -1))
    return [Row(name, "", [_type_cell(measured, name) for measured in measures]) for name in names]


def _type_cell(measured: Measured, name: str) -> Cell:
    counts = measured["counts"]["by_type"].get(name)
    if counts is None:
        return Cell(UNKNOWN)
    unscored = [f"{counts['no_response']:,} unscored"] if counts["no_response"] else []
    return Cell(
        percent(measured["apcer_by_type"].get(name)),
        span(measured["intervals"]["apcer_by_type"].get(name)),
        (f"{counts['accepted']:,} of {counts['scored']:,}", *unscored),
    )
