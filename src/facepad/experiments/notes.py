"""What a reader of the tables must know."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from facepad.experiments.figures import Figure, Summary
from facepad.experiments.methods import Method
from facepad.experiments.plan import Run
from facepad.experiments.spec import Spec
from facepad.phrases import counted
from facepad.report.wording import percent
from facepad.training.pipeline import CROSS_VALIDATED

SIMULATED = "Simulated data: these figures do not show how a method does on real people and real attacks."


def experiment_notes(spec: Spec, runs: Sequence[Run], figures: Collection[Figure], changes: Sequence[str]) -> list[str]:
    notes = ["Rates are percentages. Where there are several runs, a cell is their mean ± standard deviation."]
    if {"acer", "hter"} & {figure.name for figure in figures}:
        notes.append("ACER averages BPCER with the worst attack type's APCER, and HTER with the pooled APCER.")
    notes.append(_thresholds(runs))
    if given := dict.fromkeys(run.method.label for run in runs if not isinstance(run.method, Method)):
        notes.append(
            f"Not trained on these folds: {', '.join(given)}. What such a row learnt from may include the people, "
            "sources or attacks that a fold holds out. facepad can tell only where a model has met the very same files."
        )
    if spec.published:
        notes.append(f"Columns marked published are quoted from {spec.source}. They were not measured here.")
    notes += spec.notes
    if changes:
        notes.append(f"Changed from the spec: {'; '.join(changes)}.")
    return notes


def protocol_notes(runs: Sequence[Run], finished: Sequence[tuple[Run, Summary]]) -> list[str]:
    summaries = [summary for _, summary in finished]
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
    rows: dict[str, list[tuple[Run, Summary]]] = {}
    for run, summary in finished:
        rows.setdefault(run.method.label, []).append((run, summary))
    return notes + [note for label, own in rows.items() for note in _row_notes(label, own)] + _unscored(rows)


def _row_notes(label: str, finished: Sequence[tuple[Run, Summary]]) -> Iterator[str]:
    method, tested = finished[0][0].method, sum(len(run.fold.eval) for run, _ in finished)
    seen, absent = (sum(summary.get(key, 0) for _, summary in finished) for key in ("seen", "absent"))
    of_all = f"of the {counted(tested, 'sample')} that its runs test"
    if seen:
        yield (
            f"{label} was trained or calibrated on {seen:,} {of_all}, or on their subjects. "
            "That flatters it, so it is never marked as the best."
        )
    if absent:
        yield (
            f"The file of {label} has no row for {absent:,} {of_all}. They count as non-responses, so its rates are "
            "of fewer samples than other rows', and it is never marked as the best."
        )
    if isinstance(method, Method) and (floored := [each for _, each in finished if each["rule"] != method.threshold]):
        yield (
            f"In {len(floored)} of {len(finished)} runs, {label} keeps its least threshold, "
            f"{floored[0]['threshold']:g}, in place of {method.threshold}."
        )


def _unscored(rows: Mapping[str, Sequence[tuple[Run, Summary]]]) -> list[str]:
    """Rows can differ in what they decline to score, and so in what their rates are of."""
    labels_of_shares: dict[str, list[str]] = {}
    for label, finished in rows.items():
        bona_fide, attacks = (max(each["eval"][key] or 0 for _, each in finished) for key in ("bpnrr", "apnrr"))
        if bona_fide or attacks:
            shares = f"up to {percent(bona_fide)} of bona fide and {percent(attacks)} of attacks"
            labels_of_shares.setdefault(shares, []).append(label)
    parts = [
        shares + f" for {', '.join(labels)}" * (len(labels) < len(rows)) for shares, labels in labels_of_shares.items()
    ]
    rule = "They are never accepted, and APCER and BPCER leave them out."
    return [f"In a run's eval set, some samples got no score: {'; '.join(parts)}. {rule}"] * bool(parts)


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


def _threshold_words(run: Run) -> str:
    rule, side = run.method.threshold, run.threshold_on
    if rule is None:
        return "the model's own"
    if rule.startswith("threshold="):
        return f"fixed at {rule.partition('=')[2]}"
    return f"{rule} on eval itself, which flatters the rates at it" if side == "eval" else f"{rule} on {side}"


def _thresholds(runs: Sequence[Run]) -> str:
    labels_of_rule: dict[str, dict[str, None]] = {}
    for run in runs:
        labels_of_rule.setdefault(_threshold_words(run), {})[run.method.label] = None
    rules = [rule + f" for {', '.join(labels)}" * (len(labels_of_rule) > 1) for rule, labels in labels_of_rule.items()]
    return f"Threshold: {'; '.join(rules)}."
