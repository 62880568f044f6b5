"""The forecast through `run`: its promises, its accuracy by simulation, and the check on the user's data."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.forecast.samples import ZIPF, draw, forecast_of, holds, zipf_table
from unseen.report.sections.forecast import METHODS
from unseen.stats import good_toulmin
from unseen.stats.forecast.posterior import posterior
from unseen.stats.table import FrequencyTable

ROWS = st.tuples(st.integers(1, 12) | st.integers(1, 10**5), st.integers(1, 30) | st.integers(1, 10**9))
TABLES = st.lists(ROWS, min_size=1, max_size=8).map(FrequencyTable.from_pairs)


def assert_discovery_curve(sizes, estimate, lower, upper):
    slopes = np.diff(estimate) / np.diff(sizes)
    assert estimate[0] == upper[0] == 0
    assert (slopes >= 0).all()
    assert (np.diff(slopes) <= 1e-9 * slopes[0]).all()
    assert (np.diff([lower, upper]) >= 0).all()
    assert (np.diff([np.zeros_like(sizes), lower, estimate, upper, sizes], axis=0) >= 0).all()


@settings(max_examples=80, deadline=None, derandomize=True)
@given(TABLES, st.sampled_from([0.5, 0.95, 0.999]))
def test_any_table_gives_a_rising_concave_curve_within_m(table, level):
    curve = forecast_of(table, brief=True, level=level, min_count=1)[0].curve
    assert_discovery_curve(curve.additional, *curve.new_categories.model_dump().values())


@pytest.mark.parametrize(
    "pairs", [[[1, 10], [2, 6], [3, 1], [4, 2]], [[1, 1]], [[57, 1]], [[1, 10**15]], [[10**15, 1]], [[2, 9], [7, 4]]]
)
def test_awkward_tables_keep_the_promises_at_any_size(pairs):
    table = FrequencyTable.from_pairs(pairs)
    sizes = [0, 1, *range(2 * table.n, 21 * table.n, table.n), 10**18]
    forecast, notes = forecast_of(table, additional=sizes)
    rows = zip(*(each.new_categories.model_dump().values() for each in forecast.predictions), strict=True)
    assert_discovery_curve(np.array(sizes, dtype=float), *rows)
    assert notes == ["far_forecast"]
    assert {table.n, 4 * table.n, 1000 * table.n} <= set(forecast.curve.additional)


def test_a_prediction_depends_on_neither_seed_nor_company_nor_brevity():
    table = zipf_table()
    alone = forecast_of(table, additional=[7000])[0]
    among = forecast_of(table, brief=True, additional=[10**6, 7000, 3], seed=9)[0]
    assert among.predictions[1].new_categories.model_dump() == pytest.approx(
        alone.predictions[0].new_categories.model_dump(), rel=1e-12
    )
    assert (among.check, among.curve.others, among.plan) == (None, {}, None)


def test_a_large_sample_agrees_with_good_toulmin_and_turing():
    table = zipf_table(200_000)
    forecast, _ = forecast_of(table, brief=True, additional=[table.n // 2])
    expected = good_toulmin.expected_new(table, table.n // 2)
    assert forecast.predictions[0].new_categories.estimate == pytest.approx(expected, rel=0.005)
    assert 1 - forecast.coverage.estimate == pytest.approx(good_toulmin.turing(table), rel=0.005)


def test_coverage_is_the_slope_of_the_curve():
    before, at, after = forecast_of(zipf_table(300), brief=True, additional=[2990, 3000, 3010])[0].predictions
    slope = (after.new_categories.estimate - before.new_categories.estimate) / 20
    assert 1 - at.coverage.estimate == pytest.approx(slope, rel=1e-3)


def test_a_higher_level_is_wider_on_both_sides():
    narrow, wide = (forecast_of(zipf_table(), brief=True, level=level)[0].predictions[1] for level in (0.5, 0.99))
    for name in ("new_categories", "coverage"):
        inner, outer = getattr(narrow, name), getattr(wide, name)
        assert outer.lower < inner.lower < inner.estimate == outer.estimate < inner.upper < outer.upper


def test_saturation_is_a_result():
    table = FrequencyTable.from_counts(draw(np.ones(200), 10_000, np.random.default_rng(0)))
    far = forecast_of(table)[0].predictions[-1].new_categories
    assert far.estimate < 0.1
    assert far.lower == 0
    assert far.upper <= 1


@pytest.mark.parametrize(
    ("rates", "most_error"),
    [
        (np.ones(3000), 0.06),
        (np.random.default_rng(0).exponential(size=3000), 0.09),
        (np.repeat([1.0, 10.0], [2700, 300]), 0.14),
        (np.random.default_rng(0).lognormal(0, 2, 5000), 0.1),
        (ZIPF, 0.08),
    ],
    ids=["equal", "exponential", "two groups", "lognormal", "Zipf"],
)
def test_simulated_futures_are_forecast_closely_and_held(rates, most_error):
    rng, errors, held = np.random.default_rng(1), [], []
    for _ in range(40):
        sample, more = draw(rates, 4000, rng), draw(rates, 16_000, rng)
        truth = np.count_nonzero(more[sample == 0])
        estimate, lower, upper = (
            posterior(FrequencyTable.from_counts(sample)).projection(np.array([16e3]), 0.95).new[:, 0]
        )
        errors.append(abs(np.log(estimate / truth)))
        held.append(lower <= truth <= upper)
    assert np.mean(errors) < most_error
    assert np.mean(held) >= 0.9


@pytest.mark.parametrize("shape", [1, 4, 1000])
def test_the_true_coverage_is_held(shape):
    rng, held = np.random.default_rng(2), []
    for _ in range(60):
        shares = rng.dirichlet(np.full(500, shape))
        sample = draw(shares, 1200, rng)
        _, lower, upper = posterior(FrequencyTable.from_counts(sample)).projection(np.zeros(1), 0.95).chance[:, 0]
        held.append(lower <= shares[sample == 0].sum() <= upper)
    assert np.mean(held) >= 0.9


def test_the_check_scores_every_method_on_hidden_items():
    table = zipf_table()
    forecast, _ = forecast_of(table)
    for check, share in ((forecast.check, 0.5), (forecast.far_check, 0.2)):
        assert check.kept + check.hidden == table.n
        assert check.kept == pytest.approx(share * table.n, rel=0.1)
        assert check.truth == pytest.approx(table.f @ (1 - check.kept / table.n) ** table.j, rel=0.06)
        assert [each.method for each in check.methods] == list(METHODS)
        assert check.methods[0].error == pytest.approx(check.interval.estimate / check.truth - 1)
        assert check.held
        assert holds(check.interval, check.truth)
    assert all(each.forecast for each in forecast.check.methods)
    assert [each.method for each in forecast.far_check.methods if each.forecast is None] == ["good_toulmin"]
    assert forecast_of(table)[0].check == forecast.check != forecast_of(table, seed=1)[0].check


def test_methods_without_an_estimate_are_null():
    forecast, _ = forecast_of(FrequencyTable.from_pairs([[1, 15]]))
    assert set(forecast.curve.others["random_tree"]) == set(forecast.curve.others["pitman_yor"]) == {None}
    assert forecast.check is None
