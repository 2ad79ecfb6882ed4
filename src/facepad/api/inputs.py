"""From whatever stands for data in a call, to its samples."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from facepad import data as datasets
from facepad.arguments import Expected, PathLike, about, checked
from facepad.data import Sample, Split
from facepad.data.sample import SIDES
from facepad.errors import InputError

Data = Annotated[
    PathLike | Sequence[Sample] | Split, Expected("the path of a folder or manifest, a list of Sample, or a Split")
]
Label = str | int | None
"""Which label is bona fide, where labels are numbers."""


@checked
def read_samples(data: Data, *, aligned: bool = False, bona_fide_label: Label = None) -> list[Sample]:
    """The samples of a folder of class folders or of a manifest. `aligned` marks them as finished face crops."""
    with about("data"):
        if isinstance(data, str | os.PathLike):
            samples = datasets.read_samples(data, bona_fide_label=label_text(bona_fide_label))
        elif isinstance(data, Split):
            samples = [replace(sample, split=side) for side in SIDES for sample in getattr(data, side)]
        else:
            samples = [replace(each, files={name: Path(file) for name, file in each.files.items()}) for each in data]
        if not samples:
            raise InputError("There are no samples.")
    return [replace(sample, aligned=True) for sample in samples] if aligned else samples


def label_text(label: Label) -> str | None:
    return None if label is None else str(label)


def paths_among(*arguments: object) -> list[Path]:
    return [Path(each) for each in arguments if isinstance(each, str | os.PathLike)]
