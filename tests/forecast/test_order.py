"""Logs: their discovery curves, and the rule for drift."""

from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest

from harness.samples import timeline_of
from tests.forecast.samples import forecast_of, holds, log_sample
from unseen.analysis.context import Context
from unseen.analysis.forecast.forecaster import first_entries, forecaster
from unseen.analysis.options import Options
from unseen.data import Sample
from unseen.stats.forecast.order import Log
from unseen.stats.forecast.projection import size_grid
from unseen.stats.forecast.recent import RULE
from unseen.stats.timeline import Timeline


def steady(n, rng):
    return rng.zipf(1.4, n)


def growing(n, rng):
    """A catalogue that gains a title every 40 items, and whose titles are equally popular."""
    return rng.integers(0, 100 + np.arange(n) // 40)


def in_steps(labels, steps, dated=True):
    """One entry for each step and label, as a table of date, label and count has them. Steps are days."""
    days, steps = np.unique(steps, return_inverse=True)
    cells, counts = np.unique([steps, np.unique(labels, return_inverse=True)[1]], axis=1, return_counts=True)
    dates = np.datetime64("2020-01-01", "s") + days * np.timedelta64(1, "D") if dated else None
    return first_entries(Timeline(*cells, counts, dates), counts.size)


def doubling(sample, **options):
    return forecaster(sample, Context(Options(**options))).predictions([sample.table.n])[0].new_categories


def test_the_shuffled_figures_are_means_over_all_orders():
    items, sizes = (0, 0, 0, 1, 1, 2), np.arange(7)
    every = [Log.of(timeline_of(np.array(each))) for each in permutations(items)]
    assert every[0].shuffled(sizes) == pytest.approx(np.mean([log.real(sizes) for log in every], axis=0), abs=1e-12)
    assert every[0].turnover.expected == pytest.approx(np.mean([log.turnover.real for log in every]))


def test_items_that_share_a_step_are_averaged_over_their_orders():
    steps, sizes = [(0, 0, 1), (1, 2, 2, 3), (0, 3, 4)], np.arange(11)
    every = [sum(each, ()) for each in product(*map(permutations, steps))]
    log = Log.of(in_steps(np.concatenate(steps), np.repeat([0, 1, 2], [3, 4, 3])).timeline)
    assert log.real(sizes) == pytest.approx([np.mean([len(set(each[:size])) for each in every]) for size in sizes])
    assert log.turnover.real == pytest.approx(np.mean([len(set(each[:5]) ^ set(each[5:])) for each in every]))


def test_a_cell_may_be_split_over_several_entries():
    labels, steps = growing(2000, np.random.default_rng(0)), np.arange(2000) // 300
    merged = in_steps(labels, steps)
    split = Timeline(steps, labels, np.ones_like(labels), merged.timeline.dates)
    assert Log.of(split).drift() == pytest.approx(Log.of(merged.timeline).drift())


def test_over_shuffles_the_variances_and_the_level_are_right():
    rng = np.random.default_rng(0)
    labels = log_sample(steady(3000, rng)).timeline.category
    shuffles = [Log.of(timeline_of(rng.permutation(labels))) for _ in range(600)]
    for excesses in zip(*[(log.turnover, log.late(2), log.late(4)) for log in shuffles], strict=True):
        assert np.var([each.real for each in excesses]) == pytest.approx(excesses[0].variance, rel=0.2)
    assert 0.02 < np.mean([log.p_value < 0.1 for log in shuffles]) <= 0.1


def test_a_steady_log_is_forecast_much_as_its_counts_are_with_more_room():
    sample = log_sample(steady(3000, np.random.default_rng(0)))
    forecast, notes = forecast_of(sample)
    assert (forecast.order.verdict, forecast.order.used, notes) == ("as_shuffled", False, [])
    ours, shuffled = forecast.predictions[0].new_categories, doubling(Sample("", sample.table))
    assert ours.estimate == pytest.approx(shuffled.estimate, rel=0.1)
    assert ours.lower < shuffled.lower < shuffled.upper < ours.upper
    assert forecast.order.ignoring_order[0].new_categories.estimate == pytest.approx(shuffled.estimate)
    assert forecast.order.curve.real[-1] == forecast.order.curve.shuffled[-1] == sample.table.k


def test_a_steady_population_on_three_dates_is_forecast_as_if_shuffled():
    rng, ratios = np.random.default_rng(0), []
    for _ in range(30):
        rates = rng.lognormal(0, 1.5, 400)
        sample = in_steps(rng.choice(400, 3000, p=rates / rates.sum()), np.arange(3000) // 1000)
        ours, shuffled = doubling(sample), doubling(Sample("", sample.table))
        ratios.append(ours.estimate / shuffled.estimate)
        assert ours.upper < 2.5 * shuffled.upper
        assert Log.of(sample.timeline).patchiness < 0.3
    assert np.median(ratios) < 1.03
    assert 0.95 < min(ratios) <= max(ratios) < 1.3


def test_records_of_one_date_have_no_order():
    sample = in_steps(growing(3000, np.random.default_rng(0)), np.zeros(3000, int))
    assert forecast_of(sample)[0].order is None
    assert doubling(sample) == doubling(Sample("", sample.table))
    assert forecast_of(sample)[0].by_time is None


def test_a_growing_catalogue_is_forecast_from_its_real_curve():
    labels = growing(25_000, np.random.default_rng(0))
    sample = log_sample(labels[:5000])
    forecast, notes = forecast_of(sample, additional=[20_000])
    truth, ours = np.unique(labels).size - sample.table.k, forecast.predictions[0].new_categories
    assert 0.5 < ours.estimate / truth < 1.25
    assert holds(ours, truth)
    assert forecast.order.ignoring_order[0].new_categories.upper < truth / 5
    assert (forecast.order.used, forecast.order.erratic, notes) == (True, False, ["order_matters"])
    assert forecast.order.check.truth == sample.table.k - np.unique(labels[:2500]).size
    assert forecast.order.check.held


def test_blocks_of_lines_give_the_forecast_of_the_lines():
    labels = growing(6000, np.random.default_rng(0))
    blocks, lines = doubling(in_steps(labels, np.arange(6000) // 70, dated=False)), doubling(log_sample(labels))
    assert (blocks.estimate, blocks.upper) == pytest.approx((lines.estimate, lines.upper), rel=0.05)


def test_the_cost_does_not_follow_the_items():
    sample = in_steps(growing(6000, np.random.default_rng(0)), np.arange(6000) // 500)
    small = sample.timeline
    vast = Timeline(small.step, small.category, small.count * 10**9, small.dates)
    assert Log.of(vast).late(2).real == Log.of(small).late(2).real > 0


def test_the_chance_of_a_discovery_is_the_slope_of_the_curve():
    fitted = forecaster(log_sample(growing(5000, np.random.default_rng(0))), Context(Options()))
    projection = fitted.projection([2999, 3000, 3001])
    assert (projection.new[0, 2] - projection.new[0, 0]) / 2 == pytest.approx(projection.chance[0, 1], rel=1e-3)


@pytest.mark.parametrize("start", [40, 140, 900])
def test_one_more_item_never_makes_the_forecast_jump(start):
    labels = growing(1000, np.random.default_rng(1))
    found = [doubling(log_sample(labels[:n])) for n in range(start, start + 25)]
    assert np.abs(np.diff(np.log([(each.estimate + 5, each.upper + 5) for each in found]), axis=0)).max() < np.log(
        4 / 3
    )


def test_a_log_that_has_dried_up_is_forecast_lower():
    labels = np.r_[np.arange(500), np.random.default_rng(0).integers(0, 50, 3000)]
    forecast, _ = forecast_of(log_sample(labels))
    ours, ignoring = forecast.predictions[0].new_categories, forecast.order.ignoring_order[0].new_categories
    assert ours.estimate < ignoring.estimate / 10
    assert ours.lower == 0


def test_a_bursty_log_says_once_that_it_cannot_be_forecast_closely():
    labels = np.random.default_rng(0).integers(0, 200, 8000)
    labels[5000:5300] = 1000 + np.arange(300)
    forecast, notes = forecast_of(log_sample(labels))
    new = forecast.predictions[0].new_categories
    assert (forecast.order.erratic, notes) == (True, ["erratic_log"])
    assert new.lower < 10 < 300 < new.upper


@pytest.mark.parametrize(
    ("arrange", "verdict"),
    [
        (lambda labels: log_sample(np.sort(labels)), "grouped"),
        (lambda labels: log_sample(labels[np.argsort(labels.astype(str))]), "grouped"),
        (lambda labels: log_sample(np.r_[np.sort(labels), 1, 2]), "grouped"),
        (lambda labels: in_steps(np.sort(labels), np.arange(labels.size) // 100, dated=False), "grouped"),
        (lambda labels: log_sample(labels[:50]), "too_short"),
        (lambda labels: log_sample(np.arange(labels.size)), "too_short"),
    ],
)
def test_an_order_that_says_nothing_is_not_used(arrange, verdict):
    sample = arrange(steady(3000, np.random.default_rng(0)))
    forecast, _ = forecast_of(sample)
    assert (forecast.order.verdict, forecast.order.used) == (verdict, False)
    assert forecast.predictions == forecast_of(sample.table)[0].predictions


def test_distrusted_singletons_do_not_count_as_drift():
    labels = np.random.default_rng(0).zipf(1.4, 6000) % 400
    labels[4000::4] = 1000 + np.arange(500)
    assert forecast_of(log_sample(labels))[0].order.used
    assert not forecast_of(log_sample(labels), min_count=2)[0].order.used


def test_a_recent_run_or_lull_goes_on_and_then_fades():
    steps = np.arange(8000)
    for last, sign in ((20, 1), (1000, -1)):
        labels = np.where(steps % np.where(steps < 6500, 60, last) == 0, 1000 + steps, steps % 37)
        fitted = forecaster(log_sample(labels), Context(Options()))
        ours, without = (
            fitted.log.follow(fitted.posterior.projection(size_grid(8000), 0.95), rule).at(np.array([80, 80_000]))
            for rule in (RULE, replace(RULE, run_memory=1e-3))
        )
        assert abs(ours.chance[0, 0] - 1 / last) < 0.015
        assert sign * (ours.new[0, 0] - 80 / 60) > 0.5
        assert ours.new[0, 1] == pytest.approx(without.new[0, 1], rel=0.02)
