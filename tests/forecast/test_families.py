"""Each family's formulas, and the Laplace fit, against independent calculations."""

import numpy as np
import pytest
from scipy import integrate, special, stats

from tests.forecast.samples import zipf_table
from unseen.stats.forecast import smooth
from unseen.stats.forecast.even import Even
from unseen.stats.forecast.laplace import BIN_SIZE, fit
from unseen.stats.forecast.priors import Regime, Slope
from unseen.stats.forecast.thinning import thin
from unseen.stats.forecast.window import Window
from unseen.stats.intervals import with_counting_noise
from unseen.stats.table import FrequencyTable

WINDOW = Window.of(zipf_table())
EDGES = np.array(WINDOW.edges)


def test_bins_hold_every_category_in_range_once():
    table = FrequencyTable.from_pairs([[1, 7], [2, 5], [8, 3], [10, 1], [11, 2], [10**6, 1]])
    assert Window.of(table).observed.tolist()[:10] == [7, 5, 0, 0, 0, 0, 0, 4, 2, 0]
    assert Window.of(table, 9).observed.sum() == 3


def test_a_straight_curve_gives_the_power_law_formulas():
    sigma, t = 0.4, np.array([0.5, 4, 100])
    family = smooth.Smooth(WINDOW, Regime(1, 0, 0.1), Slope(-sigma, 1, 0, 0))
    mode, level = np.zeros((1, smooth.COMPONENTS)), np.exp(WINDOW.log_categories - 1)
    j = np.arange(1, EDGES[-1])
    by_count = level * np.exp(special.gammaln(j - sigma) - special.gammaln(j + 1))
    assert family.binned(mode)[0] == pytest.approx(np.add.reduceat(by_count, EDGES[:-1] - 1), rel=5e-4)
    new, rate = family.unseen(mode, t)
    assert new[0] == pytest.approx(level * special.gamma(1 - sigma) * ((1 + t) ** sigma - 1) / sigma, rel=2e-3)
    assert rate[0] == pytest.approx(level * special.gamma(1 - sigma) * (1 + t) ** (sigma - 1), rel=4e-3)


def test_the_prior_mean_solves_its_differential_equation():
    regime, slope = Regime(1, -0.2, 0.3), Slope(-0.5, 1, 0.1, 0.5)
    mean = smooth.Smooth(WINDOW, regime, slope).mean - WINDOW.log_categories + 1

    def derivatives(u, g):
        return g[1], regime.bend + slope.relaxation * special.expit(-u) * (g[1] - 1)

    for node in (3, 15, 40):
        solved = integrate.solve_ivp(derivatives, (0, smooth.LOG_RATES[node]), (0, slope.mean), rtol=1e-9)
        assert mean[node] == pytest.approx(solved.y[0, -1], abs=2e-3)


def test_the_prior_variance_is_that_of_an_integrated_random_walk():
    basis = smooth.Smooth(WINDOW, Regime(1, 0, 0.7), Slope(0, 0.5, 0, 0)).basis[1:]
    u = np.abs(smooth.LOG_RATES)
    assert (basis**2).sum(axis=0) == pytest.approx(0.5**2 * u**2 + 0.7**2 * u**3 / 3, rel=5e-3, abs=5e-3)


def test_gamma_rates_give_negative_binomial_counts():
    family, z, t = Even(WINDOW, "gamma"), np.array([[0, 0.5, -0.3]]), 3.0
    size, rate, shape = np.exp([WINDOW.log_categories, 1, 0.7])
    now, later = (stats.nbinom(shape, shape / (shape + rate * effort)) for effort in (1, 1 + t))
    assert family.binned(z)[0, :15] == pytest.approx(-size * np.diff(now.sf(EDGES - 1))[:15], rel=1e-9)
    new, slope = family.unseen(z, np.array([t]))
    assert new.item() == pytest.approx(size * (now.pmf(0) - later.pmf(0)), rel=1e-9)
    assert slope.item() == pytest.approx(size * later.pmf(1) / (1 + t), rel=1e-9)


def test_laplace_agrees_with_integration_over_a_grid():
    window = Window.of(FrequencyTable.from_pairs([[1, 740], [2, 360], [3, 125], [4, 30], [5, 7]]))
    family = Even(window, "equal")
    fitted = fit(family, window)
    axes = fitted.points[0] + np.linspace(-6, 6, 61)[:, None] * np.sqrt(np.diag(fitted.covariance))
    z = np.stack(np.meshgrid(*axes.T), axis=-1).reshape(-1, 2)
    binned = family.binned(z)
    log_density = (
        np.log(binned) @ window.observed
        - np.log1p(binned / BIN_SIZE) @ (window.observed + BIN_SIZE)
        + stats.norm.logpdf(z).sum(axis=1)
    )
    cell = np.prod(axes[1] - axes[0])
    assert fitted.log_evidence == pytest.approx(special.logsumexp(log_density) + np.log(cell), abs=0.01)

    weights = special.softmax(log_density)
    t = 5000 / window.items(binned)
    logs = np.log([family.unseen(z[[i]], t[[i]])[0].item() for i in range(t.size)])
    projection = fitted.project(np.array([5000.0]))
    assert np.log(projection.new.item()) == pytest.approx(weights @ logs, abs=0.003)
    assert projection.new_variance.item() == pytest.approx(weights @ (logs - weights @ logs) ** 2, rel=0.02)


@pytest.mark.parametrize("mean", [0.3, 1, 5, 40, 1000])
def test_counting_noise_alone_gives_poisson_quantiles(mean):
    _, lower, upper = np.floor(with_counting_noise(np.full((3, 1), float(mean)), 1.0, 0.95)[:, 0])
    assert (lower, upper) == pytest.approx(stats.poisson.interval(0.95, mean), abs=1)


def test_thinning_is_binomial_in_crowded_rows_and_lone_ones():
    rng = np.random.default_rng(0)
    kept = thin(FrequencyTable.from_pairs([[6, 10**10]]), 0.3, rng)
    assert kept.f / 1e10 == pytest.approx(stats.binom.pmf(np.arange(1, 7), 6, 0.3), rel=2e-3)
    assert thin(FrequencyTable.from_counts([10**14]), 0.3, rng).n == pytest.approx(3e13, rel=1e-6)


def test_thinning_many_common_rows_costs_by_the_row_and_keeps_the_totals_binomial():
    table = FrequencyTable.from_pairs([[1, 10**6], *([count, 1000] for count in range(10**6, 10**6 + 3000))])
    kept = [thin(table, 0.5, np.random.default_rng(seed)) for seed in range(200)]
    assert max(each.counts.size for each in kept) <= 2 * table.counts.size
    assert {each.k - each.seen(1) for each in kept} == {3000 * 1000}
    scores = np.array([each.n - table.n / 2 for each in kept]) / np.sqrt(table.n / 4)
    assert stats.kstest(scores, "norm").pvalue > 0.01
