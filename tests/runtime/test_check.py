import io
import json
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image
from skimage import data
from toys import jpeg, live, screen, swaying, tint_model, write_video

import facepad
from facepad import InputError, Model, Reason, Verdict

MODEL = tint_model()
ACCEPTS_ANY_SCORE = tint_model(threshold=-1e9)
BLANK = np.full_like(live(), 128)


def test_verdicts_follow_the_threshold_and_name_the_branch():
    accepted, refused = MODEL.check(jpeg(live())), MODEL.check(jpeg(screen()))
    assert accepted and accepted.verdict == "bona_fide" and accepted.attack_type is None
    assert not refused and refused.verdict is Verdict.ATTACK and refused.attack_type == "replay"
    assert refused.attack_scores == pytest.approx({"print": 0.9, "replay": refused.score})
    assert tint_model(threshold=accepted.score).check(jpeg(live()))
    just_above = tint_model(threshold=np.nextafter(accepted.score, 2)).check(jpeg(live()))
    assert (just_above.verdict, just_above.attack_type) == ("attack", "print")
    assert tint_model(threshold=2).check(jpeg(live())).attack_type == "unknown"


def test_every_form_of_a_picture_scores_alike(tmp_path):
    Image.fromarray(live()).save(path := tmp_path / "é 顔.PNG")
    results = [
        MODEL.check(path),
        MODEL.check(str(path)),
        MODEL.check(path.read_bytes()),
        MODEL.check(Image.open(io.BytesIO(path.read_bytes()))),
        MODEL.check({"color": path}),
        MODEL.check(live(), color="rgb"),
        MODEL.check(live()[..., ::-1], color="bgr"),
    ]
    assert all(result == results[0] for result in results)
    with pytest.raises(InputError, match="color="):
        MODEL.check(live())


def test_the_box_is_in_the_pixels_of_a_large_original():
    large = MODEL.check(jpeg(cv2.resize(live(), None, fx=10, fy=10)))
    assert np.abs(np.divide(large.box, 10) - MODEL.check(jpeg(live())).box).max() < 8


@pytest.mark.parametrize(
    ("picture", "reasons"),
    [
        (BLANK, {"no_face"}),
        (BLANK * 0, {"too_dark"}),
        (np.random.default_rng(0).integers(0, 256, (300, 320, 3), np.uint8), {"no_face"}),
        (data.chelsea(), {"no_face"}),
        (data.coffee(), {"no_face"}),
        (np.rot90(live()), {"not_upright"}),
        (cv2.resize(live(), None, fx=0.35, fy=0.35, interpolation=cv2.INTER_AREA), {"face_too_small"}),
        (live()[:, :178], {"face_cut_off", "no_face"}),
        (live() // 9, {"too_dark"}),
        (cv2.GaussianBlur(live(), (0, 0), 4), {"blurred"}),
        (np.repeat(live()[..., 1:2], 3, axis=2), {"no_color"}),
        (np.hstack([live(), screen()]), {"multiple_faces"}),
    ],
)
def test_what_cannot_be_judged_is_undetermined_whatever_the_model_would_say(picture, reasons):
    result = ACCEPTS_ANY_SCORE.check(picture, color="rgb")
    assert not result and result.verdict == "undetermined" and result.score is None
    assert result.reason in reasons and result.advice


def test_a_non_finite_score_is_undetermined():
    result = tint_model(gain=np.nan, threshold=-1e9).check(jpeg(live()))
    assert result.reason is Reason.NON_FINITE_SCORE
    json.dumps(result.to_dict(), allow_nan=False)


def test_a_box_picks_one_of_several_faces_but_cannot_conjure_one():
    pair = jpeg(np.hstack([live(), screen()]))
    assert MODEL.check(pair, box=(105, 60, 100, 120))
    assert MODEL.check(pair, box=(425, 60, 100, 120)).verdict == "attack"
    assert ACCEPTS_ANY_SCORE.check(pair, box=(0, 200, 100, 100)).reason == "no_face"
    assert ACCEPTS_ANY_SCORE.check(pair, box=(5000, 0, 100, 100)).reason == "no_face"
    with pytest.raises(InputError, match="positive size"):
        MODEL.check(pair, box=(0, 0, float("nan"), 10))


def test_a_box_never_answers_for_a_face_beside_it(monkeypatch):
    neighbour = MODEL.detector.detect(live())[0]
    monkeypatch.setattr(MODEL.detector, "refine", lambda rgb, box: neighbour)
    assert MODEL.check(jpeg(live()), box=neighbour.box)
    assert MODEL.check(jpeg(live()), box=(180, 65, 92, 112)).reason == "no_face"


def test_the_callers_box_can_replace_the_detector():
    model = Model(MODEL.content, detector="box")
    assert model.check(jpeg(live()), box=(108, 65, 92, 112)).box == (108, 65, 92, 112)
    assert not model.check(jpeg(BLANK), box=(108, 65, 92, 112))
    with pytest.raises(InputError, match="needs box"):
        model.check(jpeg(live()))


def test_a_video_pools_its_usable_frames(tmp_path):
    result = MODEL.check(write_video(tmp_path / "clip.mp4", swaying(*[live()] * 4, BLANK, BLANK, screen())))
    assert [frame.verdict for frame in result.frames] == ["bona_fide"] * 4 + ["undetermined"] * 2 + ["attack"]
    assert [frame.frame for frame in result.frames] == list(range(7))
    assert result.skipped_frames == 2
    assert (result.verdict, result.score) == ("attack", result.frames[6].score)


@pytest.mark.parametrize(
    ("frames", "reason"),
    [
        ([live()], "too_few_frames"),
        ([live()] * 3 + [BLANK] * 7, "no_face"),
        ([np.hstack([live(), BLANK])] * 5 + [np.hstack([live(), screen()])] * 2, "multiple_faces"),
    ],
)
def test_a_video_needs_enough_frames_of_one_face(tmp_path, frames, reason):
    assert ACCEPTS_ANY_SCORE.check(write_video(tmp_path / "clip.mp4", frames)).reason == reason


def test_a_clip_model_scores_runs_of_frames_and_repeats_a_still(tmp_path):
    model = tint_model(clip=3)
    result = model.check(write_video(tmp_path / "clip.mp4", [live()] * 3 + [screen()] * 4))
    assert [(frame.frame, frame.verdict) for frame in result.frames] == [(2, "bona_fide"), (5, "attack")]
    assert model.check(jpeg(live())).score == pytest.approx(MODEL.check(jpeg(live())).score, abs=1e-4)


def test_a_batch_keeps_its_order_and_goes_on_past_an_unreadable_input():
    sources = [jpeg(live()), jpeg(live())[:3000], jpeg(screen())] * 4
    results = list(facepad.check_many(MODEL, sources, workers=2))
    assert [result.reason or result.verdict for result in results] == ["bona_fide", "unreadable", "attack"] * 4
    with pytest.raises(InputError):
        MODEL.check(sources[1])


def test_threads_can_share_a_model():
    model = facepad.load()
    sources = [jpeg(np.roll(picture, 5 * shift, axis=1)) for shift in range(8) for picture in (live(), screen())]
    with ThreadPoolExecutor(8) as pool:
        shared = list(pool.map(model.check, sources))
    assert shared == [model.check(source) for source in sources]
