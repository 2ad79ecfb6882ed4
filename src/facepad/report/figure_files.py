"""Figures as files: SVG for the page, and SVG and PDF for a paper."""

import io
import warnings
from pathlib import Path

from matplotlib.figure import Figure

from facepad.files import write_atomically
from facepad.report.plotting import styled

# Without a date, the same scores give the same file.
_NO_METADATA = {"svg": ["Creator", "Date", "Format", "Type"], "pdf": ["Creator", "Producer", "CreationDate"]}


def finished(figure: Figure, name: str, folder: Path | None, simulated: bool) -> bytes:
    """The SVG for the page. With a folder, the figure is also saved there as NAME.svg and NAME.pdf."""
    svg = rendered(marked(figure, simulated), "svg")
    if folder:
        write_atomically(folder / f"{name}.svg", svg)
        write_atomically(folder / f"{name}.pdf", rendered(figure, "pdf"))
    return svg


def marked(figure: Figure, simulated: bool) -> Figure:
    """A figure may travel without the page and its banner."""
    if simulated:
        with styled():
            figure.axes[0].set_title("Simulated data", loc="right", fontsize=8)
    return figure


def rendered(figure: Figure, format_name: str) -> bytes:
    content = io.BytesIO()
    with styled(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(content, format=format_name, dpi=200, metadata=dict.fromkeys(_NO_METADATA[format_name]))
    return content.getvalue()
