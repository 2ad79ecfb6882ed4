import io
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import pytest
from loopback_cameras import Mjpeg, serving
from toys import live, screen, write_video

import facepad
from facepad import media
from facepad.cli import record
from facepad.data import read_samples, split_samples
from facepad.media import Frame


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def swaying(picture, length, start=0):
    """No two frames are alike, whatever the start."""
    return [
        (np.roll(picture, 3 * (n % 7), axis=1) * (1 - n / 400)).astype(np.uint8) for n in range(start, start + length)
    ]


def from_video(run, kind, subject="ada", start=0, length=8):
    write_video("take.mp4", swaying(live() if kind == "live" else screen(), length, start))
    return run("record", "out", "--camera", "take.mp4", "--take", kind, "--subject", subject)


def plug_in(monkeypatch, pictures):
    """A camera that takes two frames a second."""

    def frames(camera, ca_file):
        for number, picture in enumerate(pictures):
            yield Frame({"color": picture}, number, number / 2)

    monkeypatch.setattr(media, "live_frames", frames)


def saved(pattern="*"):
    return {file: file.read_bytes() for file in sorted(Path("out").glob(f"{pattern}/*/*/*"))}


def test_one_person_with_one_take_of_each_class_can_train(run):
    assert from_video(run, "live")[0] == from_video(run, "replay")[0] == from_video(run, "print", start=20)[0] == 0
    split = split_samples(read_samples("out"))
    for category in ("bona_fide", "replay", "print"):
        held_out = [int(Path(sample.name).stem) for sample in split.dev if sample.category == category]
        assert held_out in ([1, 2], [3, 4], [5, 6], [7, 8])
    status, _, said = run("train", "out", "--recipe", "lbp-svm", "-o", "m.onnx")
    assert status == 0 and "look better than they are" in said
    assert facepad.load("m.onnx").card.training_data.counts == {"bona_fide": 6, "print": 6, "replay": 6}


def test_recording_again_adds_and_the_split_follows_takes_and_then_subjects(run):
    from_video(run, "live", length=4)
    first = saved()
    from_video(run, "live", start=10, length=4)
    assert len({Path(sample.name).parent for sample in split_samples(read_samples("out")).dev}) == 1
    assert len(split_samples(read_samples("out")).dev) == 4
    from_video(run, "live", "Grace Hopper", start=20, length=4)
    split = split_samples(read_samples("out"))
    assert [{sample.subject for sample in side} for side in (split.train, split.dev)] == [{"ada"}, {"grace_hopper"}]
    assert first.items() < saved().items() and len(saved()) == 12


def test_the_same_video_is_not_recorded_twice_under_any_label(run):
    from_video(run, "live", length=3)
    status, _, said = run("record", "out", "--camera", "take.mp4", "--take", "print")
    assert status == 2 and "3 already_recorded" in said and not Path("out/print").exists()


def test_whole_usable_frames_are_kept_as_they_are_and_the_rest_get_advice(run, monkeypatch):
    good = swaying(live(), 3)
    gray = cv2.cvtColor(cv2.cvtColor(good[2], cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    getting_ready = swaying(screen(), 4)
    plug_in(monkeypatch, [*getting_ready, live() // 40, good[0], good[0], np.hstack(good[:2]), good[1], gray, good[2]])
    status, _, said = run("record", "out", "--count", 3, "--pause", 1)
    assert status == 0 and "Add light" in said and "1 unchanged" in said and "1 multiple_faces" in said
    assert list(saved()) == [Path(f"out/bona_fide/someone/take-001/000{number}.png") for number in (1, 2, 3)]
    for file, expected in zip(saved(), [good[0], good[1], gray], strict=True):
        np.testing.assert_array_equal(cv2.imread(str(file))[..., ::-1], expected)


def test_in_a_terminal_it_asks_for_live_and_then_each_attack(run, monkeypatch):
    keyboard = io.StringIO("\nn\ny\n")
    keyboard.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", keyboard)
    plug_in(monkeypatch, swaying(live(), 30))
    status, _, said = run("record", "out", "--count", 4, "--pause", 0)
    assert status == 0 and said.index("Turn your head") < said.index("printed photo") < said.index("Tilt it")
    assert [len(saved(category)) for category in ("bona_fide", "replay", "print")] == [4, 0, 4]


def test_a_take_with_nobody_in_view_ends_and_leaves_nothing(run, monkeypatch):
    monkeypatch.setattr(record, "LONGEST_TAKE_SECONDS", 2)
    plug_in(monkeypatch, (np.full((90, 120, 3), 128, np.uint8) for _ in count()))
    status, _, said = run("record", "out", "--count", 2)
    assert status == 2 and "Look straight" in said and not Path("out").exists()


def test_ctrl_c_keeps_what_was_saved(run, monkeypatch):
    def pictures():
        yield from swaying(live(), 4)
        raise KeyboardInterrupt

    plug_in(monkeypatch, pictures())
    status, _, said = run("record", "out", "--pause", 0)
    assert status == 130 and "Saved 2 bona_fide captures" in said and len(read_samples("out")) == 2


def test_a_stream_is_recorded(run, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    pictures = swaying(live(), 100)
    with serving(Mjpeg, lambda camera: camera.play(pictures * 10)) as camera:
        status, *_ = run("record", "out", "--camera", camera.url, "--take", "Paper-Mask", "--count", 3, "--pause", 0)
    assert status == 0 and len(saved("paper_mask")) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["out", "--camera", "v.mp4"], "one --take"),
        (["out", "--camera", "v.mp4", "--take", "live", "--take", "print"], "one --take"),
        (["out", "--camera", "admin:secret@door/s"], "no video file"),
        *((["out", "--take", kind], "no kind of take") for kind in ("", "lve", "../print", "attack", "train")),
        *((["out", "--subject", name], "cannot name") for name in ("", "../x", ".x", "test", "depth", "fake", "phone")),
        (["out", "--take", "print", "--subject", "real"], "cannot name"),
        (["v.mp4"], "is a file"),
        (["listed"], "has a manifest"),
        (["."], "unclear"),
    ],
)
def test_a_wrong_call_is_refused_before_the_camera_is_opened(run, monkeypatch, arguments, message):
    monkeypatch.setattr(media, "live_frames", None)
    Path("v.mp4").touch()
    Path("listed").mkdir()
    Path("listed/manifest.csv").touch()
    status, _, said = run("record", *arguments)
    assert status == 2 and message in said and "secret" not in said and not Path("out").exists()
