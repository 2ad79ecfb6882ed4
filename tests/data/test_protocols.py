from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stand_ins import SIW_M_ATTACKS, samples_of, touch

from facepad.data import merge_samples
from facepad.data.importers import import_samples
from facepad.data.protocols import make_folds
from facepad.errors import InputError

EVERYTHING = {"bona_fide": 2, "print": 1, "replay": 1, "paper_mask": 1, "silicone_mask": 1}
PEOPLE = samples_of([EVERYTHING] * 12)


def values(samples, column):
    return {sample.value(column) for sample in samples} - {""}


def counts(samples):
    return Counter(sample.category for sample in samples)


def grouped(samples, column, value_of):
    return [replace(sample, groups={column: str(value_of(sample))}) for sample in samples]


@given(
    st.lists(
        st.dictionaries(st.sampled_from(list(EVERYTHING)), st.integers(1, 4), min_size=3), min_size=6, max_size=12
    ),
    st.sampled_from(
        [
            "grandtest",
            "leave-one-attack-out",
            "unseen-3d",
            {"kind": "k-fold", "k": 3},
            {"kind": "leave-one-group-out", "column": "camera"},
        ]
    ),
    st.integers(0, 9),
)
def test_no_fold_shares_a_subject(people, protocol, seed):
    samples = grouped(samples_of(people), "camera", lambda sample: int(sample.name[-1]) % 2)
    folds = []
    with suppress(InputError):
        folds = make_folds(samples, protocol, seed)
    for fold in folds:
        sets = (fold.train, fold.dev, fold.eval)
        assert all(not values(a, "subject") & values(b, "subject") for a, b in combinations(sets, 2))
        assert max(Counter(sample.name for members in sets for sample in members).values()) == 1


@pytest.mark.parametrize(
    ("attacks", "held"),
    [
        ("2D", {"print", "replay"}),
        ("mask", {"paper_mask", "silicone_mask"}),
        (["Paper mask", "print"], {"paper_mask", "print"}),
    ],
)
def test_unseen_attacks_are_in_eval_alone(attacks, held):
    (fold,) = make_folds(PEOPLE, {"kind": "unseen-attack", "attacks": attacks})
    assert set(counts(fold.eval)) == {"bona_fide", *held}
    assert set(counts(fold.train)) == set(counts(fold.dev)) == set(EVERYTHING) - held


def test_an_attack_of_one_subject_can_be_left_out():
    samples = samples_of([{"bona_fide": 1, "print": 1}] * 7 + [{"bona_fide": 1, "print": 1, "mask": 2}])
    (fold,) = make_folds(samples, "unseen-3d")
    assert counts(fold.eval)["mask"] == 2


@pytest.mark.parametrize(("protocol", "trained"), [("unseen-3d", "print"), ("unseen-2d", "mask")])
def test_glasses_give_away_neither_dimension(protocol, trained):
    (fold,) = make_folds(samples_of([{"bona_fide": 1, "print": 1, "mask": 1, "glasses": 1}] * 8), protocol)
    assert set(counts(fold.train + fold.dev)) == {"bona_fide", trained}
    assert "glasses" not in counts(fold.eval) and "glasses" in fold.note


def test_families_are_left_out_together():
    folds = make_folds(PEOPLE, {"kind": "leave-one-attack-out", "by": "family"})
    assert [fold.name for fold in folds] == ["mask", "print", "replay"]


def test_named_groups_are_left_out_whole():
    samples = grouped(PEOPLE, "site", lambda sample: int(sample.subject) // 3)
    folds = make_folds(samples, {"kind": "leave-one-group-out", "column": "Site", "groups": {"a": [0, 1], "b": "3"}})
    assert [(fold.name, len(fold.eval), values(fold.train + fold.dev, "site")) for fold in folds] == [
        ("a", 36, {"2", "3"}),
        ("b", 18, {"0", "1", "2"}),
    ]


def test_a_camera_that_filmed_everyone_is_tested_on_other_people():
    samples = grouped(samples_of([{"bona_fide": 2, "print": 2}] * 8), "camera", lambda sample: sample.name[-1])
    fold = make_folds(samples, {"kind": "leave-one-group-out", "column": "camera"})[0]
    assert (values(fold.eval, "camera"), values(fold.train + fold.dev, "camera")) == ({"0"}, {"1"})
    assert (len(fold.eval), len(fold.train + fold.dev)) == (4, 12)


@pytest.mark.parametrize("by", ["subject", "video"])
def test_k_fold_tests_each_sample_once_in_equal_folds(by):
    folds = make_folds(PEOPLE, {"kind": "k-fold", "k": 3, "by": by})
    assert sorted(sample.name for fold in folds for sample in fold.eval) == sorted(sample.name for sample in PEOPLE)
    assert all(counts(fold.eval) == {kind: 4 * count for kind, count in EVERYTHING.items()} for fold in folds)
    assert ("both sides" in folds[0].note) == (by == "video")


def test_cross_database():
    samples = grouped(PEOPLE, "dataset", lambda sample: "a" if int(sample.subject) < 8 else "b")
    own, other = make_folds(samples, {"kind": "cross-database", "train": "a", "eval": ["a", "b"]})
    assert (own.train, own.dev) == (other.train, other.dev)
    assert values(own.train + own.dev + own.eval, "dataset") == {"a"}
    assert (other.name, other.eval) == ("a-to-b", samples[48:])


def test_choosing_attacks_keeps_bona_fide():
    (fold,) = make_folds(PEOPLE, {"kind": "grandtest", "where": {"attack_type": "print"}})
    assert counts(fold.train + fold.dev + fold.eval) == {"bona_fide": 24, "print": 12}


@pytest.mark.parametrize(
    ("protocol", "cause"),
    [
        ("wmca-grantest", "wmca-grandtest"),
        ({"kind": "k-fold", "folds": 3}, "folds"),
        ({"kind": "k-fold", "k": 13}, "Lower k"),
        ({"kind": "unseen-attack", "attacks": "makeup"}, "The types are"),
        ({"kind": "leave-one-group-out", "column": "camera"}, "no column 'camera'"),
        ({"kind": "grandtest", "where": {"subject": "99"}}, "No sample has"),
        ("mixnet-intra", "data merge"),
        ("oulu-npu-1", "data import oulu-npu"),
    ],
)
def test_mistakes_are_named(protocol, cause):
    with pytest.raises(InputError, match=cause):
        make_folds(PEOPLE, protocol)


def test_mlfp_says_that_its_split_is_ours():
    (fold,) = make_folds(samples_of([{"bona_fide": 2, "print": 3, "mask": 7}] * 10), "mlfp-unseen-mask")
    assert (set(counts(fold.train)), set(counts(fold.eval))) == ({"bona_fide", "print"}, {"bona_fide", "mask"})
    assert len(values(fold.dev, "subject")) == 1
    assert "ours differs" in fold.note


@pytest.fixture(scope="module")
def siw_m_and_smad(tmp_path_factory):
    root = tmp_path_factory.mktemp("datasets")
    sizes = (99, 118, 72, 27, 88, 17, 40, 23, 61, 50, 160, 127, 86)
    touch(
        root / "siw-m",
        [f"{prefix}_{n}.mov" for prefix, size in zip(SIW_M_ATTACKS, sizes, strict=True) for n in range(size)],
    )
    touch(root / "siw-m", [f"Live/{'Train' if n < 529 else 'Test'}/Live_{n}.mov" for n in range(660)])
    touch(root / "smad", [f"{kind}/{n}.mp4" for kind in ("real", "silicone_mask") for n in range(65)])
    return merge_samples(import_samples(name, root / name, root / f"{name}.csv").samples for name in ("siw-m", "smad"))


def test_siw_m_tests_every_video_of_the_left_out_type(siw_m_and_smad):
    folds = {fold.name: fold for fold in make_folds(siw_m_and_smad, "siw-m-leave-one-out")}
    fold = folds["silicone_mask"]
    assert len(folds) == 13
    assert counts(fold.eval) == {"bona_fide": 131, "silicone_mask": 27}
    assert len(fold.train + fold.dev) == 529 + 968 - 27
    assert len(fold.dev) == pytest.approx(0.05 * 1470, abs=4)


def test_mixnet_has_the_counts_of_its_tables_ii_and_iii(siw_m_and_smad):
    intra, cross = (make_folds(siw_m_and_smad, name, 1) for name in ("mixnet-intra", "mixnet-cross-unseen"))
    tested = counts(sample for fold in intra for sample in fold.eval)
    assert tested == {"bona_fide": 65 + 217, "print": 104, "replay": 99, "silicone_mask": 65}
    for first, second in zip(intra, cross, strict=True):
        assert all(abs(count - tested[kind] / 3) < 1.5 for kind, count in counts(first.eval).items())
        assert (first.train, first.dev) == (second.train, second.dev)
        assert sorted(counts(second.eval).values()) == [17, 27, 40, 72, 88, 131]
        assert "ours differ" in second.note
