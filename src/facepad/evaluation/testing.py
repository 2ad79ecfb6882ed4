"""Measuring a model at its own threshold, on samples that it has not met."""

import logging
from collections.abc import Sequence

from facepad.data import Sample
from facepad.data.crops import refuse_unreadable
from facepad.data.sample import without_folder
from facepad.data.splits import stated_sides
from facepad.evaluation.calibration import crop_for
from facepad.evaluation.fingerprints import partition
from facepad.evaluation.result import Evaluation
from facepad.evaluation.scoring import score_samples
from facepad.metrics import summarize
from facepad.phrases import counted, listing
from facepad.runtime import Model

logger = logging.getLogger(__name__)


def evaluate(model: Model, samples: Sequence[Sample], *, jobs: int = -1) -> Evaluation:
    """Error rates on the eval split, or on every sample where none is stated.

    Samples that the model was trained on are left out, and those that set its threshold are reported as dev.
    """
    card, warnings = model.card, []
    sides, _ = stated_sides(samples)
    candidates = crop_for(model, sides["eval"] or samples, jobs)
    dev = crop_for(model, sides["dev"], jobs) if sides["eval"] and sides["dev"] else []
    if all(item.error for item in candidates):
        refuse_unreadable(candidates)
    trained_on, untrained = partition(candidates, card.training_data.fingerprints)
    calibrated_on, unseen = partition(untrained, card.calibration.fingerprints)
    if not unseen:
        unseen = candidates
        warnings.append(
            "The model was trained or calibrated on all of these files or subjects, so these rates flatter it and "
            "say nothing about new people or cameras. Evaluate it on captures that it has not met."
        )
    elif met := len(trained_on) + len(calibrated_on):
        dev += calibrated_on
        warnings.append(
            f"Eval leaves out {counted(met, 'sample')} whose file or subject trained or calibrated the model."
        )
    # A script that prints one rate would never learn that it is not of the data that was given.
    for warning in warnings:
        logger.warning("%s", warning)
    warnings += unreadable_warnings([(item.sample, item.error) for item in dev + unseen], samples)

    on_dev = score_samples(model, dev, jobs=jobs) if dev else None
    on_eval = score_samples(model, unseen, embeddings=True, jobs=jobs)
    summary = summarize(
        card.threshold,
        card.calibration.rule,
        on_dev.frames if on_dev else None,
        on_eval.frames,
        dev_videos=on_dev.videos if on_dev else None,
        eval_videos=on_eval.videos,
        remembered=card.calibration.rates,
        simulated=card.training_data.simulated,
        warnings=warnings,
    )
    return Evaluation(
        summary,
        on_dev.frames if on_dev else None,
        on_eval.frames,
        video_scores=on_eval.videos,
        embeddings=on_eval.embeddings,
        card=card,
        thumbnail=on_eval.thumbnail,
    )


def unreadable_warnings(causes: Sequence[tuple[Sample, str | None]], samples: Sequence[Sample]) -> list[str]:
    errors = [cause if sample.name in cause else f"{sample.name}: {cause}" for sample, cause in causes if cause]
    unreadable = listing(f"Unreadable, and counted as non-responses: {len(errors)}.", errors, most=10)
    return [without_folder(unreadable, samples)] if errors else []
