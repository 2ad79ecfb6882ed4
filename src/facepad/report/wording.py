"""A summary of metrics in words and rows, shared by the terminal and the HTML report."""

import math
from typing import Any, NamedTuple

Measured = dict[str, Any]
UNKNOWN = "\N{EN DASH}"
_DEV_MEANINGS = {
    None: "Eval is the test. Dev holds the scores on which any rule chose the threshold.",
    "data": "Eval is the test. Dev is the part of your data that is marked as dev, or that calibrated the model.",
    "card": (
        "Eval is the test, on your data. Calibration is not your data: those rates come from the model's card, "
        "and were measured where its threshold was chosen."
    ),
}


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


def score_text(score: float, decimals: int | None = None) -> str:
    """Four digits, or `decimals`, or as many more as it takes not to pass for a whole number: scores crowd below 1."""
    gap = abs(score - round(score))
    if decimals is None and abs(score) < 0.5:
        return f"{score:.4g}"
    places = 4 if decimals is None else decimals
    if 0 < gap < 10**-places * 10 and round(score):
        places = max(places, 1 - math.floor(math.log10(gap)))
    return f"{score:.{places}f}" if decimals else f"{round(score, places):.15g}"


def by_file(measured: Measured) -> Measured:
    """With one verdict for each picture or video. The cards of older models have such rates for videos only."""
    return measured.get("files") or measured["video"] or measured


def levels_of(summary: dict[str, Any]) -> dict[str, dict[str, Measured]]:
    """The columns of each table of rates, by the ending of its heading. What was tested comes first."""
    names = {"eval": "eval", "dev": "calibration" if summary.get("dev_source") == "card" else "dev"}
    splits = {name: summary[split] for split, name in names.items() if summary[split]}
    if not any(measured["video"] for measured in splits.values()):
        return {"": splits}
    return {" by file": {name: by_file(measured) for name, measured in splits.items()}, " by frame": splits}


def dev_meaning(summary: dict[str, Any]) -> str:
    """What the second column is."""
    return _DEV_MEANINGS[summary.get("dev_source")] if summary["dev"] and summary["eval"] else ""


def resampling(splits: dict[str, Measured]) -> str:
    """What the intervals rest on."""
    bounds = {split: measured["intervals"] for split, measured in splits.items()}
    units = ", ".join(f"{split}: {each['units']:,} {each['resampled']}" for split, each in bounds.items())
    return f"Ranges are {next(iter(bounds.values()))['level']:.0%} confidence intervals ({units})."


def rate_rows(splits: dict[str, Measured]) -> list[Row]:
    """The main rates, with a cell for each split. Rows that no split has a value for are left out."""
    measures = list(splits.values())
    meanings = {
        "bpcer": ("BPCER", "scored bona fide rejected"),
        "apcer": ("APCER", "worst attack type accepted"),
        "apcer_pooled": ("Pooled APCER", "all attacks accepted"),
        "acer": ("ACER", "mean of BPCER, APCER"),
        "hter": ("HTER", "mean of BPCER, pooled APCER"),
        "eer": ("EER", "BPCER = pooled APCER"),
    }
    if any(measured["bpnrr"] or measured["apnrr"] for measured in measures):
        meanings = {
            "bpcer_fail_closed": ("Fail-closed BPCER", "bona fide turned away: rejected or unscored"),
            **meanings,
            "bpnrr": ("BPNRR", "bona fide unscored"),
            "apnrr": ("APNRR", "attacks unscored"),
        }
    rows = [
        Row(*words, [Cell(percent(m[key]), span(m["intervals"].get(key))) for m in measures])
        for key, words in meanings.items()
    ]
    areas = [Cell(UNKNOWN if m["auc"] is None else score_text(m["auc"], 4)) for m in measures]
    rows.append(Row("AUC", "1 is perfect, 0.5 is chance", areas))
    for rate in dict.fromkeys(rate for m in measures for rate in m["bpcer_at_apcer"]):
        cells = [Cell(percent(m["bpcer_at_apcer"].get(rate))) for m in measures]
        rows.append(Row(f"BPCER at worst APCER {float(rate):.0%}", "own threshold, met by every attack type", cells))
    return [row for row in rows if any(cell.value != UNKNOWN for cell in row.cells)]


def type_rows(splits: dict[str, Measured]) -> list[Row]:
    """The APCER of each attack type in any split, the worst of the first split first."""
    measures = list(splits.values())
    names = sorted({name for measured in measures for name in measured["counts"]["by_type"]})
    names.sort(key=lambda name: -measures[0]["apcer_by_type"].get(name, -1))
    return [Row(name, "", [_type_cell(measured, name) for measured in measures]) for name in names]


def _type_cell(measured: Measured, name: str) -> Cell:
    counts = measured["counts"]["by_type"].get(name)
    if counts is None:
        return Cell(UNKNOWN)
    return Cell(
        percent(measured["apcer_by_type"].get(name)),
        span(measured["intervals"]["apcer_by_type"].get(name)),
        (f"{counts['accepted']:,} of {counts['scored']:,}", *_unscored(counts)),
    )


def group_rows(groups: dict[str, Measured]) -> list[Row]:
    """For each value of a column, by file: the live attempts turned away, and the worst attack type accepted."""
    return [
        Row(value or "(not stated)", "", [_turned_away_cell(files), _worst_type_cell(files)])
        for value, measured in groups.items()
        for files in [measured["files"] or measured]
    ]


def _turned_away_cell(measured: Measured) -> Cell:
    counts = measured["counts"]["bona_fide"]
    if not counts["total"]:
        return Cell(UNKNOWN)
    return Cell(
        percent(measured["bpcer_fail_closed"]),
        span(measured["intervals"]["bpcer_fail_closed"]),
        (f"{counts['total'] - counts['accepted']:,} of {counts['total']:,}", *_unscored(counts)),
    )


def _worst_type_cell(measured: Measured) -> Cell:
    worst = measured["worst_type"]
    cell = _type_cell(measured, worst)
    return cell._replace(counts=(*cell.counts, worst)) if worst and measured["apcer"] else cell


def _unscored(counts: dict[str, int]) -> list[str]:
    return [f"{counts['no_response']:,} unscored"] if counts["no_response"] else []
