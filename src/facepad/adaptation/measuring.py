"""What a model makes of captures, and of pictures that are generated from them."""

from collections.abc import Callable, Sequence

import numpy as np

from facepad.adaptation.captures import Capture, spread
from facepad.adaptation.memory import Measured, Memory
from facepad.augmentation.variants import VARIANTS, crops_of, suits_variants
from facepad.data.crops import CroppedSample
from facepad.metrics import Scores
from facepad.progress import track
from facepad.runtime import Model
from facepad.threads import map_on_threads
from facepad.vocabulary import BONA_FIDE, attack_family

GUARDS = ("cutout", "paper_head", "moulded", "paper", "screen")
OTHER_LIVE = ("camera", "room")
OF_EACH = 16
MOST_REMEMBERED = 400

Outputs = dict[str, np.ndarray]


def outputs_of[Item](
    model: Model, crops: Callable[[Item], np.ndarray], items: Sequence[Item], title: str, jobs: int
) -> Outputs:
    names = [name for name in ("score", "attack_scores", "embedding") if name in model.outputs]
    scored = map_on_threads(lambda item: model.infer(crops(item)[None], names), items, jobs)
    rows = list(track(scored, title, len(items)))
    return {name: np.concatenate([row[name] for row in rows]) for name in names}


def scored(model: Model, captures: Sequence[Capture], jobs: int) -> Outputs:
    return outputs_of(model, lambda capture: capture.pixels, captures, "Scoring", jobs)


def judged(model: Model, outputs: Outputs, captures: Sequence[Capture]) -> Scores:
    """The scores that `check` would give, which are none where the verdict is undetermined."""
    results = model.verdicts(outputs, [None] * len(captures), [capture.close for capture in captures])
    return Scores(
        np.array([result.score for result in results], float),
        np.array([capture.bona_fide for capture in captures]),
        np.array([capture.attack_type for capture in captures], object),
    )


def remember(model: Model, cropped: Sequence[CroppedSample], jobs: int) -> Memory:
    """The memory of a newly trained model, from some of its frames."""
    frames = spread([(item, position) for item in cropped for position in item.cut_positions], MOST_REMEMBERED)
    planes = len(model.card.cropping.planes)
    outputs = outputs_of(model, lambda frame: frame[0].pixels(frame[1])[..., :planes], frames, "Summarising", jobs)
    measured, names = Measured.of(outputs), np.array([attack_family(item.sample.category) for item, _ in frames])
    return Memory.of(measured[measured.is_finite], names[measured.is_finite])


def generated(
    model: Model, live: Sequence[Capture], kinds: Sequence[str], jobs: int
) -> tuple[Measured, np.ndarray] | None:
    """What it makes of these variants of the captures, and each one's class. None if they cannot be made."""
    scenes, cropping = [capture.scene for capture in live if capture.scene], model.card.cropping
    if not scenes or not suits_variants(cropping):
        return None
    variants = [VARIANTS[kind] for kind in kinds for _ in range(OF_EACH)]

    def crops(row: int) -> np.ndarray:
        rng = np.random.default_rng(row)
        host, donor = (scenes[index] for index in rng.integers(len(scenes), size=2))
        return crops_of(variants[row].scene(host, donor, rng), cropping)

    measured = Measured.of(outputs_of(model, crops, range(len(variants)), "Generating attacks", jobs))
    names = np.array([variant.family or BONA_FIDE for variant in variants])
    return measured[measured.is_finite], names[measured.is_finite]
