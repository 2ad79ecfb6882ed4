"""Attempts on real pixels, through `check` and through a stream alike."""

from pathlib import Path
from time import monotonic
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from toys import jpeg, live, screen, stranger, swaying, tint_model, write_video

import facepad
from facepad import InputError
from facepad.faces import Face
from facepad.faces.continuity import Continuity, Look
from facepad.faces.resampling import Pyramid
from facepad.media import Frame, Limits, open_recording

MODEL = tint_model()
OLD_MODEL = facepad.load(Path(__file__).parent / "format-1" / "lbp-svm.onnx", threads=1)
BLANK = np.full_like(live(), 128)
LEFT, RIGHT = (108, 65, 92, 112), (428, 65, 92, 112)


def timed(pictures, channel="color"):
    """Ten frames a second, so that the ninth is the first that can be accepted."""
    return [Frame({channel: picture}, number, number / 10) for number, picture in enumerate(pictures)]


def streamed(frames, model=MODEL, **where):
    return list(map(model.stream(**where).check, frames))


def accepting_any_score(model):
    return model.revised(model.card.but(threshold=-1e9), threads=1)


def test_a_live_face_is_accepted_within_a_second_and_the_best_frame_is_handed_over():
    pictures = swaying(*[live()] * 12)
    pictures[3] = (pictures[3] * (1, 1, 0.9)).astype(np.uint8)
    results = streamed(timed(pictures))
    assert [bool(result) for result in results] == [False] * 8 + [True] * 4
    for result in (results[8], MODEL.check(np.array(pictures), color="rgb")):
        assert result.best_frame == 3
        assert np.abs(np.subtract(result.best_box, LEFT)).max() < 12
        assert cv2.matchTemplate(pictures[3], result.best_face, cv2.TM_SQDIFF_NORMED).min() < 1e-5


def test_attempts_gives_final_verdicts_only_and_ends_the_last_one():
    pictures = swaying(*[screen()] * 4, *[BLANK] * 21, *[live()] * 12, BLANK, *[live()] * 3)
    finals = list(MODEL.stream().attempts(timed(pictures)))
    assert [result.reason or result.verdict for result in finals] == ["attack", "bona_fide", "too_few_frames"]


SPLICES = {
    "an attack, then a live person": swaying(*[screen()] * 6, *[stranger()] * 14),
    "live and replayed frames in turn": swaying(*[live(), screen()] * 10),
    "a face in 44% of the frames": swaying(*([live()] * 4 + [BLANK] * 5) * 3),
    "dim colour frames in turn": swaying(*[live(), screen() // 9] * 10),
    "two people in turn": swaying(*([live()] * 5 + [stranger()] * 5) * 2),
    "a face that jumps": swaying(*([live()] * 5 + [np.roll(live(), 90, axis=1)] * 5) * 2),
    "a still": [live()] * 20,
    "a stream that freezes": swaying(*[live()] * 4) + [live()] * 26,
}


@pytest.mark.parametrize("splice", SPLICES)
def test_no_splice_is_accepted(splice, tmp_path):
    video = write_video(tmp_path / "splice.mp4", SPLICES[splice], rate=10)
    assert not MODEL.check(video)
    assert not any(streamed(open_recording(video).frames))


@pytest.mark.parametrize("model", [MODEL, OLD_MODEL], ids=["toy", "format 1"])
def test_a_cut_or_a_still_is_refused_whatever_the_scores(model, tmp_path):
    model = accepting_any_score(model)
    films = [swaying(*[live()] * 10), swaying(*[stranger()] * 10), swaying(*[live()] * 3, *[stranger()] * 7)]
    videos = [write_video(tmp_path / f"{n}.mp4", film, rate=10) for n, film in enumerate([*films, [live()] * 10])]
    assert [model.check(video).reason for video in videos] == [None, None, "face_changed", "frozen"]
    assert [any(streamed(open_recording(video).frames, model)) for video in videos] == [True, True, False, False]


def test_a_real_replay_never_has_a_lucky_run(shared_data):
    model, video = facepad.load(threads=1), shared_data / "videos" / "replay" / "phone-3.mp4"
    assert [result.verdict for result in model.stream().attempts(open_recording(video).frames)] == ["attack"]


def test_sampling_does_not_fall_in_step_with_frames_in_turn():
    few = tint_model(pooling={"max_frames": 10})
    for period, length in ((2, 19), (2, 37), (3, 28)):
        pictures = swaying(*[screen() if number % period else live() for number in range(length)])
        assert few.check(np.array(pictures), color="rgb").verdict == "attack"


def test_between_samples_a_face_is_followed_to_tell_a_move_from_a_cut():
    few = tint_model(pooling={"max_frames": 4})
    wide = np.hstack([live(), BLANK])
    walking = [np.roll(wide, 14 * number, axis=1) for number in range(19)]
    assert few.check(np.array(walking), color="rgb")
    assert few.check(np.array(walking[:3] * 3 + walking[-5:] * 2), color="rgb").reason == "face_changed"


def test_a_detectors_jitter_is_no_change_of_face_but_a_neighbour_is():
    def step(picture, box):
        continuity = Continuity()
        for number, (pixels, place) in enumerate([(np.hstack([live(), stranger()]), LEFT), (picture, box)]):
            last = continuity.step(
                Look(Frame({"color": pixels}, number, number / 2), Pyramid(pixels), Face.filling(place))
            )
        return last

    same, swapped, jittered = np.hstack([live(), stranger()]), np.hstack([stranger(), live()]), (130, 95, 60, 75)
    assert step(np.roll(same, 1, axis=1), jittered) == "moved"
    assert step(swapped, jittered) == step(same, RIGHT) == "changed"


def test_noise_compression_and_a_clock_do_not_bring_a_still_to_life(tmp_path):
    noise = np.random.default_rng(0)
    with av.open(tmp_path / "still.mp4", "w") as output:
        stream = output.add_stream("h264", rate=10, width=320, height=300, options={"crf": "30", "g": "4"})
        for number in range(20):
            picture = (live() * noise.uniform(0.97, 1) + noise.normal(0, 3, (300, 320, 1))).clip(0, 255)
            picture = cv2.putText(picture.astype(np.uint8), f"12:00:{number}", (5, 280), 0, 1, (255, 255, 255), 2)
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        output.mux(stream.encode())
    assert MODEL.check(tmp_path / "still.mp4").reason == "frozen"
    assert not any(streamed(open_recording(tmp_path / "still.mp4").frames))


def test_a_drift_of_a_pixel_a_second_is_alive():
    shifts = (np.array([[1, 0, number / 10], [0, 1, 0]]) for number in range(11))
    assert streamed(timed(cv2.warpAffine(live(), shift, (320, 300)) for shift in shifts))[-1]


def test_a_frozen_sensor_beside_a_working_camera_is_frozen_input():
    model, pictures = tint_model(channels=("color", "depth")), np.array(swaying(*[live()] * 6))
    depth = pictures[..., :1].astype(np.uint16) + 500
    assert model.check({"color": pictures, "depth": depth}, color="rgb")
    assert model.check({"color": pictures, "depth": depth[[0] * 6]}, color="rgb").reason == "frozen"


def test_bare_arrays_in_one_reused_buffer_are_accepted():
    stream, buffer, results = MODEL.stream(), live(), []
    for picture in swaying(*[live()] * 25):
        buffer[:] = picture
        results.append(stream.check(buffer, color="rgb"))
    assert not results[0] and any(results)


def test_an_unreadable_frame_ends_an_acceptance():
    stream = MODEL.stream()
    assert list(map(stream.check, timed(swaying(*[live()] * 9))))[-1]
    with pytest.raises(InputError):
        stream.check(jpeg(live())[:999])
    assert not stream.latest


def test_frames_that_were_captured_long_ago_are_never_accepted():
    frames, stream = timed(swaying(*[live()] * 12)), MODEL.stream()
    late = [Frame(frame.planes, frame.index, frame.time, captured=monotonic() - 3) for frame in frames]
    assert {result.reason for result in streamed(late)} == {"stale"}
    assert list(map(stream.check, frames[:-1]))[-1]
    assert stream.check(frames[-1], captured=monotonic() - 3).reason == "stale"


def test_a_lamp_that_lights_every_other_frame_is_excused_for_one_frame_at_a_time():
    model = tint_model(channels=("infrared",))
    dimmings = [1, 4] * 6 + [1, 4, 16, 255]
    pictures = [picture[..., 0] // dimming for picture, dimming in zip(swaying(*[live()] * 16), dimmings, strict=True)]
    results = streamed(timed(pictures, "infrared"), model)
    assert all(results[8:14]) and not results[-1]
    assert model.check({"infrared": np.array(pictures[:12])[..., None]})


def test_a_clip_model_streams():
    model = tint_model(clip=3)
    assert streamed(timed(swaying(*[live()] * 12)), model)[-1]
    assert not any(streamed(timed([live()] * 14), model))


QUEUE = swaying(*[np.hstack([live(), screen()])] * 10)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({}, "multiple_faces"),
        ({"box": LEFT}, "bona_fide"),
        ({"box": RIGHT}, "attack"),
        ({"region": (0, 0, 320, 300)}, "bona_fide"),
        ({"region": (320, -50, 900, 900)}, "attack"),
        ({"region": (0, 0, 640, 300)}, "multiple_faces"),
        ({"region": (220, 0, 180, 300)}, "no_face"),
        ({"region": (5000, 0, 100, 100)}, "no_face"),
    ],
)
def test_a_box_or_a_region_picks_one_face_from_a_queue(where, expected):
    for result in (streamed(timed(QUEUE), **where)[-1], MODEL.check(np.array(QUEUE), color="rgb", **where)):
        assert (result.reason or result.verdict) == expected


def test_each_frame_may_bring_its_own_box_and_acceptance_does_not_move_with_it():
    stream = MODEL.stream()
    *first, last = timed(swaying(*[np.hstack([live(), live()])] * 10))
    assert [stream.check(frame, box=LEFT) for frame in first][-1]
    assert stream.check(last, box=RIGHT).reason == "face_changed"


AREA = {"x": 108, "y": 65, "w": 92, "h": 112, "left_eye": (177, 104), "right_eye": None}


@pytest.mark.parametrize(
    "box", [AREA, {"facial_area": AREA, "confidence": 1}, SimpleNamespace(**AREA), np.array(LEFT), list(LEFT)]
)
def test_boxes_work_as_deepface_gives_them(box):
    assert MODEL.check(jpeg(QUEUE[4]), box=box) == MODEL.check(jpeg(QUEUE[4]), box=LEFT)


@pytest.mark.parametrize("box", [{"left": 1}, [AREA], "1234", 7, (1, 2, 3), (1, 2, None, 4), [LEFT], (), (1, 2, -3, 4)])
def test_anything_else_is_told_what_a_box_is(box):
    for call in (MODEL.check, MODEL.stream().check):
        with pytest.raises(InputError, match=r"box (is|must be) \(x, y, width, height\)"):
            call(jpeg(live()), box=box)


def test_check_faces_gives_a_result_for_each_face():
    for source in (QUEUE[4], np.array(QUEUE)):
        results = MODEL.check_faces(source, color="rgb")
        assert {result.box[0] < 320: result.verdict for result in results} == {True: "bona_fide", False: "attack"}
        assert len(results) == 2 and not results
    assert list(MODEL.check_faces(jpeg(live()))) == [MODEL.check(jpeg(live()))] and MODEL.check_faces(jpeg(live()))
    assert MODEL.check_faces(jpeg(BLANK)) == [] and not MODEL.check_faces(jpeg(BLANK))


def test_no_way_of_checking_ignores_a_channel():
    for check in (MODEL.check, MODEL.check_faces, MODEL.stream().check):
        with pytest.raises(InputError, match="would ignore depth"):
            check({"color": jpeg(live()), "depth": live()[..., 0].astype(np.uint16)})


def test_a_models_limits_bind_every_way_of_checking():
    limited = MODEL.within(Limits(jpeg_pixels=1000))
    for check in (limited.check, limited.check_faces, limited.stream().check):
        with pytest.raises(facepad.LimitError):
            check(jpeg(live()))


@pytest.mark.parametrize(("seen", "reason"), [(2, "too_few_frames"), (4, "no_face")])
def test_a_passer_by_voids_only_their_own_result(seen, reason):
    video = np.array(swaying(*[np.hstack([live(), live()])] * seen, *[np.hstack([live(), BLANK])] * 6))
    results = MODEL.check_faces(video, color="rgb")
    assert {result.box[0] < 320: result.reason for result in results} == {True: None, False: reason}
    assert not MODEL.check(video, color="rgb")
