"""Printing results. Rows appear as they are judged, so the table's columns have fixed widths."""

from collections import Counter
from collections.abc import Iterable

from rich.text import Text

from facepad.cli.console import console, plain, print_json
from facepad.report.wording import score_text
from facepad.runtime import Result, Verdict

_STYLES = {Verdict.BONA_FIDE: "green", Verdict.ATTACK: "red", Verdict.UNDETERMINED: "yellow"}
_WIDEST_NAME = 60


def print_results(rows: Iterable[tuple[str, Result]], json: bool, name_width: int) -> None:
    if not json:
        _print_table(rows, name_width)
        return
    for name, result in rows:
        print_json({"path": name, **result.to_dict()})


def _print_table(rows: Iterable[tuple[str, Result]], name_width: int) -> None:
    width = min(max(name_width, len("Input")), _WIDEST_NAME)
    console.print(plain(f"{'Input':{width}}  {'Verdict':12}  {'Score':>7}  Notes", "bold"), soft_wrap=True)
    verdicts: Counter[Verdict] = Counter()
    threshold = None
    for name, result in rows:
        verdicts[result.verdict] += 1
        threshold = result.threshold
        score = "-" if result.score is None else score_text(result.score, 3)
        cells = (
            plain(name.replace("\n", "\\n").ljust(width)),
            plain(f"{result.verdict:12}", _STYLES[result.verdict]),
            plain(f"{score:>7}"),
            plain(_notes(result).replace("\n", "\\n")),
        )
        line = Text("  ").join(cells)
        line.rstrip()
        console.print(line, soft_wrap=True)
    if threshold is not None:
        counts = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in Verdict if verdicts[verdict])
        console.print(
            plain(f"{counts}. A score of {score_text(threshold, 3)} or more is bona fide.", "dim"), soft_wrap=True
        )


def _notes(result: Result) -> str:
    notes = [f"{result.reason}: {result.advice}"] if result.reason else []
    if result.attack_type:
        branches = ", ".join(f"{family} {score:.2f}" for family, score in result.attack_scores.items())
        notes.append(f"{result.attack_type} (branch scores: {branches})")
    if result.frames:
        skipped = Counter(frame.reason for frame in result.frames if frame.reason)
        causes = ", ".join(f"{count} {reason}" for reason, count in skipped.most_common())
        used = f"{len(result.frames) - result.skipped_frames} of {len(result.frames)} sampled frames scored"
        notes.append(f"{used}; skipped {causes}" if skipped else used)
    if result.final:
        notes.append(f"attempt {result.attempt} ended at frame {result.frame}")
    if result.best_frame is not None:
        notes.append(f"best frame {result.best_frame}")
    return "  ".join(notes)
