"""The rules of videos and streams, on made-up scores. A letter is a frame, and there are 20 a second."""

import math
from dataclasses import replace

import pytest
from toys import card_for

from facepad.faces import Cropping, Reason, Step
from facepad.runtime import Calibration, Pooling
from facepad.runtime.attempts import Attempts
from facepad.runtime.decision import decide, undetermined
from facepad.runtime.evidence import Sighting, pool

BOX = (10, 10, 90, 90)
SCALES = {
    "probability": lambda level: level,
    "low threshold": lambda level: level**6,
    "log-likelihood": lambda level: 400 * level - 900,
}
# Live, the best live, a weak attack, a clear attack; then close faces that pass, and that are doubtful.
LEVELS = {"L": 0.9, "B": 0.99, "w": 0.6, "A": 0.05, "C": 0.9, "d": 0.72}
STEPS = {"=": Step.HELD, "F": Step.FROZEN, "X": Step.CHANGED}
FAULTS = {".": Reason.NO_FACE, "b": Reason.BLURRED, "2": Reason.MULTIPLE_FACES, "u": Reason.TOO_DARK}


class Rig:
    def __init__(self, scale):
        self.scale = scale
        calibration = Calibration(rule="eer", data="", epc_thresholds=(scale(0.1), scale(0.5), scale(0.7)))
        band = scale(0.65), scale(0.8)
        self.card = card_for(Cropping(), threshold=scale(0.7), calibration=calibration, doubtful_when_close=band)

    def sightings(self, letters):
        """A space is a frame that never came."""
        return [self.sighting(letter, number) for number, letter in enumerate(letters) if letter != " "]

    def sighting(self, letter, number):
        if letter in FAULTS:
            result = undetermined(self.card, FAULTS[letter], None if letter in ".u" else BOX)
            step = Step.UNLIT if letter == "u" else None
        else:
            result = decide(self.card, self.scale(LEVELS.get(letter, 0.9)), (), BOX, letter in "Cd")
            step = STEPS.get(letter, Step.MOVED)
        return Sighting(replace(result, frame=number, time=number / 20), step, letter in "Cd")

    def video(self, letters):
        return pool(self.card, self.sightings(letters))

    def stream(self, letters):
        return list(map(Attempts(self.card).add, self.sightings(letters)))

    def finals(self, letters):
        return [said(result) for result in self.stream(letters) if result.final]


@pytest.fixture(params=SCALES)
def rig(request):
    return Rig(SCALES[request.param])


def said(result):
    return result.reason or result.verdict


@pytest.mark.parametrize(
    ("letters", "expected"),
    [
        ("L" * 20, "bona_fide"),
        ("LLLw" * 5, "bona_fide"),
        ("L" * 19 + "A", "bona_fide"),
        ("LLb" * 7, "bona_fide"),
        ("Lu" * 10, "bona_fide"),
        ("L==" * 7, "bona_fide"),
        ("CCCd" * 5, "bona_fide"),
        ("w" * 6 + "B" * 14, "attack"),
        ("Bw" * 10, "attack"),
        ("B" * 18 + "A", "attack"),
        ("B" * 48 + "AA", "attack"),
        ("L" * 11 + "." * 14, "no_face"),
        ("Lb" * 10, "blurred"),
        ("L" * 10 + "X" + "L" * 10, "face_changed"),
        ("L" * 20 + "2", "multiple_faces"),
        ("=" * 20, "frozen"),
        ("L" * 10 + "F" * 10, "frozen"),
        ("C" * 14 + "d" * 6, "too_close"),
        ("C" * 14 + "dddwww", "too_close"),
        ("LL", "too_few_frames"),
        ("", "too_few_frames"),
    ],
)
def test_a_videos_verdict(rig, letters, expected):
    result = rig.video(letters)
    assert said(result) == expected
    assert bool(result) == (result.score is not None and result.score >= result.threshold)
    assert (result.best_frame is not None) == bool(result)


def test_a_card_can_ask_for_more_usable_frames_but_not_for_fewer(rig):
    rig.card = rig.card.but(pooling=Pooling(min_share=0))
    assert not rig.video("L." * 10)
    rig.card = rig.card.but(pooling=Pooling(min_share=0.9))
    assert rig.video("L" * 9 + ".") and not rig.video("L" * 8 + "..")


def test_without_calibration_scores_every_failing_frame_is_a_clear_attack(rig):
    assert rig.video("L" * 18 + "ww")
    rig.card = rig.card.but(calibration=Calibration(rule="threshold=0.5", data=""))
    assert said(rig.video("L" * 18 + "ww")) == "attack"


def test_the_best_frame_is_the_one_that_scored_highest(rig):
    assert rig.video("LLwLBLLL").best_frame == 4
    assert rig.stream("LLwLB" + "L" * 20)[-1].best_frame == 4


@pytest.mark.parametrize("before", ["", "." * 30, "b" * 200, "d" * 200, "A" * 20 + "." * 41, "A" * 20 + " " * 41])
def test_a_live_face_is_accepted_once_within_a_second_of_good_frames(rig, before):
    results = rig.stream(before + "L" * 200)[-200:]
    assert not any(results[:10]) and all(results[20:])
    assert sum(result.final for result in results if result) == 1


@pytest.mark.parametrize(
    "letters",
    [
        "w" * 20 + "B" * 400,
        "AA" + "B" * 400,
        "A" * 60 + "X" + "L" * 140,
        "A" * 20 + "." * 30 + "L" * 200,
        "A" * 20 + "b" * 200 + "L" * 200,
        "A" * 20 + "2" * 200 + "L" * 200,
        "A" * 20 + " " * 30 + "L" * 200,
        "LA" * 100,
        "Lw" * 100,
        "LLw" * 100,
        "wwwwwX" * 20 + "L" * 20,
        ("L" * 11 + "." * 14) * 10,
        "L." * 100,
        ("L" * 10 + "X") * 20,
        ("L" * 10 + "2") * 20,
        ("L" * 10 + " " * 25) * 10,
        "=" * 20 + "F" * 200,
        "L" * 8 + "=" * 20 + "F" * 200,
        "d" * 150 + "C" * 30,
        "CCd" * 100,
    ],
)
def test_what_a_stream_never_accepts(rig, letters):
    assert not any(rig.stream(letters))


@pytest.mark.parametrize(
    ("letters", "finals"),
    [
        ("A" * 300, ["attack"]),
        ("LLw" * 100, ["attack"]),
        ("=" * 20 + "F" * 200, ["frozen"] * 2),
        ("d" * 110, ["too_close"]),
        ("L" * 5 + "." * 100, ["no_face"]),
        ("L" * 5 + "X" + "L" * 20, ["face_changed", "bona_fide"]),
        ("L" * 5 + " " * 25 + "L" * 20, ["interrupted", "bona_fide"]),
        ("L" * 30 + "A" * 30 + "L" * 30, ["bona_fide", "attack"]),
        ("wwL" + "L" * 30, ["bona_fide"]),
        ("A" + "L" * 30, ["bona_fide"]),
        ("Lu" * 30, ["bona_fide"]),
    ],
)
def test_each_attempt_has_one_final_verdict(rig, letters, finals):
    assert rig.finals(letters) == finals
    assert [result.attempt for result in rig.stream(letters) if result.final] == list(range(1, len(finals) + 1))


@pytest.mark.parametrize("then", ["A", "X", "F", ".", "b", "2", "d", " " * 25 + "L", "w" * 5])
def test_what_ends_an_acceptance(rig, then):
    results = rig.stream("L" * 30 + then)
    assert results[29] and not results[-1]


@pytest.mark.parametrize("then", ["LLLLw" * 20, "Lu" * 50, "L===" * 20])
def test_an_acceptance_does_not_flicker(rig, then):
    assert all(rig.stream("L" * 30 + then)[29:])


@pytest.mark.parametrize("letter", "Lwu")
def test_a_stale_frame_is_never_accepted(rig, letter):
    attempts = Attempts(rig.card)
    *fresh, late = rig.sightings("L" * 30 + letter)
    assert list(map(attempts.add, fresh))[-1]
    assert attempts.add(late, stale=True).reason == "stale"


def test_a_clock_that_runs_backwards_or_gives_no_number_starts_afresh(rig):
    for time in (0.0, math.nan):
        attempts = Attempts(rig.card)
        *earlier, last = rig.sightings("L" * 30)
        assert list(map(attempts.add, earlier))[-1]
        assert attempts.add(replace(last, result=replace(last.result, time=time))).reason == "interrupted"
