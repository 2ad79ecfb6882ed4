"""The look that all plots share. Figures are built without pyplot, so they need no display."""

import io
import warnings
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

BONA_FIDE_COLOR = "#0072b2"
ATTACK_COLOR = "#d55e00"
INK = "#1c2530"
# Okabe and Ito's colours, which colour-blind readers can tell apart, and two more.
_COLORS = (BONA_FIDE_COLOR, ATTACK_COLOR, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d3a9b", "#6b6b6b")
_LONGEST_LABEL = 26
_STYLE: Any = {
    "font.size": 10,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.color": INK,
    # A dollar sign in an attack's name is not mathematics.
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.edgecolor": "#9aa5b1",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e6eaee",
    "xtick.color": "#52606d",
    "ytick.color": "#52606d",
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "legend.frameon": False,
    "legend.fontsize": 9,
    # The browser draws the text, and has fonts for scripts that Matplotlib lacks.
    "svg.fonttype": "none",
    "svg.hashsalt": "facepad",
}


def styled() -> Any:
    """A context manager, or decorator, for all code that builds a figure."""
    return matplotlib.rc_context(_STYLE)


def new_axes(xlabel: str, ylabel: str, projection: str | None = None) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.6, 3.8), layout="constrained")
    return figure, figure.add_subplot(xlabel=xlabel, ylabel=ylabel, projection=projection)


def color(index: int) -> str:
    return _COLORS[index % len(_COLORS)]


def variant(index: int, choices: tuple[str, ...]) -> Any:
    """A dash or marker that changes each time the colours run out."""
    return choices[index // len(_COLORS) % len(choices)]


def label(text: str) -> str:
    """Users' text, made short and fit for XML. The zero-width space stops legends from hiding `_names`."""
    text = "".join(character if character.isprintable() else "\N{REPLACEMENT CHARACTER}" for character in text)
    if len(text) > _LONGEST_LABEL:
        text = f"{text[: _LONGEST_LABEL // 2]}\N{HORIZONTAL ELLIPSIS}{text[1 - _LONGEST_LABEL // 2 :]}"
    return f"\N{ZERO WIDTH SPACE}{text}"


def add_legend(figure: Figure) -> None:
    """Put the legend below the plot, and make room for it."""
    labels = figure.axes[0].get_legend_handles_labels()[1]
    if labels:
        columns = 3 if max(map(len, labels)) <= 12 else 2
        figure.set_figheight(figure.get_figheight() + 0.2 * -(-len(labels) // columns))
        figure.legend(loc="outside lower center", ncols=columns, columnspacing=1.2, handlelength=1.4)


def as_svg(figure: Figure) -> bytes:
    svg = io.BytesIO()
    with styled(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(svg, format="svg", dpi=200, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return svg.getvalue()
