"""`facepad.experiment`."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from facepad.api.inputs import Data, Label, read_samples
from facepad.arguments import Count, PathLike, about, checked
from facepad.experiments import Results, Spec, load_spec, run_experiment
from facepad.experiments.methods import methods_of
from facepad.experiments.outputs import OUTPUTS
from facepad.publishing import ResultFolder
from facepad.training.own_code import reference_to
from facepad.training.recipe import dotted


@checked
def experiment(
    spec: PathLike | Mapping[str, Any] | Spec,
    data: Data,
    output: PathLike,
    *,
    only: str | Sequence[str] = (),
    settings: Mapping[str, Any] | Sequence[str] = (),
    keep_models: bool = False,
    jobs: Count = 1,
    cluster: str | None = None,
    detector: PathLike | None = None,
    aligned: bool = False,
    bona_fide_label: Label = None,
) -> Results:
    """Compare recipes, models and score files over protocols, folds and seeds, and write the tables in `output`.

    `spec` is a shipped spec's name, a TOML file, or a dict with the same keys. `only` picks rows by name or label.
    `settings` changes every recipe, or those that a key names: {"mccnn*:training.epochs": 5}. Finished runs are kept.
    """
    with about("spec"):
        chosen = _as_spec(spec)
    with about("only"):
        chosen = chosen.only([only] if isinstance(only, str) else only) if only else chosen
    with about("settings"):
        changes = list(map(_change_text, dotted(dict(settings)).items()) if isinstance(settings, Mapping) else settings)
    with about("spec or settings" if changes else "spec"):
        methods = methods_of(chosen, changes)
    with about("output"):
        tables = ResultFolder(Path(output), OUTPUTS)
    return run_experiment(
        chosen,
        methods,
        read_samples(data, aligned=aligned, bona_fide_label=bona_fide_label),
        tables,
        changes=changes,
        detector=None if detector is None else str(detector),
        keep_models=keep_models,
        jobs=jobs,
        cluster=cluster,
    )


def _as_spec(spec: PathLike | Mapping[str, Any] | Spec) -> Spec:
    if isinstance(spec, Mapping):
        return Spec.parse({"title": "Experiment", **spec}, "The spec")
    return spec if isinstance(spec, Spec) else load_spec(spec if isinstance(spec, str) else Path(spec))


def _change_text(change: tuple[str, Any]) -> str:
    """As --set takes it, which is how the tables quote it. JSON's numbers, strings and lists are TOML's too."""
    key, value = change
    return f"{key}={json.dumps(value, default=lambda each: str(reference_to(each)), ensure_ascii=False)}"
