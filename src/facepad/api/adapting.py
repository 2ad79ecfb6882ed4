"""`facepad.adapt`."""

import os
from pathlib import Path
from typing import Annotated

from facepad import adaptation
from facepad.adaptation import AdaptedModel
from facepad.api.inputs import Data, Label, read_samples
from facepad.arguments import Expected, Jobs, about, checked
from facepad.data import Sample
from facepad.data.unlabelled import as_bona_fide, is_table
from facepad.defaults import MAX_ADAPT_INCREASE
from facepad.errors import ArgumentError, InputError
from facepad.faces import DetectorChoice
from facepad.metrics import Rates
from facepad.runtime.model import ModelLike, as_model

_HINT = "If DATA shows nothing but a live person, say so with --all-bona-fide."


@checked
def adapt(
    model: ModelLike,
    data: Data,
    *,
    all_bona_fide: bool = False,
    max_increase: Annotated[float, Expected("a fraction above 0 (2 points is 0.02)", lambda rate: 0 < rate <= 1)] = (
        MAX_ADAPT_INCREASE
    ),
    trust_labels: bool = False,
    detector: DetectorChoice | None = None,
    aligned: bool = False,
    bona_fide_label: Label = None,
    jobs: Jobs = -1,
) -> AdaptedModel:
    """A new model, fitted to one camera from a few captures. With `all_bona_fide`, `data` is a video or a plain folder.

    No estimated error rate on other cameras rises by more than `max_increase`. Unless `trust_labels`, labels that
    look swapped are refused, and live captures like clear attacks are left out.
    """
    given = as_model(model, detector=detector)
    with about("data"):
        samples = _unlabelled(data, aligned) if all_bona_fide else _labelled(data, aligned, bona_fide_label)
    result = adaptation.adapt(given, samples, max_increase=max_increase, trust_labels=trust_labels, jobs=jobs)
    adapted = result.model
    adapted.before, adapted.after = Rates(result.before), Rates(result.after)
    adapted.elsewhere, adapted.cost, adapted.warnings = result.elsewhere, result.cost, result.warnings
    return adapted


def _unlabelled(data: Data, aligned: bool) -> list[Sample]:
    if not isinstance(data, str | os.PathLike):
        raise ArgumentError("Samples carry their own labels. Leave out all_bona_fide.")
    return as_bona_fide(Path(data), aligned)


def _labelled(data: Data, aligned: bool, bona_fide_label: Label) -> list[Sample]:
    path = Path(data) if isinstance(data, str | os.PathLike) else None
    if path and path.is_file() and not is_table(path):
        raise InputError(f"{path}: a picture or video has no label. {_HINT}")
    try:
        return read_samples(data, aligned=aligned, bona_fide_label=bona_fide_label)
    except InputError as error:
        if path and path.is_dir():
            raise InputError(f"{error.args[0]}\n{_HINT}") from None
        raise
