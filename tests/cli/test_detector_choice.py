"""The card names a model's detector, so that no later command has to."""

import json
from pathlib import Path

import onnx
import pytest
from toys import jpeg, live, tint_model, write_captures

import facepad
from facepad.data import read_samples
from facepad.experiments import load_spec
from facepad.experiments.methods import methods_of
from facepad.experiments.plan import plan_runs
from facepad.faces import BlazeFace, Mtcnn, detectors

RELEASED = Path(__file__).parents[1] / "runtime" / "format-1" / "lbp-svm.onnx"
KINDS = {"blazeface": BlazeFace, "mtcnn": Mtcnn}


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    return write_captures(tmp_path_factory.mktemp("captures"))


def stored_card(file):
    entry, *_ = onnx.load(file).metadata_props
    return json.loads(entry.value)


def assert_uses(file, detector):
    (face,) = KINDS[detector]().detect(live())
    assert facepad.load(file).check(live(), color="rgb").box == tuple(map(round, face.box))


def assert_records(file, detector):
    card = stored_card(file)
    assert (card["format"], card["detector"]) == (2, detector)
    (licence,) = (line for line in card["licences"] if "detector" in line)
    assert licence.lower().startswith(f"face detector: {detector}")
    assert_uses(file, detector)


def test_a_card_without_a_detector_means_mtcnn():
    assert "detector" not in stored_card(RELEASED)
    assert_uses(RELEASED, "mtcnn")


@pytest.mark.parametrize(
    ("options", "detector"),
    [([], "blazeface"), (["--set", "detector=mtcnn"], "mtcnn"), (["--detector", "mtcnn"], "mtcnn")],
)
def test_training_records_its_detector(run, captures, tmp_path, options, detector):
    assert run("train", captures, "--recipe", "lbp-svm", "-o", tmp_path / "new.onnx", *options)[0] == 0
    assert_records(tmp_path / "new.onnx", detector)
    assert json.loads(run("info", tmp_path / "new.onnx", "--json")[1])["recipe"]["detector"] == detector


@pytest.mark.parametrize(("options", "detector"), [([], "mtcnn"), (["--detector", "blazeface"], "blazeface")])
def test_calibrating_a_released_model_gives_format_2(run, captures, tmp_path, options, detector):
    assert run("calibrate", RELEASED, captures, "-o", tmp_path / "new.onnx", *options)[0] == 0
    assert_records(tmp_path / "new.onnx", detector)


def test_a_yunet_model_holds_no_path_and_asks_for_the_file(run, captures, tmp_path, monkeypatch):
    monkeypatch.setattr(detectors, "YuNet", lambda file: Mtcnn())
    yunet, model, picture = tmp_path / "private-name.onnx", tmp_path / "new.onnx", tmp_path / "live.jpg"
    yunet.write_text("stands in for a YuNet graph")
    picture.write_bytes(jpeg(live()))
    assert run("train", captures, "--recipe", "lbp-svm", "--detector", yunet, "-o", model)[0] == 0
    assert b"private-name" not in model.read_bytes()
    assert "yunet" in run("info", model)[1]
    status, _, error = run("check", picture, "--model", model)
    assert status != 0 and "--detector FILE" in " ".join(error.split())
    assert facepad.load(model, detector=yunet).check(picture).score is not None


def test_the_contract_names_the_detector(run, tmp_path):
    tint_model(detector="blazeface").save(tmp_path / "tint.onnx")
    assert run("export", tmp_path / "tint.onnx", "-o", tmp_path / "out.onnx")[0] == 0
    (contract,) = tmp_path.glob("*.md")
    assert '"detector": "blazeface"' in contract.read_text()


@pytest.mark.parametrize("table", range(2, 8))
def test_the_first_papers_tables_keep_mtcnn(table):
    assert {method.recipe.detector for method in methods_of(load_spec(f"mccnn-table-{table}"))} == {"mtcnn"}


def test_an_experiment_follows_each_recipe_unless_told_otherwise(captures, tmp_path):
    (tmp_path / "spec.toml").write_text('recipes = ["lbp-svm", "mc-lbp-svm"]\nprotocols = ["grandtest"]')
    spec, samples = load_spec(tmp_path / "spec.toml"), read_samples(captures)
    own, told = plan_runs(spec, samples), plan_runs(spec, samples, detector="mtcnn")
    assert [run.detector for run in own + told] == ["blazeface", "mtcnn", "mtcnn", "mtcnn"]
    assert own[0].name != told[0].name and own[1].name == told[1].name
