from itertools import product

import pytest
from scipy import stats

from facepad.metrics.tails import beta_below, student_above

SHAPES = (1e-4, 0.03, 0.5, 1, 2, 7.5, 100, 12_345.6, 3e6)


@pytest.mark.parametrize("tail", [0.025, 0.001])
def test_beta_quantiles_are_scipys(tail):
    for a, b in product(SHAPES, SHAPES[3:]):
        assert beta_below(a, b, tail) == pytest.approx(stats.beta.ppf(tail, a, b), rel=1e-6, abs=1e-300), (a, b)


@pytest.mark.parametrize("freedom", [1, 2, 4, 9, 30, 1000, 10**6])
def test_t_quantiles_are_scipys(freedom):
    assert student_above(freedom, 0.025) == pytest.approx(stats.t.isf(0.025, freedom), rel=1e-7)
