import numpy as np
import pytest
from scipy.stats import binomtest

from facepad.metrics import Rule, Scores, summarize, support_warnings
from facepad.metrics.intervals import intervals


def live(rejected, **columns):
    """Bona fide scores, of which those marked fall below a threshold of 0.5."""
    count = np.size(rejected)
    return Scores(1.0 - np.ravel(rejected), np.ones(count, bool), [""] * count, columns)


def two_classes(count, shift=3.0, seed=0, **columns):
    bona_fide = np.arange(2 * count) < count
    score = np.random.default_rng(seed).normal(size=2 * count) + shift * bona_fide
    return Scores(score, bona_fide, np.where(bona_fide, "", "print"), columns)


@pytest.mark.parametrize("errors", [0, 7, 100])
def test_independent_samples_get_the_exact_binomial_interval(errors):
    bounds = intervals(live(np.arange(100) < errors), 0.5)
    assert bounds["resampled"] == "samples"
    assert bounds["bpcer"] == pytest.approx(list(binomtest(errors, 100).proportion_ci()))


@pytest.mark.parametrize(("column", "kind"), [("subject", "subjects"), ("path", "videos")])
def test_repeated_frames_add_no_confidence(column, kind):
    scores = live(np.repeat(np.arange(300) < 30, 10), **{column: np.repeat(np.arange(300), 10)})
    bounds = intervals(scores, 0.5)
    assert (bounds["resampled"], bounds["units"]) == (kind, 300)
    assert bounds["bpcer"] == pytest.approx(list(binomtest(30, 300).proportion_ci()), abs=0.004)
    assert intervals(scores, 0.5) == bounds


@pytest.mark.parametrize("rejected", [np.zeros(3000), np.arange(3000) % 100 == 0])
def test_three_subjects_prove_little_however_steady_they_are(rejected):
    assert intervals(live(rejected, subject=np.repeat(range(3), 1000)), 0.5)["bpcer"][1] > 0.7


@pytest.mark.parametrize("subjects", [4, 12, 60])
def test_intervals_cover_the_true_rate_when_subjects_differ(subjects):
    random, names, covered = np.random.default_rng(0), np.repeat(range(subjects), 20), 0
    for _ in range(100):
        rejected = random.random((subjects, 20)) < random.beta(0.2, 1.8, (subjects, 1))
        low, high = intervals(live(rejected, subject=names), 0.5)["bpcer"]
        covered += low <= 0.1 <= high
    assert covered >= 92


def test_videos_are_pooled_by_mean_unless_the_scorer_gives_its_own():
    score = [0.2, 0.9, np.nan, 0.1, 0.6, np.nan, np.nan]
    frames = Scores(score, [True] * 7, [""] * 7, {"path": list("aaabbcc")})
    video = summarize(0.5, "eer", None, frames)["eval"]["video"]
    assert (video["bpcer"], video["bpnrr"], video["pooling"]) == (0.5, 1 / 3, "mean")
    video = summarize(0.5, "eer", None, frames, eval_videos=live([1, 1, 1]))["eval"]["video"]
    assert (video["bpcer"], video["pooling"]) == (1, "scorer")
    assert summarize(0.5, "eer", None, live([0, 1], path=["a", "b"]))["eval"]["video"] is None


def test_groups():
    scores = live([0, 1, 1, 1], camera=list("aabb"), subject=list("wxyz"), simulated=["yes"] * 4)
    summary = summarize(0.5, "eer", None, scores)
    assert list(summary["eval"]["groups"]) == ["camera"]
    assert {name: g["bpcer"] for name, g in summary["eval"]["groups"]["camera"].items()} == {"a": 0.5, "b": 1}
    assert summary["simulated"]
    assert not summarize(0.5, "eer", None, live([0], simulated=["No"]))["simulated"]


@pytest.mark.parametrize("rule", ["bpcer=0.01", "apcer=0.01"])
def test_too_little_data_for_a_rate(rule):
    (warning,) = support_warnings(two_classes(299), Rule.parse(rule))
    assert "299" in warning and "at least 300" in warning
    assert support_warnings(two_classes(300), Rule.parse(rule)) == []
    (warning,) = support_warnings(two_classes(300, subject=np.arange(600) % 2), Rule.parse(rule))
    assert "few subjects" in warning


@pytest.mark.parametrize(
    ("dev", "eval", "expected"),
    [
        (two_classes(50), two_classes(50, shift=-3, seed=1), "eval scores seem to run the wrong way"),
        (two_classes(50), None, "chosen on the very scores"),
        (two_classes(50), two_classes(50), "same scores"),
        (two_classes(50, subject=range(100)), two_classes(50, seed=1, subject=range(99, 199)), "share subjects (99)"),
        (two_classes(50), live([0, 0]), "no attack scores"),
    ],
)
def test_warnings(dev, eval, expected):
    (warning,) = summarize(1.5, "eer", dev, eval)["warnings"]
    assert expected in warning


def test_sound_data_gets_no_warning():
    assert summarize(1.5, "eer", two_classes(50), two_classes(50, seed=1))["warnings"] == []
