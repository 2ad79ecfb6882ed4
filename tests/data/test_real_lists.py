"""Importers and protocols against the datasets' real file names, with empty files in place of the videos."""

import csv
from collections import Counter
from pathlib import Path

import pytest
from stand_ins import touch

from facepad.data.importers import import_samples
from facepad.data.protocols import make_folds

SIDES = ("train", "dev", "eval")


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def stems(fold):
    return {(side, Path(sample.name).stem) for side in SIDES for sample in getattr(fold, side)}


@pytest.fixture(scope="module")
def wmca(shared_data, tmp_path_factory):
    root = tmp_path_factory.mktemp("wmca")
    touch(
        root,
        [f"preprocessed-face-station_CDIT/{row['path']}.hdf5" for row in rows(shared_data / "lists/wmca/videos.csv")],
    )
    return import_samples("wmca", root, root / "m.csv").samples


def test_wmca_has_the_counts_of_table_i(wmca):
    assert Counter(sample.split for sample in wmca) == {"train": 565, "dev": 557, "eval": 557}
    assert Counter(sample.category for sample in wmca) == {
        "bona_fide": 347, "glasses": 75, "print": 200, "replay": 348,
        "fake_head": 122, "rigid_mask": 137, "flexible_mask": 379, "paper_mask": 71,
    }  # fmt: skip


def test_wmca_protocols_match_idiaps_files_video_for_video(wmca, shared_data):
    named = {"grandtest": "grandtest", "UNKNOWN_2D": "unseen-2d", "UNKNOWN_3D": "unseen-3d"}
    folds = {file: make_folds(wmca, f"wmca-{name}")[0] for file, name in named.items()}
    for fold in make_folds(wmca, "wmca-leave-one-out"):
        folds[f"LOO_{fold.name.replace('_', '').replace('print', 'prints')}"] = fold
    assert len(folds) == 10
    for file, fold in folds.items():
        listed = csv.reader((shared_data / f"lists/wmca/PROTOCOL-{file}.csv").read_text().splitlines())
        assert stems(fold) == {(side, Path(path).name) for path, _, _, side in listed}, file


@pytest.mark.parametrize(
    ("name", "size"), [("replay-attack", 1200), ("msu-mfsd", 280), ("casia-fasd", 600), ("siw-m", 1328)]
)
def test_counts_and_sides(shared_data, tmp_path, name, size):
    listed = {row["path"]: row for row in rows(shared_data / "lists" / name / "videos.csv")}
    result = import_samples(name, touch(tmp_path, listed), tmp_path / "m.csv")
    assert (len(result.samples), result.missing) == (size, [])
    for sample in result.samples:
        if group := listed[Path(sample.name).relative_to(tmp_path).as_posix()].get("group"):
            assert sample.split == {"train": "train", "devel": "dev", "test": "eval"}[group]


def test_oulu_npu_protocols_match_video_for_video(shared_data, tmp_path):
    listed = rows(shared_data / "lists/oulu-npu/protocols.csv")
    samples = import_samples("oulu-npu", touch(tmp_path, {row["path"] for row in listed}), tmp_path / "m.csv").samples
    sides = {"train": "train", "dev": "dev", "devel": "dev", "eval": "eval", "test": "eval"}
    for number in range(1, 5):
        for phone, fold in enumerate(make_folds(samples, f"oulu-npu-{number}"), 1):
            name = f"Protocol_{number}" + f"_{phone}" * (number > 2)
            assert stems(fold) == {(sides[r["group"]], Path(r["path"]).stem) for r in listed if r["protocol"] == name}


def test_siw_mv2_protocols(shared_data, tmp_path):
    lists = shared_data / "lists/siw-mv2"
    touch(tmp_path, {f"{name}.mov" for path in lists.glob("*.txt") for name in path.read_text().split()})
    samples = import_samples("siw-mv2", tmp_path, tmp_path / "m.csv", lists=lists).samples
    (known,) = make_folds(samples, "siw-mv2-1")
    assert (len(known.train + known.dev), len(known.eval)) == (531 + 533, 265 + 362)
    assert len(make_folds(samples, "siw-mv2-2")) == 14
    assert [len(fold.eval) for fold in make_folds(samples, "siw-mv2-3")] == [142, 54, 55, 57, 44]
