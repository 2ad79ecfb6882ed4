"""Fitting a recipe's cropping to the data at hand, and cropping that data."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from facepad.augmentation.variants import suits_variants
from facepad.branches.trunk import SIZE, VIEWS
from facepad.data import Sample, Split, read_registration
from facepad.data.crops import CroppedSample, crop_samples, refuse_unreadable
from facepad.data.splits import require_classes
from facepad.errors import InputError
from facepad.faces import Cropping, DetectorChoice, Reason, Registration
from facepad.media import open_recording
from facepad.phrases import counted, listing
from facepad.training.recipe import Recipe
from facepad.vocabulary import CHANNELS, UNSPECIFIED, attack_family

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prepared:
    """Cropped training data. Every sample in `train` has at least one usable frame."""

    cropping: Cropping
    """What the model will read."""
    train: list[CroppedSample]
    dev: list[CroppedSample]
    families: tuple[str, ...]
    has_depth_targets: bool
    """The crops end in a depth plane that only the loss sees."""


def prepare(recipe: Recipe, split: Split, detector: DetectorChoice | None = None, jobs: int = -1) -> Prepared:
    samples = split.train + split.dev
    cropping = resolve_cropping(recipe, samples)
    has_depth_targets = (
        recipe.training.depth_targets
        and "depth" not in cropping.channels
        and all("depth" in sample.files for sample in samples)
    )
    crop = partial(
        crop_samples,
        samples,
        max_frames=recipe.pooling.max_frames,
        detector=recipe.detector if detector is None else detector,
        scenes=recipe.needs_scenes,
        jobs=jobs,
    )
    cropped = crop(cropping.but(channels=(*cropping.channels, "depth")) if has_depth_targets else cropping)
    if recipe.crop.channels == "one-camera" and _is_mostly_gray(cropped):
        logger.warning("Most of the pictures are gray, so the model will read gray.")
        cropped = crop(cropping := cropping.but(channels=("gray",)))
    refuse_unreadable(cropped)
    _report_unusable(cropped)
    train = [item for item in cropped[: len(split.train)] if item.cut_positions]
    dev = _without_copies(cropped[len(split.train) :], train)
    try:
        require_classes({"train": _usable(train), "dev": _usable(dev)})
    except InputError as error:
        raise InputError(f"Counting only samples with a usable face: {error}") from None
    families = families_of(recipe, [item.sample for item in train])
    return Prepared(cropping.but(registration=_shared_registration(cropped)), train, dev, families, has_depth_targets)


def families_of(recipe: Recipe, samples: Sequence[Sample]) -> tuple[str, ...]:
    types = {sample.attack_type for sample in samples if not sample.bona_fide} - {UNSPECIFIED, ""}
    return tuple(sorted({attack_family(name, recipe.families) for name in types}))


def resolve_cropping(recipe: Recipe, samples: Sequence[Sample]) -> Cropping:
    table = recipe.crop.model_dump()
    if isinstance(recipe.crop.channels, str):
        visible = "color" if recipe.crop.channels == "available-color" else "gray"
        present = {channel for sample in samples for channel in sample.files}
        table["channels"] = [visible if channel == "color" else channel for channel in CHANNELS if channel in present]
        if recipe.crop.channels == "one-camera":
            table["channels"] = ["infrared" if "color" not in present and "infrared" in present else "color"]
    cropping = Cropping.parse(table, f"Recipe {recipe.name}, [crop]")
    if recipe.branches and not (suits_variants(cropping) and (cropping.size, cropping.views) == (SIZE, VIEWS)):
        raise InputError(
            f"Recipe {recipe.name} reads its own two views of one colour, gray or infrared camera. "
            "For other crops or several channels, choose another from `facepad recipes`."
        )
    lacking = [
        f"{sample.name}: no {sensor}" for sample in samples for sensor in cropping.sensors if sensor not in sample.files
    ]
    if lacking:
        raise InputError(listing("Some samples lack a channel. Add it, or choose others with --channels:", lacking))
    if not recipe.branches and all(sample.aligned for sample in samples):
        # Finished crops show no surroundings.
        cropping = cropping.but(views=cropping.views[:1])
    if cropping.clip > 1 and not any(open_recording(sample.files).is_video for sample in samples):
        return cropping.but(clip=1)
    return cropping


def _shared_registration(cropped: Sequence[CroppedSample]) -> Registration | None:
    """The registration of the one rig that recorded all the data, which the model then applies by itself."""
    files = {item.sample.registration for item in cropped}
    if len(files) > 1:
        logger.warning("The data has several registrations, so the model keeps none and needs registered channels.")
    if len(files) > 1 or (file := files.pop()) is None:
        return None
    homographies = {channel: matrix.tolist() for channel, matrix in read_registration(file).items()}
    return Registration.parse({"homographies": homographies, "sizes": cropped[0].sizes}, str(file))


def _is_mostly_gray(cropped: Sequence[CroppedSample]) -> bool:
    frames = [frame for item in cropped for frame in item.frames]
    return sum(frame.reason == Reason.NO_COLOR for frame in frames) > sum(frame.has_pixels for frame in frames)


def _usable(cropped: Sequence[CroppedSample]) -> list[Sample]:
    return [item.sample for item in cropped if item.cut_positions]


def _report_unusable(cropped: Sequence[CroppedSample]) -> None:
    reasons = Counter(frame.reason for item in cropped for frame in item.frames if not frame.has_pixels)
    if reasons:
        total = counted(sum(len(item.frames) for item in cropped), "frame")
        causes = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common())
        logger.warning("Skipping %d of %s: %s. `facepad data inspect` lists them.", reasons.total(), total, causes)


def _without_copies(dev: Sequence[CroppedSample], train: Sequence[CroppedSample]) -> list[CroppedSample]:
    """Dev without copies of training files, which the split could not see by their names."""
    originals = {item.digest: item.sample for item in train}
    copies = [item for item in dev if item.digest in originals]
    if any(item.sample.split == "dev" for item in copies):
        pairs = [f"{item.sample.name} = {originals[item.digest].name}" for item in copies]
        raise InputError(listing("The split leaks: these dev files are copies of training files.", pairs))
    if copies:
        logger.warning("Leaving out of dev %s with a copy in train.", counted(len(copies), "file"))
    return [item for item in dev if item.digest not in originals]
