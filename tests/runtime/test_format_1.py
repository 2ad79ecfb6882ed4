"""A failure here means that users' model files would change their verdicts. Mend the code, and not these files."""

import json
from pathlib import Path

import numpy as np
import pytest

import facepad

FOLDER = Path(__file__).parent / "format-1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
CAPTURE = {"color": FOLDER / "color.jpg", "depth": FOLDER / "depth.png"}


@pytest.fixture(scope="module", params=sorted(file.stem for file in FOLDER.glob("*.onnx")))
def name(request):
    return request.param


@pytest.fixture(scope="module")
def model(name):
    return facepad.load(FOLDER / f"{name}.onnx", threads=1)


@pytest.fixture(scope="module")
def crops(name):
    with np.load(FOLDER / "crops.npz") as stored:
        return stored[name]


def test_no_file_has_gone_missing():
    assert {file.stem for file in FOLDER.glob("*.onnx")} == set(EXPECTED)


def test_stored_crops_give_the_same_outputs(name, model, crops):
    expected = EXPECTED[name]["outputs"]
    # Integer kernels round differently from one CPU to the next.
    tolerance = 0.05 if name == "int8" else 1e-3
    for output, values in model.infer(crops[None], list(expected)).items():
        assert values.ravel() == pytest.approx(expected[output], rel=tolerance, abs=tolerance), output


def test_the_capture_gives_the_same_crops_and_score(name, model, crops):
    capture = {sensor: CAPTURE[sensor] for sensor in model.card.cropping.sensors}
    _, (cut,) = model.crop(capture)
    # A tenth of a pixel's shift changes them by about this much.
    assert np.abs(cut.pixels.astype(int) - crops).mean() < 0.5
    (score,) = EXPECTED[name]["outputs"]["score"]
    assert model.check(capture).score == pytest.approx(score, abs=EXPECTED[name]["tolerance"])
