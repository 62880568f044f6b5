"""The root finder, against closed forms and against SciPy's."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq

from unseen.stats.roots import rising_root, rising_roots

AWKWARD = {
    "steep": lambda x: math.expm1(40 * x),
    "flat at the root": lambda x: x**9,
    "a step": lambda x: 1.0 if x >= 0 else -1.0,
    "infinite on one side": lambda x: math.log1p(x) if x > -1 else -math.inf,
    "levelling off": math.tanh,
}


@pytest.mark.parametrize("shape", AWKWARD)
def test_it_finds_the_root_of_an_awkward_function(shape):
    for root in np.random.default_rng(0).uniform(-5, 9, 20):
        assert rising_root(lambda x, root=root: AWKWARD[shape](x - root), -5, 9) == pytest.approx(root, abs=2e-11)


def test_it_agrees_with_scipy_in_few_steps():
    tried = []
    found = rising_root(lambda x: tried.append(x) or x * math.exp(x) - 7, 0, 50)
    assert found == pytest.approx(brentq(lambda x: x * math.exp(x) - 7, 0, 50), abs=1e-11)
    assert len(tried) <= 11


def test_without_a_crossing_it_gives_the_nearer_end():
    assert rising_root(lambda x: x + 1, 0, 5) == 0
    assert rising_root(lambda x: x - 9, 0, 5) == 5


def test_many_roots_are_exactly_those_found_alone():
    cubes = np.array([-8, 0.5, 2, 27, 1e3, 1e9])
    together = rising_roots(lambda x, rows: x * x * x - cubes[rows], np.zeros(cubes.size), 20)
    assert together.tolist() == [rising_root(lambda x, cube=cube: x * x * x - cube, 0, 20) for cube in cubes]
    assert together == pytest.approx(np.cbrt(cubes).clip(0, 20), abs=1e-11)
