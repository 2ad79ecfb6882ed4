"""`bundled-small` goes wherever a model file does."""

import json
from pathlib import Path

import numpy as np
import pytest
from toys import jpeg, live, swaying

import facepad
from facepad.cli import main
from facepad.runtime.modelfile import SHIPPED

MODEL = facepad.load("bundled-small", threads=1)


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    return stop.value.code


def test_the_command_takes_its_name(tmp_path, capsys):
    (picture := tmp_path / "live.jpg").write_bytes(jpeg(live()))
    assert run("check", picture, "--model", "bundled-small", "--json") == 0
    score = json.loads(capsys.readouterr().out)["score"]
    assert score == pytest.approx(MODEL.check(picture).score, abs=1e-5)
    assert score != pytest.approx(facepad.load().check(picture).score, abs=1e-5)


def test_a_path_of_that_name_is_a_file():
    with pytest.raises(facepad.InputError, match="no such model file"):
        facepad.load(Path("bundled-small"))


def test_it_is_not_changed_in_place(capsys):
    assert run("calibrate", "bundled-small", "no-such-data", "--in-place") == 2
    assert "not changed in place" in capsys.readouterr().err
    assert SHIPPED["bundled-small"].read_bytes() == MODEL.content


def test_adapting_lets_in_a_camera_that_it_turned_away(tmp_path):
    glaring = (40 + live() * np.array([0.9, 1.05, 1.3])).clip(0, 255).astype(np.uint8)
    (folder := tmp_path / "bona_fide").mkdir()
    for number, picture in enumerate(swaying(*[glaring] * 8)):
        (folder / f"{number}.jpg").write_bytes(jpeg(np.roll(picture, number, axis=0)))
    wary = facepad.load("bundled-small", at=MODEL.check(glaring, color="rgb").score + 0.02)
    assert not wary.check(glaring, color="rgb")
    assert facepad.adapt(wary, tmp_path, max_increase=0.5).check(glaring, color="rgb")


def test_a_stream_accepts_a_moving_face_and_not_a_still():
    assert any(MODEL.stream().attempts(swaying(*[live()] * 25), color="rgb"))
    assert not any(MODEL.stream().attempts([live()] * 25, color="rgb"))
