"""What happened, in a few sentences that count each picture or video once, as `facepad check` judges it."""

from typing import Any, NamedTuple

from facepad.report.wording import Measured, by_file, percent, score_text


class Sentence(NamedTuple):
    before: str
    point: str = ""
    """The part to stress."""
    after: str = ""


def headline(measured: Measured) -> list[Sentence]:
    files = by_file(measured)
    return [*_attacks(files), _live_people(files)]


def _attacks(files: Measured) -> list[Sentence]:
    counts = files["counts"]["attack"]
    if not counts["scored"]:
        return [Sentence("No attack was scored, so this says nothing about security.")]
    share = percent(files["apcer_pooled"])
    if counts["no_response"]:
        share += f" of the {counts['scored']:,} that got a score"
    sentences = [Sentence(_of(counts["total"], "attack"), f"{counts['accepted']:,} got through", f" ({share}).")]
    if counts["accepted"] and len(files["apcer_by_type"]) > 1:
        sentences.append(Sentence("The weakest point is ", files["worst_type"], f", at {percent(files['apcer'])}."))
    return sentences


def _live_people(files: Measured) -> Sentence:
    counts = files["counts"]["bona_fide"]
    if not counts["total"]:
        return Sentence("No attempt was bona fide, so this does not say how often live people are turned away.")
    refused = counts["total"] - counts["accepted"]
    causes = f": {counts['rejected']:,} taken for an attack, and {counts['no_response']:,} with no score"
    return Sentence(
        _of(counts["total"], "bona fide (live) attempt"),
        f"{refused:,} {'was' if refused == 1 else 'were'} turned away",
        f" ({percent(files['bpcer_fail_closed'])}){causes * bool(counts['no_response'])}.",
    )


def _of(total: int, noun: str) -> str:
    return f"Of {total:,} {noun}{'s' * (total != 1)}, "


def threshold_origin(summary: dict[str, Any]) -> str:
    threshold = f"The threshold is {score_text(summary['threshold'])}"
    if summary["rule"].startswith("threshold"):
        return f"{threshold}, which was given."
    is_dev = summary["dev"] and "dev_source" not in summary
    return f"{threshold}, which the rule {summary['rule']} chose on {'dev' if is_dev else 'calibration data'}."
