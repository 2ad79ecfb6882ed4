"""No face outlives the command that cut it, unless the user chooses so."""

import os
import subprocess
import sys

import pytest
from toys import tint_model, write_captures

from facepad.data import read_samples
from facepad.data.crops import crop_samples
from facepad.faces import Cropping
from facepad.scratch import current_scratch, own_scratch

WAITING_COMMAND = """
import sys
from facepad.cli import main
from facepad.data import inspection
inspection.find_shortcuts = lambda cropped: (print("cropped", flush=True), sys.stdin.read(), [])[-1]
main(["data", "inspect", sys.argv[1]])
"""


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    return write_captures(tmp_path_factory.mktemp("captures"))


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """Gives the files in the cache that hold anything."""
    monkeypatch.setenv("FACEPAD_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("FACEPAD_KEEP_CACHE")
    monkeypatch.chdir(tmp_path)
    return lambda: [file for file in (tmp_path / "cache").rglob("*") if file.is_file() and file.suffix != ".lock"]


@pytest.mark.parametrize(
    "command",
    [
        "calibrate toy.onnx DATA",
        "evaluate toy.onnx DATA -o results --thumbnails",
        "adapt DATA -o new.onnx",
        "data inspect DATA",
        "train DATA --recipe lbp-svm -o new.onnx",
        "experiment spec.toml DATA -o results --jobs 2",
    ],
)
def test_a_command_leaves_no_face(run, cached, captures, tmp_path, command):
    tint_model().save("toy.onnx")
    (tmp_path / "spec.toml").write_text('recipes = "lbp-svm"\nprotocols = "grandtest"')
    status, _, errors = run(*(captures if word == "DATA" else word for word in command.split()))
    assert status == 0, errors
    assert (tmp_path / "cache").is_dir() and cached() == []


def test_faces_are_kept_by_choice_until_they_are_cleared(run, cached, captures, monkeypatch):
    monkeypatch.setenv("FACEPAD_KEEP_CACHE", "1")
    run("data", "inspect", captures)
    assert cached()
    run("cache", "--clear")
    assert cached() == []


def test_a_program_leaves_no_face(cached, captures):
    program = "import sys, facepad.data.inspection as i, facepad.data as d; "
    program += "print(i.inspect_samples(d.read_samples(sys.argv[1])[:2])['samples'])"
    assert subprocess.check_output([sys.executable, "-c", program, captures], text=True) == "2\n"
    assert cached() == []


def test_shared_crops_last_until_their_last_user_is_done(cached, captures):
    with own_scratch():
        (first,) = crop_samples(read_samples(captures)[:1], Cropping())
        with own_scratch(current_scratch.get().name):
            assert crop_samples([first.sample], Cropping())[0].file == first.file
        assert cached() == [first.file]
    assert cached() == []


@pytest.mark.skipif(os.name != "posix", reason="Windows has no SIGTERM")
@pytest.mark.parametrize("stop", ["terminate", "kill"])
def test_a_stopped_command_clears_up_or_else_the_next_one_does(run, cached, captures, stop):
    call = [sys.executable, "-c", WAITING_COMMAND, captures]
    with subprocess.Popen(call, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "cropped\n"
        in_use = cached()
        run("cache", "--clear")
        assert in_use and cached() == in_use
        getattr(process, stop)()
        process.wait()
    assert bool(cached()) == (stop == "kill")
    run("data", "inspect", captures)
    assert cached() == []
