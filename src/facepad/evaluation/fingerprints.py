"""Telling which samples a model has met before, so that they do not flatter its error rates."""

from collections.abc import Sequence

from facepad.data.crops import CroppedSample
from facepad.data.splits import identity_of

LENGTH = 12
"""Hexadecimal digits kept of each file's SHA-256: enough to tell millions of files apart, and nothing of a face."""


def fingerprints_of(cropped: Sequence[CroppedSample], earlier: str = "") -> str:
    """Those of these samples, together with any earlier ones."""
    return "".join(sorted({item.digest[:LENGTH] for item in cropped} | _each(earlier)))


def joined_fingerprints(first: str, second: str) -> str:
    return "".join(sorted(_each(first) | _each(second)))


def _each(fingerprints: str) -> set[str]:
    return {fingerprints[start : start + LENGTH] for start in range(0, len(fingerprints), LENGTH)}


def partition(cropped: Sequence[CroppedSample], fingerprints: str) -> tuple[list[CroppedSample], list[CroppedSample]]:
    """The samples that are among the fingerprinted files or share a subject or video with one, and the rest."""
    known = _each(fingerprints)
    identities = {identity_of(item.sample) for item in cropped if item.digest[:LENGTH] in known}
    seen: list[CroppedSample] = []
    unseen: list[CroppedSample] = []
    for item in cropped:
        (seen if identity_of(item.sample) in identities else unseen).append(item)
    return seen, unseen
