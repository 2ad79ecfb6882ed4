"""The command in the surroundings that operators give it."""

import io
import json
import os
import signal
import stat
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from toys import jpeg, live, screen, tint_model, write_captures, write_video

from facepad.cli import main
from facepad.report import annotation

COMMAND = [sys.executable, "-m", "facepad"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, pipes or file modes")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tint_model().save("tint.onnx")
    Path("live.jpg").write_bytes(jpeg(live()))


def test_an_empty_path_is_not_the_current_folder(run):
    assert run("check", ".", "-m", "tint.onnx")[0] == 0
    status, output, errors = run("check", "", "-m", "tint.onnx")
    assert (status, output) == (2, "") and "empty" in errors


@pytest.mark.parametrize("name", ["two words.JPG", "Zoë & 李.png", "محمد", "50%d [1]#.mp4", "-x.jpg"])
def test_any_name_is_checked_annotated_and_explained(run, name):
    Path("é 图").mkdir()
    Path("é 图", name).write_bytes(jpeg(screen()))
    tint_model().save("é 图/模型.onnx")
    row = json.loads(run("check", "é 图", "-m", "é 图/模型.onnx", "--json", "--annotate", "出 力")[1])
    assert (row["path"], row["verdict"]) == (str(Path("é 图", name)), "attack")
    assert run("explain", Path("é 图", name), "-m", "tint.onnx", "-o", "出 力/何故.png")[0] == 0
    assert {file.name for file in Path("出 力").iterdir()} == {f"{Path(name).stem}-checked.jpg", "何故.png"}


def test_the_longest_names_are_annotated_each_under_its_own(run):
    names = [f"{'顔' * 83}{number}.jpg" for number in range(2)]
    for name in names:
        Path(name).write_bytes(jpeg(live()))
    assert run("check", *names, "live.jpg", "-m", "tint.onnx", "--annotate", "out")[0] == 0
    assert len(list(Path("out").glob("*-checked*.jpg"))) == 3


def test_wildcards_are_expanded_on_windows(monkeypatch, capsys):
    Path("screen.jpg").write_bytes(jpeg(screen()))
    monkeypatch.setattr("typer.core.os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["facepad", "check", "*.jpg", "-m", "tint.onnx", "--json"])
    with pytest.raises(SystemExit):
        main()
    rows = map(json.loads, capsys.readouterr().out.splitlines())
    assert {row["path"]: row["verdict"] for row in rows} == {"live.jpg": "bona_fide", "screen.jpg": "attack"}


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_terminal_that_is_not_utf_8_gets_escapes(run, monkeypatch, encoding):
    Path("李.jpg").write_bytes(jpeg(live()))
    Path("scores.csv").write_text("label,attack_type,score\nbona_fide,,1\nattack,面具,0\nattack,print,\n", "utf-8")
    monkeypatch.setattr(sys, "stdout", terminal := io.TextIOWrapper(io.BytesIO(), encoding, write_through=True))
    assert run("check", "李.jpg", "-m", "tint.onnx")[0] == run("metrics", "scores.csv")[0] == 0
    assert rb"\u674e.jpg" in terminal.buffer.getvalue() and rb"\u9762\u5177" in terminal.buffer.getvalue()


@posix_only
@pytest.mark.parametrize(("stop", "options"), [("close", []), ("close", ["--json"]), ("interrupt", ["--json"])])
def test_a_closed_pipe_or_ctrl_c_ends_quietly_and_is_not_a_pass(stop, options):
    arguments = [*COMMAND, "check", "-m", "tint.onnx", "--threads", "1", *options, *["live.jpg"] * 5000]
    with subprocess.Popen(
        arguments,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A shell starts its background jobs, perhaps this test run, with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        if stop == "close":
            process.stdout.close()
        else:
            process.send_signal(signal.SIGINT)
        assert process.stderr.read().strip() == b""
    assert process.returncode == (1 if stop == "close" else 130)


@pytest.mark.parametrize(
    "arguments",
    [
        ["train", "captures", "--recipe", "lbp-svm"],
        ["adapt", "captures", "-m", "tint.onnx"],
        ["calibrate", "tint.onnx", "captures"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_full_disk_is_named_and_leaves_the_old_model(run, monkeypatch, arguments):
    write_captures(Path("captures"))
    before, write_bytes = Path("tint.onnx").read_bytes(), Path.write_bytes

    def fills_up(path, content):
        write_bytes(path, content[:100])
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fills_up)
    status, _, errors = run(*arguments, "-o", "tint.onnx")
    assert status == 2 and "Error: tint.onnx: No space left" in errors
    assert Path("tint.onnx").read_bytes() == before and not list(Path().glob(".*"))


@posix_only
def test_a_private_model_stays_private_when_it_is_replaced():
    Path("tint.onnx").chmod(0o600)
    tint_model(threshold=0.9).save("tint.onnx")
    assert stat.S_IMODE(Path("tint.onnx").stat().st_mode) == 0o600


def test_damage_that_only_the_annotated_copy_meets_does_not_end_the_batch(run, monkeypatch):
    cut = write_video(Path("clip.mp4"), [live()] * 4).read_bytes()[:2000]
    open_recording = annotation.open_recording
    monkeypatch.setattr(
        annotation, "open_recording", lambda files: open_recording(cut if files["color"].stem == "clip" else files)
    )
    status, output, _ = run("check", "clip.mp4", "live.jpg", "-m", "tint.onnx", "--json", "--annotate", "out")
    assert [json.loads(line)["verdict"] for line in output.splitlines()] == ["undetermined", "bona_fide"]
    assert status == 2


def test_an_explanation_never_replaces_an_input(run):
    Path("depth.png").write_bytes(b"kept")
    assert "other than the input" in run("explain", "live.jpg", "--depth", "depth.png", "-o", "depth.png")[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "captures", "--aligned", "-o", "m.onnx"], "a recipe with one view"),
        (["train", "captures", "--recipe", "fast", "--channels", "gray", "-o", "m.onnx"], "training.augment=jitter"),
        (["evaluate", "tint.onnx", "captures", "--detector", "box", "-o", "out"], "needs box"),
        (["evaluate", "depth.onnx", "captures", "-o", "out"], "reads color and depth"),
        (["evaluate", "tint.onnx", "live.jpg", "-o", "out"], "one capture, with no label"),
    ],
)
def test_a_call_that_suits_none_of_the_data_is_refused_once(run, arguments, message):
    write_captures(Path("captures"), subjects=2)
    tint_model(channels=("color", "depth")).save("depth.onnx")
    status, _, errors = run(*arguments)
    assert status == 2 and errors.count(message) == 1


def test_a_check_leaves_out_slow_libraries_and_keeps_collecting_garbage():
    report = "atexit.register(lambda: print(gc.isenabled(), *sys.modules))"
    program = f"import atexit, gc, sys; {report}; from facepad.cli import main; main()"
    command = [sys.executable, "-c", program, "check", "live.jpg", "-m", "tint.onnx"]
    collecting, *loaded = subprocess.check_output(command, text=True).splitlines()[-1].split()
    assert collecting == "True" and not {"rich", "av", "onnx", "joblib", "filelock", "jinja2"} & set(loaded)


@pytest.mark.parametrize(
    ("is_terminal", "variables", "is_green"),
    [
        (True, {}, True),
        (False, {}, False),
        (True, {"NO_COLOR": "1"}, False),
        (True, {"TERM": "dumb"}, False),
        (False, {"FORCE_COLOR": "1"}, True),
    ],
)
@posix_only
def test_verdicts_are_coloured_where_colour_is_wanted(run, monkeypatch, is_terminal, variables, is_green):
    for name in ("NO_COLOR", "TERM", "FORCE_COLOR"):
        monkeypatch.setenv(name, variables.get(name, ""))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    assert ("\x1b[32mbona_fide" in run("check", "live.jpg", "-m", "tint.onnx")[1]) == is_green
