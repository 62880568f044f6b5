"""Dated records: the pace, the log's own past errors, and the forecast in days."""

import numpy as np
import pandas as pd
import pytest

import unseen
from tests.forecast.samples import forecast_of, holds
from tests.forecast.test_order import growing, in_steps, steady
from unseen.report.compose import main_page
from unseen.report.sections.forecast import period
from unseen.stats.forecast.recent import History, Pace


def in_time(labels, days, **options):
    return forecast_of(in_steps(labels, days), **options)[0].by_time


def analysed(labels, days, **options):
    dates = np.datetime64("2020-01-01") + np.asarray(days)
    return unseen.analyze(pd.DataFrame({"date": dates.astype(str), "sku": [f"c{each}" for each in labels]}), **options)


def newcomers(rate, days, rng):
    """Ten regulars a day, and a Poisson number of one-time visitors."""
    visits = np.repeat(np.arange(days), rng.poisson(rate, days))
    return np.r_[rng.integers(0, 30, 10 * days), 100 + np.arange(visits.size)], np.r_[
        np.arange(days).repeat(10), visits
    ]


@pytest.fixture(scope="module")
def shop():
    return analysed(growing(6000, np.random.default_rng(0)), np.arange(6000) // 50)


def test_past_errors_are_those_of_a_running_mean():
    counts = np.random.default_rng(0).poisson(np.linspace(5, 40, 20))
    history = History(np.arange(21.0), np.r_[0, counts.cumsum()])
    logs = pd.Series(np.log(counts[2:] + 5))
    errors = (logs - logs.ewm(alpha=0.25).mean().shift())[2:]
    (expected,), (error,) = history.running_mean(np.ones(1))
    assert expected == pytest.approx(np.exp(logs.ewm(alpha=0.25).mean().iloc[-1]) - 5)
    assert error == pytest.approx((errors**2).ewm(alpha=0.1).mean().iloc[-1])


def test_a_steady_stream_of_newcomers_gets_its_rate_with_limits_that_hold_and_are_narrow():
    rng, found = np.random.default_rng(0), []
    for _ in range(25):
        sample = in_steps(*newcomers(2 / 3, 360, rng))
        found.append(forecast_of(sample, brief=True, additional_days=[30])[0].by_time.predictions[0].new_categories)
    assert np.mean([each.estimate for each in found]) == pytest.approx(20, rel=0.07)
    assert np.mean([holds(each, truth) for each in found for truth in rng.poisson(20, 40)]) > 0.95
    # Nothing can be narrower than the Poisson limits, 12 and 29.
    assert 29 - 12 < np.median([each.upper - each.lower for each in found]) < 2.2 * (29 - 12)


def test_bursts_in_the_past_widen_the_limits():
    rng = np.random.default_rng(0)
    even, bursty = (
        in_time(*newcomers(rate, 720, rng), brief=True, additional_days=[30]).predictions[0].new_categories
        for rate in (1, np.resize(np.repeat([0, 3, 0], 30), 720))
    )
    assert bursty.upper - bursty.lower > 1.5 * (even.upper - even.lower)


def test_days_items_and_the_planner_tell_one_story(shop):
    dated = shop.samples[0].forecast.by_time
    assert (str(dated.last.date()), dated.items_per_day, dated.fit.n) == ("2020-04-29", pytest.approx(50), 120)
    for days in (1, 10, 28, 120, 1000):
        in_days, in_items = (shop.plan(further=n).further.new_categories for n in (f"{days} days", 50 * days))
        assert in_days.estimate == pytest.approx(in_items.estimate, rel=2e-3)
    assert in_days.lower < in_items.lower < in_items.upper < in_days.upper
    assert shop.plan(further=28, effort="days").further.new_categories == dated.predictions[0].new_categories
    assert dated.coming[0].new_categories == dated.predictions[0].new_categories
    in_all = shop.plan(further=84, effort="days").further.new_categories.estimate
    assert sum(each.new_categories.estimate for each in dated.coming) == pytest.approx(in_all)


@pytest.mark.parametrize("seed", range(8))
def test_the_forecast_in_days_never_falls_and_never_jumps(seed):
    rng = np.random.default_rng(seed)
    days = np.sort(rng.choice(rng.integers(0, 900, rng.integers(2, 200)), size := rng.integers(20, 3000)))
    fit = in_time((steady, growing)[seed % 2](size, rng), days, brief=True, effort="days").fit
    band = fit.projection().at(np.geomspace(1, 10 * fit.n, 400)).new
    assert np.diff(band).min() > -1e-9
    assert np.diff(np.log(band + 5)).max() < 0.15


def test_the_recent_pace_counts_most_and_weekends_do_not_lower_it():
    def pace(days):
        return Pace.of(in_steps(np.zeros(days.size, int), days).timeline).per_day(0.95)[0]

    assert 90 < pace(np.r_[np.arange(70).repeat(10), np.arange(70, 140).repeat(100)]) < 100
    assert pace(np.array([day for day in range(42) if day % 7 not in (2, 3)]).repeat(70)) == pytest.approx(50)


@pytest.mark.parametrize(
    ("strays", "named"),
    [
        ([-18262] * 60, "60 items dated 1970-01-01"),
        ([-18262] * 2000, "2,000 items dated 1970-01-01"),
        ([466], "1 item dated 2021-04-11"),
        ([-3652, 7305, 7305], "1 item dated 2010-01-01 and 2 items dated 2040-01-01"),
    ],
)
def test_stray_dates_set_neither_the_pace_nor_the_last_day_and_are_named(strays, named):
    labels, days = growing(3000, np.random.default_rng(0)), np.arange(3000) // 10
    clean, strayed = (
        analysed(np.r_[labels, labels[: len(more)] % 20], np.r_[days, more].astype(int), parts="forecast").samples[0]
        for more in ([], strays)
    )
    ours, right = strayed.forecast.by_time, clean.forecast.by_time
    assert (ours.last, ours.items_per_day) == (right.last, pytest.approx(right.items_per_day))
    assert ours.predictions[0].new_categories.estimate == pytest.approx(
        right.predictions[0].new_categories.estimate, 0.2
    )
    assert [named in note.message for note in strayed.notes if note.code == "stray_dates"] == [True]


def test_a_stray_is_found_beside_only_two_dates():
    days = np.repeat([-18262, 0, 1], [3, 100, 100])
    assert Pace.of(in_steps(np.zeros(days.size, int), days).timeline).strays == {"1970-01-01": 3}


@pytest.mark.parametrize("days", [np.r_[0:100, 365:465], np.r_[0:5, 7], np.array([0, 365, 730, 1096, 3652])])
def test_seasons_weekends_and_later_surveys_are_no_strays(days):
    assert not Pace.of(in_steps(np.zeros(20 * days.size, int), days.repeat(20)).timeline).strays


@pytest.mark.parametrize(
    ("days", "horizons"), [(range(3), [1, 7]), (range(120), [28, 91]), ([0, 365, 730], [365, 1826])]
)
def test_the_usual_horizon_suits_the_records(days, horizons):
    dated = in_time(steady(1200, np.random.default_rng(0)), np.repeat(days, 1200 // len(days)))
    assert [each.days for each in dated.predictions] == horizons


def test_a_past_period_is_forecast_from_the_records_before_it_alone(shop):
    labels, days, dated = (
        growing(6000, np.random.default_rng(0)),
        np.arange(6000) // 50,
        shop.samples[0].forecast.by_time,
    )
    assert [str(each.until.date()) for each in dated.past] == ["2020-03-04", "2020-04-01", "2020-04-29"]
    for past, bar, start in zip(dated.past, dated.recent[1:], (36, 64, 92), strict=True):
        then = in_time(labels[days < start], days[days < start], brief=True, additional_days=[28])
        assert past.interval.estimate == pytest.approx(then.predictions[0].new_categories.estimate, rel=1e-3)
        assert (
            past.truth == bar.new_categories.estimate == len(set(labels[days < start + 28]) - set(labels[days < start]))
        )
        assert (past.items, past.held) == (1400, True)


def test_a_period_with_no_items_is_no_check_passed():
    days = np.r_[0:200, 300:330].repeat(5)
    result = analysed(np.random.default_rng(0).integers(0, 9, days.size), days, additional_days=28, parts="forecast")
    past = result.samples[0].forecast.by_time.past
    assert [each.held for each in past] == [True, True, None, None, True, True]
    assert "held in 4 of 4 periods" in next(e for e in main_page(result).exhibits() if e.name == "past-periods").caption


def test_the_page_opens_on_real_dates_and_the_text_has_past_periods_and_no_shape(shop):
    figure = main_page(shop).sections[0].overview[0]
    bars, band = figure.series
    assert (bars.x[-1], band.x) == ("2020-04-29", ["2020-05-27", "2020-06-24", "2020-07-22"])
    assert shop.figure("days").layout.xaxis.type == "date"
    assert "How this forecast would have done before" in str(shop)
    assert "random tree" not in str(shop).lower()


@pytest.mark.parametrize(("days", "words"), [(1, "day"), (14, "2 weeks"), (30, "30 days"), (0.5, "0.5 days")])
def test_periods_are_named_as_people_name_them(days, words):
    assert period(days) == words
