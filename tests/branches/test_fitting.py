import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from facepad.branches import fitting
from facepad.branches.examples import Examples
from facepad.branches.mixture import signed_weights
from facepad.branches.settings import BranchSettings

WIDTH = 60


def points(count, seed, **shifts):
    """Gaussian features, with the named columns moved."""
    features = np.random.default_rng(seed).normal(size=(count, WIDTH)).astype(np.float32)
    for column, shift in shifts.items():
        features[:, int(column[1:])] += shift
    return features


def fit(settings=None, **classes):
    families = np.repeat(list(classes), [len(each) for each in classes.values()])
    numbers = np.arange(len(families))
    examples = Examples(
        np.concatenate(list(classes.values())), families, np.full(len(numbers), "real"), np.c_[numbers, numbers]
    )
    return fitting.fit_branches(examples, np.ones(len(numbers)), BranchSettings(**settings or {}))


def test_without_products_a_branch_is_scikit_learns_balanced_regression(monkeypatch):
    monkeypatch.setattr(fitting, "PRODUCT_GAIN", 1e-4)
    monkeypatch.setattr(fitting, "VIEW_GAINS", (1, 1))
    live, screens, new = points(300, 0), points(100, 1, x0=1.5), points(50, 2, x0=0.7)
    both = np.concatenate([live, screens])
    reference = LogisticRegression(alpha=0.1 * 400, class_weight="balanced", tol=1e-8)
    reference.fit((both - both.mean(0)) / both.std(0), np.arange(400) >= 300)
    expected = reference.predict_proba((new - both.mean(0)) / both.std(0))[:, 0]
    assert fit(bona_fide=live, replay=screens).outputs(new)["score"] == pytest.approx(expected, abs=2e-3)


def test_any_branch_can_reject_and_each_names_its_own_family():
    moves = {"mask": {"x0": 9}, "print": {"x1": 9}, "replay": {"x2": 9}, "makeup": {"x3": 9}}
    classes = {name: points(200, seed, **move) for seed, (name, move) in enumerate(moves.items())}
    branches = fit({"regularisation": 0.01}, bona_fide=points(200, 9), **classes)
    assert np.median(branches.outputs(points(50, 10))["score"]) > 0.5
    for name, move in moves.items():
        outputs = branches.outputs(points(50, 11, **move))
        assert np.quantile(outputs["score"], 0.9) < 0.5
        assert (np.array(branches.names)[outputs["attack_scores"].argmin(axis=1)] == name).mean() > 0.9


def test_masks_on_both_sides_of_the_live_faces_are_stopped():
    sides = [points(200, seed, **{f"x{column}": 4 * sign for column in range(8)}) for seed, sign in enumerate((1, -1))]
    branches = fit(bona_fide=points(400, 2), mask=np.concatenate(sides))
    assert branches.outputs(points(50, 3))["score"].min() > max(branches.outputs(side)["score"].max() for side in sides)


def test_the_one_class_score_stops_what_lies_far_from_everything():
    classes = {"bona_fide": points(400, 0), "replay": points(400, 1, x0=9)}
    strange, live = 4 * points(50, 2, x0=-1), points(50, 3)
    assert fit(**classes).outputs(strange)["score"].max() > 0.5
    guarded = fit({"novelty_limit": 2.7}, **classes)
    assert guarded.outputs(strange)["score"].max() < 0.01 and np.median(guarded.outputs(live)["score"]) > 0.5


def test_attacks_of_no_stated_type_teach_the_flat_branches():
    families = np.array(["bona_fide", "unspecified", "print", "mask"])
    weights = signed_weights("print", families, np.array(["real", "real", "paper", "cutout"]), np.ones(4))
    assert weights.tolist() == [-0.5, 0.25, 0.25, 0]
