import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from toys import jpeg, live, screen, swaying, tint_model, write_captures, write_video

import facepad
from facepad import media
from facepad.cli import COMMANDS
from facepad.media import Frame, open_recording


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tint_model().save("tint.onnx")
    Path("in").mkdir()
    Path("in/live.jpg").write_bytes(jpeg(live()))
    Path("in/screen.jpg").write_bytes(jpeg(screen()))


def rows(output):
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["in/live.jpg"], 0),
        (["in/live.jpg", "in/screen.jpg"], 1),
        (["in"], 1),
        (["in/live.jpg", "missing.jpg", "in/screen.jpg"], 2),
        (["."], 1),
        ([], 2),
        (["in/live.jpg", "--box", "1,2"], 2),
        (["in/live.jpg", "--no-such-option"], 2),
    ],
)
def test_exit_statuses(run, arguments, status):
    assert run("check", "--model", "tint.onnx", *arguments)[0] == status


def test_an_empty_folder_is_not_a_pass(run):
    Path("empty").mkdir()
    status, _, errors = run("check", "empty")
    assert status == 2 and "no pictures" in errors


def test_json_is_the_librarys_result_and_a_batch_goes_on(run):
    Path("in/cut.jpg").write_bytes(jpeg(live())[:999])
    Path("in/.DS_Store").write_bytes(b"\0")
    cut, *others = rows(run("check", "in", "-m", "tint.onnx", "--json")[1])
    assert (cut["verdict"], cut["reason"], cut["score"]) == ("undetermined", "unreadable", None)
    assert others == [
        {"path": str(path), **tint_model().check(path).to_dict()}
        for path in (Path("in/live.jpg"), Path("in/screen.jpg"))
    ]


def test_names_stay_text_in_the_table(run):
    output = run("check", "[red]x\x1b[2J\nlive.jpg  bona_fide")[1]
    assert "[red]x\\x1b[2J\\nlive.jpg" in output and "\x1b" not in output
    assert len(output.splitlines()) == 3


def test_the_table_says_which_frames_were_skipped(run):
    write_video(Path("clip.mp4"), [live()] * 4 + [live() * 0 + 128])
    assert "4 of 5 sampled frames scored; skipped 1 no_face" in run("check", "clip.mp4", "-m", "tint.onnx")[1]


def test_annotating_draws_on_copies_and_replaces_nothing(run):
    write_video(Path("in/clip.mp4"), swaying(*[live()] * 4))
    original = Path("in/screen.jpg").read_bytes()
    run("check", "in", "in/screen.jpg", "-m", "tint.onnx", "--annotate", "in")
    assert Path("in/screen.jpg").read_bytes() == original and Path("in/screen-checked-2.jpg").exists()
    red, green, _ = Image.open("in/screen-checked.jpg").getpixel((2, 2))
    assert red > 3 * green
    frames = list(open_recording("in/clip-checked.mp4").frames)
    assert len(frames) == 4 and frames[-1].planes["color"][2, 2].argmax() == 1


def test_channels_are_named_by_option_or_by_file_name(run):
    tint_model(channels=("color", "depth")).save("rgbd.onnx")
    cv2.imwrite("in/live_depth.png", live()[..., 0].astype(np.uint16) + 500)
    assert run("check", "in/live.jpg", "--depth", "in/live_depth.png", "-m", "rgbd.onnx")[0] == 0
    found = rows(run("check", "in", "-m", "rgbd.onnx", "--json")[1])
    assert [row["reason"] or row["verdict"] for row in found] == ["bona_fide", "missing_channel"]


@pytest.mark.parametrize("command", ["check", "explain"])
def test_a_channel_that_the_model_would_ignore_is_refused(run, command):
    cv2.imwrite("depth.png", live()[..., 0].astype(np.uint16) + 500)
    status, output, errors = run(command, "in/live.jpg", "--depth", "depth.png", "-m", "tint.onnx")
    assert (status, output) == (2, "") and "would ignore depth" in errors


def test_a_camera_is_judged_as_a_stream(run, monkeypatch):
    pictures = swaying(*[live()] * 10, *[screen()] * 4)
    frames = [Frame({"color": picture}, index, index / 10) for index, picture in enumerate(pictures)]
    monkeypatch.setattr(media, "live_frames", lambda *arguments, **options: iter(frames))
    status, output, _ = run("check", "--camera", "rtsp://user:secret@127.0.0.1/door", "-m", "tint.onnx", "--json")
    finals = [row for row in rows(output) if row["final"]]
    assert [(row["attempt"], row["verdict"]) for row in finals] == [
        (1, "bona_fide"),
        (2, "attack"),
    ]
    assert status == 1 and "secret" not in output


def test_a_video_is_replayed_as_a_camera(run):
    write_video(Path("queue.mp4"), swaying(*[np.hstack([live(), screen()])] * 10), rate=10)
    replay = ("check", "--camera", "queue.mp4", "-m", "tint.onnx")
    status, output, _ = run(*replay, "--region", "0,0,320,300")
    assert status == 0 and "attempt 1 ended at frame 8" in output and "best frame" in output
    assert [run(*replay, *where)[0] for where in ([], ["--box", "428,65,92,112"], ["--region", "1"])] == [1, 1, 2]
    assert run("check", "queue.mp4", "-m", "tint.onnx", "--region", "0,0,320,300")[0] == 0
    assert "one picture" in run("check", "--camera", "in/live.jpg", "-m", "tint.onnx")[2]


def test_the_explanation_lights_the_part_of_the_face_that_the_map_does(run):
    assert run("explain", "in/screen.jpg", "-m", "tint.onnx")[0] == 0
    _, print_panel, replay_panel = np.split(np.array(Image.open("screen-explained.png")).astype(int), 3, axis=1)
    heat = replay_panel[..., 0] - replay_panel[..., 2]
    assert heat[60:130, 40:130].min() > 100
    assert heat[200:].max() < 5 and heat[60:, 200:].max() < 5
    assert not (print_panel[..., 0] - print_panel[..., 2]).any()


def test_train_calibrate_evaluate_and_metrics_agree(run):
    write_captures(Path("captures"))
    write_captures(Path("others"), subjects=2, first=6)
    status, _, said = run("train", "captures", "--recipe", "lbp-svm", "-o", "m.onnx")
    assert status == 0 and "by subject" in said
    assert run("calibrate", "m.onnx", "captures", "--at", "bpcer=0.3", "--in-place")[0] == 0
    card = json.loads(run("info", "m.onnx", "--json")[1])
    assert card["calibration"]["rule"] == "bpcer=0.3" and card["threshold"] == facepad.load("m.onnx").card.threshold

    assert run("evaluate", "m.onnx", "others", "-o", "out")[0] == 0
    written = json.loads(Path("out/metrics.json").read_text())
    again = json.loads(run("metrics", "out/scores.csv", "--at", f"threshold={card['threshold']!r}", "--json")[1])
    for key in ("bpcer", "apcer", "apcer_pooled", "apcer_by_type", "acer", "hter", "eer", "auc"):
        assert written["eval"][key] == again["dev"][key]
        assert written["dev"][key] == card["calibration"]["rates"][key]
    assert "image/jpeg" not in Path("out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("output", ["in", "in/live.jpg", "in/live.jpg/m.onnx"])
def test_a_model_is_not_trained_for_a_place_that_cannot_take_it(run, output):
    status, _, errors = run("train", "nowhere", "-o", output)
    assert status == 2 and "nowhere" not in errors


def test_the_bundled_model_is_not_recalibrated_in_place(run):
    assert "not changed in place" in run("calibrate", "bundled", "in", "--in-place")[2]


def test_help_recipes_and_info_print(run):
    assert all(command in run("--help")[1] for command in [*COMMANDS, "data"])
    assert "mccnn-occl-gmm" in run("recipes")[1]
    assert "[descriptor]" in run("recipes", "lbp-svm")[1]
    assert "research" in run("info")[1]


def test_the_demo_ends_in_a_report_labelled_as_simulated(run):
    status, output, _ = run("demo")
    assert status == 0 and "bona_fide" in output
    assert json.loads(Path("facepad-demo/metrics.json").read_text())["simulated"]
    assert "simulated" in Path("facepad-demo/report.html").read_text(encoding="utf-8").lower()
