"""`facepad.export`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from facepad import exporting
from facepad.api.inputs import Data, Label, paths_among, read_samples
from facepad.arguments import Expected, Jobs, PathLike, about, checked
from facepad.defaults import MAX_INT8_INCREASE
from facepad.errors import ArgumentError, InputError
from facepad.faces import DetectorChoice
from facepad.metrics import Rates
from facepad.ownership import own_file, require_replaceable
from facepad.runtime import Model
from facepad.runtime.model import ModelLike, as_model
from facepad.runtime.modelfile import require_writable


@dataclass(frozen=True)
class Export:
    model: Model
    file: Path
    contract: Path
    rates: dict[str, Rates] = field(repr=False)
    """With int8: of the model as `given`, of that `float` model with a new threshold too, and of the `int8` one."""


@checked
def export(
    model: ModelLike,
    output: PathLike,
    *,
    int8: bool = False,
    data: Data | None = None,
    max_increase: Annotated[float, Expected("a fraction (2 points is 0.02)", lambda r: 0 <= r <= 1)] | None = None,
    detector: DetectorChoice | None = None,
    aligned: bool = False,
    bona_fide_label: Label = None,
    jobs: Jobs = -1,
) -> Export:
    """Write a model for other runtimes, and beside it a contract that says how to feed it and read it.

    `int8` quantises it on `data`, and refuses the result if APCER or BPCER rises by more than `max_increase`.
    """
    if int8 and data is None:
        raise ArgumentError("--int8 needs --data: captures on which to quantise the model and choose its threshold.")
    if not int8 and (data is not None or max_increase is not None):
        raise ArgumentError("--data and --max-increase belong to --int8. Add it, or leave them out.")
    file = Path(output)
    with about("output"):
        require_writable(file)
        require_replaceable(contract := exporting.contract_path(file))
        if int8 and file.exists() and any(given.exists() and file.samefile(given) for given in paths_among(model)):
            raise InputError(f"{file}: the float model cannot be recovered from the int8 one. Name a new file.")
    exported, rates = as_model(model, detector=detector), {}
    if data is not None:
        samples = read_samples(data, aligned=aligned, bona_fide_label=bona_fide_label)
        bound = MAX_INT8_INCREASE if max_increase is None else max_increase
        variant = exporting.int8_variant(exported, samples, max_increase=bound, jobs=jobs)
        exported, rates = variant.model, {name: Rates(each) for name, each in variant.rates.items()}
    with own_file(contract):
        exporting.export(exported, file)
    return Export(exported, file, contract, rates)
