import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from pytest import approx

from tests.shape import oracle
from unseen.analysis.context import Context
from unseen.analysis.options import Options
from unseen.analysis.shape.tree import RandomTree
from unseen.stats.roots import rising_root
from unseen.stats.table import NoEstimate
from unseen.stats.tree.depth import Splitting, depth_moments, expected_occupied, leaves_for, mean_profile
from unseen.stats.tree.realizations import biased_leaves_for


def depth_law_by_recursion(q):
    """Equation 4, in exact fractions."""
    law = [Fraction(1)]
    for size in range(1, q):
        law = [((size - 1) * same + 2 * above) / (size + 1) for same, above in zip([*law, 0], [0, *law], strict=True)]
    return law


@pytest.mark.parametrize("q", [1, 2, 3, 10, 60])
def test_depth_law_is_recursion_4(q):
    exact = np.array(depth_law_by_recursion(q), dtype=float)
    assert mean_profile(q)[:q] / q == approx(exact[: mean_profile(q).size], abs=1e-12)


def test_equation_2_needs_a_positive_exponent():
    stirling = [abs(mpmath.stirling1(9, b, exact=True)) for b in range(10)]
    law = [2**b * number / math.factorial(10) for b, number in enumerate(stirling)]
    assert mean_profile(10)[:10] / 10 == approx(law, abs=1e-13)


@pytest.mark.parametrize("ways", [2, 3, 7])
@pytest.mark.parametrize("splits", [1, 5, 9999, 10001, 10**14])
def test_equations_7_and_8_are_the_moments_of_the_law(ways, splits):
    q = 1 + (ways - 1) * splits
    profile = mean_profile(q, Splitting(ways))
    depths = np.arange(profile.size)
    mean = profile @ depths / q
    assert profile.sum() == approx(q, rel=1e-9)
    assert profile @ float(ways) ** -depths == approx(1, rel=1e-9)
    assert depth_moments(q, ways) == approx((mean, profile @ (depths - mean) ** 2 / q), rel=1e-7, abs=1e-7)


def test_moments_match_the_papers_sums_and_their_limits():
    j = np.arange(2, 501)
    assert depth_moments(500) == approx((np.sum(2 / j), np.sum(2 / j - 4 / j**2)), rel=1e-12)
    assert depth_moments(1e9) == approx((2 * math.log(1e9) - 0.85, 2 * math.log(1e9) - 3.43), abs=0.006)


def test_variance_of_log_share_matches_simulation():
    logs = np.log(oracle.binary_shares(61, 2500, np.random.default_rng(0)))
    assert RandomTree(1, 1, 61, Context(Options())).depth_law().log_share_variance == approx(logs.var(), rel=0.03)


@pytest.mark.parametrize(
    ("n", "k", "root", "within"),
    [
        (959, 473, 6234.08, 0.01),
        (453_157, 221, 221.44, 0.005),
        (434_857, 6119, 8626.17, 0.005),
        (1_006_770, 45_215, 128_698.3, 0.05),
        (996_273, 988_861, 2.2682e14, 5e9),
    ],
)
def test_reference_roots_of_equation_6(n, k, root, within):
    assert leaves_for(n, k) == approx(root, abs=within)


def test_equation_6_in_exact_fractions():
    empty = sum(chance * (1 - Fraction(1, 2**b)) ** 40 for b, chance in enumerate(depth_law_by_recursion(30)))
    assert expected_occupied(30, 40) == approx(float(30 * (1 - empty)), rel=1e-12)


@pytest.mark.parametrize("n", [10**5, 10**9, 10**15])
@mpmath.workdps(120)
def test_one_repeat_against_high_precision(n):
    # At such q the leaves by depth are the coefficients of q^(x-1) / Gamma(x) in z = x / 2, from the series of its log.
    q = mpmath.mpf(leaves_for(n, n - 1))
    log_terms = [0, mpmath.log(q) + mpmath.euler, *(-((-1) ** m) * mpmath.zeta(m) for m in range(2, 130))]
    terms = [1 / q]
    for size in range(1, 130):
        terms.append(sum(log_terms[m] * terms[size - m] for m in range(1, size + 1)) / size)
    shares = [mpmath.mpf(2) ** -depth for depth in range(1, 131)]
    repeats = sum(term / p * (n * p - 1 + (1 - p) ** n) for term, p in zip(terms, shares, strict=True))
    assert float(repeats) == approx(1, rel=1e-8)


def test_roots_solve_the_equation_at_any_scale():
    rng = np.random.default_rng(1)
    for _ in range(100):
        n = 2 + int(10 ** rng.uniform(0, 15))
        k = int(n ** rng.uniform(0, 1))
        q = leaves_for(n, k)
        assert q >= k
        assert expected_occupied(q, n) == approx(k, rel=1e-8)


@pytest.mark.parametrize("n", [1, 50])
def test_no_root_when_nothing_repeats(n):
    with pytest.raises(NoEstimate, match="seen twice"):
        leaves_for(n, n)


@pytest.mark.parametrize("variant", [{"ways": 3}, {"beta": 2.0}])
def test_a_variants_own_q_occupies_k(variant):
    rng = np.random.default_rng(2)
    q = round(leaves_for(1000, 100, Splitting(**variant))) | 1
    occupied = [np.sum(1 - (1 - oracle.split_one_by_one(q, rng, **variant)) ** 1000) for _ in range(1000)]
    assert np.mean(occupied) == approx(100, rel=0.02)


@pytest.mark.parametrize("bias", [0.3, 1, 2])
def test_the_biased_trees_own_q_occupies_k(bias):
    rng = np.random.default_rng(3)
    q = round(biased_leaves_for(400, 150, bias))
    occupied = [oracle.fill(oracle.split_one_by_one(q, rng, bias=bias), 400, rng).size for _ in range(150)]
    assert np.mean(occupied) == approx(150, rel=0.015)


def test_root_finder_on_steep_functions_and_at_the_ends():
    assert rising_root(lambda x: math.exp(x) - 1e5, -20, 40) == approx(math.log(1e5), abs=1e-10)
    assert rising_root(lambda x: math.exp(x) - 1e-9, -600, 600) == approx(math.log(1e-9), abs=1e-10)
    assert rising_root(lambda x: x - 9, 0, 5) == 5
    assert rising_root(lambda x: x + 9, 0, 5) == 0
