import mpmath
import numpy as np
import pytest
from scipy import stats

from tests.shape.samples import AEROBIC
from tests.species.oracle import HUGE, enumerate_urn, simulate_new
from unseen.stats.gibbs.new_categories import EXACT_UP_TO, LimitLaw, laws_for_each, moments, run_urns, variety
from unseen.stats.gibbs.pitman_yor import PitmanYorPrior, fit
from unseen.stats.table import FrequencyTable


def laws(prior, sizes):
    return laws_for_each([prior], [sizes])[0]


@pytest.mark.parametrize(("sigma", "theta"), [(0.4, 1.5), (0, 2), (0.9, -0.8)])
@pytest.mark.parametrize("m", [0, 1, 5])
def test_every_formula_agrees_with_enumeration_of_the_urn(sigma, theta, m):
    counts, most = (1, 1, 2, 4), 10
    prior = PitmanYorPrior(FrequencyTable.from_counts(counts), sigma, theta)
    law, (old, new, drawn) = np.zeros(m + 1), np.zeros((3, most + 1))
    for (kept, found), chance in enumerate_urn(counts, sigma, theta, m).items():
        law[len(found)] += chance
        np.add.at(old, list(kept), chance)
        np.add.at(new, list(found), chance)
        drawn[0] += chance * (theta + sigma * len(kept + found)) / (theta + 8 + m)
        for count in kept + found:
            drawn[count] += chance * (count - sigma) / (theta + 8 + m)

    outcomes = np.arange(m + 1)
    centred = outcomes - law @ outcomes
    assert laws(prior, [m])[0].cdf(outcomes) == pytest.approx(law.cumsum(), abs=1e-13)
    assert moments(prior, m) == pytest.approx([law @ outcomes, law @ centred**2, law @ centred**3], abs=1e-12)
    expected = variety(prior, m, most)
    np.testing.assert_allclose(expected, [old, new, drawn], atol=1e-13)


def test_the_aerobic_library():
    prior = fit(AEROBIC)
    double, tenfold = laws(prior, [959, 9590])
    assert (double.mean, double.deviation) == pytest.approx((306.3137, 17.969), abs=5e-4)
    assert (double.interval(0.95), double.exact) == ((271, 342), True)
    assert prior.discovery_probability(959) == pytest.approx(0.2888, abs=5e-5)
    assert tenfold.mean == pytest.approx(2075.7, abs=0.05)
    assert (tenfold.interval(0.95), tenfold.exact) == ((1911, 2245), False)


@pytest.mark.parametrize("sigma", [0, 1e-12, 0.01, 0.66, 0.999])
@pytest.mark.parametrize("table", [FrequencyTable.from_counts([1, 2]), AEROBIC, HUGE], ids=["3", "959", "1e15"])
def test_moments_against_mpmath(table, sigma):
    prior = PitmanYorPrior(table, sigma, 46.0)
    for m in (1, 3000, table.n, 10**18):
        with mpmath.workdps(200):
            s, x = mpmath.mpf(sigma or 1e-30), mpmath.mpf(46 + table.n)
            a = table.k + 46 / s
            first, second, third = (mpmath.rf(a, r) * mpmath.rf(x + m, r * s) / mpmath.rf(x, r * s) for r in (1, 2, 3))
            square = second - first
            skew = third - 3 * second + first - 3 * first * square + 2 * first**3
            truth = [float(value) for value in (first - a, square - first**2, skew)]
            chance = float(a * s / x * mpmath.rf(x + s, m) / mpmath.rf(x + 1, m))
        for found, value, tolerance in zip(moments(prior, m), truth, (1e-13, 1e-11, 1e-9), strict=True):
            assert found == pytest.approx(value, rel=tolerance, abs=0)
        assert prior.discovery_probability(m) == pytest.approx(chance, rel=1e-13, abs=0)


@pytest.mark.parametrize(
    ("pairs", "gap"),
    [
        (AEROBIC.pairs(), 2e-4),
        (HUGE.pairs(), 1e-6),
        ([(30, 1), (31, 1)], 1e-4),
        ([(1, 5000), (2, 1)], 1e-4),
        ([(1, 300), (5, 1)], 1e-3),
        ([(1, 3), (5, 1)], 7e-3),
    ],
)
def test_matched_moments_stay_close_to_the_exact_law(pairs, gap):
    prior, sizes = fit(FrequencyTable.from_pairs(pairs)), [EXACT_UP_TO + 1, 15_000]
    exact = run_urns([prior], [set(sizes)])[0]
    for law in laws(prior, sizes):
        truth = exact[law.additional]
        assert np.abs(law.cdf(truth.values) - truth.cdf(truth.values)).max() < gap


def test_intervals_hold_their_share_of_simulated_urns():
    prior = fit(AEROBIC)
    new = simulate_new(prior, 3000, 10_000, np.random.default_rng(0))
    lower, upper = laws(prior, [3000])[0].interval(0.9)
    assert (np.mean(new < lower), np.mean(new > upper)) == pytest.approx((0.05, 0.05), abs=0.007)


@pytest.mark.parametrize("counts", [[1, 1, 2, 5], [3, 3]])
def test_the_limit_is_a_known_law_at_sigma_one_half(counts):
    """There the Mittag-Leffler variable is twice the root of a gamma variable."""
    prior = PitmanYorPrior(FrequencyTable.from_counts(counts), 0.5, 1.0)
    a, c, rng = prior.new_mass / 0.5, prior.total_mass / 0.5, np.random.default_rng(0)
    draws = rng.beta(a, c - a, 200_000) * 2 * np.sqrt(rng.gamma((c + 1) / 2, size=200_000))
    assert stats.kstest(draws, LimitLaw(prior).cdf).statistic < 0.004
    assert LimitLaw(prior).mean == pytest.approx(draws.mean(), rel=0.003)


@pytest.mark.parametrize("table", [AEROBIC, HUGE], ids=["959", "1e15"])
def test_the_law_tends_to_its_limit(table):
    prior, m = PitmanYorPrior(table, 0.9, 46.0), table.n * 10**12
    (law,) = laws(prior, [m])
    lower, upper = LimitLaw(prior).quantile([0.025, 0.975]) * LimitLaw(prior).scale(m)
    assert law.interval(0.95) == pytest.approx((lower, upper), abs=0.003 * law.deviation)


def test_the_dirichlet_limit_is_theta():
    prior, m = PitmanYorPrior(FrequencyTable.from_counts([1, 2]), 0, 1.5), 10**18
    assert LimitLaw(prior).quantile([0.025, 0.975]).tolist() == [1.5, 1.5]
    assert prior.expected_new(m) / LimitLaw(prior).scale(m) == pytest.approx(1.5, rel=0.04)


def test_variety_accounts_for_every_category_and_every_draw():
    prior = fit(AEROBIC)
    old, new, probability = variety(prior, 959, 1000)
    assert (old.sum(), probability.sum()) == pytest.approx((473, 1), rel=1e-11)
    assert new.sum() == pytest.approx(prior.expected_new(959), rel=1e-11)


def test_variety_at_1e15_items():
    """On doubling, a category seen r times gains a negative binomial number, of size r - sigma and chance 1/2."""
    prior = PitmanYorPrior(HUGE, 0.5, 46.0)
    old, new, _ = variety(prior, HUGE.n, 2)
    assert old[1] == pytest.approx(6e8 * 2**-0.5, rel=1e-11)
    assert old[2] == pytest.approx(2e8 * 2**-1.5 + 6e8 * 2**-0.5 / 4, rel=1e-11)
    assert new[1] == pytest.approx(HUGE.n * prior.discovery_probability(HUGE.n), rel=1e-11)
