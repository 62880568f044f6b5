import math

import numpy as np
import pytest
from scipy.optimize import brentq

from unseen.stats.roots import rising_root, rising_roots


@pytest.mark.parametrize(
    ("function", "most_calls"),
    [(lambda x: x**3 - 2, 12), (lambda x: math.exp(5 * x) - 1e12, 18), (lambda x: math.atan(1e6 * (x - 9.1)), 45)],
)
def test_a_root_is_scipys_and_takes_few_calls(function, most_calls):
    calls = []
    root = rising_root(lambda x: calls.append(x) or function(x), 0, 100)
    assert root == pytest.approx(brentq(function, 0, 100, xtol=1e-13), abs=2e-11)
    assert len(calls) <= most_calls


def test_many_roots_at_once_and_the_nearer_end_where_there_is_none():
    cubes = np.r_[-5, np.random.default_rng(0).uniform(0, 1000, 50), 2000]
    roots = rising_roots(lambda x, rows: x**3 - cubes[rows], np.zeros(cubes.size), 10)
    assert roots == pytest.approx(np.clip(np.cbrt(cubes), 0, 10), abs=2e-11)
