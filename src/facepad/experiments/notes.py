"""What a reader of the tables must know."""

import re
from collections.abc import Collection, Sequence

from facepad.experiments.figures import Figure, Summary
from facepad.experiments.plan import Run
from facepad.experiments.spec import Spec
from facepad.report.wording import percent
from facepad.training.pipeline import CROSS_VALIDATED

SIMULATED = "Simulated data: these figures do not show how a method does on real people and real attacks."


def experiment_notes(spec: Spec, runs: Sequence[Run], figures: Collection[Figure], changes: Sequence[str]) -> list[str]:
    notes = ["Rates are percentages. Where there are several runs, a cell is their mean ± standard deviation."]
    if {"acer", "hter"} & {figure.name for figure in figures}:
        notes.append("ACER averages BPCER with the worst attack type's APCER, and HTER with the pooled APCER.")
    notes.append(_thresholds(spec, runs))
    if spec.published:
        notes.append(f"Columns marked published are quoted from {spec.source}. They were not measured here.")
    notes += spec.notes
    if changes:
        notes.append(f"Changed from the spec: {'; '.join(changes)}.")
    return notes


def protocol_notes(runs: Sequence[Run], summaries: Sequence[Summary]) -> list[str]:
    folds_of_note: dict[str, dict[str, None]] = {}
    for run in runs:
        folds_of_note.setdefault(run.fold.note, {})[run.fold.name] = None
    notes = [
        note if len(folds_of_note) == 1 else f"{', '.join(folds)}: {note}"
        for note, folds in folds_of_note.items()
        if note
    ]
    if pooled := sum(each["threshold_on"] == CROSS_VALIDATED for each in summaries):
        notes.append(
            f"In {pooled} of {len(summaries)} runs dev is small and has no attack, "
            f"so the threshold is set on {CROSS_VALIDATED}."
        )
    bona_fide, attacks = (max((each["eval"][key] or 0 for each in summaries), default=0) for key in ("bpnrr", "apnrr"))
    if bona_fide or attacks:
        notes.append(
            f"In a run's eval set, up to {percent(bona_fide)} of bona fide and {percent(attacks)} of attack samples "
            "got no score. They are never accepted, and APCER and BPCER leave them out."
        )
    return notes


def run_warnings(finished: Sequence[tuple[Run, Summary]]) -> list[str]:
    """Each kind of warning once, with the recipes whose runs gave it."""
    kinds: dict[str, list[tuple[Run, str]]] = {}
    for run, summary in finished:
        for warning in summary["warnings"]:
            kinds.setdefault(re.sub(r"\d[\d,.]*", "", warning), []).append((run, warning))
    labels = {run.method.label for run, _ in finished}
    warnings = []
    for cases in kinds.values():
        named = dict.fromkeys(run.method.label for run, _ in cases)
        whose = f", of {'; '.join(named)}" * (len(named) < len(labels))
        example = f"; the figures are of {cases[0][0]}" * (len({text for _, text in cases}) > 1)
        warnings.append(f"{cases[0][1]} ({len(cases)} of {len(finished)} runs{whose}{example})")
    return warnings


def _thresholds(spec: Spec, runs: Sequence[Run]) -> str:
    labels_of_rule: dict[str, dict[str, None]] = {}
    for run in runs:
        labels_of_rule.setdefault(run.method.recipe.threshold, {})[run.method.label] = None
    place = (
        "on eval itself, which flatters the rates at it" if spec.threshold_on == "eval" else f"on {spec.threshold_on}"
    )
    rules = [
        (f"fixed at {rule.partition('=')[2]}" if rule.startswith("threshold=") else f"{rule} {place}")
        + f" for {', '.join(labels)}" * (len(labels_of_rule) > 1)
        for rule, labels in labels_of_rule.items()
    ]
    return f"Threshold: {'; '.join(rules)}."
