"""From a recipe and a split to a calibrated model."""

from collections import Counter
from pathlib import Path

from facepad.adaptation.measuring import remember
from facepad.data import Split
from facepad.data.crops import crop_samples
from facepad.errors import InputError
from facepad.evaluation import calibrated_card, card_at, fingerprints_of
from facepad.faces import detector_kind
from facepad.installation import require_extra
from facepad.metrics import Rule
from facepad.runtime import Calibration, Card, Model, TrainingData, with_card
from facepad.runtime.decision import EVEN_ODDS
from facepad.training.head_stage import add_head
from facepad.training.preparation import Prepared, prepare
from facepad.training.recipe import Recipe
from facepad.training.stage import Stage
from facepad.vocabulary import marks_simulated

CROSS_VALIDATED = "train and dev, each subject left out in turn"
AT_EVEN_ODDS = Rule("threshold", EVEN_ODDS)
"""Branches are fitted to be even here. The few people and attacks in a dev split cannot justify `eer` going lower."""


def train(recipe: Recipe, split: Split, *, seed: int = 0, detector: str | Path | None = None, jobs: int = -1) -> Model:
    """Fit each stage on `split.train`, and choose settings, the epoch and the threshold on `split.dev`.

    `detector` replaces the recipe's. `jobs` is the number of threads that crop and describe faces. Save the model with
    `Model.save`.
    """
    require_extra("train" if recipe.network else "tools", f"Training {recipe.name}")
    if not 0 <= seed < 2**32:
        raise InputError(f"A seed is a whole number from 0 to {2**32 - 1}, not {seed}.")
    if recipe.network and recipe.training.augment == "capture" and not _reads_color_stills(recipe):
        raise InputError(
            f"Recipe {recipe.name} varies its training pictures in a way that suits single colour frames alone. "
            "Add --set training.augment=jitter, or choose a multi-channel recipe from `facepad recipes`."
        )
    detector = recipe.detector if detector is None else detector
    recipe = recipe.but(detector=detector_kind(detector))
    prepared = prepare(recipe, split, detector, jobs)
    stage = None
    if recipe.network:
        from facepad.training.network_stage import fit_network

        stage = fit_network(recipe, prepared, seed)
    elif recipe.branches:
        from facepad.training.branch_stage import add_branches

        stage = add_branches(recipe, prepared, seed, jobs)
    if stage is None or recipe.head:
        stage = add_head(recipe, prepared, stage, seed, jobs)

    card = first_card(recipe, prepared, stage, split.description, seed)
    rule = Rule.parse(recipe.threshold)
    has_floor = recipe.branches and rule.name == "eer"
    if has_floor and all(item.sample.bona_fide for item in prepared.dev):
        rule = AT_EVEN_ODDS
    if stage.cross_validated:
        card = card_at(card, stage.cross_validated, rule, CROSS_VALIDATED)
        card = card.but(calibration=card.calibration.but(fingerprints=fingerprints_of(prepared.dev)))
        return Model(with_card(stage.graph, card), detector=detector)
    model = Model(with_card(stage.graph, card), threads=1, detector=detector)
    dev = prepared.dev
    if prepared.has_depth_targets:
        samples = [item.sample for item in dev]
        dev = crop_samples(samples, card.cropping, max_frames=card.pooling.max_frames, detector=detector, jobs=jobs)
    card = calibrated_card(model, dev, rule, "the dev split", jobs)
    if has_floor and card.threshold < EVEN_ODDS:
        card = calibrated_card(model, dev, AT_EVEN_ODDS, "the dev split", jobs)
    if recipe.network and "embedding" in model.outputs:
        remember(model, prepared.dev + prepared.train, jobs).store(stage.graph)
    return Model(with_card(stage.graph, card), detector=detector)


def _reads_color_stills(recipe: Recipe) -> bool:
    return recipe.crop.channels == ("color",) and recipe.crop.clip == 1 and not recipe.training.depth_targets


def first_card(recipe: Recipe, prepared: Prepared, stage: Stage, description: str, seed: int) -> Card:
    """The card before calibration."""
    samples = [item.sample for item in prepared.train]
    return Card(
        recipe_name=recipe.name,
        threshold=0,
        doubtful_when_close=recipe.doubtful_when_close,
        cropping=prepared.cropping,
        descriptor=recipe.descriptor.name if recipe.descriptor else None,
        pooling=recipe.pooling,
        attack_families=stage.families,
        maps=stage.maps,
        calibration=Calibration(rule=recipe.threshold, data="none"),
        training_data=TrainingData(
            description=description,
            counts=dict(sorted(Counter(sample.category for sample in samples).items())),
            simulated=any(marks_simulated(sample.groups.get("simulated", "")) for sample in samples),
            fingerprints=fingerprints_of(prepared.train),
        ),
        recipe=recipe.model_dump(mode="json", exclude_none=True),
        seed=seed,
        licences=(*stage.licences, "Training data: its own terms carry over to this model."),
        notes=stage.notes,
    ).with_detector(recipe.detector)
