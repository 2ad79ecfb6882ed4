"""Fitting a model to one camera from a few captures."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import onnx

from facepad.data import Sample
from facepad.data.problems import counted
from facepad.errors import InputError
from facepad.evaluation import card_at, fingerprints_of
from facepad.heads.graph import run_graph
from facepad.metrics import Rule, Scores, rates
from facepad.progress import track
from facepad.runtime import Card, Model
from facepad.training import adaptation_advice as advice
from facepad.training.captures import Capture, gather_captures, spread
from facepad.training.correction import fit_correction, raised_threshold
from facepad.training.likeness import Measured, Units, is_too_varied, strays
from facepad.training.signature import Signature, variations
from facepad.vocabulary import marks_simulated

__all__ = ["Adaptation", "Capture", "adapt", "adapt_crops"]

LEAST_CAPTURES = 5
KEPT_ASIDE = 0.25
VARIED_CAPTURES = 4


@dataclass(frozen=True)
class Adaptation:
    model: Model
    before: dict[str, Any]
    """`metrics.rates` of the given model, on the captures that were kept aside."""
    after: dict[str, Any]
    warnings: tuple[str, ...]


def adapt(model: Model, samples: Sequence[Sample], *, jobs: int = -1) -> Adaptation:
    """Adapt to pictures and videos in recording order. Of a large set, an evenly spaced part is used."""
    _require_embedding(model)
    captures, remarks = gather_captures(model, samples, jobs)
    try:
        adaptation = adapt_crops(model, captures)
    except InputError as error:
        raise InputError(" ".join([str(error), *remarks])) from None
    return replace(adaptation, warnings=(*remarks, *adaptation.warnings))


def adapt_crops(model: Model, captures: Sequence[Capture]) -> Adaptation:
    """Adapt to crops in recording order. Nothing touches the disk.

    The last quarter of each class is kept aside to measure the result: the last, because neighbours are near-copies.
    """
    _require_embedding(model)
    _require_usable(model.card, captures)
    bona_fide = np.array([capture.bona_fide for capture in captures], bool)
    scored = np.array([not capture.crowded for capture in captures], bool)
    aside = _kept_aside(captures)
    signature = Signature(model.content, captures[0].pixels)
    measured = Measured(*signature.measure(capture.pixels for capture in track(captures, "Scoring", len(captures))))
    usable = ~aside & np.isfinite(measured.scores) & np.isfinite(measured.signatures).all(axis=1)
    fitted = usable & scored
    rows = np.flatnonzero(fitted & bona_fide)
    if not len(rows):
        raise InputError("The model gives these bona fide captures no finite score, so it cannot be adapted to them.")

    earlier = model.card.threshold

    def units_at(chosen: list[int]) -> Units:
        varied = Measured(*signature.measure(each for row in chosen for each in variations(captures[row].pixels)))
        plain = measured[np.repeat(chosen, len(varied.scores) // len(chosen))]
        return Units.between(plain, varied, signature.block_sizes, earlier)

    units = units_at(chosen := spread(rows, VARIED_CAPTURES))
    distrusted = rows[strays(measured[rows], units)]
    fitted[distrusted] = False
    if not fitted[chosen].all():
        # The ways in which an attack varies would stretch the bona fide region towards it.
        units = units_at(spread(rows[fitted[rows]], VARIED_CAPTURES))
    live, attacks = measured[fitted & bona_fide], measured[fitted & ~bona_fide]
    threshold = raised_threshold(live.scores, measured.scores[usable & ~bona_fide], units, earlier)

    def corrected(gives_back: float, lifts: bool) -> tuple[onnx.ModelProto, np.ndarray]:
        graph = fit_correction(live, attacks, units, threshold, gives_back=gives_back, lifts=lifts)
        scores = run_graph(graph, {"earlier": measured.scores, "signature": measured.signatures})["score"]
        return graph, scores.astype(float)

    correction, scores = corrected(float(units.margins(np.array(threshold), earlier)), lifts=True)
    if ((scores >= threshold) & (measured.scores < threshold) & usable & ~bona_fide).any():
        # The threshold rose to stop this attack.
        correction, scores = corrected(0, lifts=True)
    passed = measured.scores.astype(float) >= earlier
    opens_the_door = ((scores >= threshold) & ~passed & ~bona_fide & scored).any()
    veto = advice.TOO_VARIED if is_too_varied(live, units) else advice.OPENS_THE_DOOR if opens_the_door else None
    if veto:
        correction, scores = corrected(0, lifts=False)

    warnings = (
        *([veto] if veto else []),
        *advice.on_strays([captures[row].name or f"capture {row + 1}" for row in distrusted]),
        *advice.on_verdicts(bona_fide[scored], passed[scored], scores[scored] >= threshold),
        *advice.on_threshold(earlier, threshold),
    )
    types = np.array([capture.attack_type for capture in captures], dtype=object)
    before, after = (Scores(each, bona_fide, types).where(aside) for each in (measured.scores, scores))
    card = _card(model.card, threshold, captures, fitted, after)
    adapted = model.revised(card, signature.followed_by(correction))
    return Adaptation(adapted, rates(before, earlier), rates(after, threshold), warnings)


def _require_embedding(model: Model) -> None:
    if "embedding" not in model.outputs or model.card.descriptor:
        raise InputError(
            "This model has no network, and so no embedding to adapt. "
            "Use `facepad calibrate` to move its threshold, or `facepad train` to fit it anew."
        )


def _require_usable(card: Card, captures: Sequence[Capture]) -> None:
    if any(each.pixels.dtype != np.uint8 or each.pixels.shape != card.cropping.shape for each in captures):
        raise InputError(f"This model's crops are uint8 of shape {card.cropping.shape}. Cut them with Model.crop.")
    if (count := sum(capture.bona_fide and not capture.crowded for capture in captures)) < LEAST_CAPTURES:
        raise InputError(
            f"Adapting needs at least {LEAST_CAPTURES} bona fide captures with a usable face, and there are {count}."
        )


def _kept_aside(captures: Sequence[Capture]) -> np.ndarray:
    categories = np.array(["" if capture.crowded else capture.category for capture in captures], dtype=object)
    aside = np.zeros(len(captures), bool)
    for category in set(categories) - {""}:
        rows = np.flatnonzero(categories == category)
        aside[rows[len(rows) - int(KEPT_ASIDE * len(rows) + 0.5) :]] = True
    return aside


def _card(card: Card, threshold: float, captures: Sequence[Capture], fitted: np.ndarray, aside: Scores) -> Card:
    """The card of the adapted model. Its rates are those on the captures kept aside; the old ones no longer hold."""
    learned = [capture for capture, is_fitted in zip(captures, fitted, strict=True) if is_fitted]
    files = {each.origin.sample.name: each.origin for each in learned if each.origin}
    others = [each.origin for each in captures if each.origin and each.origin.sample.name not in files]
    counts = Counter(item.sample.category for item in files.values())
    counts += Counter(each.category for each in learned if not each.origin)
    shown = ", ".join(f"{count} {name}" for name, count in Counter(each.category for each in learned).items())
    data, earlier = card.training_data, card.calibration
    data = data.but(
        description=f"{data.description} Then adapted to one camera.".strip(),
        counts=dict(Counter(data.counts) + counts),
        simulated=data.simulated or any(marks_simulated(item.sample.value("simulated")) for item in files.values()),
        fingerprints=data.fingerprints + fingerprints_of(list(files.values())),
    )
    note = (
        f"Adapted to captures of one camera ({shown}); the file holds statistics of their features, and no picture. "
        f"Before that, the threshold was {card.threshold:.6g}, by {earlier.rule} on {earlier.data}, "
        f"with {', '.join(card.tested_attack_types) or 'no attack'}."
    )
    rule = Rule("threshold", threshold)
    card = card_at(card, aside, rule, f"{counted(len(aside), 'capture')} kept aside while adapting")
    caution = "These rates are from the session that the model was adapted to. Expect more errors on other days."
    calibration = card.calibration.but(
        warnings=(caution, *card.calibration.warnings), fingerprints=earlier.fingerprints + fingerprints_of(others)
    )
    return card.but(training_data=data, calibration=calibration, notes=(*card.notes, note))
