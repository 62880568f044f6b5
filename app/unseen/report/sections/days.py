"""What the coming days will bring, for dated records."""

from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

from unseen.analysis.forecast.result import ByTime, Forecast, Period, TimePrediction
from unseen.analysis.results import SampleResult
from unseen.figures.figure import DATA, FORECAST, FROM_ZERO, Axis, Figure, Series
from unseen.figures.terms import Terms, capital
from unseen.report.page import Block, Section, Statement, Wordings, joined
from unseen.report.table import Column, Table
from unseen.rounding import about, about_count, about_counted, counted, exact

MOST_PERIODS_IN_SENTENCES = 3
ROUND_PERIODS: dict[float, str] = {1: "day", 7: "week", 91: "3 months", 183: "6 months", 365: "year"}
ROUND_PERIODS |= {1826: "5 years", 3652: "10 years"}
OUTCOMES = {True: "held", False: "missed", None: "not tried"}


def _strays(terms: Terms, count: int, first: str, last: str, named: list[tuple[str, int]]) -> str:
    dates = [f"{counted(items, terms.items)} dated {day}" for day, items in named]
    dates += [f"those of {counted(count - len(named), 'other dates')}"] if count > len(named) else []
    return (
        f"The records run from {first} to {last}, but for {joined(dates)}. "
        "Those are counted, but do not set the pace or the last day."
    )


NOTES: Wordings = {"stray_dates": _strays}


def sections(sample: SampleResult, terms: Terms) -> Iterator[Section]:
    if sample.forecast and (dated := sample.forecast.by_time):
        figure: list[Block] = [_in_time(dated, terms)] if dated.coming else []
        ahead = _ahead([*asked_periods(sample.forecast), *dated.predictions], dated, terms)
        blocks = [*answers(sample, terms), *figure, ahead, _past(dated, terms)]
        yield Section("time", "Days ahead", "What will the coming days bring?", blocks, overview=figure)


def answers(sample: SampleResult, terms: Terms) -> Iterator[Statement]:
    if sample.forecast is None or (dated := sample.forecast.by_time) is None:
        return
    plural = f"new {terms.categories}"
    for each in dated.predictions[:MOST_PERIODS_IN_SENTENCES]:
        new, when = each.new_categories, f"In the {period(each.days)} after {dated.last.date()},"
        if new.estimate < 0.5:
            yield Statement(f"{when} there will probably be ", f"no {plural}", f"{terms.limits(new)}.")
        else:
            yield Statement(f"{when} expect about ", about_counted(new.estimate, plural), f"{terms.limits(new)}.")


def asked_periods(forecast: Forecast) -> list[TimePrediction]:
    """The days that the planner was asked about, unless the predictions have them."""
    answer = forecast.plan.further if forecast.plan and forecast.plan.effort == "days" else None
    if not (answer and answer.asked and answer.new_categories and (dated := forecast.by_time)):
        return []
    days, new = answer.asked, answer.new_categories
    asked = TimePrediction(days=days, additional=days * dated.items_per_day, new_categories=new)
    return [] if any(each.days == days for each in dated.predictions) else [asked]


def methods(sample: SampleResult) -> Iterator[str]:
    if sample.forecast and (dated := sample.forecast.by_time):
        yield "Days were converted to sample sizes at a weighted average of the past rate of records."
        if dated.coming:
            yield "Near intervals were set by the errors of a running mean of the discoveries in past periods."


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
    caption = f"Each period stands at the date on which it ends. The band is the {terms.interval}."
    return Figure("days", f"{new} in each {length}", caption, x, y, series)


def _ahead(rows: list[TimePrediction], dated: ByTime, terms: Terms) -> Table:
    items, categories = terms.words
    columns = [
        Column("days", "Days ahead", lambda days: about(days, 6)),
        Column("additional", f"Expected {items}", about_count),
        Column("new_categories", f"New {categories}", about_count),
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
    caption = "Each period was forecast from the records before it alone."
    if tried:
        caption += f" The {terms.interval} held in {sum(tried)} of {counted(len(tried), 'periods')}."
    if len(tried) < len(dated.past):
        caption += f" A period with no {items} is no test of it."
    return Table.of("past-periods", "How this forecast would have done before", dated.past, columns, caption)


def _moment(moment: datetime) -> str:
    return moment.date().isoformat() if moment.time() == time() else moment.isoformat(" ", "minutes")
