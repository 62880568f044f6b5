import mpmath
import numpy as np
import pytest
from scipy import optimize

from tests.shape.samples import AEROBIC, ANAEROBIC
from tests.species.oracle import HUGE, random_table
from unseen.stats.gibbs.pitman_yor import PitmanYorPrior, fit
from unseen.stats.table import FrequencyTable, NoEstimate


def exact_log_likelihood(table, sigma, theta):
    n, k, gamma = table.n, table.k, mpmath.loggamma
    product = (k - 1) * mpmath.log(sigma) + gamma(theta / sigma + k) - gamma(theta / sigma + 1)
    repeats = sum(f * (gamma(j - sigma) - gamma(1 - sigma)) for j, f in table.pairs())
    return product - gamma(theta + n) + gamma(theta + 1) + repeats


@pytest.mark.parametrize(
    ("table", "sigma", "theta", "log_likelihood", "new"),
    [(AEROBIC, 0.6685045, 46.24115, -2927.3964276, 306.3137), (ANAEROBIC, 0.6559417, 155.408, -2408.3288533, 436.9245)],
)
def test_the_naegleria_libraries(table, sigma, theta, log_likelihood, new):
    prior = fit(table)
    assert (prior.sigma, prior.theta, prior.expected_new(table.n)) == pytest.approx((sigma, theta, new), rel=1e-6)
    assert prior.log_likelihood == pytest.approx(log_likelihood, abs=1e-7)


def test_the_worked_example_at_its_given_parameters():
    prior, sizes = PitmanYorPrior(AEROBIC, 0.66, 155.5), [0, 500, 959, 1500, 2000]
    assert prior.log_likelihood == pytest.approx(-2948.5554004, abs=1e-7)
    assert prior.expected_new(sizes) == pytest.approx([0, 196.4, 358.9, 535.4, 687.8], abs=0.05)
    assert prior.discovery_probability(sizes) == pytest.approx([0.420, 0.370, 0.340, 0.314, 0.296], abs=5e-4)


def test_the_boundary_is_exactly_the_dirichlet_process():
    table = FrequencyTable.from_counts([40, 25, 9, 4, 3])
    prior = fit(table)
    assert prior.sigma == 0
    chances = prior.theta / (prior.theta + np.arange(table.n + 50))
    assert chances[: table.n].sum() == pytest.approx(table.k, rel=1e-11)
    assert prior.expected_new(50) == pytest.approx(chances[table.n :].sum(), rel=1e-13)
    assert prior.discovery_probability(49) == pytest.approx(chances[-1], rel=1e-13)


@pytest.mark.parametrize(
    "table", [HUGE, FrequencyTable.from_pairs([(1, 9 * 10**14), (2, 10**13), (3, 10**12), (9, 10**11)])]
)
def test_the_fit_is_a_root_of_the_score_at_1e15_items(table):
    prior = fit(table)
    with mpmath.workdps(80):
        sigma, theta = mpmath.mpf(prior.sigma), mpmath.mpf(prior.theta)
        peak = exact_log_likelihood(table, sigma, theta)
        assert prior.log_likelihood == pytest.approx(float(peak), rel=1e-13)
        for change in (1 - 1e-9, 1 + 1e-9):
            assert exact_log_likelihood(table, sigma * change, theta) < peak
            assert exact_log_likelihood(table, sigma, theta * change) < peak


@pytest.mark.parametrize("n", [10**6, 10**15])
def test_one_repeat_is_the_birthday_problem(n):
    prior = fit(FrequencyTable.from_pairs([(1, n - 2), (2, 1)]))
    # The likelihood is all but flat along this ridge.
    assert prior.theta / (1 - prior.sigma) == pytest.approx(n * n / 2, rel=3 / n + 1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_a_general_optimiser_finds_nothing_better(seed):
    table = random_table(np.random.default_rng(seed))

    def loss(point):
        sigma = -np.expm1(-point[0])
        return -PitmanYorPrior(table, sigma, np.exp(point[1]) - sigma).support

    found = optimize.minimize(loss, [0.7, np.log(table.k)], method="Nelder-Mead", bounds=[(1e-9, 25), (-12, 70)])
    assert fit(table).support >= -found.fun - 1e-9 - 1e-12 * table.k


def test_the_fit_recovers_the_parameters_of_a_simulated_urn():
    rng, counts = np.random.default_rng(1), np.ones(1)
    for _ in range(10_000):
        masses = np.append(counts - 0.5, 50 + 0.5 * counts.size).cumsum()
        chosen = np.searchsorted(masses, rng.random() * masses[-1])
        counts = np.append(counts, 0) if chosen == counts.size else counts
        counts[chosen] += 1
    prior = fit(FrequencyTable.from_counts(counts))
    assert prior.sigma == pytest.approx(0.5, abs=0.03)
    assert prior.theta == pytest.approx(50, rel=0.35)


@pytest.mark.parametrize("counts", [[1], [57], [1, 1, 1]])
def test_no_fit_exists_at_the_extremes(counts):
    with pytest.raises(NoEstimate):
        fit(FrequencyTable.from_counts(counts))
