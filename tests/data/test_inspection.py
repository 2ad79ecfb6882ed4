import json
import shutil

import numpy as np
import pytest
from PIL import Image
from stand_ins import frames_of, samples_of, touch

from facepad.cli import main
from facepad.data import read_samples
from facepad.data.crops import CroppedFrame, CroppedSample
from facepad.data.duplicates import similar_groups
from facepad.data.shortcuts import find_shortcuts


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["data", *map(str, arguments)])
    return stop.value.code, *capsys.readouterr()


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    names = ["train/real/ann/a.png", "test/real/ann/small.jpg", "train/print/bo/b.png", "train/real/cy/same.png"]
    root = touch(tmp_path_factory.mktemp("faulty"), [*names, "test/print/di/wall.png", "test/print/di/[red]empty.jpg"])
    face = Image.fromarray(frames_of("ann", True)[0])
    face.save(root / names[0])
    face.resize((190, 190)).save(root / names[1], quality=85)
    face.transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(root / names[2])
    shutil.copy(root / names[2], root / names[3])
    Image.new("RGB", (100, 100), "tan").save(root / "test/print/di/wall.png")
    return root


def test_each_planted_fault_is_found(faulty, capsys):
    status, out, _ = run(capsys, "inspect", faulty, "--json")
    found = json.loads(out)
    assert status == 0
    assert found["counts"] == {"train": {"bona_fide": 2, "print": 1}, "eval": {"bona_fide": 1, "print": 2}}
    assert [row["path"][-9:] for row in found["unreadable"]] == ["empty.jpg"]
    assert [(row["path"][-8:], row["reason"]) for row in found["unusable"]] == [("wall.png", "no_face")]
    assert found["crossing_splits"] == [{"kind": "subject", "name": "ann", "splits": ["train", "eval"]}]
    assert [(group["kind"], group["spans"], len(group["paths"])) for group in found["duplicates"]] == [
        ("exact", ["labels", "subjects"], 2),
        ("near", ["splits"], 2),
    ]


def test_the_text_names_the_faults(faulty, capsys):
    _, out, _ = run(capsys, "inspect", faulty)
    for text in ("[red]empty.jpg", "subject ann: train, eval", "2 near across splits", "print, no_face: 1 (33.3%)"):
        assert text in out


def test_close_hashes_are_found_among_many():
    hashes = np.random.default_rng(0).integers(0, 2**16, (20_000, 16), dtype=np.uint16)
    hashes[-1] = hashes[5] ^ np.array([0b101] * 12 + [0] * 4, np.uint16)
    assert similar_groups(list(hashes)) == [[5, 19_999]]


def test_only_what_predicts_the_label_is_a_shortcut():
    items = []
    for number, sample in enumerate(samples_of([{"bona_fide": 120, "print": 30}])):
        sample.groups.update(camera=f"{number % 2}", serial=f"{number}", source=sample.category)
        width = (200 if sample.bona_fide else 100) + number % 50
        frame = CroppedFrame(0, None, (0, 0, width, width), True)
        items.append(CroppedSample(sample, frames=(frame,), sizes={"color": (640, 480)}))
    found = {shortcut.feature: shortcut for shortcut in find_shortcuts(items)}
    assert {feature for feature, shortcut in found.items() if shortcut.worrying} == {"face size", "source"}
    assert [found[feature].balanced_accuracy for feature in ("source", "serial")] == pytest.approx([1, 0.5])


def test_import_and_merge_commands(tmp_path, capsys):
    touch(tmp_path, ["oulu/Train_files/1_1_01_1.avi", "mlfp/real/01/a.avi"])
    status, _, err = run(capsys, "import", "oulu-npu", tmp_path / "oulu", "-o", tmp_path / "a.csv")
    assert status == 0
    assert "Missing: 4,949 files" in err
    _, out, _ = run(capsys, "import", "mlfp", tmp_path / "mlfp", "-o", tmp_path / "b.csv", "--json")
    assert json.loads(out)["samples"] == 1
    run(capsys, "merge", tmp_path / "a.csv", tmp_path / "b.csv", "-o", tmp_path / "both.csv")
    assert [sample.subject for sample in read_samples(tmp_path / "both.csv")] == ["oulu-npu/01", "mlfp/01"]
    assert run(capsys, "merge", tmp_path / "a.csv", "-o", tmp_path / "mlfp/real/01/a.avi")[0] == 2
