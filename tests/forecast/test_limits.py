"""Populations on which a smooth curve of rates would give limits that are too narrow."""

import numpy as np
import pytest
from scipy.sparse import csr_array

import unseen
from tests.forecast.samples import draw, holds
from unseen.stats.diversity.survey import covariances
from unseen.stats.forecast.posterior import posterior, posteriors, projections
from unseen.stats.table import FrequencyTable


def share_held(samples, truths, further):
    fitted = posteriors([FrequencyTable.from_counts(each) for each in samples], [1] * len(samples))
    _, lower, upper = np.hstack([each.new for each in projections(fitted, [np.array([further])] * len(fitted), 0.95)])
    return np.mean((np.floor(lower) <= truths) & (truths <= upper))


@pytest.mark.parametrize(
    "rates",
    [
        np.repeat([1.0, 100], [3600, 400]),
        np.repeat([1.0, 3, 12, 100], [2000, 1200, 600, 200]),
        np.arange(1, 4001) ** -0.7,
    ],
)
def test_limits_hold_where_the_rates_end_abruptly(rates):
    rng = np.random.default_rng(0)
    samples = [draw(rates, 12_000, rng) for _ in range(40)]
    truths = np.array([np.count_nonzero(draw(rates, 108_000, rng)[each == 0]) for each in samples])
    assert share_held(samples, truths, 108_000) >= 0.85


@pytest.mark.parametrize("factor", [2, 10])
@pytest.mark.parametrize("sizes", [[2], [4], [2, 4]])
def test_limits_hold_for_the_rest_of_an_even_list(sizes, factor):
    rng, items = np.random.default_rng(0), np.repeat(sizes, 3000)
    samples = [rng.multivariate_hypergeometric(items, items.sum() // factor) for _ in range(40)]
    truths = np.array([np.count_nonzero(each == 0) for each in samples])
    assert share_held(samples, truths, items.sum() - samples[0].sum()) >= 0.85


def test_half_of_a_list_of_pairs_misses_a_quarter_of_them():
    table = FrequencyTable.from_pairs([[1, 5000], [2, 2500]])
    assert posterior(table).projection(np.array([10_000.0]), 0.95).new[0, 0] == pytest.approx(2500)
    plan = unseen.analyze([1] * 496 + [2] * 252, parts=["forecast"]).plan(population=2000)
    assert holds(plan.population.total_categories, 1000)


def test_the_covariances_complete_the_jackknife_of_the_categories_seen():
    held = np.random.default_rng(0).random((9, 60)) < np.linspace(0.02, 0.4, 9)[:, None]
    left = np.array([np.delete(held, unit, axis=0).any(axis=0).sum() for unit in range(9)])
    uniques = np.count_nonzero(held.sum(axis=0) == 1)
    together = covariances(csr_array(held), np.arange(1.0, 10))[0, 0]
    assert together + uniques * 8 / 9 == pytest.approx(((left - left.mean()) ** 2).sum())


def test_the_band_of_presences_holds_where_units_differ_in_richness():
    rng, hits = np.random.default_rng(0), []
    rates = rng.lognormal(-3, 1.5, 300)
    surveys = rng.random((240, 30, 300)) < -np.expm1(-rates * rng.lognormal(0, 1, (240, 30, 1)))
    truth = surveys.any(axis=1).sum(axis=1).mean()
    for survey in surveys[:25]:
        units = {f"u{at}": {f"c{c}": 1 for c in np.flatnonzero(row)} for at, row in enumerate(survey)}
        (sample,) = unseen.analyze(units, incidence=True, parts=["diversity"]).samples
        hits.append(holds(sample.diversity.observed.hill.q0, truth))
    assert np.mean(hits) >= 0.84
