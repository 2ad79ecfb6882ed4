"""The figures that Bob computes for its own test files and for real SiW-M scores."""

import json
import re

import numpy as np
import pytest

from facepad.metrics import Rule, Scores, choose_threshold, rates, read_scores

# Bob's names give the rate that is reported, not the one that is fixed.
RULES = {
    "eer": "eer",
    "min_hter": "min-hter",
    "min-hter": "min-hter",
    "apcer_at_most_0_01": "apcer=0.01",
    "apcer_at_most_0_1": "apcer=0.1",
    "bpcer_at_most_0_01": "bpcer=0.01",
    "bpcer_at_most_0_1": "bpcer=0.1",
    "far=0.1": "apcer=0.1",
    "bpcer20": "apcer=0.05",
    "bpcer100": "apcer=0.01",
    "apcer20": "bpcer=0.05",
    "apcer100": "bpcer=0.01",
}
KEYS = {"apcer_per_species": "apcer_by_type", "apcer_max": "apcer", "acer_max": "acer"}


def retyped(scores, patterns):
    types = [next((p for p in patterns if re.match(p, name)), "") for name in scores.attack_type]
    return Scores(scores.score, scores.bona_fide, types)


@pytest.mark.parametrize("entry", range(8))
def test_bobs_figures(shared_data, entry):
    expected = json.loads((shared_data / "scores/expected.json").read_text())[entry]
    splits = {name: read_scores(shared_data / "scores" / expected[name]) for name in ("dev", "eval") if expected[name]}
    if expected.get("regexps"):
        splits = {name: retyped(scores, expected["regexps"]) for name, scores in splits.items()}
    dev = splits["dev"]
    assert (len(dev.sorted_attacks), len(dev.sorted_bona_fide)) == (expected["dev_attacks"], expected["dev_bonafide"])
    for name, scores in splits.items():
        assert 1 - scores.responded.mean() == pytest.approx(expected.get(f"{name}_fta", 0))
    for criterion, figures in expected["criteria"].items():
        basis = retyped(dev, [".*"]) if criterion.startswith("far") else dev
        threshold = choose_threshold(basis, Rule.parse(RULES[criterion]))
        assert threshold == pytest.approx(figures["threshold"], rel=1e-14), criterion
        for name, scores in splits.items():
            measured = rates(scores, threshold)
            for key, value in figures[name].items():
                assert measured[KEYS.get(key, key)] == pytest.approx(value), (criterion, name, key)


def test_four_columns_equal_the_csv(shared_data):
    old, new = (read_scores(shared_data / f"scores/bob.pad.base/per-pai-dev.{suffix}") for suffix in ("4col", "csv"))
    assert np.array_equal(old.score, new.score)
    assert rates(old, 0.0) == rates(new, 0.0)
