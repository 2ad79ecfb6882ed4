"""`facepad info`."""

from typing import Any

from facepad.cli.console import print_json
from facepad.cli.layout import console, plain
from facepad.cli.options import AtOption, JsonFlag, ModelArgument
from facepad.report.wording import score_text
from facepad.runtime import Card, load
from facepad.runtime.operating_points import named_thresholds, rates_at, threshold_at


def info(model: ModelArgument = "bundled", at: AtOption = None, json: JsonFlag = False) -> None:  # type: ignore[assignment]
    """Show a model's card: what it reads, what it was trained on and tested against, its thresholds and licences."""
    from rich.table import Table

    # No face is looked for, so a model that needs a YuNet file must open without one.
    card = load(model, threads=1, detector="box").card
    thresholds = named_thresholds(card) | ({} if at is None else {at: threshold_at(card, at)})
    points = {name: rates_at(card, threshold) for name, threshold in thresholds.items()}
    if json:
        print_json(card.public() | {"operating_points": points})
        return
    cropping, data, calibration = card.cropping, card.training_data, card.calibration
    rates = [
        f"{name.upper()} {calibration.rates[name]:.1%}"
        for name in ("bpcer", "apcer")
        if isinstance(calibration.rates.get(name), float)
    ]
    rows: dict[str, list[str]] = {
        "Recipe": [f"{card.recipe_name}, seed {card.seed}", str(card.recipe.get("description", ""))],
        "Reads": [f"{', '.join(cropping.channels)}; {cropping.shape[0]} x {cropping.size} px"],
        "Detector": [card.detector],
        "Threshold": [_origin_of_threshold(card), ", ".join(rates)],
        "Operating points": [
            *(f"{name}: {_in_words(point)}" for name, point in points.items()),
            f"Measured on {card.distribution.data}." if card.distribution else "",
        ],
        "Trained on": [
            "Simulated data." if data.simulated else "",
            data.description,
            ", ".join(f"{count} {name}" for name, count in data.counts.items()),
        ],
        "Tested against": [", ".join(card.tested_attack_types) or "no attack"],
        "Names attacks as": [", ".join(card.attack_families)],
        "Cautions": list(calibration.warnings),
        "Notes": list(card.notes),
        "Licences": list(card.licences),
    }
    table = Table(box=None, show_header=False, pad_edge=False)
    for heading, lines in rows.items():
        if any(lines):
            table.add_row(plain(heading, "bold"), plain("\n".join(filter(None, lines))))
    console.print(table)


def _origin_of_threshold(card: Card) -> str:
    calibration = card.calibration
    rule = f"{calibration.rule} on {calibration.data}"
    if calibration.declined_threshold is None:
        return f"{score_text(card.threshold)}, by {rule}"
    return f"{score_text(card.threshold)}, kept although {rule} gave {score_text(calibration.declined_threshold)}"


def _in_words(point: dict[str, Any]) -> str:
    bpcer = [] if point["bpcer"] is None else [f"BPCER {point['bpcer']:.1%}"]
    apcers = ", ".join(f"{name} {rate:.1%}" for name, rate in point["apcer_by_type"].items())
    rates = [*bpcer, f"APCER {apcers}"] if apcers else bpcer
    return "; ".join([score_text(point["threshold"]), *(rates or ["not measured"])])


def print_calibration(card: Card, json: bool) -> None:
    """The threshold of a newly trained or calibrated model, and the rates behind it."""
    from facepad.cli.metrics import print_summary

    calibration = card.calibration
    summary = {
        "threshold": card.threshold,
        "rule": calibration.rule,
        "declined_threshold": calibration.declined_threshold,
        "dev": calibration.rates,
        "eval": None,
        "simulated": card.training_data.simulated,
        "warnings": list(calibration.warnings),
    }
    (print_json if json else print_summary)(summary)
