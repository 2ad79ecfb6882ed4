import json
from collections import Counter
from itertools import product

import h5py
import numpy as np
import pytest
import stand_ins
from PIL import Image
from stand_ins import touch

from facepad.data import read_registration, read_samples, split_samples
from facepad.data.importers import import_samples
from facepad.data.protocols import make_folds
from facepad.errors import InputError
from facepad.media import open_recording


@pytest.fixture
def imported(tmp_path):
    def run(name, files=(), **options):
        result = import_samples(name, touch(tmp_path / "root", files), tmp_path / "m.csv", **options)
        assert [s.name for s in read_samples(tmp_path / "m.csv")] == [s.name for s in result.samples]
        return result

    return run


def classes(samples):
    return sum(sample.bona_fide for sample in samples), sum(not sample.bona_fide for sample in samples)


def test_wmca_takes_colour_from_the_rgb_tree_and_the_rest_from_cdit(tmp_path):
    samples = read_samples(stand_ins.wmca(tmp_path, clients=(2,)))
    sample = samples[0]
    frame = next(open_recording(sample.files).frames)
    assert (sample.aligned, sample.split, sample.subject, sample.groups["dataset"]) == (True, "train", "002", "wmca")
    np.testing.assert_array_equal(
        frame.planes["color"], stand_ins.frames_of("002_01_000_0_00", True)[0, 40:168, 48:176]
    )
    np.testing.assert_array_equal(frame.planes["infrared"], (255 - frame.planes["thermal"]) // 2)
    assert len({sample.category for sample in samples}) == 8


def test_wmca_with_gaps_wigs_and_other_folders(imported):
    cdit, rgb = "preprocessed-face-station_CDIT/01.02.18", "preprocessed-face-station_RGB/01.02.18"
    names = [f"{cdit}/001_01_000_0_00", f"{rgb}/001_01_000_0_00", f"{cdit}/001_01_002_1_02", f"{rgb}/001_01_002_3_05"]
    result = imported("WMCA", [f"{name}.hdf5" for name in [*names, f"{cdit}/001_01_000_1_08"]])
    assert [(s.category, "_RGB" in s.name) for s in result.samples] == [("bona_fide", True), ("rigid_mask", False)]
    assert sorted(result.missing) == ["001_01_002_1_02 in the RGB tree", "001_01_002_3_05 in the CDIT tree"]
    assert ["wigs" in reason for reason in result.skipped] == [True]


def test_raw_wmca_is_registered_by_its_own_markers_or_by_those_of_its_day(imported, tmp_path):
    square = np.array([[0, 0], [10, 0], [0, 10], [10, 10]])
    streams = ("intelsr300_bgr", "intelsr300_depth", "intelsr300_ir", "seek_ir")
    names = ["16.04.18/001_01_000_0_00.h5", "17.04.18/002_01_000_0_00.h5", "18.04.18/003_01_000_0_00.hdf5"]
    for name in names:
        with h5py.File(touch(tmp_path / "root", [name]) / name, "w") as file:
            for stream in streams:
                file[stream] = np.zeros((2, 8, 8, 3) if stream == streams[0] else (2, 8, 8), np.uint8)
                if name == names[0]:
                    file[stream].attrs["markers"] = square * (2 if stream == streams[0] else 1)
    assert ["--markers" in reason for reason in imported("wmca-raw").skipped] == [True, True]
    rows = [
        f"{period},{stream},{marker},{x},{y}"
        for period, zoom in (("to_2018-04-17", 3), ("from_2018-04-18", 4))
        for stream in ("color", "depth", "infrared", "thermal")
        for marker, (x, y) in enumerate(square * (zoom if stream == "color" else 1))
    ]
    (tmp_path / "markers.csv").write_text("\n".join(["period,stream,marker,x,y", *rows]))
    samples = imported("wmca-raw", markers=tmp_path / "markers.csv").samples
    assert [read_registration(s.registration)["thermal"][0, 0] for s in samples] == pytest.approx([2, 3, 4])


def test_replay_attack(imported):
    sides = ["train"] * 15 + ["devel"] * 15 + ["test"] * 20
    names = [name for client, side in enumerate(sides, 1) for name in stand_ins.replay_attack_names(side, client)]
    result = imported("replay-attack", [*names, "enroll/test/client031_session01_webcam_enroll_adverse.mov"])
    (fold,) = make_folds(result.samples, "replay-attack")
    assert [classes(part) for part in (fold.train, fold.dev, fold.eval)] == [(60, 300), (60, 300), (80, 400)]
    assert Counter(sample.category for sample in result.samples) == {"bona_fide": 200, "print": 200, "replay": 800}
    assert (len(result.skipped), result.notes) == (1, [])


def test_msu_mfsd_reports_what_is_missing(imported):
    result = imported("msu-mfsd", [name for client in range(2, 56) for name in stand_ins.msu_mfsd_names(client)])
    assert Counter(sample.split for sample in result.samples) == {"train": 120, "eval": 152}
    assert ["client001" in name for name in result.missing] == [True] * 8
    assert "280" in result.notes[0]


def test_oulu_npu_protocols_have_the_published_sizes(imported):
    folders = ["Train"] * 20 + ["Dev"] * 15 + ["Test"] * 20
    numbers = product(range(1, 7), range(1, 4), range(1, 56), range(1, 6))
    samples = imported("oulu-npu", [f"{folders[u - 1]}_files/{p}_{s}_{u:02}_{a}.avi" for p, s, u, a in numbers]).samples
    assert len(samples) == 4950
    expected = {
        1: [[(240, 960), (180, 720), (120, 480)]],
        2: [[(360, 720), (270, 540), (360, 720)]],
        3: [[(300, 1200), (225, 900), (60, 240)]] * 6,
        4: [[(200, 400), (150, 300), (20, 40)]] * 6,
    }
    for number, sizes in expected.items():
        folds = make_folds(samples, f"oulu-npu-{number}")
        assert [[classes(part) for part in (fold.train, fold.dev, fold.eval)] for fold in folds] == sizes


def test_casia_fasd_numbers_its_test_subjects_afresh(imported):
    videos = [*"12345678", "HR_1", "HR_2", "HR_3", "HR_4"]
    folders = [f"{side}_release/{n + 1}" for side, count in (("train", 20), ("test", 30)) for n in range(count)]
    result = imported("casia-fasd", [f"{folder}/{video}.avi" for folder, video in product(folders, videos)])
    assert (len(result.samples), len(split_samples(result.samples).eval), result.missing) == (600, 360, [])
    found = {s.files["color"].stem: (s.category, s.groups["quality"]) for s in result.samples}
    assert [found[name] for name in ("2", "3", "HR_3", "8")] == [
        ("bona_fide", "low"),
        ("warped_photo", "normal"),
        ("cut_photo", "high"),
        ("replay", "low"),
    ]


def test_siw_mv2_reads_the_users_lists(imported, tmp_path):
    lists = {
        "trainlist_live": "Live_1 Live_2",
        "trainlist_all": "Paper_1 Paper_1 Paper_2 Mask_Paper_1 Mask_Paper_2",
        "testlist_live": "Live_3 Live_99",
        "testlist_all": "Paper_3",
    }
    for name, videos in lists.items():
        (touch(tmp_path, [f"lists/{name}.txt"]) / f"lists/{name}.txt").write_text(videos.replace(" ", "\r\n"))
    files = [f"Spoof/x/{prefix}_{n}.mov" for prefix, n in product(("Paper", "Mask_Paper"), "123")]
    files += [f"Live/Live_{n}.mp4" for n in "1234"]
    with pytest.raises(InputError, match="--lists"):
        make_folds(imported("siw-mv2", files).samples, "siw-mv2-1")
    result = imported("siw-mv2", lists=tmp_path / "lists")
    assert result.missing == ["live_99"]
    (known,) = make_folds(result.samples, "siw-mv2-1")
    assert (classes(known.train + known.dev), classes(known.eval)) == ((2, 4), (1, 1))
    unknown = make_folds(result.samples, "siw-mv2-2")
    assert [(fold.name, classes(fold.eval)) for fold in unknown] == [("paper_mask", (1, 3)), ("print", (1, 3))]


def test_casia_surf_label_1_is_bona_fide(imported, tmp_path):
    rows = {
        "train_list.txt": [
            ([f"Training/real_part/S1/real.rssdk/{kind}/1.jpg" for kind in ("color", "depth", "ir")], 1)
        ],
        "val_private_list.txt": [([f"Val/0000/{n}-{kind}.jpg" for kind in ("color", "depth", "ir")], 0) for n in "01"],
    }
    for name, lines in rows.items():
        touch(tmp_path / "root", lines[0][0])
        (tmp_path / "root" / name).write_text("\n".join(f"{' '.join(paths)} {label}" for paths, label in lines))
    result = imported("casia-surf")
    assert [(s.category, s.subject, s.split) for s in result.samples] == [
        ("bona_fide", "S1", "train"),
        ("print", "", "dev"),
    ]
    assert result.samples[1].files["infrared"].name == "0-ir.jpg"
    assert len(result.missing) == 4


def test_celeba_spoof_scales_and_clips_its_boxes(imported, tmp_path):
    boxes = {"Data/train/7/live/1": "10 20 100 300 0.99", "Data/test/8/spoof/2": "broken", "Data/test/7/live/3": ""}
    root = touch(tmp_path / "root", [*(f"{name}.png" for name in boxes), "metas/intra_test/test_label.json"])
    for name, box in boxes.items():
        Image.new("RGB", (448, 112)).save(root / f"{name}.png")
        (root / f"{name}_BB.txt").write_text(box)
    labels = {f"Data/test/8/spoof/{n}.png": [0] * 40 + [9, 1, 2, 1] for n in (2, 4)}
    (root / "metas/intra_test/test_label.json").write_text(json.dumps(labels))
    result = imported("celeba-spoof")
    assert [(s.category, s.box) for s in result.samples] == [("phone_screen", None), ("bona_fide", (20, 10, 200, 102))]
    assert result.missing == ["test/8/spoof/4.png"]
    assert ["in train too" in reason for reason in result.skipped] == [True]


def test_nuaa_shares_subjects_only_in_its_own_protocol_which_says_so(imported):
    numbers = product(("ClientRaw", "ImposterRaw", "ClientFace"), range(1, 6), (1, 2, 3))
    samples = imported("nuaa", [f"{top}/{n:04}/{n:04}_00_00_{take:02}_0.jpg" for top, n, take in numbers]).samples
    split = split_samples(samples)
    assert not {sample.subject for sample in split.train} & {sample.subject for sample in split.dev}
    (fold,) = make_folds(samples, "nuaa")
    assert [classes(part) for part in (fold.train, fold.dev, fold.eval)] == [(8, 8), (2, 2), (5, 5)]
    assert "in eval too" in fold.note


def test_mistakes_are_named(imported, tmp_path):
    with pytest.raises(InputError, match="Choose one of"):
        imported("wcma")
    with pytest.raises(InputError, match=r"such as Train_files/1_1_01_1\.avi"):
        imported("oulu-npu", ["holiday.avi"])
    with pytest.raises(InputError, match="no use for --lists"):
        imported("nuaa", lists=tmp_path)
    assert not (tmp_path / "m.csv").exists()
