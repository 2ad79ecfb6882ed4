from collections import Counter

import cv2
import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from facepad.cli import main
from facepad.data import read_samples
from facepad.data.simulation import simulate
from facepad.data.simulation.instruments import INSTRUMENTS
from facepad.errors import InputError, LimitError
from facepad.faces import Cropper, Cropping, Mtcnn
from facepad.media import Frame
from facepad.vocabulary import CHANNELS

WMCA = {"print", "replay", "glasses", "fake_head", "rigid_mask", "flexible_mask", "paper_mask"}
MIDDLE = np.s_[28:100, 38:90]


def planes(sample):
    return {channel: np.asarray(Image.open(path)) for channel, path in sample.files.items()}


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    return read_samples(simulate(tmp_path_factory.mktemp("simulated"), subjects=12, captures=7, seed=0))


@pytest.fixture(scope="module")
def detector():
    return Mtcnn(1)


def medians(samples, category, channel):
    return np.array([np.median(planes(one)[channel][MIDDLE]) for one in samples if one.category == category])


def test_manifest_lists_every_category_for_every_subject_as_simulated(samples):
    assert set(INSTRUMENTS) == WMCA
    assert Counter(sample.category for sample in samples) == {"bona_fide": 84} | dict.fromkeys(WMCA, 12)
    assert len({(sample.subject, sample.category) for sample in samples}) == 12 * 8
    assert all(sample.aligned and sample.groups == {"simulated": "yes"} for sample in samples)
    assert len({sample.files["color"].read_bytes() for sample in samples}) == len(samples)
    assert {channel: (plane.shape, plane.dtype) for channel, plane in planes(samples[0]).items()} == {
        "color": ((128, 128, 3), np.uint8)
    } | dict.fromkeys(["depth", "infrared", "thermal"], ((128, 128), np.uint16))


def test_crops_are_in_lightcnn_geometry(samples, detector):
    found = []
    for sample in samples[::7]:
        padded = cv2.copyMakeBorder(planes(sample)["color"], *[32] * 4, cv2.BORDER_REPLICATE)
        landmarks = detector.detect(padded)[0].landmarks - 32
        found.append([landmarks[:2].mean(axis=0), landmarks[3:].mean(axis=0)])
    assert np.median(found, axis=0) == pytest.approx(np.array([[64, 40], [64, 88]]), abs=3)


def test_temperatures_are_physical(samples):
    live, paper, heads, silicone = (
        medians(samples, category, "thermal") / 100 - 273.15
        for category in ("bona_fide", "print", "fake_head", "flexible_mask")
    )
    assert 31 < np.median(live) < 35
    assert max(np.median(paper), np.median(heads)) < 28
    assert silicone.min() < live.min() < silicone.max()


def test_screens_are_dark_in_infrared(samples):
    assert medians(samples, "replay", "infrared").max() < medians(samples, "bona_fide", "infrared").min()


def test_noses_stand_out_of_faces_and_casts_but_not_out_of_screens(samples):
    def nose(sample):
        depth = np.ma.masked_equal(planes(sample)["depth"], 0)
        return depth[60:72, np.r_[34:42, 86:94]].mean() - depth[60:72, 60:68].mean()

    height = {kind: np.median([nose(one) for one in samples if one.category == kind]) for kind in [*WMCA, "bona_fide"]}
    assert all(15 < height[kind] < 35 for kind in ("bona_fide", "fake_head", "rigid_mask", "flexible_mask"))
    assert abs(height["replay"]) < 2


def test_each_channel_tells_some_attack_and_none_tells_all(samples, detector):
    cropper = Cropper(Cropping(channels=CHANNELS, size=16), detector, aligned=True)
    crops = np.stack([cropper.crop(Frame(planes(sample))).pixels[0] for sample in samples])
    category = np.array([sample.category for sample in samples])
    live, subjects = category == "bona_fide", [sample.subject for sample in samples]
    for channel in np.split(crops, [3, 4, 5], axis=-1):
        classifier = make_pipeline(StandardScaler(), SVC(C=10))
        features = channel.reshape(len(samples), -1)
        scores = cross_val_predict(
            classifier, features, live, groups=subjects, cv=GroupKFold(4), method="decision_function"
        )
        areas = [roc_auc_score(live[rows], scores[rows]) for rows in (live | (category == kind) for kind in WMCA)]
        assert min(areas) < 0.95
        assert max(areas) > 0.7


def test_every_scene_has_one_face_that_passes_the_quality_checks(tmp_path, detector):
    scenes = read_samples(simulate(tmp_path, subjects=6, captures=2, seed=0, scenes=True))
    assert Counter(scene.category for scene in scenes) == {"bona_fide": 12, "print": 6, "replay": 6}
    for scene in scenes:
        frame = Frame(planes(scene))
        assert {channel: plane.shape for channel, plane in frame.planes.items()} == {"color": (240, 320, 3)}
        assert not scene.aligned
        assert Cropper(Cropping(), detector).crop(frame).reason is None


def test_seed_decides_everything_and_a_larger_set_extends_a_smaller(tmp_path):
    small, again, large, other = (
        contents(simulate(tmp_path / str(run), subjects=subjects, captures=1, seed=seed).parent)
        for run, (subjects, seed) in enumerate([(1, 5), (1, 5), (2, 5), (1, 6)])
    )
    assert small == again
    assert [name.name for name in small if small[name] != large[name]] == ["manifest.csv"]
    assert not set(small.values()) & set(other.values())


def test_its_own_files_are_replaced_and_others_are_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    simulate(tmp_path, subjects=1, captures=2)
    scenes = read_samples(simulate(tmp_path, subjects=1, captures=1, scenes=True))
    assert [planes(scene)["color"].shape for scene in scenes] == [(240, 320, 3)] * 2
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("change", ["picture", "manifest", "added row", "added column"])
def test_nothing_is_written_when_a_file_in_the_way_is_not_its_own(tmp_path, change):
    manifest = simulate(tmp_path, subjects=1, captures=1)
    header, *rows = manifest.read_text().splitlines()
    if change == "picture":
        Image.new("L", (8, 8)).save(read_samples(manifest)[-1].files["depth"])
    else:
        lines = {
            "manifest": ["path,label", "me.jpg,live"],
            "added row": [header, *rows, "me.jpg,,,,live"],
            "added column": [f"{header},split", *(f"{row},eval" for row in rows)],
        }
        manifest.write_text("\n".join(lines[change]))
    before = contents(tmp_path)
    with pytest.raises(InputError, match="another folder"):
        simulate(tmp_path, subjects=2, captures=2)
    assert contents(tmp_path) == before


def test_impossible_sizes_are_refused(tmp_path):
    with pytest.raises(InputError, match="at least 1"):
        simulate(tmp_path, subjects=0)
    with pytest.raises(LimitError, match="limit"):
        simulate(tmp_path, subjects=10**9)


def test_command_writes_a_readable_set(tmp_path, capsys):
    with pytest.raises(SystemExit) as stop:
        main(["data", "simulate", "-o", str(tmp_path), "--subjects", "1", "--captures", "2", "--seed", "7"])
    assert stop.value.code == 0
    assert "4 simulated captures" in capsys.readouterr().err
    assert [sample.subject for sample in read_samples(tmp_path)] == ["sim7-000"] * 4
