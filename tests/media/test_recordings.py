import os

import numpy as np
import pytest

from facepad.errors import InputError
from facepad.media import find_media, open_recording


@pytest.fixture
def counting_video(encode_video):
    def make(length, rate):
        frames = [np.full((16, 16), number, np.uint8) for number in range(length)]
        return encode_video(frames, "matroska", "ffv1", "gray", rate=rate)

    return make


def pairs(source, **options):
    frames = open_recording(source, **options).frames
    return [(frame.planes["color"][0, 0, 0], frame.planes["depth"][0, 0]) for frame in frames]


def test_videos_of_different_rates_are_paired_by_time(counting_video):
    source = {"depth": counting_video(10, 10), "color": counting_video(30, 30)}
    assert pairs(source)[:7] == [(0, 0), (1, 0), (2, 1), (3, 1), (4, 1), (5, 2), (6, 2)]
    assert pairs(source, max_frames=3) == [(0, 0), (14, 5), (29, 9)]


def test_equal_lengths_without_a_common_clock_are_paired_by_frame(counting_video):
    stack = np.ones((10, 8, 8), np.uint16) * np.arange(10, dtype=np.uint16)[:, None, None]
    for depth in (stack, counting_video(10, 5)):
        assert pairs({"color": counting_video(10, 30), "depth": depth}, max_frames=2) == [(0, 0), (9, 9)]


def test_mismatched_lengths_are_named(counting_video):
    color = counting_video(30, 30)
    for depth, extent in [
        (counting_video(20, 30), "20 frames"),
        (counting_video(60, 30), "60 frames"),
        (np.ones((8, 8)), "1 frame"),
    ]:
        with pytest.raises(InputError, match=f"color has 30 frames over 0.97 s, depth has {extent}"):
            open_recording({"color": color, "depth": depth})


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"rgb": b"", "depth": b""}, "Unknown channel 'rgb'. The channels are color, depth"),
        ({}, "No channel"),
        ({"depth": None}, "depth input: it is of type NoneType"),
        ([1, 2], "of type list"),
        (b"", "empty"),
        (b"<html>Not found</html>", "not a picture or video"),
        ("missing.jpg", r"missing\.jpg: No such file"),
        (".", "folder"),
    ],
)
def test_what_is_no_recording_is_named(source, cause):
    with pytest.raises(InputError, match=cause):
        open_recording(source)


def test_no_frames_cannot_be_asked_for():
    with pytest.raises(InputError, match="at least 1"):
        open_recording(np.ones((8, 8)), max_frames=0)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    with pytest.raises(InputError, match="device"):
        open_recording(tmp_path / "pipe.jpg")


def test_find_media_is_recursive_and_sorted_and_skips_clutter(tmp_path):
    media = ["Real/007/a.JPG", "Real/007/no extension", "Real/b.mov", "Spoof/c.jfif"]
    clutter = [".DS_Store", "Real/._b.mov", "Real/Thumbs.db", "__MACOSX/x.jpg", ".git/y.png", "a.CSV", "Real/b.json"]
    for name in clutter + media[::-1]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert find_media(tmp_path) == [tmp_path / name for name in media]
    with pytest.raises(InputError, match="Cannot list the folder"):
        find_media(tmp_path / "missing")


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_find_media_follows_links_but_not_in_circles(tmp_path):
    for name in ("data", "elsewhere"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.jpg").touch()
    data = tmp_path / "data"
    (data / "loop").symlink_to(data)
    (data / "parent").symlink_to(tmp_path)
    (data / "linked").symlink_to(tmp_path / "elsewhere")
    assert find_media(data) == [data / "a.jpg", data / "linked" / "a.jpg"]
