from itertools import pairwise

import numpy as np
import pytest
from toys import jpeg, live, screen, tint_model

from facepad import InputError
from facepad.runtime import stream as stream_module

MODEL = tint_model()


def verdicts(frames, stream=None):
    stream = stream or MODEL.stream()
    return [stream.check(frame, color="rgb").verdict for frame in frames]


def infrared_verdicts(dimmings):
    stream = tint_model(channels=("infrared",)).stream()
    return [stream.check({"infrared": live()[..., 0] // dimming}).verdict for dimming in dimmings]


def test_acceptance_takes_three_frames():
    assert verdicts([live()] * 4) == ["undetermined"] * 2 + ["bona_fide"] * 2


def test_an_attack_swapped_in_exactly_in_place_is_refused_within_five_frames():
    after = verdicts([live()] * 12 + [screen()] * 8)[12:]
    assert "bona_fide" not in after[4:]
    assert after[-1] == "attack"


@pytest.mark.parametrize("between", [[], [np.full_like(live(), 128)], [np.hstack([live(), live()])]])
def test_evidence_does_not_carry_over_to_the_next_face(between):
    next_face = screen() if between else np.roll(screen(), 70, axis=1)
    after = verdicts([live()] * 10 + between + [next_face] * 4)[10:]
    assert "bona_fide" not in after


def test_evidence_does_not_outlast_a_pause_or_a_bad_frame(monkeypatch):
    stream = MODEL.stream()
    assert verdicts([live()] * 3, stream)[-1] == "bona_fide"
    with pytest.raises(InputError):
        stream.check(jpeg(live())[:999])
    assert verdicts([live()] * 3, stream) == ["undetermined", "undetermined", "bona_fide"]
    monkeypatch.setattr(stream_module, "LONGEST_PAUSE", -1)
    assert verdicts([live()], stream) == ["undetermined"]


def test_stray_frames_do_not_make_the_verdict_flicker():
    assert set(verdicts([live()] * 7 + [screen(), live(), live()] * 4)[2:]) == {"bona_fide"}
    assert set(verdicts([screen()] * 7 + [live(), live(), screen()] * 4)[2:]) == {"attack"}


def test_a_lamp_that_lights_every_other_frame_gives_a_steady_verdict():
    said = infrared_verdicts([1, 4] * 8)
    assert said[-1] == "bona_fide"
    assert sum(before != after for before, after in pairwise(said)) == 1


def test_darkness_is_bridged_for_one_frame_only():
    assert infrared_verdicts([1] * 4 + [4, 16, 255])[4:] == ["bona_fide"] + ["undetermined"] * 2


def test_a_dark_colour_frame_is_never_bridged():
    assert verdicts([live()] * 4 + [live() * 0])[3:] == ["bona_fide", "undetermined"]
    assert "bona_fide" not in verdicts([live(), screen() // 3] * 8)
