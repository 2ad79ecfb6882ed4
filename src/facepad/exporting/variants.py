"""A model for other runtimes: its file with a written contract, and an int8 variant that is checked before use."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from facepad.adaptation.memory import Memory
from facepad.data import Sample
from facepad.data.crops import CroppedSample, refuse_unreadable
from facepad.data.dealing import deal
from facepad.data.splits import RISK, how_divided, identity_of
from facepad.defaults import MAX_INT8_INCREASE
from facepad.errors import FacepadError, InputError
from facepad.evaluation import crop_for, recalibrated_card, score_samples
from facepad.evaluation.fingerprints import partition
from facepad.evaluation.loosening import justified_threshold
from facepad.exporting.contract import contract_of
from facepad.files import replacing
from facepad.metrics import Rule, rates
from facepad.phrases import counted
from facepad.progress import track
from facepad.report.wording import percent
from facepad.runtime import Model

logger = logging.getLogger(__name__)

RANGE_SHARE = 0.25
RANGE_CROPS = 100
_BOUNDED_RATES = ("apcer", "bpcer")


@dataclass(frozen=True)
class Int8Variant:
    model: Model
    rates: dict[str, dict[str, Any]]
    """`metrics.rates` on the samples that set the new threshold: of the model as `given`, of that `float` model with
    its threshold chosen on them too, and of the `int8` one."""


def contract_path(model_file: Path) -> Path:
    return model_file.with_suffix(".contract.md")


def export(model: Model, path: Path) -> Path:
    """Write the model file and, beside it, the contract, whose path is returned."""
    contract = contract_path(path)
    with replacing(path) as graph_file, replacing(contract) as contract_file:
        graph_file.write_bytes(model.content)
        contract_file.write_bytes(contract_of(model).encode())
    return contract


def int8_variant(
    model: Model, samples: Sequence[Sample], *, max_increase: float = MAX_INT8_INCREASE, jobs: int = -1
) -> Int8Variant:
    """Quantise on some subjects, and choose the threshold by the card's rule on the others.

    Raises if APCER or BPCER there exceeds the float model's, under the same rule, by more than `max_increase`.
    """
    from facepad.exporting.quantization import quantize, require_quantizable

    if not 0 <= max_increase <= 1:
        raise InputError(f"The allowed increase is a fraction from 0 to 1, not {max_increase}. 2 points is 0.02.")
    require_quantizable(model.content)
    rule = Rule.parse(model.card.calibration.rule)
    for_ranges, for_threshold = _divide(model, samples, jobs)
    scores = score_samples(model, for_threshold, jobs=jobs).frames
    if scores.curve is None:
        raise InputError(
            "The int8 model's error is checked on bona fide captures and attacks that neither trained the model nor "
            "set the int8 ranges. The data leaves no usable face for one of the two: add captures of other people."
        )
    frames = [(item, position) for item in for_ranges for position in item.cut_positions]
    picked = np.linspace(0, len(frames) - 1, min(len(frames), RANGE_CROPS)).astype(int)
    crops = (frames[index][0].pixels(frames[index][1]) for index in track(picked, "Measuring ranges", len(picked)))
    graph = quantize(model.content, crops)
    if memory := Memory.stored_in(onnx.load_from_string(model.content)):
        memory.store(graph)
    uncalibrated = model.revised(model.card, graph, threads=1)
    card = recalibrated_card(uncalibrated, for_threshold, rule, counted(len(for_threshold), "calibration sample"), jobs)

    given = rates(scores, model.card.threshold)
    recalibrated = rates(scores, justified_threshold(model.card, scores, rule))
    int8 = card.calibration.rates
    changes = _changes(recalibrated, int8)
    if any(_grew(recalibrated[name], int8[name], max_increase) for name in _BOUNDED_RATES):
        raise FacepadError(
            f"int8 is refused and nothing was written: {changes}, and the bound is {100 * max_increase:g} points. "
            "Export without --int8, or accept more with --max-increase."
        )
    if _grew(given["apcer"], int8["apcer"], max_increase):
        logger.warning(
            "On this data the rule %s gives a laxer threshold than the model had: %s. "
            "To choose another rule, run `facepad calibrate` on the int8 file.",
            rule,
            _changes(given, int8),
        )
    note = (
        f"Quantised to int8 on {counted(len(picked), 'crop')}. Against the float model under the same rule, {changes}."
    )
    variant = uncalibrated.revised(card.but(notes=(*card.notes, note)))
    return Int8Variant(variant, {"given": given, "float": recalibrated, "int8": int8})


def _divide(model: Model, samples: Sequence[Sample], jobs: int) -> tuple[list[CroppedSample], list[CroppedSample]]:
    """Samples for the ranges and for the threshold. Training data serves for the first, and never for the second."""
    cropped = crop_for(model, [sample for sample in samples if sample.split != "eval"], jobs)
    refuse_unreadable(cropped)
    seen, unseen = partition(cropped, model.card.training_data.fingerprints)
    if not any(item.cut_positions for item in seen):
        pool = [item.sample for item in unseen if item.cut_positions]
        if len(set(map(identity_of, pool))) < 2:
            raise InputError(
                "int8 needs usable faces of two subjects or more, outside the eval split: "
                "some set the ranges, and the others the threshold."
            )
        logger.info("Divided the samples %s %s", how_divided(pool), RISK * (not all(each.subject for each in pool)))
        first, _ = deal(pool, (RANGE_SHARE, 1 - RANGE_SHARE), 0, identity_of, lambda sample: not sample.bona_fide)
        taken = set(map(identity_of, first))
        seen = [item for item in unseen if identity_of(item.sample) in taken]
        unseen = [item for item in unseen if identity_of(item.sample) not in taken]
    return seen, unseen


def _grew(before: float | None, after: float | None, bound: float) -> bool:
    # Rounded, so that a rise of exactly the bound passes whatever the floats' last digits are.
    return before is None or after is None or round(after - before, 9) > bound


def _changes(before: dict[str, Any], after: dict[str, Any]) -> str:
    return " and ".join(
        f"{name.upper()} goes from {percent(before[name])} to {percent(after[name])}" for name in _BOUNDED_RATES
    )
