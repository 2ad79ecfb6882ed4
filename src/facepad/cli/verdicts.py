"""Printing results. Rows appear as they are judged, so the table's columns have fixed widths."""

from collections import Counter
from collections.abc import Iterable

from facepad.cli.console import print_json, print_line, styled
from facepad.report.wording import score_text
from facepad.runtime import Result, Verdict

_COLORS = {Verdict.BONA_FIDE: "green", Verdict.ATTACK: "red", Verdict.UNDETERMINED: "yellow"}
_WIDEST_NAME = 60


def print_results(rows: Iterable[tuple[str, Result]], json: bool, name_width: int) -> None:
    if not json:
        _print_table(rows, name_width)
        return
    for name, result in rows:
        print_json({"path": name, **result.to_dict()})


def _print_table(rows: Iterable[tuple[str, Result]], name_width: int) -> None:
    width = min(max(name_width, len("Input")), _WIDEST_NAME)
    print_line(styled(f"{'Input':{width}}  {'Verdict':12}  {'Score':>7}  Notes", bold=True))
    verdicts: Counter[Verdict] = Counter()
    threshold = None
    for name, result in rows:
        verdicts[result.verdict] += 1
        threshold = result.threshold
        score = "-" if result.score is None else score_text(result.score, 3)
        cells = (
            styled(name.replace("\n", "\\n").ljust(width)),
            styled(f"{result.verdict:12}", fg=_COLORS[result.verdict]),
            styled(f"{score:>7}"),
            styled(_notes(result).replace("\n", "\\n")),
        )
        print_line("  ".join(cells).rstrip())
    if threshold is not None:
        counts = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in Verdict if verdicts[verdict])
        print_line(styled(f"{counts}. A score of {score_text(threshold, 3)} or more is bona fide.", dim=True))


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
