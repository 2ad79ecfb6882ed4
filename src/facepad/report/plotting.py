"""The look that all plots share. Figures are built without pyplot, so they need no display."""

import textwrap
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.cells import cell_len

BONA_FIDE_COLOR = "#0072b2"
ATTACK_COLOR = "#d55e00"
INK = "#1c2530"
# Okabe and Ito's colours, which colour-blind readers can tell apart, and two more.
_COLORS = (BONA_FIDE_COLOR, ATTACK_COLOR, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d3a9b", "#6b6b6b")
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5)))
DASH_KINDS = len(_DASHES)
_MARKERS = "o^sDvPX*<>phd"
_LONGEST_LINE = 46
_STYLE: Any = {
    "font.size": 10,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.color": INK,
    # A dollar sign in an attack's name is not mathematics.
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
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
    # Publishers refuse Type 3 fonts, which are Matplotlib's default.
    "pdf.fonttype": 42,
}


def styled() -> Any:
    """A context manager, or decorator, for all code that builds a figure."""
    return matplotlib.rc_context(_STYLE)


def new_axes(xlabel: str, ylabel: str, projection: str | None = None) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.6, 3.8), layout="constrained")
    return figure, figure.add_subplot(xlabel=xlabel, ylabel=ylabel, projection=projection)


def color(index: int) -> str:
    return _COLORS[index % len(_COLORS)]


def dashes(index: int) -> Any:
    """Curves must stay apart in black and white."""
    return _DASHES[index % DASH_KINDS]


def marker(index: int) -> str:
    return _MARKERS[index % len(_MARKERS)]


def label(text: str) -> str:
    """Users' text, made fit for XML. The zero-width space stops legends from hiding `_names`.

    Long text is folded, not cut: names often differ only in the middle.
    """
    text = "".join(character if character.isprintable() else "\N{REPLACEMENT CHARACTER}" for character in text)
    letters = max(1, _LONGEST_LINE * len(text) // max(1, cell_len(text)))
    return "\N{ZERO WIDTH SPACE}" * text.startswith("_") + textwrap.fill(text, letters)


def add_legend(figure: Figure) -> None:
    """Put the legend below the plot, and make room for it."""
    labels = figure.axes[0].get_legend_handles_labels()[1]
    if labels:
        widest = max(map(cell_len, labels))
        columns = 3 if widest <= 11 else 2 if widest <= 19 else 1
        lines = sum(text.count("\n") + 1 for text in labels)
        figure.set_figheight(figure.get_figheight() + 0.2 * -(-lines // columns))
        figure.legend(loc="outside lower center", ncols=columns, columnspacing=1.2, handlelength=2.8)
