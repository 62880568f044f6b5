"""The posterior in batches, in sampling units and for repeated sightings: by theory, other values and simulation."""

import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csr_array

from tests.forecast.samples import ZIPF, draw, forecast_of, zipf_table
from unseen.data import Sample
from unseen.stats.forecast.posterior import posterior, posteriors, projections, strays, unevenness, unit_posterior
from unseen.stats.forecast.projection import size_grid
from unseen.stats.intervals import whole_limits
from unseen.stats.table import FrequencyTable, NoEstimate


def share_held(bands, truths):
    _, lower, upper = whole_limits(np.hstack(bands))
    return np.mean((lower <= np.ravel(truths)) & (np.ravel(truths) <= upper))


def of_units(counts):
    return unit_posterior(FrequencyTable.from_counts((counts > 0).sum(axis=0)), len(counts), csr_array(counts))


def test_a_sample_gets_the_same_numbers_in_any_batch():
    rng = np.random.default_rng(0)
    rates = [rng.lognormal(0, rng.uniform(0, 3), rng.integers(5, 2000)) for _ in range(40)]
    tables = [FrequencyTable.from_counts(np.r_[3, draw(each, rng.integers(5, 9000), rng)]) for each in rates]
    min_counts = rng.choice([1, 1, 2, 3], len(tables)).tolist()
    sizes = [size_grid(table.n)[: rng.choice([1, 60])] for table in tables]
    together = projections(posteriors(tables, min_counts), sizes, 0.9)
    for table, min_count, own, batched in zip(tables, min_counts, sizes, together, strict=True):
        alone = posterior(table, min_count).projection(own, 0.9)
        assert batched.new == pytest.approx(alone.new, rel=1e-9)
        assert batched.chance == pytest.approx(alone.chance, rel=1e-9)


@pytest.mark.parametrize("rates", [1 / np.arange(1, 4001), np.repeat([1.0, 5, 25], [2800, 1000, 200])])
def test_limits_allow_for_a_population_that_ends_abruptly(rates):
    rng, further = np.random.default_rng(0), np.array([4000 * 9])
    samples = [draw(rates, 4000, rng) for _ in range(100)]
    truths = [np.count_nonzero(draw(rates, further[0], rng)[sample == 0]) for sample in samples]
    fitted = posteriors([FrequencyTable.from_counts(sample) for sample in samples], [1] * 100)
    assert share_held([each.new for each in projections(fitted, [further] * 100, 0.95)], truths) >= 0.88


def test_one_stray_among_common_categories_promises_about_one_more():
    table = FrequencyTable.from_counts([1, *draw(np.ones(30), 1000, np.random.default_rng(0))])
    assert round(posterior(table).projection(np.array([1000]), 0.95).new[0, 0]) == 1


@pytest.mark.parametrize("units", [4, 30, 20_000])
def test_categories_that_are_equally_likely_in_each_unit_follow_the_binomial_law(units):
    categories, chance, counts = 10**6, 1.2 / units, np.arange(1, 15)
    table = FrequencyTable.from_pairs(np.c_[counts, np.round(categories * stats.binom.pmf(counts, units, chance))])
    further = np.array([0, 1, units, 10 * units])
    projection = unit_posterior(table, units).projection(further, 0.95)
    missed = (1 - chance) ** (units + further)
    assert projection.new[0] == pytest.approx(categories * (missed[0] - missed), rel=0.01)
    assert projection.chance[0, :3] == pytest.approx(missed[:3], rel=0.01)


def test_a_doubling_of_units_agrees_with_good_and_toulmin():
    rng = np.random.default_rng(0)
    fitted = of_units(rng.random((40, 20_000)) < rng.beta(0.3, 8, 20_000))
    unbiased = -((-1.0) ** fitted.table.j) @ fitted.table.f
    assert fitted.projection(np.array([40]), 0.95).new[0, 0] == pytest.approx(unbiased, rel=0.1)


def test_unevenness_is_the_spread_of_uniques_beyond_poisson():
    # Units hold 9, 0 and 0 uniques, whose variance is 27; the last category is in all.
    counts = np.array([[5] * 9 + [1], [0] * 9 + [2], [0] * 9 + [1]])
    assert unevenness(csr_array(counts)) == pytest.approx((3 * 27 - 9) / 10**2)
    assert unevenness(csr_array(np.eye(6))) == 0


def test_uniques_that_are_strays_promise_more_than_colonies():
    rng = np.random.default_rng(0)
    present = rng.random((12, 200)) < rng.beta(0.4, 3, 200)
    unique = present.sum(axis=0) == 1
    lone, colonies = present * np.where(unique, 1, 9), present * np.where(unique, 9, 1)
    assert strays(csr_array(present)) == 0
    most, plain, least = (
        of_units(each).projection(np.array([100]), 0.95).new[0, 0] for each in (lone, present, colonies)
    )
    assert most > plain > least


def test_limits_hold_for_units_that_differ_in_richness():
    rng, bands, repeated, truths, twice = np.random.default_rng(0), [], [], [], []
    for _ in range(120):
        present = rng.poisson(np.outer(rng.lognormal(0, 0.7, 100), rng.lognormal(-4.5, 1.7, 600))) > 0
        fitted = of_units(present[:20])
        bands.append(fitted.projection(np.array([80]), 0.95).new)
        repeated.append(fitted.at_least(2, np.array([80]), 0.95))
        truths.append(np.count_nonzero(present.any(axis=0)) - fitted.table.k)
        twice.append(np.count_nonzero(present.sum(axis=0) >= 2))
    assert share_held(bands, truths) >= 0.92
    assert share_held(repeated, twice) >= 0.92
    estimate, lower, upper = np.log(np.hstack(bands))
    assert abs(np.median(estimate - np.log(truths))) < 0.15
    assert np.median(upper - lower) < 1.5


@pytest.mark.parametrize(
    ("units", "pairs"),
    [
        (2, [[1, 1]]),
        (2, [[2, 500]]),
        (2, [[1, 30], [2, 20]]),
        (3, [[1, 10**6]]),
        (50, [[1, 40], [2, 10], [50, 3000]]),
        (1000, [[600, 30]]),
        (20_000, [[20_000, 5]]),
        (20_000, [[1, 10**6], [2, 10**5], [19_000, 3]]),
    ],
)
def test_any_table_of_units_gives_a_discovery_curve(units, pairs):
    table, sizes = FrequencyTable.from_pairs(pairs), size_grid(units)
    projection = unit_posterior(table, units).projection(sizes, 0.95)
    estimate, lower, upper = projection.new
    assert upper[0] == 0
    assert np.all((lower <= estimate) & (estimate <= upper) & np.isfinite(upper))
    slopes = np.diff(estimate) / np.diff(sizes)
    assert np.all(slopes >= 0)
    assert np.all(np.diff(slopes) <= 1e-9 * slopes[0])
    assert np.all((projection.chance >= 0) & (projection.chance <= 1))
    assert projection.tidy().new[0] == pytest.approx(estimate)


def test_units_that_share_nothing_go_on_bringing_as_many():
    projection = of_units(np.repeat(np.eye(3, dtype=bool), 1000, axis=1)).projection(np.array([0, 1]), 0.95)
    assert projection.new[0, 1] == pytest.approx(1000, rel=0.02)
    assert projection.chance[0, 0] > 0.98


def test_one_unit_is_refused():
    with pytest.raises(NoEstimate, match="at least two"):
        forecast_of(Sample("", FrequencyTable.from_pairs([[1, 20]]), units=1))


@pytest.mark.parametrize("min_count", [1, 2])
def test_repeats_start_at_the_observed_number_rise_with_effort_and_fall_with_r(min_count):
    table, times = zipf_table(), [2, 3, 10, 100]
    fitted = posterior(table, min_count)
    bands = np.array([fitted.at_least(r, size_grid(table.n)[::4], 0.95) for r in times])
    assert bands[:, :, 0].T.tolist() == [[table.f[table.j >= r].sum() for r in times]] * 3
    assert np.all(np.diff(bands[:, 0], axis=1) > 0)
    assert np.all(np.diff(bands[:, 0], axis=0) < 0)


def test_seen_at_least_once_is_the_forecast_itself():
    table, sizes = zipf_table(), np.array([0, 700, 50_000])
    fitted = posterior(table)
    assert fitted.at_least(1, sizes, 0.9) == pytest.approx(table.k + fitted.projection(sizes, 0.9).new)


@pytest.mark.parametrize(("times", "factor"), [(2, 1.5), (5, 2), (10, 10), (100, 40), (100, 70), (300, 200)])
def test_repeats_of_gamma_rates_follow_the_negative_binomial_law(times, factor):
    categories, counts = 10**7, np.arange(1, 80)
    now, later = (stats.nbinom(1.5, 1.5 / (1.5 + 2 * effort)) for effort in (1, factor))
    table = FrequencyTable.from_pairs(np.c_[counts, np.round(categories * now.pmf(counts))])
    band = posterior(table).at_least(times, np.array([table.n * (factor - 1)]), 0.95)
    assert band[0, 0] == pytest.approx(categories * later.sf(times - 1), rel=0.015)


def test_repeats_in_units_follow_the_binomial_law():
    counts = np.arange(1, 11)
    table = FrequencyTable.from_pairs(np.c_[counts, np.round(10**6 * stats.binom.pmf(counts, 10, 0.15))])
    further = np.array([0, 1, 2, 10, 40])
    band = unit_posterior(table, 10).at_least(4, further, 0.95)
    assert band[0] == pytest.approx(10**6 * stats.binom.sf(3, 10 + further, 0.15), rel=0.01)


@pytest.mark.parametrize("times", [2, 10])
def test_limits_of_repeats_hold_as_often_as_they_say(times):
    rng, rates = np.random.default_rng(times), ZIPF[:30_000]
    samples = [draw(rates, 2000, rng) for _ in range(150)]
    truths = [np.count_nonzero(sample + draw(rates, 4000, rng) >= times) for sample in samples]
    fitted = posteriors([FrequencyTable.from_counts(sample) for sample in samples], [1] * 150)
    assert 0.72 <= share_held([each.at_least(times, np.array([4000]), 0.8) for each in fitted], truths) <= 0.92
