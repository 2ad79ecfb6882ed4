"""`facepad info`."""

from facepad.cli.console import console, plain, print_json
from facepad.cli.options import JsonFlag, ModelArgument
from facepad.report.wording import score_text
from facepad.runtime import Card, load


def info(model: ModelArgument = "bundled", json: JsonFlag = False) -> None:  # type: ignore[assignment]
    """Show a model's card: what it reads, what it was trained on and tested against, and its licences."""
    from rich.table import Table

    # No face is looked for, so a model that needs a YuNet file must open without one.
    card = load(model, threads=1, detector="box").card
    if json:
        print_json(card.public())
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
        "Threshold": [f"{score_text(card.threshold)}, by {calibration.rule} on {calibration.data}", ", ".join(rates)],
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


def print_calibration(card: Card, json: bool) -> None:
    """The threshold of a newly trained or calibrated model, and the rates behind it."""
    from facepad.cli.metrics import print_summary

    calibration = card.calibration
    summary = {
        "threshold": card.threshold,
        "rule": calibration.rule,
        "dev": calibration.rates,
        "eval": None,
        "simulated": card.training_data.simulated,
        "warnings": list(calibration.warnings),
    }
    (print_json if json else print_summary)(summary)
