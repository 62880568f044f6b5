"""What the order of a log says, and what its dates say."""

from collections.abc import Iterator
from datetime import datetime, time

from unseen.analysis.forecast.by_time import ByTime, TimePrediction
from unseen.analysis.forecast.order import DiscoveryCurve, Order
from unseen.analysis.forecast.result import Forecast
from unseen.analysis.results import SampleResult
from unseen.analysis.rounding import about, about_count, about_counted, counted
from unseen.figures.figure import DATA, GREY, Axis, Figure, Series, Words, capital
from unseen.report.page import Block, Section, Statement, Terms, Wordings
from unseen.report.sections.forecast import checks
from unseen.report.table import Column, Table, exact

MOST_PERIODS_IN_SENTENCES = 3
ROUND_PERIODS: dict[float, str] = {
    1: "day",
    7: "week",
    91: "3 months",
    183: "6 months",
    365: "year",
    1826: "5 years",
    3652: "10 years",
}

NOTES: Wordings = {
    "stray_dates": lambda terms, count, first, last: (
        f"The records run from {first} to {last}, but for {counted(count, 'dates')} far outside that. "
        f"Those {terms.words.items} are counted, but do not set the pace or the last day."
    ),
    "order_matters": lambda terms, higher: (
        f"New {terms.words.categories} {'keep coming faster' if higher else 'have dried up sooner'} than in a "
        "shuffled log. The forecast assumes that this goes on."
    ),
    "erratic_log": lambda terms, higher: (
        f"This log cannot be forecast closely: new {terms.words.categories} came in bursts or at a changing pace. "
        "Go by the range, not the estimate."
    ),
}


def sections(sample: SampleResult, terms: Terms) -> Iterator[Section]:
    if sample.forecast is None:
        return
    if dated := sample.forecast.by_time:
        blocks: list[Block] = [
            *answers(sample, terms),
            _ahead(dated, asked_periods(sample.forecast), terms),
            *_past(dated, terms),
        ]
        yield Section("time", "Days ahead", "What will the coming days bring?", blocks)
    if order := sample.forecast.order:
        blocks = [order.message or message(order, terms)]
        if order.curve:
            blocks.append(arrival_order(order.curve, terms.words))
        blocks += checks("the end of your log", {"check-in-time": order.check}, terms)
        yield Section("order", "Order", "Does the order of the log matter?", blocks)


def answers(sample: SampleResult, terms: Terms, most: int = MOST_PERIODS_IN_SENTENCES) -> Iterator[Statement]:
    """Of dated records: what the coming days will bring."""
    if sample.forecast is None or (dated := sample.forecast.by_time) is None:
        return
    categories = terms.words.categories
    for each in dated.predictions[:most]:
        new, when = each.new_categories, f"In the {period(each.days)} after {_moment(dated.last, False)},"
        if new.estimate < 0.5:
            yield Statement(f"{when} there will probably be ", f"no new {categories}", f"{terms.limits(new)}.")
        else:
            amount = about_counted(new.estimate, f"new {categories}")
            yield Statement(f"{when} expect about ", amount, f"{terms.limits(new)}.")


def asked_periods(forecast: Forecast) -> list[TimePrediction]:
    """The days that the planner was asked about, unless the predictions have them."""
    answer = forecast.plan.further if forecast.plan and forecast.plan.effort == "days" else None
    if not (answer and answer.asked and answer.new_categories and (dated := forecast.by_time)):
        return []
    days, new = answer.asked, answer.new_categories
    asked = TimePrediction(days=days, additional=days * dated.items_per_day, new_categories=new)
    return [] if any(each.days == days for each in dated.predictions) else [asked]


def methods(sample: SampleResult) -> Iterator[str]:
    if sample.forecast is None:
        return
    if (order := sample.forecast.order) and order.p_value is not None:
        yield (
            "The forecast was adjusted for drift, measured as the excess over random orderings of categories confined "
            "to one half of the log or first seen in its last quarter."
        )
    if sample.forecast.by_time:
        yield "Days were converted to sample sizes at an exponentially weighted mean of the past rate of records."


def message(order: Order, terms: Terms) -> str:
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


def period(days: float) -> str:
    """What follows 'the': 'week', '4 weeks', '10 days'."""
    in_weeks = days % 7 == 0 and days < 91
    return ROUND_PERIODS.get(days) or (f"{days / 7:g} weeks" if in_weeks else f"{about(days, 6)} days")


def arrival_order(curve: DiscoveryCurve, words: Words) -> Figure:
    return Figure(
        "order",
        "Discoveries in the log's own order",
        "If order did not matter, the two lines would lie together.",
        Axis(f"{capital(words.items)} so far"),
        Axis(f"{capital(words.categories)} found", more={"rangemode": "tozero"}),
        [
            Series("As they came", curve.items, curve.real, DATA),
            Series("If shuffled", curve.items, curve.shuffled, GREY, "dashed"),
        ],
    )


def _ahead(dated: ByTime, asked: list[TimePrediction], terms: Terms) -> Table:
    items, categories = terms.words
    return Table(
        "by-time",
        "The forecast in days",
        [
            Column("days", "Days ahead", lambda days: about(days, 6)),
            Column("additional", f"Expected {items}", about_count),
            Column("new_categories", f"New {categories}", about_count),
        ],
        [[each.days, each.additional, each.new_categories] for each in (*asked, *dated.predictions)],
        f"At the recent pace of {about(dated.items_per_day, 2)} {items} a day, with no allowance for seasons. "
        f"Small print is the {terms.interval}, which allows for a change of pace.",
    )


def _past(dated: ByTime, terms: Terms) -> Iterator[Block]:
    if not dated.past:
        yield "The records do not reach back far enough to try this forecast on a past period as long."
        return
    items, categories = terms.words
    with_time = dated.last.time() != time()
    held = f"{sum(each.held for each in dated.past)} of {counted(len(dated.past), 'periods')}"
    yield Table(
        "past-periods",
        "How this forecast would have done before",
        [
            Column("until", f"{capital(period(dated.predictions[0].days))} up to", None),
            Column("items", capital(items), exact),
            Column("forecast", "Forecast", about_count),
            Column("truth", f"New {categories}", exact),
            Column("held", "Interval", None),
        ],
        [
            [_moment(each.until, with_time), each.items, each.interval, each.truth, "held" if each.held else "missed"]
            for each in dated.past
        ],
        f"Each period was forecast from the records before it alone. The {terms.interval} held in {held}.",
    )


def _moment(moment: datetime, with_time: bool) -> str:
    return moment.isoformat(" ", "minutes") if with_time else moment.date().isoformat()
