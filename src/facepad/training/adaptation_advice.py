"""What the user should know about an adaptation before relying on it."""

from collections.abc import Iterator

import numpy as np

from facepad.data.problems import counted, listing

TOO_VARIED = (
    "No score was raised: the bona fide captures differ so much that attacks could pass for them. "
    "Adapt to one camera and one light at a time, each time from the last result."
)
OPENS_THE_DOOR = (
    "No score was raised, because that would have let in attacks of yours that the model stops now. "
    "The captures kept aside had a say in this. Check the labels, or improve the light and record again."
)


def on_strays(names: list[str]) -> Iterator[str]:
    if names:
        heading = (
            f"Left out {counted(len(names), 'bona fide capture')} unlike the rest, which could be attacks. "
            "If they show another live person or other light, adapt the new model to those alone:"
        )
        yield listing(heading, list(dict.fromkeys(names)), most=5)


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


def on_threshold(earlier: float, threshold: float) -> Iterator[str]:
    if threshold > earlier:
        yield (
            f"The threshold rose from {earlier:.4g} to {threshold:.4g}, to keep clear of the attacks. "
            "Other cameras, light and people may now be rejected more often."
        )
