"""A stream scores only the frames that its verdict needs, and loses no refusal by it."""

from time import monotonic

import numpy as np
import pytest
from toys import live, screen, swaying, tint_model

from facepad.media import Frame
from facepad.runtime import Calibration

RATE = 25
EPC = (0.2, 0.4, *[0.5] * 16, 0.8, 0.9, 0.95)
"""A strict threshold of 0.8, above the model's 0.5."""
CALIBRATED = {"calibration": Calibration(rule="eer", data="", epc_thresholds=EPC)}


def streamed(pictures, model=None, late=()):
    """Each frame's result, and the numbers of the frames that were scored."""
    model, scored = model or tint_model(**CALIBRATED), []
    judge = model.judge
    model.judge = lambda crop: (crop.reason or scored.append(crop.frame.index), judge(crop))[1]
    stream = model.stream()
    results = [
        stream.check(Frame({"color": picture}, n, n / RATE), captured=monotonic() - 60 * (n in late))
        for n, picture in enumerate(pictures)
    ]
    return results, scored


def test_a_clearly_live_face_is_scored_four_times_a_second_and_then_twice():
    results, scored = streamed(swaying(*[live()] * 50))
    assert scored == [0, 7, 14, 19, 32, 45]
    assert [bool(result) for result in results] == [False] * 19 + [True] * 31
    assert [result.frame for result in results] == list(range(50))
    assert [result.frame for result in results if result.final] == [19]
    assert results[-1].best_frame in scored
    assert list(map(bool, results)) == list(map(bool, streamed(swaying(*[live()] * 50), tint_model())[0]))


@pytest.mark.parametrize("model", [tint_model(), tint_model(gain=0.01, **CALIBRATED)], ids=["no strict", "narrow pass"])
def test_every_frame_is_scored_unless_a_pass_is_known_to_be_clear(model):
    results, scored = streamed(swaying(*[live()] * 22), model)
    assert results[-1] and scored == list(range(22))


@pytest.mark.parametrize("place", [3, 24])
def test_an_attack_between_two_scores_is_scored(place):
    pictures = [live()] * place + [screen()] * 2 + [live()] * 6
    results, scored = streamed(swaying(*pictures))
    assert place in scored
    assert not any(results[place:])


def test_a_change_of_tint_alone_is_scored():
    cooler = (live() * (0.85, 1, 1)).astype(np.uint8)
    assert 3 in streamed(swaying(*[live()] * 3, cooler))[1]


def test_a_refused_face_is_not_scored_again_until_it_has_left():
    blank = np.full_like(live(), 128)
    results, scored = streamed(swaying(*[screen()] * 5, blank, *[live()] * 4, *[blank] * 51, *[live()] * 2))
    assert scored[:3] == [0, 1, 61]
    assert [result.verdict for result in results[6:10]] == ["attack"] * 4
    assert [result.frame for result in results if result.final] == [1]


def test_a_camera_that_repeats_frames_in_step_with_the_scores_is_accepted():
    frames = swaying(*[live()] * 16)
    assert streamed([frames[(number + 3) // 7] for number in range(40)])[0][-1]


def test_a_stale_frame_ends_an_acceptance_though_it_needed_no_score():
    results, _ = streamed(swaying(*[live()] * 24), late=[23])
    assert results[22] and results[23].reason == "stale"


def test_a_face_that_freezes_before_an_attempt_is_over_is_not_accepted():
    moving = swaying(*[live()] * 17)
    assert not any(streamed(moving + moving[-1:] * 20)[0])
