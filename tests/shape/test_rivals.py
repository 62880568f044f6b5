import math

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

from tests.shape import oracle
from tests.shape.samples import AEROBIC, BUTTERFLIES, DEBIAN, counts_of, shape_of
from unseen.analysis.shape.run import Rivals
from unseen.stats.ranks import RankedCounts, divergences
from unseen.stats.rivals import (
    Lognormal,
    NegativeBinomial,
    PoissonLognormal,
    PowerLaw,
    canonical_curve,
    canonical_sigma,
    sampler,
    shapiro_w,
)
from unseen.stats.table import FrequencyTable


def test_fits_match_the_r_package_sads():
    # sads 0.6.5. Its negative binomial stops short of the log-series limit on the first sample.
    aerobic, butterflies = (shape_of(table, realizations=2)[0].models for table in (AEROBIC, BUTTERFLIES))
    assert aerobic["lognormal"].parameters == approx({"mu": 0.339497828, "sigma": 0.663144154}, rel=2e-3)
    assert aerobic["log_series"].parameters["alpha"] == approx(369.800364, rel=1e-6)
    assert aerobic["geometric"].parameters["p"] == approx(0.493222106, rel=1e-6)
    assert aerobic["negative_binomial"].parameters["r"] == 0
    r, p = butterflies["negative_binomial"].parameters.values()
    assert (r, r * (1 - p) / p) == approx((0.525594, 7.751768), rel=1e-4)


def test_lognormal_is_the_mean_and_deviation_of_the_logs():
    logs = np.log(counts_of(DEBIAN))
    fit = shape_of(DEBIAN, realizations=2)[0].models["lognormal"]
    assert fit.parameters == approx({"mu": logs.mean(), "sigma": logs.std()}, rel=1e-12)


def test_fishers_alpha_of_two_equal_species():
    assert Rivals(FrequencyTable.from_counts([30, 31]), 1).estimates("log_series")["alpha"] == approx(0.397, abs=5e-4)


@pytest.mark.parametrize(("r", "mean"), [(0.05, 300), (0.8, 2), (3, 1e7), (60, 15)])
def test_negative_binomial_is_the_maximum(r, mean):
    table = FrequencyTable.from_counts(np.random.default_rng(0).negative_binomial(r, r / (r + mean), 3000))

    def cost(logs):
        law = stats.nbinom(math.exp(logs[0]), 1 / (1 + math.exp(logs[1])))
        return -table.f @ (law.logpmf(table.j) - law.logsf(0))

    law = Rivals(table, 1).fits["negative_binomial"].law
    found = np.log([law.r.item(), law.odds.item()])
    searched = optimize.minimize(cost, np.log([r, mean / r]), method="Nelder-Mead")
    assert cost(found) <= searched.fun + 1e-4
    assert found == approx(searched.x, abs=0.01)


@pytest.mark.parametrize(
    ("rival", "literal"),
    [
        (Lognormal(3, 1.5), lambda rng: rng.lognormal(3, 1.5, 300)),
        (PoissonLognormal(np.array(5.0), np.array(1.0)), lambda rng: rng.poisson(rng.lognormal(5, 1, 300)).clip(1)),
        (PowerLaw(np.array(4.0)), lambda rng: rng.zipf(4, 300)),
        (NegativeBinomial(0, 999), lambda rng: rng.logseries(0.999, 300)),
        (NegativeBinomial(1, 0.25), lambda rng: rng.geometric(0.8, 300)),
        (NegativeBinomial(1, 1e12), lambda rng: rng.geometric(1e-12, 300)),
        (NegativeBinomial(500, 9), lambda rng: rng.negative_binomial(500, 0.1, 300)),
    ],
)
def test_binned_draws_match_literal_ones(rival, literal):
    rng = np.random.default_rng(1)
    data = np.ceil(literal(rng))
    curves = sampler(rival, 300)(1000, rng)
    sets = [literal(rng) for _ in range(1000)]
    assert (curves.categories == 300).all()
    assert curves.counts[:, 0].mean() == approx(np.mean([one.max() for one in sets]), rel=0.08)
    fast, slow = divergences(FrequencyTable.from_counts(data), curves), [oracle.divergence(data, one) for one in sets]
    assert np.median(fast) == approx(np.median(slow), rel=0.1)


def test_curves_agree_with_plain_arrays():
    rng = np.random.default_rng(2)
    for _ in range(30):
        table = FrequencyTable.from_counts(rng.geometric(0.1, rng.integers(1, 60)))
        counts, widths = rng.integers(1, 64, (3, 12)), rng.integers(0, 6, (3, 12))
        plain = [np.sort(np.repeat(*row))[::-1] for row in zip(counts, widths, strict=True)]
        curves = RankedCounts.from_runs(counts.astype(float), widths.astype(float))
        ranks, edges = np.array([1, 2, 9, 200]), 2 ** np.arange(7)
        assert divergences(table, curves) == approx([oracle.divergence(counts_of(table), one) for one in plain])
        assert curves.at(ranks).tolist() == [one[np.minimum(ranks, one.size) - 1].tolist() for one in plain]
        assert curves.histograms(edges).tolist() == [np.histogram(one, edges)[0].tolist() for one in plain]


@pytest.mark.parametrize("size", [3, 4, 5, 6, 11, 12, 473, 5000])
def test_shapiro_w_matches_scipy(size):
    counts = np.random.default_rng(size).geometric(0.02, size)
    assert shapiro_w(FrequencyTable.from_counts(counts)) == approx(stats.shapiro(np.log(counts))[0], abs=1e-6)


def test_shapiro_w_takes_quantiles_of_large_samples():
    quantiles = np.quantile(np.log(counts_of(DEBIAN)), (np.arange(5000) + 0.5) / 5000, method="inverted_cdf")
    assert shapiro_w(DEBIAN) == approx(stats.shapiro(quantiles)[0], abs=1e-6)


@pytest.mark.parametrize("k", [2, 221, 100_000])
def test_canonical_lognormal_solves_equation_1(k):
    sigma = canonical_sigma(k)
    curve = canonical_curve(10**6, k, np.arange(1, k + 1))
    assert sigma / math.log(2) * math.sqrt(math.pi / 2) * math.exp(sigma**2 / 2) == approx(k, rel=1e-12)
    assert curve.sum() == approx(10**6, rel=0.02)
    assert np.log(curve).std() == approx(sigma, rel=0.005 if k > 2 else 0.4)
