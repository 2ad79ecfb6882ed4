"""Which captures each fold of the bundled model leaves out, and how its scores are counted."""

from collections.abc import Iterable, Sequence

import numpy as np

from facepad.data import Sample
from facepad.metrics import Rule, Scores

SOURCES = {
    "a": ("webcam-2", "webcam-6", "webcam-8", "crops-1", "crops-2", "caltech99"),
    "b": ("webcam-1", "webcam-5", "webcam-7", "crops-3", "crops-4", "london"),
    "c": ("webcam-3", "webcam-4", "crops-5", "imm", "pointing04"),
}
"""Each of these folds also leaves out every third person of `PRINTS`."""
DEVELOPMENT = "a"
"""The one fold on which ideas and settings were compared."""
PRINTS = "nuaa"
"""The only source of prints. A further fold of this name leaves it out whole."""
RULE = Rule.parse("eer")


def left_out(samples: Sequence[Sample]) -> dict[str, list[Sample]]:
    prints = [sample for sample in samples if sample.groups["source"] == PRINTS]
    people = sorted({sample.subject for sample in prints})
    return {
        fold: [s for s in samples if s.groups["source"] in sources or s.subject in people[number :: len(SOURCES)]]
        for number, (fold, sources) in enumerate(SOURCES.items())
    } | {PRINTS: prints}


def pooled(parts: Iterable[Scores]) -> Scores:
    parts = list(parts)
    arrays = (np.concatenate([getattr(part, name) for part in parts]) for name in ("score", "bona_fide", "attack_type"))
    return Scores(*arrays, {name: np.concatenate([part.column(name) for part in parts]) for name in parts[0].columns})


def for_threshold(scores: Scores) -> Scores:
    """The rows that set a threshold: whole pictures from left-out cameras."""
    return scores.where(np.array([not source.startswith(("crops", PRINTS)) for source in scores.column("source")]))
