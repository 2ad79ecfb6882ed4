"""The report on one model or one pair of score files."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from facepad import metrics
from facepad.metrics import Scores
from facepad.metrics.groups import MAX_GROUP_VALUES
from facepad.report import curves, headline, scatters, wording
from facepad.report.examples import Examples, Thumbnail, confusion_matrix, non_response_reasons
from facepad.report.figure_files import finished
from facepad.report.page import write_page

_MAX_TYPE_CURVES = 8


def write_report(
    path: Path,
    *,
    title: str,
    summary: dict[str, Any],
    dev: Scores | None,
    eval: Scores | None,
    card: dict[str, Any] | None = None,
    epc_thresholds: Sequence[float] | None = None,
    embeddings: np.ndarray | None = None,
    trained_types: Collection[str] | None = None,
    thumbnail: Thumbnail | None = None,
    figure_folder: Path | None = None,
) -> None:
    """Write one self-contained HTML file about `eval`, or about `dev` when there is no `eval`.

    `summary` is `metrics.summarize` of the same scores. `embeddings` [N, D] and `thumbnail` (a row's uint8 RGB
    picture) follow the rows of that split. `epc_thresholds` stand in for `dev` where only a card remembers it.
    `figure_folder` gets each figure as a PDF and an SVG.
    """
    split, scores = next(iter(_splits(dev, eval).items()))
    threshold, card = summary["threshold"], card or {}
    examples = Examples(scores, threshold, thumbnail)
    unseen = []
    if embeddings is not None and trained_types is not None:
        unseen = examples.nearest_unseen(embeddings, trained_types)
    simulated = summary["simulated"] or card.get("training_data", {}).get("simulated", False)
    figures = draw_figures(summary, dev, eval, epc_thresholds, embeddings)
    write_page(
        path,
        "evaluation.html",
        title=title,
        simulated=simulated,
        summary=summary,
        split=split,
        card=card,
        wording=wording,
        headline=headline,
        max_group_values=MAX_GROUP_VALUES,
        figures={name: finished(figure, name, figure_folder, simulated) for name, figure in figures.items()},
        reasons=non_response_reasons(scores),
        accepted_attacks=examples.accepted_attacks(),
        rejected_bona_fide=examples.rejected_bona_fide(),
        confusion=confusion_matrix(scores, threshold),
        unseen=unseen,
    )


def draw_figures(
    summary: dict[str, Any],
    dev: Scores | None,
    eval: Scores | None,
    epc_thresholds: Sequence[float] | None,
    embeddings: np.ndarray | None,
) -> dict[str, Figure]:
    """Those of the report's figures that these scores can give, by the names of their files."""
    splits, threshold = _splits(dev, eval), summary["threshold"]
    split, scores = next(iter(splits.items()))
    figures = {
        **_trade_off_figures(splits, threshold, metrics.epc_thresholds(dev) if dev else epc_thresholds),
        "det-by-type": _type_figure(scores, summary[split]["apcer_by_type"], threshold),
        **{
            f"histogram-{name}": curves.histogram_figure(s, threshold)
            for name, s in splits.items()
            if s.responded.any()
        },
        **{f"branches-{number}": figure for number, figure in enumerate(scatters.branch_figures(scores), 1)},
        "tsne": None if embeddings is None else scatters.tsne_figure(scores, embeddings),
    }
    return {name: figure for name, figure in figures.items() if figure}


def _splits(dev: Scores | None, eval: Scores | None) -> dict[str, Scores]:
    """The one that the report is about comes first."""
    return {name: scores for name, scores in [("eval", eval), ("dev", dev)] if scores is not None}


def _trade_off_figures(
    splits: dict[str, Scores], threshold: float, epc_thresholds: Sequence[float] | None
) -> dict[str, Any]:
    drawable = {name: scores for name, scores in splits.items() if scores.curve is not None}
    if not drawable:
        return {}
    figures = {"det": curves.det_figure(drawable, threshold), "roc": curves.roc_figure(drawable, threshold)}
    if "eval" in drawable and epc_thresholds is not None and len(epc_thresholds):
        figures["epc"] = curves.epc_figure(drawable["eval"], epc_thresholds)
    return figures


def _type_figure(scores: Scores, apcer_by_type: dict[str, float], threshold: float) -> Any:
    """A DET curve for each of the worst attack types, if there are several."""
    if scores.curve is None or len(apcer_by_type) < 2:
        return None
    worst = sorted(apcer_by_type, key=lambda name: -apcer_by_type[name])[:_MAX_TYPE_CURVES]
    bare = Scores(scores.score, scores.bona_fide, scores.attack_type)
    return curves.det_figure(
        {name: bare.where(bare.bona_fide | (bare.attack_type == name)) for name in worst}, threshold
    )
