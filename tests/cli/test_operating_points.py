import json
from pathlib import Path

import numpy as np
import pytest
from toys import jpeg, live, tint_model, write_captures

import facepad
from facepad.evaluation import card_at
from facepad.metrics import Rule, Scores

RELEASED = Path(__file__).parents[1] / "runtime" / "format-1"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A model whose threshold lies just under the portrait's score, and whose strict point lies above it."""
    monkeypatch.chdir(tmp_path)
    Path("live.jpg").write_bytes(jpeg(live()))
    model = tint_model(gain=0.02)
    score = model.check("live.jpg").score
    bona_fide = np.arange(200) < 100
    held_out = Scores(score - 0.021 + np.r_[-10:90, -110:-10] / 250, bona_fide, np.where(bona_fide, "", "replay"))
    model.revised(card_at(model.card, held_out, Rule("bpcer", 0.1), "strangers")).save("m.onnx")


def test_a_point_changes_the_verdict_and_not_the_file(run):
    before = Path("m.onnx").read_bytes()
    assert run("check", "live.jpg", "-m", "m.onnx", "--at", "balanced")[0] == 0
    assert run("check", "live.jpg", "-m", "m.onnx", "--at", "strict")[0] == 1
    assert "rejected from 10.0% to 19.0%" in facepad.load("m.onnx", at="strict").card.calibration.warnings[0]
    assert run("check", "live.jpg", "-m", "m.onnx", "--at", "threshold=0.999")[0] == 1
    assert run("check", "live.jpg", "-m", "m.onnx", "--at", "eer")[0] == 2
    assert Path("m.onnx").read_bytes() == before


def test_a_model_loaded_at_a_point_is_saved_at_it():
    facepad.load("m.onnx", at=0.75).save("saved.onnx")
    assert facepad.load("saved.onnx").check("live.jpg").threshold == 0.75


@pytest.mark.parametrize("content", [b"", b"not a model"])
def test_a_damaged_file_is_refused_at_a_point_too(content):
    Path("bad.onnx").write_bytes(content)
    with pytest.raises(facepad.InputError, match=r"bad\.onnx"):
        facepad.load("bad.onnx", at="strict")


def test_info_gives_each_points_rates(run):
    points = json.loads(run("info", "m.onnx", "--json", "--at", "threshold=0")[1])["operating_points"]
    assert {name: point["bpcer"] for name, point in points.items()} == {
        "convenient": 0.05, "balanced": 0.1, "strict": 0.19, "threshold=0": 0,
    }  # fmt: skip
    assert points["threshold=0"]["apcer"] == 1
    assert "BPCER 19.0%; APCER replay 0.0%" in run("info", "m.onnx")[1]


@pytest.mark.parametrize("file", sorted(RELEASED.glob("*.onnx")), ids=lambda file: file.stem)
def test_released_models_have_points_in_order(run, file):
    points = json.loads(run("info", file, "--json")[1])["operating_points"]
    thresholds = [facepad.load(file, at=name, threads=1, detector="box").card.threshold for name in points]
    assert thresholds == sorted(point["threshold"] for point in points.values())


def test_a_bare_calibrate_keeps_the_rule_and_the_file(run):
    write_captures(Path("captures"), subjects=2)
    before = Path("m.onnx").read_bytes()
    status, output, said = run("calibrate", "m.onnx", "captures", "--json")
    assert (status, json.loads(output)["rule"]) == (0, "bpcer=0.1") and "Nothing was saved" in said
    assert run("calibrate", "m.onnx", "captures", "--in-place", "-o", "other.onnx")[0] == 2
    assert Path("m.onnx").read_bytes() == before
    strict = facepad.load("m.onnx", at="strict").card.threshold
    assert "10.0% to 19.0%" in run("calibrate", "m.onnx", "captures", "--at", "strict", "--in-place")[2]
    assert facepad.load("m.onnx").card.threshold == strict


def test_a_declined_threshold_is_reported(run):
    write_captures(Path("captures"), subjects=2)
    summary = json.loads(run("calibrate", "m.onnx", "captures", "--at", "apcer=0.01", "-o", "n.onnx", "--json")[1])
    assert summary["declined_threshold"] < summary["threshold"] == facepad.load("m.onnx").card.threshold
    assert "kept although" in run("info", "n.onnx")[1]
