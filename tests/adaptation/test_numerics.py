"""Against the libraries that the base install does without."""

import numpy as np
import pytest
from scipy import optimize, special
from sklearn.utils.extmath import randomized_svd

from facepad.adaptation import numerics


def test_odds_and_probabilities_are_scipys_out_to_the_extremes():
    log_odds, probabilities = np.linspace(-800, 800, 1601), np.array([1e-30, 1e-5, 0.3, 0.9, 1 - 2**-23])
    assert numerics.expit(log_odds) == pytest.approx(special.expit(log_odds), rel=1e-12, abs=1e-300)
    assert numerics.logit(probabilities) == pytest.approx(special.logit(probabilities), rel=1e-12)


@pytest.mark.parametrize(("shape", "count"), [((300, 80), 30), ((60, 200), 5), ((40, 6), 4), ((12, 50), 1)])
def test_the_main_axes_are_scikit_learns_but_for_their_signs(shape, count):
    rows = np.random.default_rng(0).normal(size=shape)
    products = randomized_svd(rows, count, random_state=0)[2] @ numerics.main_axes(rows, count)
    assert np.abs(products) == pytest.approx(np.eye(count), abs=1e-8)


def test_the_floor_of_rosenbrocks_curved_valley_is_found():
    found = numerics.minimum_of(lambda x: (optimize.rosen(x), optimize.rosen_der(x)), np.zeros(10))
    assert found == pytest.approx(np.ones(10), abs=1e-5)
