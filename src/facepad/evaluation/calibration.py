"""Choosing a model's threshold, and recording what it rests on."""

import logging
from collections.abc import Sequence

from facepad.data import Sample
from facepad.data.crops import CroppedSample, crop_samples, refuse_unreadable
from facepad.data.splits import stated_sides
from facepad.errors import InputError
from facepad.evaluation.fingerprints import fingerprints_of, partition
from facepad.evaluation.loosening import objections
from facepad.evaluation.scoring import score_samples
from facepad.metrics import Rule, Scores, choose_threshold, epc_thresholds, summarize
from facepad.phrases import counted
from facepad.runtime import Calibration, Card, Model
from facepad.runtime.distribution import Quantiles, ScoreDistribution
from facepad.runtime.operating_points import POINTS, cost_of, threshold_at

logger = logging.getLogger(__name__)


def calibrate(model: Model, samples: Sequence[Sample], rule: Rule | str | None = None, *, jobs: int = -1) -> Model:
    """The same model with its threshold chosen on these samples, or on their dev split if they state one.

    `rule` is by default the card's own, and may name an operating point. It lowers the threshold only where the
    samples justify that; otherwise the threshold stays, and the card's warnings say why.
    """
    rule = rule if isinstance(rule, Rule) else rule_for(model.card, rule)
    sides, unplaced = stated_sides(samples)
    candidates = sides["dev"] or sides["train"] + unplaced
    if not candidates:
        raise InputError("Every sample is in the eval split, and a threshold is never chosen on test data.")
    cropped = crop_for(model, candidates, jobs)
    refuse_unreadable(cropped)
    seen, unseen = partition(cropped, model.card.training_data.fingerprints)
    if seen and unseen:
        logger.warning("Leaving out %s whose file or subject the model was trained on.", counted(len(seen), "sample"))
    used = unseen or seen
    card = recalibrated_card(model, used, rule, counted(len(used), "calibration sample"), jobs)
    if not unseen:
        warning = "The model was trained on the samples that set this threshold. Expect more errors on new ones."
        card = card.but(calibration=card.calibration.but(warnings=(warning, *card.calibration.warnings)))
    return model.revised(card)


def rule_for(card: Card, at: str | float | None) -> Rule:
    """A rule, an operating point or a threshold. By default, the card's own rule."""
    at = card.calibration.rule if at is None else at
    return Rule("threshold", threshold_at(card, at)) if str(at).lower() in POINTS else Rule.of(at)


def crop_for(model: Model, samples: Sequence[Sample], jobs: int = -1) -> list[CroppedSample]:
    """Crop samples as this model's own `check` would."""
    sensors = model.card.cropping.sensors
    if samples and not any(sample.files.keys() >= set(sensors) for sample in samples):
        has = " and ".join(samples[0].files)
        raise InputError(f"The model reads {' and '.join(sensors)}, which no sample has: {samples[0].name} has {has}.")
    frames, detector = model.card.pooling.max_frames, model.detector_name
    return crop_samples(samples, model.card.cropping, max_frames=frames, detector=detector, jobs=jobs)


def recalibrated_card(model: Model, dev: Sequence[CroppedSample], rule: Rule, data: str, jobs: int = -1) -> Card:
    """The card of a model that already has a threshold, with a new one as far as these samples justify it."""
    card = card_moved(model.card, score_samples(model, dev, jobs=jobs).frames, rule, data)
    return having_met(card, dev, model.card)


def having_met(card: Card, dev: Sequence[CroppedSample], earlier: Card) -> Card:
    # The earlier dev set chose the epoch and the head's settings, so it never becomes a fair test.
    fingerprints = fingerprints_of(dev, earlier.calibration.fingerprints)
    return card.but(calibration=card.calibration.but(fingerprints=fingerprints))


def card_at(card: Card, dev: Scores, rule: Rule, data: str) -> Card:
    """A card with the threshold that `rule` gives on these held-out scores, and with their distribution.

    `data` says in words where they are from.
    """
    threshold = choose_threshold(dev, rule)
    summary = summarize(threshold, rule, dev, None)
    calibration = Calibration(
        rule=str(rule),
        data=data,
        # Group values, such as names, are the user's own business and stay out of a file that gets passed on.
        rates=summary["dev"] | {"groups": {}},
        epc_thresholds=tuple(epc_thresholds(dev)),
        warnings=tuple(summary["warnings"]),
    )
    bona_fide = Quantiles.of(dev.sorted_bona_fide, threshold) if len(dev.sorted_bona_fide) else None
    attacks = {name: Quantiles.of(scores, threshold) for name, scores in dev.sorted_by_type.items() if len(scores)}
    return card.with_threshold(threshold).but(
        calibration=calibration,
        distribution=ScoreDistribution(data=data, bona_fide=bona_fide, attacks=attacks)
        if bona_fide or attacks
        else None,
        tested_attack_types=tuple(sorted(attacks)),
    )


def card_moved(card: Card, dev: Scores, rule: Rule, data: str) -> Card:
    """As `card_at`, but the card keeps its own distribution and curve, and is not loosened on too little data."""
    wanted = choose_threshold(dev, rule)
    if reasons := objections(card, dev, rule, wanted):
        moved = card_at(card, dev, Rule("threshold", card.threshold), data)
        refusal = (
            f"The threshold stays at {card.threshold:.6g}: {rule} gives {wanted:.6g}, but this data cannot justify "
            f"a lower one. {cost_of(card, wanted)} Add captures, run `facepad adapt`, or decide with threshold=T."
        )
        warnings = (refusal, *reasons, *moved.calibration.warnings)
        moved = moved.but(
            calibration=moved.calibration.but(rule=str(rule), declined_threshold=wanted, warnings=warnings)
        )
    else:
        moved = card_at(card, dev, rule, data)
    tested = sorted({*card.tested_attack_types, *moved.tested_attack_types})
    if card.distribution or card.calibration.epc_thresholds:
        curve = card.calibration.epc_thresholds or moved.calibration.epc_thresholds
        moved = moved.but(distribution=card.distribution, calibration=moved.calibration.but(epc_thresholds=curve))
    return moved.but(tested_attack_types=tuple(tested))
