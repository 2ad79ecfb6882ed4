"""Joining the samples of several manifests."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from facepad.data.sample import Sample
from facepad.errors import InputError
from facepad.phrases import listing


def merge_samples(sources: Iterable[Sequence[Sample]]) -> list[Sample]:
    """All samples, with subjects and videos named `dataset/name` wherever a dataset is stated.

    Samples that state no dataset keep their names: two days' captures of one person must stay one subject.
    """
    merged = [_qualified(sample) for samples in sources for sample in samples]
    uses = Counter(file for sample in merged for file in set(sample.files.values()))
    if repeated := sorted(str(file) for file, count in uses.items() if count > 1):
        raise InputError(listing("These files are in more than one input. Remove them from all but one:", repeated))
    return merged


def _qualified(sample: Sample) -> Sample:
    if "dataset" not in sample.groups:
        return sample
    prefix = f"{sample.groups['dataset']}/"
    subject = sample.subject and prefix + sample.subject.removeprefix(prefix)
    video = {"video": prefix + sample.groups["video"].removeprefix(prefix)} if "video" in sample.groups else {}
    return replace(sample, subject=subject, groups={**sample.groups, **video})
