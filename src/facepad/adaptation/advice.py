"""What the user should know about an adaptation before relying on it."""

from collections.abc import Iterator, Mapping

import numpy as np

from facepad.phrases import counted
from facepad.vocabulary import BONA_FIDE

HELD_BACK = (
    "The change was held back, since more of it would make the model clearly worse on other cameras or attacks. "
    "If it will serve this camera alone, allow more with --max-increase, or fit a new model with `facepad train`."
)
NO_MEMORY = (
    "This model keeps no statistics of its training data, so pictures made from your captures stood in for them, and "
    "the cost on other cameras is a rough guess. Measure it with `facepad evaluate`, or train the model again."
)


def on_verdicts(live: np.ndarray, passed: np.ndarray, passes: np.ndarray) -> Iterator[str]:
    """For every capture: whether it is bona fide, whether the old model accepted it, and whether the new one does."""
    if (passes & ~passed)[live].mean() > 0.5:
        yield (
            "The model took most of the bona fide captures for attacks, and now trusts what looks like them. "
            "Make sure that they show a live person, and try attacks on the new model before you rely on it."
        )
    if left := int((passes & ~live).sum()):
        yield (
            f"The new model still accepts {counted(left, 'attack')}. "
            "Record more like them, and check that no live capture is among the attacks."
        )
    if closed := int((passed & ~passes & live).sum()):
        yield (
            f"The new model rejects {counted(closed, 'bona fide capture')} that the old one accepted. "
            "Check that no live capture is among the attacks."
        )
    if live.all():
        yield "No attack with a usable face was shown, so none was measured. Try some on the new model."


def on_cost(elsewhere: Mapping[str, Mapping[str, float]]) -> str:
    changes = (
        f"{'live faces rejected' if name == BONA_FIDE else f'{name} attacks accepted'} "
        f"from {rate['before']:.1%} to {rate['after']:.1%}"
        for name, rate in elsewhere.items()
    )
    return f"Estimated on other cameras: {', '.join(changes)}."
