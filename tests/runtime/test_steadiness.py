import cv2
import numpy as np
import pytest
from toys import jpeg, live, screen, tint_model

import facepad

CLOSE = np.s_[45:195, 85:225]


def tinted(picture, tint):
    return (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)[..., None] * np.array(tint)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("tint", [(1, 0.92, 0.8), (1, 0.6, 1), (0.75, 1, 0.75), (1.4, 1.1, 0.7)])
@pytest.mark.parametrize("quality", [70, 95])
def test_gray_under_any_tint_has_no_colour(tint, quality):
    assert tint_model().check(jpeg(tinted(live(), tint), quality)).reason == "no_color"
    assert tint_model().check(jpeg((live() * np.array(tint) / max(tint)).astype(np.uint8), quality)).reason is None


def test_a_tint_does_not_turn_a_caught_screen_into_a_live_face(shared_data):
    model = facepad.load()
    files = sorted((shared_data / "captures/webcam-3/replay").glob("039*.jpg"))
    results = [model.check(jpeg(tinted(cv2.imread(str(file), cv2.IMREAD_COLOR_RGB), (1, 0.92, 0.8)))) for file in files]
    assert all(result.score is None for result in results) and any(result.reason == "no_color" for result in results)


def test_a_doubtful_score_gives_no_verdict_on_a_close_face_alone():
    doubting, sure = (tint_model(doubtful_when_close=band) for band in ((0.3, 1.0), (0.3, 0.6)))
    result = doubting.check(live()[CLOSE], color="rgb")
    assert (result.verdict, result.reason) == ("undetermined", "too_close") and "Move back" in result.advice
    assert doubting.check(live(), color="rgb") and sure.check(live()[CLOSE], color="rgb")
    assert doubting.check(screen()[CLOSE], color="rgb").verdict == "attack"


@pytest.mark.parametrize("name", ["bundled", "bundled-small"])
def test_no_bundled_model_takes_noise_or_a_drawing_for_a_live_face(name):
    model = facepad.load(name)
    noise = np.random.default_rng(0).integers(256, size=(1, *model.card.cropping.shape), dtype=np.uint8)
    assert model.infer(noise, ["score"])["score"] < model.card.threshold
    lines = cv2.adaptiveThreshold(cv2.medianBlur(live()[..., 1], 3), 255, 0, 0, 9, 9)
    assert (
        model.check(np.minimum(cv2.medianBlur(live(), 7) // 48 * 48 + 24, lines[..., None]), color="rgb").verdict
        == "attack"
    )
