"""Plots of scores and of the trade-off between the two errors."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from facepad.metrics import Scores, epc_points
from facepad.report.plotting import (
    ATTACK_COLOR,
    BONA_FIDE_COLOR,
    DASH_KINDS,
    INK,
    add_legend,
    color,
    dashes,
    label,
    marker,
    new_axes,
    styled,
)

_DET_TICKS = np.array([0.0001, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95])
_DET_CEILING = 0.98
_APCER_AXIS = "Attacks accepted (APCER, %)"


@styled()
def det_figure(curves: dict[str, Scores], threshold: float | None = None) -> Figure:
    """Overlaid DET curves on normal-deviate axes, with a dot at `threshold`. Scores of one class draw nothing."""
    figure, axes = new_axes(_APCER_AXIS, "Bona fide rejected (BPCER, %)")
    # These axes never reach zero, so it is drawn just below the smallest rate that the data can show.
    largest = max((max(len(s.sorted_attacks), len(s.sorted_bona_fide)) for s in curves.values()), default=0)
    floor = float(np.clip(0.5 / (largest + 1), 2e-5, 0.004))
    for index, (name, scores) in enumerate(curves.items()):
        if scores.curve is not None:
            x, y = (ndtri(rate.clip(floor, 1 - floor)) for rate in (scores.curve.apcer, scores.curve.bpcer))
            _draw_curve(axes, x, y, index, name, _point_at(scores, threshold))
    ticks = _DET_TICKS[2.4 * floor < _DET_TICKS]
    places, names = ndtri([floor, *ticks]), ["0" if largest < 25_000 else "\N{ALMOST EQUAL TO}0"]
    names += [f"{100 * tick:g}" for tick in ticks]
    limits = (places[0] - 0.12, ndtri(_DET_CEILING))
    axes.set(xticks=places, xticklabels=names, yticks=places, yticklabels=names, xlim=limits, ylim=limits)
    axes.plot(limits, limits, color="#c3cad2", linewidth=0.8, linestyle=":", zorder=1)
    add_legend(figure)
    return figure


@styled()
def roc_figure(curves: dict[str, Scores], threshold: float) -> Figure:
    figure, axes = new_axes(_APCER_AXIS, "Bona fide accepted (%)")
    for index, (name, scores) in enumerate(curves.items()):
        if scores.curve is not None:
            x, y = 100 * scores.curve.apcer, 100 * (1 - scores.curve.bpcer)
            _draw_curve(axes, x, y, index, name, _point_at(scores, threshold))
    add_legend(figure)
    return figure


@styled()
def epc_figure(scores: Scores, thresholds: Sequence[float]) -> Figure:
    figure, axes = new_axes("Weight of APCER in choosing the threshold", "HTER on eval (%)")
    weights, hter = epc_points(scores, thresholds)
    axes.plot(weights, 100 * hter, color=color(0), marker="o", markersize=3, clip_on=False)
    axes.set_ylim(0, max(1, 110 * hter.max()))
    return figure


@styled()
def histogram_figure(scores: Scores, threshold: float) -> Figure:
    """The scores of each class, of which there must be some. The end bars take in far outliers."""
    figure, axes = new_axes("Score (higher is more bona fide)", "Share of the class (%)")
    classes = [("bona fide", scores.sorted_bona_fide, BONA_FIDE_COLOR), ("attack", scores.sorted_attacks, ATTACK_COLOR)]
    classes = [each for each in classes if len(each[1])]
    edges = _bin_edges([values for _, values, _ in classes], threshold)
    for name, values, shade in classes:
        shares = 100 * np.diff([0, *values.searchsorted(edges[1:-1]), len(values)]) / len(values)
        look = {"facecolor": "none", "hatch": "////"} if name == "attack" else {"facecolor": (shade, 0.35)}
        axes.stairs(shares, edges, fill=True, edgecolor=shade, linewidth=1, label=name, **look)
    if edges[0] <= threshold <= edges[-1]:
        axes.axvline(threshold, color=INK, linestyle="--", linewidth=1.2, label="threshold")
    axes.locator_params(axis="x", nbins=5)
    add_legend(figure)
    return figure


def _bin_edges(classes: list[np.ndarray], threshold: float) -> np.ndarray:
    # Log-likelihoods have tails so long that they would squeeze all else into one bar.
    quartiles = np.array([np.quantile(values, [0.25, 0.75]) for values in classes])
    reach = 3 * np.ptp(quartiles) or np.inf
    low = max(min(values[0] for values in classes), quartiles.min() - reach)
    high = min(max(values[-1] for values in classes), quartiles.max() + reach)
    width = max(high - low, 1e-6 * abs(high), 1e-9) if high > low else max(1, abs(high))
    if low - 10 * width < threshold < high + 10 * width:
        low, high = min(low, threshold), max(high, threshold)
    return np.linspace(low - 0.01 * width, high + 0.01 * width, 41)


def _point_at(scores: Scores, threshold: float | None) -> int | None:
    """The operating point of the curve that rejects as many scores as `threshold` does."""
    curve = scores.curve
    if threshold is None or curve is None:
        return None
    rejected = scores.sorted_bona_fide.searchsorted(threshold) + scores.sorted_attacks.searchsorted(threshold)
    return int((curve.rejected_bona_fide + len(scores.sorted_attacks) - curve.accepted_attacks).searchsorted(rejected))


def _draw_curve(axes: Axes, x: np.ndarray, y: np.ndarray, index: int, name: str, point: int | None) -> None:
    (line,) = axes.plot(x, y, color=color(index), linestyle=dashes(index), linewidth=1.6, label=label(name))
    if turn := index // DASH_KINDS:
        line.set(marker=marker(turn), markersize=4.5, markevery=0.12)
    if point is not None:
        axes.plot(x[point], y[point], "o", color=color(index), markeredgecolor="white", markersize=8, zorder=3)
