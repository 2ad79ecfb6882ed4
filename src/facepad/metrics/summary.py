"""Everything that is measured at one threshold: the content of metrics.json."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from facepad.files import write_atomically
from facepad.metrics.cautions import overlap_warnings, split_warnings, support_warnings
from facepad.metrics.groups import MAX_GROUP_VALUES, Groups, group_columns
from facepad.metrics.intervals import intervals
from facepad.metrics.rates import rates
from facepad.metrics.scores import Scores
from facepad.metrics.thresholds import Rule
from facepad.metrics.units import pool_videos
from facepad.vocabulary import marks_simulated


def summarize(
    threshold: float,
    rule: Rule | str,
    dev: Scores | None,
    eval: Scores | None,
    *,
    dev_videos: Scores | None = None,
    eval_videos: Scores | None = None,
    remembered: dict[str, Any] | None = None,
    simulated: bool = False,
    warnings: Sequence[str] = (),
) -> dict[str, Any]:
    """Rates, intervals and warnings, ready for strict JSON. A split that is not given is None.

    `dev_videos` and `eval_videos` hold a scorer's own score for each video; without them, frames are pooled by mean.
    `remembered` are the dev rates on a model's card, which stand in where there is no `dev`.
    """
    rule = Rule.parse(str(rule))
    summary: dict[str, Any] = {"threshold": float(threshold), "rule": str(rule), "dev": None, "eval": None}
    if remembered is not None:
        summary |= {"dev": remembered or None, "dev_source": "card" if dev is None else "data"}
    warnings = list(warnings)
    for split, scores, videos in [("dev", dev, dev_videos), ("eval", eval, eval_videos)]:
        if scores is not None:
            summary[split] = _measure_split(scores, videos, threshold)
            warnings += [*scores.warnings, *split_warnings(split, summary[split])]
    if dev is not None:
        warnings += support_warnings(dev, rule)
        if eval is not None:
            warnings += overlap_warnings(dev, eval)
        elif rule.name != "threshold":
            warnings.append("The threshold was chosen on the very scores that it is measured on. Test it on others.")
    marks = {mark for scores in (dev, eval) if scores for mark in scores.columns.get("simulated", ())}
    return summary | {"simulated": simulated or any(map(marks_simulated, marks)), "warnings": warnings}


def write_summary(path: Path, summary: dict[str, Any]) -> None:
    write_atomically(path, json.dumps(summary, indent=2, allow_nan=False) + "\n")


def _measure_split(scores: Scores, videos: Scores | None, threshold: float) -> dict[str, Any]:
    pooling = "mean" if videos is None else "scorer"
    measured = _measure_frames_and_files(scores, videos, threshold)
    of_videos = _measure(videos, threshold) if videos else measured["files"]
    columns, bare = group_columns(scores), scores.without_groups()
    omitted = {name: len(groups) for name, groups in columns.items() if len(groups) > MAX_GROUP_VALUES}

    def of_each(groups: Groups) -> dict[str, Any]:
        return {value: _measure_frames_and_files(bare.where(rows), videos, threshold) for value, rows in groups.items()}

    return measured | {
        "video": of_videos and of_videos | {"pooling": pooling},
        "groups": {name: of_each(groups) for name, groups in columns.items() if name not in omitted},
        "omitted_groups": omitted,
        "group_headings": {name: scores.headings.get(name, name) for name in columns},
    }


def _measure_frames_and_files(scores: Scores, videos: Scores | None, threshold: float) -> dict[str, Any]:
    files = pool_videos(scores, videos)
    return _measure(scores, threshold) | {"files": _measure(files, threshold) if files else None}


def _measure(scores: Scores, threshold: float) -> dict[str, Any]:
    return rates(scores, threshold) | {"intervals": intervals(scores, threshold)}
