import json
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from facepad.errors import InputError
from facepad.metrics import Rule, Scores, choose_threshold, epc_points, epc_thresholds, rates, summarize

NAN, INF = float("nan"), float("inf")
tied_scores = st.lists(st.integers(-6, 6), min_size=1, max_size=25)


def scores_of(bona_fide, **attacks):
    types = [""] * len(bona_fide) + [name for name, values in attacks.items() for _ in values]
    return Scores([*bona_fide, *(v for values in attacks.values() for v in values)], [not t for t in types], types)


def threshold_of(scores, rule):
    return choose_threshold(scores, Rule.parse(rule))


def accepted(values, threshold):
    return Fraction(sum(value >= threshold for value in values), len(values))


@pytest.mark.parametrize(("rule", "threshold"), [("eer", 3.5), ("bpcer=0.25", 4), ("apcer=0.25", 4)])
def test_four_scores_a_class(rule, threshold):
    scores = scores_of([3, 4, 5, 6], print=[1, 2, 3, 4])
    assert threshold_of(scores, rule) == threshold
    measured = rates(scores, threshold)
    assert (measured["apcer"], measured["bpcer"], measured["eer"], measured["auc"]) == (0.25, 0.25, 0.25, 14 / 16)


def test_types_and_non_responses():
    measured = rates(scores_of([1, 6, 7, 8, NAN], print=[0, 1, 2, 5], mask=[4, 9, NAN, NAN], ghost=[NAN]), 5)
    assert measured["apcer_by_type"] == {"mask": 0.5, "print": 0.25}
    assert (measured["apcer"], measured["worst_type"], measured["apcer_pooled"]) == (0.5, "mask", 2 / 6)
    assert (measured["bpcer"], measured["bpnrr"], measured["bpcer_fail_closed"]) == (0.25, 0.2, 0.4)
    assert (measured["acer"], measured["hter"]) == (0.375, pytest.approx(7 / 24))
    assert (measured["apnrr"], measured["apnrr_by_type"]) == (3 / 9, {"ghost": 1, "mask": 0.5, "print": 0})


def test_a_target_apcer_binds_the_worst_type():
    scores = scores_of([9, 12], print=[0] * 98, mask=[10, 11])
    assert threshold_of(scores, "apcer=0.05") > 11
    assert rates(scores, 0)["bpcer_at_apcer"]["0.05"] == 0.5


def test_a_rate_is_not_lost_to_rounding():
    assert threshold_of(scores_of(range(100)), "bpcer=0.29") == 29


def test_neighbouring_floats_are_told_apart():
    scores = scores_of([np.nextafter(1, 2)], print=[1.0])
    assert rates(scores, threshold_of(scores, "eer"))["hter"] == 0


@pytest.mark.parametrize("rule", ["eer", "min-hter", "apcer=0.5"])
def test_a_scorer_that_tells_nothing_accepts_nothing(rule):
    assert threshold_of(scores_of([1, 1], print=[1, 1]), rule) > 1


def test_infinite_scores_are_announced_and_never_accepted(caplog):
    measured = rates(scores_of([INF, 1], print=[INF, -INF, np.finfo(float).max, 0]), 0.5)
    assert (measured["apcer"], measured["apnrr"], measured["bpcer_fail_closed"]) == (0, 0.75, 0.5)
    assert "Infinite scores" in caplog.text


def test_one_class():
    scores = scores_of([1, 2, 3, 4])
    measured = rates(scores, threshold_of(scores, "bpcer=0.25"))
    assert measured["bpcer"] == 0.25
    assert {measured[key] for key in ("apcer", "acer", "hter", "eer", "auc")} == {None}
    assert epc_thresholds(scores) == []
    with pytest.raises(InputError, match="needs attacks"):
        threshold_of(scores, "eer")
    with pytest.raises(InputError, match="needs bona fide"):
        threshold_of(scores_of([NAN], print=[1]), "bpcer=0.1")


def test_numeric_labels_and_ragged_arrays_are_refused():
    with pytest.raises(InputError, match="booleans"):
        Scores([1, 2], [0, 1], ["", ""])
    with pytest.raises(InputError, match="one length"):
        Scores([1, 2], [True], [""])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [(" EER", "eer"), ("min_hter", "min-hter"), ("BPCER = 0.7%", "bpcer=0.007"), ("threshold=-2", "threshold=-2.0")],
)
def test_rules_as_typed(typed, meant):
    assert str(Rule.parse(typed)) == meant


@pytest.mark.parametrize("text", ["", "bpcer20", "bpcer", "bpcer=1", "apcer=-0.1", "eer=0.1", "threshold=nan", "far=0"])
def test_bad_rules(text):
    with pytest.raises(InputError):
        Rule.parse(text)


@given(tied_scores, tied_scores, tied_scores, st.integers(0, 99))
def test_a_target_is_met_as_closely_as_ties_allow(live, prints, masks, percent):
    scores, rate = scores_of(live, print=prints, mask=masks), Fraction(percent, 100)
    assert threshold_of(scores, f"bpcer={percent}%") == max(t for t in live if 1 - accepted(live, t) <= rate)
    lowest = [min((t for t in kind if accepted(kind, t) <= rate), default=max(kind)) for kind in (prints, masks)]
    threshold = threshold_of(scores, f"apcer={percent}%")
    assert threshold == pytest.approx(max(lowest))
    assert max(accepted(prints, threshold), accepted(masks, threshold)) <= rate


@given(tied_scores, tied_scores)
def test_against_exhaustive_search_and_scikit_learn(live, prints):
    scores = scores_of(live, print=prints)

    def errors(threshold):
        return accepted(prints, threshold), 1 - accepted(live, threshold)

    every = [errors(t) for t in range(7, -7, -1)]
    assert errors(threshold_of(scores, "eer")) == min(every, key=lambda pair: abs(pair[0] - pair[1]))
    assert errors(threshold_of(scores, "min-hter")) == min(every, key=sum)
    assert rates(scores, 0)["auc"] == pytest.approx(roc_auc_score(scores.bona_fide, scores.score))
    thresholds = epc_thresholds(scores)
    for threshold, weight, hter in zip(thresholds, *epc_points(scores, thresholds), strict=True):
        apcer, bpcer = errors(threshold)
        assert hter == pytest.approx(float(apcer + bpcer) / 2)
        assert weight * apcer + (1 - weight) * bpcer <= min(weight * a + (1 - weight) * b for a, b in every) + 1e-8


@given(st.lists(st.floats(), max_size=8), st.lists(st.floats(), max_size=8))
def test_any_floats_give_strict_json_with_rates_inside_their_intervals(live, prints):
    summary = summarize(0.0, "threshold=0", None, scores_of(live, print=prints))
    assert json.loads(json.dumps(summary, allow_nan=False)) == summary
    for key in ("bpcer", "apcer", "acer", "hter"):
        if summary["eval"][key] is not None:
            low, high = summary["eval"]["intervals"][key]
            assert 0 <= low <= summary["eval"][key] <= high <= 1
