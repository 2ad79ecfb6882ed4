"""A failure here means that users' model files would change their verdicts. Mend the code, and not these files."""

import json
from pathlib import Path

import numpy as np
import pytest

import facepad
from facepad.runtime.card import FORMAT

FOLDERS = sorted(Path(__file__).parent.glob("format-*"))
FILES = [file for folder in FOLDERS for file in sorted(folder.glob("*.onnx"))]
EXPECTED = {
    folder / f"{name}.onnx": entry
    for folder in FOLDERS
    for name, entry in json.loads((folder / "expected.json").read_text()).items()
}


@pytest.fixture(scope="module", params=FILES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def file(request):
    return request.param


@pytest.fixture(scope="module")
def model(file):
    return facepad.load(file, threads=1)


@pytest.fixture(scope="module")
def crops(file):
    with np.load(file.with_name("crops.npz")) as stored:
        return stored[file.stem]


def test_no_file_has_gone_missing_and_every_format_has_some():
    assert set(FILES) == set(EXPECTED)
    assert {facepad.load(file, detector="box").card.format for file in FILES} == set(range(1, FORMAT + 1))


def test_stored_crops_give_the_same_outputs(file, model, crops):
    expected = EXPECTED[file]["outputs"]
    # Integer kernels round differently from one CPU to the next.
    tolerance = 0.05 if file.stem == "int8" else 0.01 if model.card.recipe_name == "branches" else 1e-3
    for output, values in model.infer(crops[None], list(expected)).items():
        assert values.ravel() == pytest.approx(expected[output], rel=tolerance, abs=tolerance), output


def test_the_capture_gives_the_same_crops_and_score(file, model, crops):
    names = {"color": "color.jpg", "depth": "depth.png"}
    capture = {sensor: file.with_name(names[sensor]) for sensor in model.card.cropping.sensors}
    _, (cut,) = model.crop(capture)
    # A tenth of a pixel's shift changes them by about this much.
    assert np.abs(cut.pixels.astype(int) - crops).mean() < 0.5
    (score,) = EXPECTED[file]["outputs"]["score"]
    assert model.check(capture).score == pytest.approx(score, abs=EXPECTED[file]["tolerance"])
