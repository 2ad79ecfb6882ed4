from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stand_ins import samples_of

from facepad.data import read_samples, split_samples
from facepad.errors import InputError

people = st.lists(
    st.dictionaries(st.sampled_from(["bona_fide", "print", "replay", "mask"]), st.integers(1, 40), min_size=1),
    min_size=1,
    max_size=9,
)
EVEN = {"bona_fide": 2, "print": 2}


def names(samples):
    return sorted(sample.name for sample in samples)


@given(people, st.integers(0, 99))
def test_a_split_is_a_partition_by_subject_with_both_classes_whenever_one_exists(counts, seed):
    samples = samples_of(counts)
    holders = Counter(bona_fide for bona_fide, _ in {(sample.bona_fide, sample.subject) for sample in samples})
    if holders[True] < 2 or holders[False] == 1:
        with pytest.raises(InputError, match="Add "):
            split_samples(samples, seed)
        return
    split = split_samples(samples, seed)
    assert names(split.train + split.dev) == names(samples)
    assert not {sample.subject for sample in split.train} & {sample.subject for sample in split.dev}
    assert {sample.bona_fide for sample in split.train} == {sample.bona_fide for sample in split.dev} == set(holders)
    assert names(split_samples(samples[::-1], seed).dev) == names(split.dev)


@pytest.mark.parametrize("seed", range(5))
def test_dev_gets_its_share_of_subjects_that_differ_greatly(seed):
    large = [{"bona_fide": 80, "replay": 100}] * 6 + [{"bona_fide": 25, "replay": 25}] * 5
    samples = samples_of(large + [{"print": 40}] * 8 + [{"bona_fide": 2}] * 90 + [{"mask": 3}] * 2 + [{"makeup": 9}])
    total, dev = (Counter(sample.category for sample in part) for part in (samples, split_samples(samples, seed).dev))
    assert 0.19 <= dev["bona_fide"] / total["bona_fide"] <= 0.26
    assert 0.19 <= (dev.total() - dev["bona_fide"]) / (total.total() - total["bona_fide"]) <= 0.26
    assert set(dev) == {"bona_fide", "print", "replay", "mask"}
    assert dev["mask"] == 3


def test_real_captures_are_split_near_the_share(shared_data):
    samples = read_samples(shared_data / "captures")
    total, dev = (Counter(sample.category for sample in part) for part in (samples, split_samples(samples).dev))
    assert all(0.18 < dev[category] / count < 0.27 for category, count in total.items())


def test_the_seed_changes_the_split():
    samples = samples_of([EVEN] * 20)
    assert len({tuple(names(split_samples(samples, seed).dev)) for seed in range(4)}) == 4


def test_without_subjects_the_description_names_the_risk():
    samples = samples_of([EVEN] * 5)
    assert "both sides" not in split_samples(samples).description
    description = split_samples([replace(sample, subject="") for sample in samples]).description
    assert "by file" in description
    assert "both sides" in description


def test_frames_of_one_video_stay_together():
    frames = [replace(sample, subject="", groups={"video": sample.subject}) for sample in samples_of([EVEN] * 9)]
    split = split_samples(frames)
    assert not {sample.groups["video"] for sample in split.train} & {sample.groups["video"] for sample in split.dev}
    assert "by video" in split.description


def test_a_stated_split_is_kept_and_a_missing_dev_is_carved_from_train():
    samples = [replace(s, split="eval" if s.subject == "0" else "train") for s in samples_of([EVEN] * 6)]
    samples[0] = replace(samples[0], split="")
    split = split_samples(samples)
    assert names(split.eval) == names(samples[:4])
    assert (len(split.train), len(split.dev)) == (16, 4)


def test_leaks_are_refused():
    samples = [replace(s, split="dev" if s.subject == "0" else "train") for s in samples_of([EVEN] * 3)]
    ann = [
        replace(samples[0], subject="Ann", files={"color": Path("x")}),
        replace(samples[4], subject="ann", files={"color": Path("y")}),
    ]
    with pytest.raises(InputError, match="subject ann is in train and dev"):
        split_samples(samples + ann)
    with pytest.raises(InputError, match=r"file .* is in train and eval"):
        split_samples([*samples, replace(samples[4], subject="other", split="eval")])


def test_a_stated_dev_needs_both_classes():
    samples = [replace(s, split="dev" if s.subject == "0" else "train") for s in samples_of([{"bona_fide": 1}, EVEN])]
    with pytest.raises(InputError, match="dev has none"):
        split_samples(samples)
