import json

import numpy as np
import pytest
from toys import card_for

from facepad import InputError
from facepad.evaluation import card_at, card_moved
from facepad.faces import Cropping
from facepad.metrics import Rule, Scores
from facepad.runtime.card import parse_card
from facepad.runtime.decision import decide
from facepad.runtime.operating_points import cost_of, named_thresholds, operating_at, rates_at


def scores(bona_fide=(), subjects=None, **attacks):
    kinds = np.array([""] * len(bona_fide) + [name for name, values in attacks.items() for _ in values], object)
    columns = {"subject": np.arange(len(kinds)) % subjects} if subjects else {}
    return Scores(np.concatenate([bona_fide, *attacks.values()]), kinds == "", kinds, columns)


def trained(dev, rule="eer", **fields):
    card = card_at(card_for(Cropping(size=32), **fields), dev, Rule.parse(rule), "held-out people")
    return parse_card(card.model_dump_json(), "card")


def moved(card, dev, rule):
    return card_moved(card, dev, Rule.parse(rule), "the user's captures")


RANDOM = np.random.default_rng(0)
LIVE, PRINTS, SCREENS = RANDOM.beta(9, 2, 5000), RANDOM.beta(2, 30, 400), RANDOM.beta(3, 5, 2000)
CARD = trained(scores(LIVE, print=PRINTS, replay=SCREENS))


def test_the_card_gives_the_rates_at_any_threshold():
    for threshold in np.linspace(-0.1, 1.1, 241):
        rates = rates_at(CARD, threshold)
        assert rates["bpcer"] == pytest.approx(np.mean(threshold > LIVE), abs=0.01)
        assert rates["apcer_by_type"]["replay"] == pytest.approx(np.mean(threshold <= SCREENS), abs=0.01)
    own = rates_at(CARD, CARD.threshold)
    assert (own["bpcer"], own["apcer"]) == (np.mean(CARD.threshold > LIVE), np.mean(CARD.threshold <= SCREENS))
    assert len(CARD.distribution.model_dump_json()) < 8000


def test_tied_and_missing_scores_are_counted_as_a_check_would():
    card = trained(scores([0.2, np.nan, *[1.0] * 999], replay=[0.0] * 500 + [1.0] * 500, mask=[np.nan]))
    assert rates_at(card, 1.0) == {"threshold": 1.0, "bpcer": 0.001, "apcer": 0.5, "apcer_by_type": {"replay": 0.5}}


def test_the_named_points_halve_the_rejections_and_give_up_a_tenth():
    points = named_thresholds(CARD)
    rejected = {name: np.mean(threshold > LIVE) for name, threshold in points.items()}
    assert points["balanced"] == CARD.threshold
    assert rejected["convenient"] == pytest.approx(rejected["balanced"] / 2, abs=0.005)
    assert 1 - rejected["strict"] == pytest.approx(0.9 * (1 - rejected["balanced"]), abs=0.025)


def test_convenience_never_costs_more_than_a_tenth_of_an_attack_type():
    masks = np.linspace(0.15, 0.2, 100)
    card = trained(scores(np.linspace(0, 1, 1001), mask=masks), "threshold=0.2")
    assert 5 < np.sum(masks >= named_thresholds(card)["convenient"]) - np.sum(masks >= card.threshold) <= 10


def test_a_model_that_rejects_nobody_is_not_loosened_for_convenience():
    card = trained(scores([0.8, 0.9], replay=[0.1, 0.2]))
    assert named_thresholds(card) == {"convenient": 0.5, "balanced": 0.5, "strict": 0.8}


def test_a_card_without_a_distribution_takes_its_points_from_its_curve_or_refuses():
    old = CARD.but(distribution=None)
    points = named_thresholds(old)
    assert points["convenient"] < old.threshold < points["strict"]
    assert rates_at(old, old.threshold) == rates_at(CARD, CARD.threshold)
    assert rates_at(old, points["strict"])["bpcer"] is None
    assert "accepts more attacks" in cost_of(old, points["convenient"])
    bare = card_for(Cropping(size=32))
    assert operating_at(bare, "convenient") == bare
    with pytest.raises(InputError, match="threshold=T"):
        operating_at(bare, "strict")


@pytest.mark.parametrize("at", ["", "lenient", "eer", "bpcer=0.01", "threshold=nan", "threshold=-inf", True])
def test_what_is_no_operating_point_is_refused(at):
    with pytest.raises(InputError, match="not an operating point"):
        operating_at(CARD, at)


def test_a_lower_threshold_does_not_let_a_close_face_pass_under_the_doubt():
    card = operating_at(CARD.but(doubtful_when_close=(0.5, 0.9)), "threshold=0.3")
    assert [bool(decide(card, score, [], None, close=True)) for score in (0.3, 0.4, 0.6, 0.95)] == [0, 0, 0, 1]


@pytest.mark.parametrize("damage", [{"ranks": []}, {"count": 0}, {"count": 2, "ranks": [0, 1], "scores": [1, 0]}])
def test_a_damaged_distribution_is_refused(damage):
    table = CARD.model_dump(mode="json")
    table["distribution"]["bona_fide"] |= damage
    with pytest.raises(InputError, match="damaged"):
        parse_card(json.dumps(table), "card")


def easy_camera(live, screens, **others):
    """Every rule puts its threshold far below the card's."""
    return scores(np.linspace(0.35, 0.9, live), replay=np.linspace(0, 0.3, screens), **others)


@pytest.mark.parametrize("card", [CARD, CARD.but(distribution=None)], ids=["format 2", "format 1"])
@pytest.mark.parametrize(
    ("dev", "rule"),
    [
        (easy_camera(50, 50), "apcer=0.01"),
        (easy_camera(50, 50), "eer"),
        (easy_camera(500, 200), "apcer=0.01"),
        (easy_camera(5000, 0), "bpcer=0.02"),
        (easy_camera(500, 500, subjects=2), "min-hter"),
        (easy_camera(500, 0, print=np.linspace(0, 0.3, 500)), "eer"),
    ],
)
def test_too_little_data_never_loosens_a_model(card, dev, rule):
    after = moved(card, dev, rule)
    assert after.threshold == card.threshold > after.calibration.declined_threshold
    assert after.calibration.rates["bpcer"] == np.mean(dev.sorted_bona_fide < card.threshold)
    assert after.calibration.rule == rule and "stays at" in after.calibration.warnings[0]


def test_enough_data_or_a_stated_threshold_loosens_and_any_data_tightens():
    assert moved(CARD, easy_camera(500, 500), "eer").threshold == pytest.approx(0.325)
    unsorted = easy_camera(500, 0, unspecified=np.linspace(0, 0.3, 500))
    assert moved(CARD, unsorted, "eer").threshold == pytest.approx(0.325)
    assert moved(CARD, easy_camera(3, 0), "threshold=0.1").threshold == 0.1
    assert moved(CARD, scores([0.9], replay=[0.8]), "eer").threshold == pytest.approx(0.85)


def test_calibrating_keeps_what_the_model_was_measured_on():
    after = moved(CARD, scores([0.9, 0.95]), "bpcer=0.1")
    assert (after.distribution, after.tested_attack_types) == (CARD.distribution, ("print", "replay"))
    old = CARD.but(distribution=None)
    assert named_thresholds(moved(old, easy_camera(5, 5), "eer")) == named_thresholds(old)


def test_the_cost_of_a_threshold_names_each_rate():
    card = trained(scores([0.3, 0.6, 0.7, 0.8], replay=[0.1, 0.4]), "threshold=0.5")
    assert "rejected from 25.0% to 0.0%, replay attacks accepted from 0.0% to 50.0%" in cost_of(card, 0.2)
