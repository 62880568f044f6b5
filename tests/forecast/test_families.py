"""Each family's formulas, the kernels and the Laplace fit, against independent calculations."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

from unseen.stats.forecast.families import COMPONENTS, EvenGroups, Gamma, Smooth, families
from unseen.stats.forecast.laplace import BIN_SIZE, Fit, climb, fits
from unseen.stats.forecast.posterior import Mixture, Posterior
from unseen.stats.forecast.priors import PRIORS, Regime, Slope
from unseen.stats.forecast.thinning import thin
from unseen.stats.forecast.window import LOG_RATES, RATES, WIDTHS, Kernel, Window
from unseen.stats.intervals import with_counting_noise
from unseen.stats.table import FrequencyTable

POISSON = Kernel()
EDGES = POISSON.edges
TABLE = FrequencyTable.from_pairs([[1, 740], [2, 360], [3, 125], [4, 30], [5, 7]])


def known(categories, kernel=POISSON):
    """A posterior that is sure of these categories on the grid, from a sample of 10^12 items."""
    fit = Fit(RATES, np.array([categories, 0 * categories]), np.array([1e12, 0]), np.zeros(2), np.zeros(2))
    return Posterior(FrequencyTable.from_counts([10**12]), kernel, [fit], np.ones((2, 1)), PRIORS)


def mode_of(family, z, log_categories=0.0):
    return family.population(np.array([z], dtype=float), np.array([log_categories])).categories[0, 0]


def test_bins_hold_every_category_in_range_once():
    table = FrequencyTable.from_pairs([[1, 7], [2, 5], [8, 3], [10, 1], [11, 2], [10**6, 1]])
    assert Window.of([table], POISSON).observed[0, :10].tolist() == [7, 5, 0, 0, 0, 0, 0, 4, 2, 0]
    assert Window.of([table], Kernel(9)).observed.sum() == 3


@pytest.mark.parametrize("units", [2, 3, 12, 300, 20_000])
def test_the_kernel_of_units_is_binomial(units):
    kernel = Kernel(units=units)
    law = stats.binom(units, (RATES / (units + RATES))[:, None])
    assert kernel.binned(RATES) == pytest.approx(-np.diff(law.sf(kernel.edges - 1)), abs=1e-10)
    assert np.exp(-kernel.hazard(RATES)) == pytest.approx(law.pmf(0)[:, 0])


def test_a_straight_curve_gives_the_power_law_formulas():
    sigma, t = 0.4, np.array([0.5, 4, 100])
    categories = mode_of(Smooth(Regime(1, 0, 0.1), Slope(-sigma, 1, 0, 0)), np.zeros(COMPONENTS), 1)
    j = np.arange(1, EDGES[-1])
    by_count = np.exp(special.gammaln(j - sigma) - special.gammaln(j + 1))
    assert categories @ POISSON.binned(RATES) == pytest.approx(np.add.reduceat(by_count, EDGES[:-1] - 1), rel=5e-4)
    projection = known(categories).projection(1e12 * t, 0.95)
    assert projection.new[0] == pytest.approx(special.gamma(1 - sigma) * ((1 + t) ** sigma - 1) / sigma, rel=2e-3)
    assert 1e12 * projection.chance[0] == pytest.approx(special.gamma(1 - sigma) * (1 + t) ** (sigma - 1), rel=4e-3)


def test_the_prior_mean_solves_its_differential_equation():
    regime, slope = Regime(1, -0.2, 0.3), Slope(-0.5, 1, 0.1, 0.5)
    mean = np.log(mode_of(Smooth(regime, slope), np.zeros(COMPONENTS), 1) / WIDTHS)

    def derivatives(u, g):
        return g[1], regime.bend + slope.relaxation * special.expit(-u) * (g[1] - 1)

    for node in (3, 15, 40):
        solved = integrate.solve_ivp(derivatives, (0, LOG_RATES[node]), (0, slope.mean), rtol=1e-9)
        assert mean[node] == pytest.approx(solved.y[0, -1], abs=2e-3)


def test_the_prior_variance_is_that_of_an_integrated_random_walk():
    basis, u = Smooth(Regime(1, 0, 0.7), Slope(0, 0.5, 0, 0)).basis[1:], np.abs(LOG_RATES)
    assert (basis**2).sum(axis=0) == pytest.approx(0.5**2 * u**2 + 0.7**2 * u**3 / 3, rel=5e-3, abs=5e-3)


def test_gamma_rates_give_negative_binomial_counts():
    categories, t = mode_of(Gamma(), [0, 0.5, -0.3]), 3.0
    rate, shape = np.exp([1, 0.7])
    now, later = (stats.nbinom(shape, shape / (shape + rate * effort)) for effort in (1, 1 + t))
    assert (categories @ POISSON.binned(RATES))[:15] == pytest.approx(-np.diff(now.sf(EDGES - 1))[:15], rel=1e-3)
    projection = known(categories).projection(np.array([1e12 * t]), 0.95)
    assert projection.new[0, 0] == pytest.approx(now.pmf(0) - later.pmf(0), rel=1e-3)
    assert 1e12 * projection.chance[0, 0] == pytest.approx(later.pmf(1) / (1 + t), rel=1e-3)


@pytest.mark.parametrize("family", [family for _, family in families(PRIORS)], ids=lambda family: type(family).__name__)
def test_each_family_knows_its_own_derivatives(family):
    z = family.start(Window.of([TABLE], POISSON))
    points = z + 1e-5 * np.vstack([0 * z, np.eye(z.size), -np.eye(z.size)])
    rates, categories = family.population(points, np.zeros(len(points)))
    binned = categories @ POISSON.binned(rates)
    differences = (binned[1 : z.size + 1, 0] - binned[z.size + 1 :, 0]) / 2e-5
    assert binned[0, 1:] == pytest.approx(differences, rel=1e-3, abs=1e-5)


def test_laplace_agrees_with_integration_over_a_grid(monkeypatch):
    monkeypatch.setattr("unseen.stats.forecast.posterior.allowing_for_lists", lambda table, mixed: mixed)
    window, family = Window.of([TABLE], POISSON), EvenGroups(1)
    modes = climb(family, window)
    axes = modes.z + np.linspace(-6, 6, 61)[:, None] * np.sqrt(np.diag(np.linalg.inv(modes.precision[0])))
    z = np.stack(np.meshgrid(*axes.T), axis=-1).reshape(-1, 2)
    size, rate = np.exp(window.log_categories + 3 * z[:, :1]), np.exp(2 * z[:, 1:])
    binned, observed = size * -np.diff(stats.poisson.sf(EDGES - 1, rate)) + 1e-300, window.observed[0]
    log_density = np.log(binned) @ observed - np.log1p(binned / BIN_SIZE) @ (observed + BIN_SIZE)
    log_density += stats.norm.logpdf(z).sum(axis=1)
    cell = np.prod(axes[1] - axes[0])
    assert modes.log_evidence[0] == pytest.approx(special.logsumexp(log_density) + np.log(cell), abs=0.01)

    items = binned[:, :2] @ [1, 2] + window.common_items
    logs = np.log(size * np.exp(-rate) * -np.expm1(-rate * 5000 / items[:, None]))[:, 0]
    weights = special.softmax(log_density)
    centre = weights @ logs
    deviation = np.sqrt(weights @ (logs - centre) ** 2)
    fitted = Posterior(
        TABLE, POISSON, fits(family, window, modes, np.arange(1)), np.ones((2, 1)), replace(PRIORS, widening=1)
    )
    projection = fitted.projection(np.array([5000.0]), 0.95)
    band = np.exp(centre + 1.96 * deviation * np.array([[0], [-1], [1]]))
    dispersion = 1 - 5000 * projection.chance[0] ** 2 / band[0]
    assert projection.new == pytest.approx(with_counting_noise(band, dispersion, 0.95), rel=0.004)


@pytest.mark.parametrize("level", [0.5, 0.95, 0.999])
def test_the_limits_of_a_mixture_are_its_quantiles(level):
    rng = np.random.default_rng(0)
    weights, centres = rng.dirichlet([0.5] * 4, 100), rng.normal(0, 0.5, (100, 4))
    deviations = rng.lognormal(-1, 0.7, (100, 4))
    values, variances = np.exp(centres).reshape(-1, 1), np.expm1(deviations**2).reshape(-1, 1)
    limits = np.log(Mixture([np.array([row[::-1], row]) for row in weights]).limits(values, variances, level))[..., 0]

    def excess(x, row, share):
        return weights[row] @ special.ndtr((x - centres[row]) / deviations[row]) - share

    shares = (1 - level) / 2, (1 + level) / 2
    exact = [[optimize.brentq(excess, -50, 50, (row, share)) for row in range(100)] for share in shares]
    assert limits == pytest.approx(np.array(exact), abs=1e-4)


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
