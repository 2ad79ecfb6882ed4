"""No command replaces or deletes what facepad did not write."""

import os
from pathlib import Path

import pytest
from toys import jpeg, live, tint_model, write_captures

from facepad.runtime.modelfile import BUNDLED

OUTPUTS = {
    "evaluate toy.onnx data -o out": ["scores.csv", "scores-dev.csv", "metrics.json", "report.html"],
    "metrics dev.csv -o out": ["metrics.json", "report.html", "report-figures/det.pdf"],
    "experiment spec.toml data -o out": ["results.csv", "runs.csv", "results.md", "results.tex", "report.html"],
    "demo -o out": ["demo.onnx", "report.html"],
    "data merge data -o out/all.csv": ["all.csv"],
    "data import smad data -o out/all.csv": ["all.csv"],
    "train data --recipe lbp-svm -o out/new.onnx": ["new.onnx"],
    "adapt data -o out/new.onnx": ["new.onnx"],
    "calibrate toy.onnx data -o out/new.onnx": ["new.onnx"],
    "export toy.onnx -o out/new.onnx": ["new.onnx", "new.contract.md"],
    "explain live.jpg -m toy.onnx -o out/why.png": ["why.png"],
    "explain live.jpg -m toy.onnx -o out/why.jpg": ["why.jpg"],
}
SLOW = ("demo", "train", "adapt", "experiment")


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_captures(tmp_path / "data", subjects=2)
    tint_model().save("toy.onnx")
    Path("live.jpg").write_bytes(jpeg(live()))
    Path("dev.csv").write_text("label,score\nlive,1\nprint,0\n")
    Path("spec.toml").write_text('recipes = "lbp-svm"\nprotocols = "grandtest"')


def contents():
    return {file: file.read_bytes() for file in Path("out").rglob("*") if file.is_file()}


@pytest.mark.parametrize("command", OUTPUTS)
def test_a_users_file_in_the_way_stops_the_command(run, command):
    for name in OUTPUTS[command]:
        (mine := Path("out", name)).parent.mkdir(parents=True, exist_ok=True)
        mine.write_bytes(b"mine")
        status, _, errors = run(*command.split())
        assert status == 2 and f"{mine} is not as facepad wrote it" in errors
        assert contents() == {mine: b"mine"}
        mine.unlink()


@pytest.mark.parametrize("command", [command for command in OUTPUTS if not command.startswith(SLOW)])
def test_a_command_replaces_its_own_output(run, command):
    for _ in range(2):
        status, _, errors = run(*command.split())
        assert status == 0, errors


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("evaluate toy.onnx data -o out", "evaluate toy.onnx out/scores.csv -o out"),
        ("data merge data -o out/all.csv", "data merge out/all.csv -o out/all.csv"),
        ("data merge data -o out/manifest.csv", "data merge out -o out/manifest.csv"),
    ],
)
def test_an_input_is_kept_even_if_facepad_wrote_it(run, first, second):
    run(*first.split())
    before = contents()
    status, _, errors = run(*second.split())
    assert status == 2 and "is an input" in errors and contents() == before


def test_an_interrupted_evaluation_leaves_the_earlier_one_whole(run, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    run("evaluate", "toy.onnx", "data", "-o", "out")
    before = contents()
    assert Path("out/report-figures/det.svg") in before
    monkeypatch.setattr("facepad.report.evaluation_page.write_page", interrupt)
    assert run("evaluate", "toy.onnx", write_captures(Path("more"), subjects=1), "-o", "out")[0] == 130
    assert contents() == before


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_a_link_stays_a_link_and_is_no_way_into_the_bundled_model(run):
    Path("current.onnx").symlink_to("toy.onnx")
    before = Path("toy.onnx").read_bytes()
    assert run("calibrate", "current.onnx", "data", "--in-place")[0] == 0
    assert Path("current.onnx").is_symlink() and Path("toy.onnx").read_bytes() != before
    Path("shipped.onnx").symlink_to(BUNDLED)
    assert "not changed in place" in run("calibrate", "shipped.onnx", "no-such-data", "--in-place")[2]
