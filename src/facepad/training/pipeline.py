"""From a recipe and a split to a calibrated model."""

from collections import Counter
from inspect import signature
from typing import Any

from facepad.adaptation.measuring import remember
from facepad.data import Split
from facepad.data.crops import crop_samples
from facepad.errors import InputError
from facepad.evaluation import card_at, fingerprints_of, score_samples
from facepad.evaluation.calibration import having_met
from facepad.faces import DetectorChoice, detector_kind
from facepad.installation import require_extra
from facepad.metrics import Rule
from facepad.runtime import Calibration, Card, Model, TrainingData, with_card
from facepad.training.head_stage import add_head
from facepad.training.history import Callback, History
from facepad.training.own_code import blaming, name_of
from facepad.training.preparation import Prepared, prepare
from facepad.training.recipe import Recipe, own_changes
from facepad.training.stage import Stage
from facepad.training.trained import PASTS, Past, TrainedModel, past_of
from facepad.vocabulary import marks_simulated

CROSS_VALIDATED = "train and dev, each subject left out in turn"


def train(
    recipe: Recipe,
    split: Split,
    *,
    network: Any = None,
    loss: Any = None,
    augment: Any = None,
    callback: Callback | None = None,
    seed: int = 0,
    detector: DetectorChoice | None = None,
    jobs: int = -1,
) -> TrainedModel:
    """Fit each stage on `split.train`, and choose settings, the epoch and the threshold on `split.dev`.

    `network`, `loss`, `augment` and `detector` replace the recipe's. A module is trained in place. `callback` is given
    each `Epoch`. `jobs` is the number of threads that crop and describe faces.
    """
    if changes := own_changes(network, loss, augment):
        recipe = recipe.changed(changes)
    _refuse_bad_call(recipe, seed, callback)
    if recipe.own_code:
        from facepad.training.rehearsal import rehearse

        recipe = recipe.pinned()
        rehearse(recipe, split.train + split.dev)
    detector = recipe.detector if detector is None else detector
    recipe = recipe.but(detector=detector_kind(detector))
    prepared = prepare(recipe, split, detector, jobs)
    if past := past_of((recipe.network or {}).get("name")):
        prepared = past.continued(prepared)
    stage, module, history = None, None, History(list(past.history if past else ()), callback)
    if recipe.network:
        from facepad.networks.plain import unwrapped
        from facepad.training.network_stage import fit_network, new_network

        built = new_network(recipe, prepared, seed)
        stage, module = fit_network(built, recipe, prepared, seed, history), unwrapped(built)
    elif recipe.branches:
        from facepad.training.branch_stage import add_branches

        stage = add_branches(recipe, prepared, seed, jobs)
    if stage is None or recipe.head:
        stage = add_head(recipe, prepared, stage, seed, jobs)

    card = first_card(recipe, prepared, stage, split.description, seed)
    card = _calibrated(past.handing_down(card) if past else card, recipe, prepared, stage, detector, jobs)
    model = TrainedModel(with_card(stage.graph, card), detector=detector)
    model.history, model.network = tuple(history.epochs), module
    if module is not None:
        PASTS[module] = Past(recipe.but(network=card.recipe["network"]), card, prepared.families, model.history)
    return model


def _refuse_bad_call(recipe: Recipe, seed: int, callback: Callback | None) -> None:
    require_extra("train" if recipe.network else "tools", f"Training {recipe.name}")
    if recipe.network is not None:
        from facepad.networks.build import shipped_network

        if (name := recipe.network.get("name")) not in recipe.own_code:
            shipped_network(name)
    if not 0 <= seed < 2**32:
        raise InputError(f"A seed is a whole number from 0 to {2**32 - 1}, not {seed}.")
    if recipe.network and recipe.training.augment == "capture" and not _reads_color_stills(recipe):
        raise InputError(
            f"Recipe {recipe.name} varies its training pictures in a way that suits single colour frames alone. "
            "Add --set training.augment=jitter, or choose a multi-channel recipe from `facepad recipes`."
        )
    if callback is not None:
        if not recipe.network:
            raise InputError(f"Recipe {recipe.name} has no network, so there are no epochs for callback to hear of.")
        with blaming("callback must be a function of one argument, the epoch"):
            signature(callback).bind(None)


def _calibrated(
    card: Card, recipe: Recipe, prepared: Prepared, stage: Stage, detector: DetectorChoice, jobs: int
) -> Card:
    """The card with its threshold. A network's graph also gains the memory that `facepad adapt` starts from."""
    scores, source, dev = stage.cross_validated, CROSS_VALIDATED, prepared.dev
    if scores is None:
        model = Model(with_card(stage.graph, card), threads=1, detector=detector)
        if prepared.has_depth_targets:
            samples = [item.sample for item in dev]
            dev = crop_samples(samples, card.cropping, max_frames=card.pooling.max_frames, detector=detector, jobs=jobs)
        scores, source = score_samples(model, dev, jobs=jobs).frames, "the dev split"
        if recipe.network and "embedding" in model.outputs:
            remember(model, prepared.dev + prepared.train, jobs).store(stage.graph)
    return having_met(
        card_at(card, scores, stage.threshold_rule(Rule.parse(recipe.threshold), scores), source), dev, card
    )


def _reads_color_stills(recipe: Recipe) -> bool:
    return recipe.crop.channels == ("color",) and recipe.crop.clip == 1 and not recipe.training.depth_targets


def first_card(recipe: Recipe, prepared: Prepared, stage: Stage, description: str, seed: int) -> Card:
    """The card before calibration."""
    samples = [item.sample for item in prepared.train]
    own = ", ".join(map(name_of, recipe.own_code))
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
        notes=(*stage.notes, *[f"It was trained with its maker's own code: {own}."] * bool(own)),
    ).with_detector(recipe.detector)
