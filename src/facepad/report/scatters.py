"""Plots with a point for each sample: branch scores, and embeddings."""

from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from facepad.metrics import Scores
from facepad.report.plotting import add_legend, color, label, marker, new_axes, styled

_MAX_POINTS = 600
_MAX_TYPES = 15
_MAX_BRANCH_PAIRS = 6
_FEWEST_POINTS_FOR_TSNE = 10


@styled()
def branch_figures(scores: Scores) -> list[Figure]:
    """One 3D scatter for three branches, else one for each pair. A lone branch is set against the final score."""
    axes_values = {label(f"{name} branch"): values for name, values in scores.branch_scores.items()}
    if len(axes_values) == 1:
        axes_values["final score"] = scores.score
    names, figures = list(axes_values), []
    for shown in [tuple(names)] if len(names) == 3 else _pairs(names):
        points = np.column_stack([axes_values[name] for name in shown])
        classes = _sample_classes(scores, np.isfinite(points).all(axis=1))
        if classes:
            figure, axes = new_axes(shown[0], shown[1], projection="3d" if len(shown) == 3 else None)
            if len(shown) == 3:
                axes.set(zlabel=shown[2])
                axes.set_box_aspect(None, zoom=0.85)  # type: ignore[call-arg]
                axes.locator_params(nbins=4)
            _scatter(axes, {name: points[rows] for name, rows in classes.items()})
            add_legend(figure)
            figures.append(figure)
    return figures


@styled()
def tsne_figure(scores: Scores, embeddings: np.ndarray) -> Figure | None:
    """A seeded t-SNE of a sample of the embeddings [N, D]. None when too few of them differ."""
    from sklearn.manifold import TSNE

    classes = _sample_classes(scores, scores.responded & np.isfinite(embeddings).all(axis=1))
    sample = embeddings[[row for rows in classes.values() for row in rows]]
    if len(np.unique(sample, axis=0)) < _FEWEST_POINTS_FOR_TSNE:
        return None
    start = "pca" if sample.shape[1] > 1 else "random"
    tsne = TSNE(perplexity=min(30, len(sample) / 4), max_iter=500, init=start, random_state=0)
    parts = np.split(tsne.fit_transform(sample), np.cumsum([len(rows) for rows in classes.values()])[:-1])
    figure, axes = new_axes("", "")
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_visible(False)
    _scatter(axes, dict(zip(classes, parts, strict=True)))
    add_legend(figure)
    return figure


def _pairs(names: list[str]) -> list[tuple[str, ...]]:
    """Every pair of a few branches; of many, enough pairs to show each branch."""
    pairs: list[tuple[str, ...]] = list(combinations(names, 2))
    return pairs if len(pairs) <= _MAX_BRANCH_PAIRS else [(names[i - 1], names[i]) for i in range(0, len(names), 2)]


def _sample_classes(scores: Scores, usable: np.ndarray) -> dict[str, np.ndarray]:
    """Rows of bona fide and of each attack type, the same number at most of each, so that rare types show."""
    types = list(scores.rows_by_type.items())
    classes = {"bona fide": np.flatnonzero(scores.bona_fide), **dict(types[:_MAX_TYPES])}
    if types[_MAX_TYPES:]:
        classes["other attacks"] = np.concatenate([rows for _, rows in types[_MAX_TYPES:]])
    random = np.random.default_rng(0)
    share = _MAX_POINTS // len(classes)
    return {
        name: random.permutation(rows[usable[rows]])[:share] for name, rows in classes.items() if usable[rows].any()
    }


def _scatter(axes: Axes, classes: dict[str, np.ndarray]) -> None:
    # The first colour is bona fide's, also when there is none.
    for index, (name, points) in enumerate(classes.items(), start="bona fide" not in classes):
        look: dict[str, Any] = {"color": color(index), "markersize": 4.5, "markeredgewidth": 0, "alpha": 0.7}
        axes.plot(*points.T, marker(index), label=label(name), **look)
