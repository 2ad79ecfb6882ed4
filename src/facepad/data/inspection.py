"""Looking over data before it is trusted with a training run or a result."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from facepad.data.crops import CroppedSample, crop_samples
from facepad.data.duplicates import perceptual_hash, similar_groups
from facepad.data.sample import SIDES, Sample
from facepad.data.shortcuts import find_shortcuts
from facepad.data.splits import crossings
from facepad.faces import DEFAULT_DETECTOR, Cropping, View
from facepad.vocabulary import BONA_FIDE, Channel

FRAMES_PER_VIDEO = 5
NO_SPLIT = "unassigned"


def inspect_samples(samples: Sequence[Sample], *, detector: str | None = None) -> dict[str, Any]:
    """Counts and findings, ready for JSON. Nothing is refused: a fault in the data is a finding."""
    cropped = _crop_every_channel(samples, DEFAULT_DETECTOR if detector is None else detector)
    readable = [item for item in cropped if not item.error]
    sides = {side: [sample for sample in samples if sample.split == side] for side in SIDES}
    return {
        "samples": len(samples),
        "subjects": len({sample.subject.casefold() for sample in samples if sample.subject}),
        "without_subject": sum(not sample.subject for sample in samples),
        "channels": dict(Counter(channel for sample in samples for channel in sample.files)),
        "counts": _counts(samples),
        "unreadable": [{"path": item.sample.name, "error": item.error} for item in cropped if item.error],
        "unusable": [
            {"path": item.sample.name, "category": item.sample.category, "reason": _commonest_reason(item)}
            for item in readable
            if all(frame.reason for frame in item.frames)
        ],
        "crossing_splits": [
            {"kind": kind, "name": name, "splits": on} for (kind, name), on in crossings(sides).items()
        ],
        "duplicates": _duplicates(readable),
        "shortcuts": [asdict(shortcut) for shortcut in find_shortcuts(readable)],
    }


def _crop_every_channel(samples: Sequence[Sample], detector: str) -> list[CroppedSample]:
    by_channels: dict[tuple[Channel, ...], list[Sample]] = defaultdict(list)
    for sample in samples:
        by_channels[tuple(sample.files)].append(sample)
    cropped = []
    for channels, members in by_channels.items():
        # A wide view, since aligned faces alone look much alike at the size of a hash.
        planes = tuple("gray" if channel == "color" else channel for channel in channels)
        cropping = Cropping.parse({"channels": planes, "size": 32, "views": [View(scale=2)]}, "Inspection")
        cropped += crop_samples(members, cropping, max_frames=FRAMES_PER_VIDEO, detector=detector)
    return cropped


def _counts(samples: Sequence[Sample]) -> dict[str, dict[str, int]]:
    counts = Counter((sample.split or NO_SPLIT, sample.category) for sample in samples)
    categories = sorted({category for _, category in counts}, key=lambda category: (category != BONA_FIDE, category))
    splits = [split for split in (*SIDES, NO_SPLIT) if any(counts[split, category] for category in categories)]
    return {split: {category: counts[split, category] for category in categories} for split in splits}


def _commonest_reason(item: CroppedSample) -> str:
    return str(Counter(frame.reason for frame in item.frames).most_common(1)[0][0]) if item.frames else "no_frames"


def _duplicates(items: Sequence[CroppedSample]) -> list[dict[str, Any]]:
    """Groups of equal files, then of similar ones. Those that span labels, splits or subjects come first."""
    by_digest: dict[str, list[CroppedSample]] = defaultdict(list)
    for item in items:
        by_digest[item.digest].append(item)
    distinct = [copies for copies in by_digest.values() if copies[0].cut_positions]
    hashes = [perceptual_hash(first.pixels(first.cut_positions[0])[0, :, :, 0]) for first, *_ in distinct]
    groups = [("exact", copies) for copies in by_digest.values() if len(copies) > 1]
    groups += [("near", [item for place in places for item in distinct[place]]) for places in similar_groups(hashes)]
    found = [
        {
            "kind": kind,
            "spans": _spans([item.sample for item in members]),
            "paths": [item.sample.name for item in members],
        }
        for kind, members in groups
    ]
    return sorted(found, key=lambda group: not group["spans"])


def _spans(copies: Sequence[Sample]) -> list[str]:
    values: dict[str, set[str]] = {
        "labels": {sample.category for sample in copies},
        "splits": {sample.split for sample in copies},
        "subjects": {sample.subject.casefold() for sample in copies},
    }
    return [name for name, found in values.items() if len(found - {""}) > 1]
