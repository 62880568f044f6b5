"""What more effort or more days would find, how well that could have been foreseen, and what a log's order says."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time
from typing import Any

import numpy as np

from unseen.analysis.forecast.result import ByTime, Forecast, ForecastPrediction, HoldOut, Method, Order, Period
from unseen.analysis.results import SampleResult
from unseen.figures.curves import found_axis
from unseen.figures.figure import DATA, FORECAST, FROM_ZERO, GREY, PALETTE, TREE, Axis, Figure, Series, between
from unseen.figures.terms import Terms, capital
from unseen.report.page import Block, Fold, Pair, Section, Statement, Wordings, joined, messages
from unseen.report.plans import times_seen
from unseen.report.table import Column, Declared, Table, Value, limited, named
from unseen.results import plotted
from unseen.rounding import about, about_count, about_counted, counted, exact, percent
from unseen.stats.rarefaction import expected_categories


def _strays(terms: Terms, count: int, first: str, last: str, named: list[tuple[str, int]]) -> str:
    dates = [f"{counted(items, terms.items)} dated {day}" for day, items in named]
    dates += [f"those of {counted(count - len(named), 'other dates')}"] if count > len(named) else []
    return (
        f"The records run from {first} to {last}, but for {joined(dates)}. "
        "Those are counted, but do not set the pace or the last day."
    )


NOTES: Wordings = {
    "stray_dates": _strays,
    "order_matters": lambda terms, higher: (
        f"New {terms.categories} {'keep coming faster' if higher else 'have dried up sooner'} than in a "
        "shuffled log. The forecast assumes that this goes on."
    ),
    "erratic_log": lambda terms, higher: (
        f"This log cannot be forecast closely: new {terms.categories} came in bursts or at a changing pace. "
        "Go by the range, not the estimate."
    ),
    "far_forecast": lambda terms, multiple: (
        f"Past {multiple} times the effort so far, the forecast is untested on real data. Take it as a rough guide."
    ),
}
# Each method's name, and its colour in figures.
METHODS: dict[Method, tuple[str, str]] = {
    "forecast": ("Unseen's forecast", FORECAST),
    "random_tree": ("Random tree", TREE),
    "pitman_yor": ("Pitman-Yor", PALETTE[1]),
    "chao": ("Chao", PALETTE[6]),
    "good_toulmin": ("Good-Toulmin", PALETTE[4]),
    "smoothed_good_toulmin": ("Smoothed Good-Toulmin", PALETTE[7]),
}
NEAR_MULTIPLE, FAR_MULTIPLE = 4, 1000
RAREFIED_POINTS = 40
MOST_PERIODS_IN_SENTENCES = 3
ROUND_PERIODS: dict[float, str] = {1: "day", 7: "week", 91: "3 months", 183: "6 months", 365: "year"}
ROUND_PERIODS |= {1826: "5 years", 3652: "10 years"}
OUTCOMES = {True: "held", False: "missed", None: "not tried"}


def sections(sample: SampleResult, terms: Terms) -> Iterator[Section]:
    if sample.forecast and (dated := sample.forecast.by_time):
        figure: list[Block] = [_in_time(dated, terms)] if dated.coming else []
        blocks = [*coming_days(sample, terms), *figure, _ahead(sample.forecast, dated, terms), _past(dated, terms)]
        yield Section("time", "Days ahead", "What will the coming days bring?", blocks, overview=figure)

    # A pool has two forecasts, which stand side by side.
    title, forecasts = "What would more effort find?", shown_forecasts(sample)
    curves = [_discovery(sample, forecast, terms) for forecast in forecasts]
    blocks = [block for forecast in forecasts for block in _details(sample, forecast, terms)]
    overview: list[Block] = [Pair(curves)] if len(curves) > 1 else [*curves]
    doubts = [] if sample.forecast else messages(sample.notes, "forecast")
    yield Section("forecast", "Forecast", title, [*overview, *blocks], doubts, overview)

    if sample.forecast and (order := sample.forecast.order):
        blocks = [order.message, *_arrivals(order, terms)]
        blocks += _checks("the end of your log", {"check-in-time": order.check}, terms)
        yield Section("order", "Order", "Does the order of the log matter?", blocks)


def forecast_rows(forecasts: Iterable[tuple[str, Forecast]]) -> Declared:
    """Of each named forecast, in each effort: what the planner was asked unless the predictions have it, then those."""
    yield "sample", "effort", "so_far", "seen", "additional", *limited("new_categories", "coverage", "coverage_now")
    for name, each in forecasts:
        own = [(at.additional, at.new_categories, at.coverage) for at in each.predictions]
        efforts: list[tuple[str, int, Sequence[tuple[Value, ...]]]] = [(each.effort, each.fit.n, own)]
        if dated := each.by_time:
            days = [(at.days, at.new_categories, each.coverage_after(at.days, "days")) for at in dated.predictions]
            efforts.append(("days", dated.fit.n, days))
        for effort, so_far, rows in efforts:
            asked = each.plan.further if each.plan and each.plan.effort == effort else None
            if asked and asked.new_categories and all(size != asked.asked for size, *_ in rows):
                rows = [(int(asked.asked or 0), asked.new_categories, asked.coverage), *rows]
            yield from ((name, effort, so_far, each.fit.k, *row, each.coverage) for row in rows)


def shown_forecasts(sample: SampleResult) -> list[Forecast]:
    """The leading one first."""
    further_samples = sample.more_samples if sample.headline.effort == "samples" else None
    return list(filter(None, [further_samples, sample.forecast]))


def model(forecast: Forecast) -> str:
    items = forecast.fit.items
    lead = f"New {forecast.fit.categories} in further {items} were forecast from a Bayesian"
    if forecast.effort == "items":
        return (
            f"{lead} Poisson mixture fitted to the frequencies of low counts, with intervals that include uncertainty "
            "about the shape of the mixture."
        )
    return (
        f"{lead} binomial mixture fitted to the numbers of {items} in which each was found, with intervals that allow "
        f"for the shape of the mixture and for differences between {items}."
    )


def methods(sample: SampleResult) -> Iterator[str]:
    yield from map(model, shown_forecasts(sample))
    if (forecast := sample.forecast) is None:
        return
    if forecast.coverage == sample.headline.coverage is not None:
        yield "Sample coverage is from the same fit."
    if (least := forecast.filtering.min_count) > 1:
        yield f"Counts below {least:,} were treated as not recorded."
    if forecast.order and forecast.order.p_value is not None:
        yield (
            "The forecast was adjusted for drift, measured as the excess over random orderings of categories confined "
            "to one half of the log or first seen in its last quarter, and for its recent rate of discovery."
        )
    if forecast.by_time:
        yield "Days were converted to sample sizes at a weighted average of the past rate of records."
        if forecast.by_time.coming:
            yield "Near intervals were set by the errors of a running mean of the discoveries in past periods."


def _details(sample: SampleResult, forecast: Forecast, terms: Terms) -> Iterator[Block]:
    part, prefix = ("more_samples", "more-samples-") if forecast is sample.more_samples else ("forecast", "")
    yield _predictions(sample, forecast, prefix, terms)
    yield from messages(sample.notes, part, only=["far_forecast"])
    if forecast.at_least:
        yield _at_least(forecast, prefix, terms)
    made = {f"{prefix}check": forecast.check, f"{prefix}check-far": forecast.far_check}
    yield from _checks(f"your own {forecast.fit.items}", made, terms._replace(items=forecast.fit.items))
    if forecast.effort == "items":
        yield Fold("Much further out", [_discovery(sample, forecast, terms, far=True)])


def _predictions(sample: SampleResult, forecast: Forecast, prefix: str, terms: Terms) -> Table:
    items, categories = forecast.fit.items, forecast.fit.categories

    def beside(key: str, label: str, others: Sequence[ForecastPrediction]) -> list[Column]:
        new = {each.additional: each.new_categories for each in others}
        return [Column(key, label, about_count, lambda row: new.get(row.additional))] if new else []

    def total_effort(row: ForecastPrediction) -> float:
        return 1 + row.additional / forecast.fit.n

    title = "The forecast in numbers"
    if sample.more_samples:
        title = f"More {items} like these" if prefix else f"Deeper sampling of the same {sample.more_samples.fit.items}"
    columns = [
        Column("additional", f"Further {items}", exact),
        Column("times_the_effort", "Total effort", lambda times: f"×{about(times)}", total_effort),
        Column("new_categories", f"New {categories}", about_count),
        *beside("trusting_all", "If every count is trusted", forecast.filtering.trusting_all),
        *beside("ignoring_order", "If the log were shuffled", forecast.order.ignoring_order if forecast.order else []),
        Column("coverage", "Sample coverage then", percent),
    ]
    rows = [row for row in named(forecast_rows([(sample.name, forecast)])) if row.effort != "days"]
    caption = f"Small print is the {terms.interval}, which includes doubt about the model."
    return Table.of(f"{prefix}predictions", title, rows, columns, caption)


def _at_least(forecast: Forecast, prefix: str, terms: Terms) -> Table:
    items, asked, sizes = forecast.fit.items, forecast.at_least, [each.additional for each in forecast.predictions]
    units, columns = items if forecast.effort == "samples" else "", [Column("additional", f"Further {items}", exact)]
    columns += [Column(f"at_least_{each.times}", capital(times_seen(each.times, units)), about_count) for each in asked]
    rows: list[list[Value]] = [[0, *(each.observed for each in asked)]]
    rows += [[size, *(each.predictions[row].categories for each in asked)] for row, size in enumerate(sizes)]
    caption = f"The first row is as observed. Small print is the {terms.interval}."
    return Table(f"{prefix}at-least", f"{capital(forecast.fit.categories)} seen often enough", columns, rows, caption)


def _checks(what: str, given: dict[str, HoldOut | None], terms: Terms) -> Iterator[Block]:
    made = {name: check for name, check in given.items() if check}
    held = {check.held for check in made.values()}
    if made:
        outcome = f"the interval {OUTCOMES[all(held)]}" if len(held) == 1 else "one interval held, one missed"
        yield Fold(f"Checked on {what}: {outcome}", [block for each in made.items() for block in _check(*each, terms)])


def _check(name: str, check: HoldOut, terms: Terms) -> Iterator[Block]:
    hidden = counted(check.hidden, terms.items)
    yield (
        f"We hid {f'the last {hidden}' if check.split == 'time' else f'{hidden} at random'} and forecast them from the "
        f"other {check.kept:,}. They held {counted(check.truth, f'new {terms.categories}')}; "
        f"the forecast was {about_count(check.interval.estimate)}{terms.limits(check.interval)}."
    )
    columns = [
        Column("method", "Method", None, lambda each: METHODS[each.method][0]),
        Column("forecast", "Forecast", about_count),
        Column("truth", "Truth", exact, lambda _: check.truth),
        Column("relative_error", "Off by", "{:+,.0%}".format, lambda each: each.error),
    ]
    title = f"Every method, with {percent(check.hidden / (check.kept + check.hidden))} hidden"
    caption = "A dash marks a method that breaks down here. In one trial, any method can be lucky."
    yield Table.of(name, title, check.methods, columns, caption)


def _discovery(sample: SampleResult, forecast: Forecast, terms: Terms, *, far: bool = False) -> Figure:
    curve, n, k = forecast.curve, forecast.fit.n, forecast.fit.k
    items, categories = forecast.fit.items, forecast.fit.categories
    # One of many samples has only a few points in its curve.
    drawn = forecast.fit if sample.brief else curve
    further, band = between(drawn.additional, drawn.new_categories, 0, (FAR_MULTIPLE if far else NEAR_MULTIPLE) * n, k)
    sizes = [n + additional for additional in further]
    series = [
        _so_far(sample, forecast),
        Series.of_band("Forecast", sizes, band, FORECAST, style="dashed"),
        Series("Seen so far", [n], [k], DATA, "points", marker={"size": 11}),
    ]
    for method, values in curve.others.items():
        (name, colour), found = METHODS[method], [None if new is None else k + new for new in values[: len(sizes)]]
        series.append(Series(name, sizes, found, colour, "dotted", optional=True))
    x = Axis(capital(items) + " sampled" * (forecast.effort == "items"), far, {} if far else FROM_ZERO)
    y = Axis(f"{capital(categories)} found", far, {} if far else FROM_ZERO)
    band_is = f"The band is the {terms.interval}."
    if far:
        caption = f"The same curve on logarithmic axes. {band_is} It widens as the data say less."
        return Figure("forecast-far", "Out to 1,000 times the effort", caption, x, y, series)
    name, title = "forecast", f"{capital(categories)} found as effort grows"
    if forecast is sample.more_samples:
        name, title = "more-samples", f"With more {items} like these"
    elif sample.more_samples:
        title = f"With deeper sampling of the same {sample.more_samples.fit.items}"
    caption = f"The dot is the {counted(n, items)} so far. Where the curve flattens, few new {categories} come."
    return Figure(name, title, f"{caption} {band_is}", x, y, series)


def _so_far(sample: SampleResult, forecast: Forecast) -> Series:
    if forecast.order and forecast.order.used and forecast.order.curve:
        return Series("As they came", forecast.order.curve.items, forecast.order.curve.real, DATA)
    table, effort = sample.table_behind(forecast), forecast.fit.n
    sizes = np.union1d(*(space(1, effort, RAREFIED_POINTS).round() for space in (np.linspace, np.geomspace)))
    return Series("With less effort", sizes.tolist(), plotted(expected_categories(table, effort, sizes)), DATA)


def coming_days(sample: SampleResult, terms: Terms) -> Iterator[Statement]:
    if sample.forecast is None or (dated := sample.forecast.by_time) is None:
        return
    plural = f"new {terms.categories}"
    for each in dated.predictions[:MOST_PERIODS_IN_SENTENCES]:
        new, when = each.new_categories, f"In the {period(each.days)} after {dated.last.date()},"
        if new.estimate < 0.5:
            yield Statement(f"{when} there will probably be ", f"no {plural}", f"{terms.limits(new)}.")
        else:
            yield Statement(f"{when} expect about ", about_counted(new.estimate, plural), f"{terms.limits(new)}.")


def period(days: float) -> str:
    """What follows 'the': 'week', '4 weeks', '10 days'."""
    in_weeks = days % 7 == 0 and days < 91
    return ROUND_PERIODS.get(days) or (f"{days / 7:g} weeks" if in_weeks else f"{about(days, 6)} days")


def _in_time(dated: ByTime, terms: Terms) -> Figure:
    def points(periods: list[Period], end: str = "estimate") -> tuple[list[Any], list[float]]:
        return [_moment(each.until) for each in periods], [getattr(each.new_categories, end) for each in periods]

    (_, lower), (_, upper) = points(dated.coming, "lower"), points(dated.coming, "upper")
    series = [
        Series("As they came", *points(dated.recent), DATA, "bars"),
        Series("Forecast", *points(dated.coming), FORECAST, "dashed", lower, upper),
    ]
    length, new = period(dated.predictions[0].days), f"New {terms.categories}"
    x, y = Axis(f"{capital(length)} up to", more={"type": "date"}), Axis(new, more=FROM_ZERO)
    caption = f"Each whole period stands at the date on which it ends. The band is the {terms.interval}."
    return Figure("days", f"{new} in each {length}", caption, x, y, series)


def _ahead(forecast: Forecast, dated: ByTime, terms: Terms) -> Table:
    items, rows = terms.items, [row for row in named(forecast_rows([("", forecast)])) if row.effort == "days"]
    columns = [
        Column("days", "Days ahead", lambda days: about(days, 6), lambda row: row.additional),
        Column("additional", f"Expected {items}", about_count, lambda row: row.additional * dated.items_per_day),
        Column("new_categories", f"New {terms.categories}", about_count),
    ]
    caption = (
        f"At the typical recent pace of {about(dated.items_per_day, 2)} {items} a day, with no allowance for seasons. "
        f"Small print is the {terms.interval}, which allows for a change of pace."
    )
    return Table.of("by-time", "The forecast in days", rows, columns, caption)


def _past(dated: ByTime, terms: Terms) -> Block:
    if not dated.past:
        return "The records do not reach back far enough to try this forecast on a past period as long."
    items, categories = terms.words
    columns = [
        Column("until", f"{capital(period(dated.predictions[0].days))} up to", None, of=lambda at: _moment(at.until)),
        Column("items", capital(items), exact),
        Column("forecast", "Forecast", about_count, of=lambda each: each.interval),
        Column("truth", f"New {categories}", exact),
        Column("held", "Interval", None, of=lambda each: OUTCOMES[each.held]),
    ]
    tried = [each.held for each in dated.past if each.held is not None]
    expected, came = sum(each.interval.estimate for each in dated.past), sum(each.truth for each in dated.past)
    caption = "Each period was forecast from the records before it alone."
    caption += f" In all, about {about_count(expected)} were forecast, and {came:,} came."
    if tried:
        caption += f" The {terms.interval} held in {sum(tried)} of {counted(len(tried), 'periods')}."
    if len(tried) < len(dated.past):
        caption += f" A period with no {items} is no test of it."
    return Table.of("past-periods", "How this forecast would have done before", dated.past, columns, caption)


def _moment(moment: datetime) -> str:
    return moment.date().isoformat() if moment.time() == time() else moment.isoformat(" ", "minutes")


def order_message(order: Order, terms: Terms) -> str:
    items, categories = terms.words
    if order.verdict == "grouped":
        return f"The list is sorted or grouped by label, so its order says nothing about when {categories} came."
    if order.late_discoveries is None or order.late_expected is None:
        return f"The log has too few {items}, or too few repeats, for its order to say anything."
    found = (
        f"second half brought {counted(order.late_discoveries, f'new {categories}')}, "
        f"where a shuffled log would bring about {about_count(order.late_expected)}."
    )
    if order.verdict == "as_shuffled":
        return (
            f"This log has been steady so far: its {found} The estimate stays close to that for random draws, and "
            "the range is wider, because steady logs often change later."
        )
    return f"Order matters in this log, and the forecast allows for it. Its {found}"


def _arrivals(order: Order, terms: Terms) -> Iterator[Figure]:
    if curve := order.curve:
        series = [
            Series("As they came", curve.items, curve.real, DATA),
            Series("If shuffled", curve.items, curve.shuffled, GREY, "dashed"),
        ]
        title, x = "Discoveries in the log's own order", Axis(f"{capital(terms.items)} so far")
        caption = "If order did not matter, the two lines would lie together."
        yield Figure("order", title, caption, x, found_axis(terms), series)
