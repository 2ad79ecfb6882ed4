"""The frame of every HTML report: one file that loads nothing else, and in which users' text stays text."""

import base64
import io
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from facepad.files import write_atomically
from facepad.report.wording import percent, score_text, span

_THUMBNAIL_SIDE = 160


def write_page(path: Path, template: str, *, title: str, simulated: bool, **values: Any) -> None:
    """Render a template of `templates/` that extends frame.html. Its `plot` macro takes the bytes of an SVG."""
    environment = Environment(
        loader=PackageLoader("facepad.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": percent,
        "span": span,
        "thousands": "{:,}".format,
        "score": score_text,
        "figure_uri": _figure_uri,
        "thumbnail_uri": _thumbnail_uri,
    }
    page = environment.get_template(template).render(title=title, simulated=simulated, **values)
    # File names that are not valid Unicode reach Python as lone surrogates.
    write_atomically(path, page.encode(errors="replace"))


def _figure_uri(svg: bytes) -> str:
    return _data_uri("image/svg+xml", svg)


def _thumbnail_uri(rgb: np.ndarray) -> str:
    picture, encoded = Image.fromarray(rgb), io.BytesIO()
    picture.thumbnail((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE))
    picture.save(encoded, "JPEG", quality=85)
    return _data_uri("image/jpeg", encoded.getvalue())


def _data_uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
