"""Fitting a model to one camera from a few captures."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import onnx

from facepad.adaptation import advice, suspicion
from facepad.adaptation.captures import Capture, gather_captures
from facepad.adaptation.measuring import GUARDS, OTHER_LIVE, Outputs, generated, judged, scored
from facepad.adaptation.memory import Measured, Memory
from facepad.adaptation.refit import Refit, Scale
from facepad.data import Sample
from facepad.defaults import MAX_ADAPT_INCREASE
from facepad.errors import InputError
from facepad.evaluation import fingerprints_of
from facepad.graphs import run_graph
from facepad.heads.joining import extend
from facepad.metrics import Rates, rates
from facepad.runtime import Card, Model
from facepad.runtime.model import revised_content
from facepad.vocabulary import BONA_FIDE, attack_family, marks_simulated

LEAST_CAPTURES = 5
KEPT_ASIDE = 0.25
_FEEDS = {"embedding": "embedding", "earlier": "score", "branches": "attack_scores"}


class AdaptedModel(Model):
    """A model fresh from `adapt`, with what was measured on the way."""

    before: Rates
    """Of the given model, on captures that were kept aside."""
    after: Rates
    elsewhere: dict[str, dict[str, float]]
    """For `bona_fide` and each family of attacks: the error rate on other cameras, `before` and, estimated, `after`."""
    cost: str
    """The same in a sentence."""
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Adaptation:
    model: AdaptedModel
    """`facepad.adapt` sets its figures from those here."""
    before: dict[str, Any]
    """`metrics.rates` of the given model, on the captures that were kept aside."""
    after: dict[str, Any]
    elsewhere: dict[str, dict[str, float]]
    """For `bona_fide` and each family of attacks: the error rate on other cameras, `before` and, estimated, `after`."""
    warnings: tuple[str, ...]

    @property
    def cost(self) -> str:
        return advice.on_cost(self.elsewhere)


def adapt(
    model: Model,
    samples: Sequence[Sample],
    *,
    max_increase: float = MAX_ADAPT_INCREASE,
    trust_labels: bool = False,
    jobs: int = -1,
) -> Adaptation:
    """Adapt to pictures and videos in recording order. Of a large set, an evenly spaced part is used.

    The change is held back so that no estimated error rate on other cameras rises by more than `max_increase`.
    Unless `trust_labels`, labels that look swapped are refused, and live captures like clear attacks are left out.
    """
    _require_adaptable(model, max_increase)
    captures, remarks = gather_captures(model, samples, jobs)
    try:
        adaptation = adapt_crops(model, captures, max_increase=max_increase, trust_labels=trust_labels, jobs=jobs)
    except InputError as error:
        raise InputError(" ".join([str(error), *remarks])) from None
    return replace(adaptation, warnings=(*remarks, *adaptation.warnings))


def adapt_crops(
    model: Model,
    captures: Sequence[Capture],
    *,
    max_increase: float = MAX_ADAPT_INCREASE,
    trust_labels: bool = False,
    jobs: int = -1,
    outputs: Outputs | None = None,
) -> Adaptation:
    """As `adapt`, on crops in recording order, with their `outputs` if they are `scored`. Nothing touches the disk.

    The last quarter of each class is kept aside to measure the result: the last, because neighbours are near-copies.
    """
    _require_adaptable(model, max_increase)
    _require_usable(model.card, captures)
    graph, threshold = onnx.load_from_string(model.content), model.card.threshold
    stored = Memory.stored_in(graph)
    outputs = outputs or scored(model, captures, jobs)
    measured, aside = Measured.of(outputs), _kept_aside(captures)
    bona_fide = np.array([capture.bona_fide for capture in captures])
    names = np.array([attack_family(capture.category) for capture in captures])

    fitted, warnings = ~aside & measured.is_finite, [] if stored else [advice.NO_MEMORY]
    if not trust_labels:
        suspicion.refuse_swapped(measured.scores, bona_fide, threshold)
    if stored and not trust_labels:
        suspect = suspicion.clear_attacks(measured.scores, bona_fide, stored, threshold)
        if left_out := np.flatnonzero(suspect & fitted).tolist():
            warnings.append(suspicion.on_left_out([captures[row].name or f"capture {row + 1}" for row in left_out]))
        fitted &= ~suspect
    if not (fitted & bona_fide).any():
        raise InputError("The model gives these bona fide captures no usable score, so it cannot be adapted to them.")

    live = [captures[row] for row in np.flatnonzero(fitted & bona_fide).tolist()]
    kinds = GUARDS if stored else (*GUARDS, *OTHER_LIVE)
    made, made_names = generated(model, live, kinds, jobs) or (measured[:0], names[:0])
    memory = stored or Memory.of(
        Measured.joined([measured[fitted], made]), np.append(names[fitted], made_names), one_camera=True
    )
    refit = Refit.fit(
        memory,
        Scale.of(threshold, memory.scores if memory.scores.size else measured.scores[fitted]),
        measured[fitted & bona_fide],
        measured[fitted & ~bona_fide],
        made[made_names != BONA_FIDE],
        max_increase,
    )
    addition = refit.graph(len(model.card.attack_families))
    feeds = {each.name: _FEEDS[each.name] for each in addition.graph.input}
    changed = outputs | run_graph(addition, {name: outputs[source] for name, source in feeds.items()})
    graph = extend(graph, addition, feeds)
    if stored:
        refit.remembered().with_classes(Measured.of(changed)[fitted], names[fitted]).store(graph)

    before, after = (judged(model, each, captures) for each in (outputs, changed))
    warnings += [advice.HELD_BACK] if refit.held_back else []
    warnings += advice.on_verdicts(bona_fide, before.score >= threshold, after.score >= threshold)
    elsewhere = refit.costs()
    card = _card(model.card, captures, fitted, advice.on_cost(elsewhere))
    adapted = AdaptedModel(revised_content(model, card, graph), detector=model.detector_name)
    rates_before, rates_after = (rates(each.where(aside), threshold) for each in (before, after))
    return Adaptation(adapted, rates_before, rates_after, elsewhere, tuple(warnings))


def _require_adaptable(model: Model, max_increase: float) -> None:
    if not 0 < max_increase <= 1:
        raise InputError(f"The allowed increase is a fraction above 0, up to 1, not {max_increase}. 2 points is 0.02.")
    if "embedding" not in model.outputs or model.card.descriptor:
        raise InputError(
            "This model has no network with an embedding to adapt (a network of your own must return one). "
            "Use `facepad calibrate` to move its threshold, or `facepad train` to fit it anew."
        )


def _require_usable(card: Card, captures: Sequence[Capture]) -> None:
    if any(each.pixels.dtype != np.uint8 or each.pixels.shape != card.cropping.shape for each in captures):
        raise InputError(f"This model's crops are uint8 of shape {card.cropping.shape}. Cut them with Model.crop.")
    if (count := sum(capture.bona_fide for capture in captures)) < LEAST_CAPTURES:
        raise InputError(
            f"Adapting needs at least {LEAST_CAPTURES} bona fide captures with a usable face, and there are {count}."
        )


def _kept_aside(captures: Sequence[Capture]) -> np.ndarray:
    categories = np.array([capture.category for capture in captures])
    aside = np.zeros(len(captures), bool)
    for category in set(categories):
        rows = np.flatnonzero(categories == category)
        aside[rows[len(rows) - int(KEPT_ASIDE * len(rows) + 0.5) :]] = True
    return aside


def _card(card: Card, captures: Sequence[Capture], fitted: np.ndarray, cost: str) -> Card:
    """The threshold stays, and so do the rates on other cameras, with the estimate of how they changed."""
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
    calibration = earlier.but(
        warnings=(*earlier.warnings, f"These rates are from before the model was adapted. {cost}"),
        fingerprints=earlier.fingerprints + fingerprints_of(others),
    )
    note = f"Adapted to captures of one camera ({shown}); the file holds statistics of their features, and no picture."
    return card.but(training_data=data, calibration=calibration, notes=(*card.notes, note))
