"""Whatever is typed, the parsers give a result or an InputError, and nothing unclear is bona fide."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stand_ins import samples_of, touch

from facepad.data import read_registration, read_samples
from facepad.data.protocols import PROTOCOL_NAMES, make_folds
from facepad.errors import InputError

COLUMNS = ["depth", "attack_type", "subject", "split", "aligned", "box", "registration", "camera", ""]
WORDS = ["", "a.jpg", "b.jpg", "real", "reel", "print", "0", "-1", "test", "yes", "1 2 3 4", "1e999 1 1 1", "..", '"']
cells = st.sampled_from(WORDS) | st.text(st.characters(codec="utf-8", exclude_characters="/\\"), max_size=6)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return touch(tmp_path_factory.mktemp("fuzz"), ["a.jpg", "b.jpg"])


@given(st.sampled_from(["real", "print", "reel"]), st.dictionaries(st.sampled_from(COLUMNS), cells, max_size=3))
def test_manifests(folder, label, row):
    text = f"{','.join(['path', 'label', *row])}\n{','.join(['a.jpg', label, *row.values()])}"
    (folder / "m.csv").write_text(text, encoding="utf-8")
    with suppress(InputError):
        assert read_samples(folder / "m.csv")[0].bona_fide == (label == "real")


@given(st.lists(st.lists(st.integers(0, 3) | st.floats(), min_size=4, max_size=4), max_size=6))
def test_point_pairs(folder, rows):
    lines = [f"depth,{','.join(map(str, row))}" for row in rows]
    (folder / "rig.csv").write_text("\n".join(["channel,x,y,reference_x,reference_y", *lines]))
    with suppress(InputError):
        assert np.isfinite(np.linalg.inv(read_registration(folder / "rig.csv")["depth"])).all()


names = st.sampled_from(["real", "spoof", "print", "reel", "ann", "train", "test", "videos", "depth", "mask"])


@given(st.lists(st.lists(names, max_size=4), min_size=1, max_size=4))
def test_folders(tmp_path_factory, trees):
    root = touch(tmp_path_factory.mktemp("tree"), ["/".join([*folders, "a.jpg"]) for folders in trees])
    with suppress(InputError):
        for sample in read_samples(root):
            assert all(sample.bona_fide == ("real" in file.relative_to(root).parts) for file in sample.files.values())


KINDS = ["grandtest", "unseen-attack", "leave-one-attack-out", "leave-one-group-out", "k-fold", "cross-database"]
KEYS = ["attacks", "by", "column", "groups", "k", "train", "eval", "where", "dev_share"]
scalars = st.sampled_from(["print", "subject", "video", "2d", "0", "", 0, 2, 0.5, True])
values = scalars | st.lists(scalars, max_size=2) | st.dictionaries(st.sampled_from(["subject", "x"]), scalars)
tables = st.builds(dict, st.dictionaries(st.sampled_from(KEYS), values, max_size=2), kind=st.sampled_from(KINDS))


@given(tables | st.sampled_from(PROTOCOL_NAMES) | values, st.integers(0, 6))
def test_protocols(protocol, subjects):
    with suppress(InputError):
        folds = make_folds(samples_of([{"bona_fide": 1, "print": 1, "mask": 1}] * subjects), protocol)
        assert folds
        assert all(fold.train and fold.dev and fold.eval for fold in folds)
