"""What more effort would find, and how well that could have been foreseen."""

from collections.abc import Iterable, Iterator, Sequence

from unseen.analysis.forecast.planner import coverage_in_days
from unseen.analysis.forecast.result import METHOD_NAMES, Forecast, ForecastPrediction, HoldOut
from unseen.analysis.results import SampleResult
from unseen.figures.discovery import discovery
from unseen.figures.terms import Terms, capital
from unseen.report.page import Block, Fold, Pair, Section, Wordings, messages
from unseen.report.plans import times_seen
from unseen.report.sections.days import asked_periods
from unseen.report.table import Column, Declared, Table, Value, limited, named
from unseen.rounding import about, about_count, counted, exact, percent

NOTES: Wordings = {
    "far_forecast": lambda terms, multiple: (
        f"Past {multiple} times the effort so far, the forecast is untested on real data. Take it as a rough guide."
    ),
}
METHODS = {
    "items": "New {categories} in further {items} were forecast from a Bayesian Poisson mixture fitted to the "
    "frequencies of low counts, with intervals that include uncertainty about the shape of the mixture.",
    "samples": "New {categories} in further {items} were forecast from a Bayesian binomial mixture fitted to the "
    "numbers of {items} in which each was found, with intervals that allow for the shape of the mixture and for "
    "differences between {items}.",
}


def sections(sample: SampleResult, terms: Terms) -> Iterator[Section]:
    """A pool has two forecasts, which stand side by side."""
    title, forecasts = "What would more effort find?", shown_forecasts(sample)
    curves = [discovery(sample, forecast, terms) for forecast in forecasts]
    blocks = [block for forecast in forecasts for block in _details(sample, forecast, terms)]
    overview: list[Block] = [Pair(curves)] if len(curves) > 1 else [*curves]
    doubts = [] if sample.forecast else messages(sample.notes, "forecast")
    yield Section("forecast", "Forecast", title, [*overview, *blocks], doubts, overview)


def forecast_rows(forecasts: Iterable[tuple[str, Forecast]]) -> Declared:
    """Of each named forecast: what the planner was asked, unless its predictions have that, and then those."""
    yield "sample", "effort", "so_far", "seen", "additional", *limited("new_categories", "coverage", "coverage_now")
    for name, each in forecasts:
        now, plan = (name, each.effort, each.fit.n, each.fit.k), each.plan
        asked = plan.further if plan and plan.effort == each.effort else None
        if asked and asked.new_categories and all(ahead.additional != asked.asked for ahead in each.predictions):
            yield *now, int(asked.asked or 0), asked.new_categories, asked.coverage, each.coverage
        for ahead in each.predictions:
            yield *now, ahead.additional, ahead.new_categories, ahead.coverage, each.coverage
        if dated := each.by_time:
            for period in (*dated.predictions, *asked_periods(each)):
                then = period.days, period.new_categories, coverage_in_days(each, period.days)
                yield name, "days", dated.fit.n, each.fit.k, *then, each.coverage


def shown_forecasts(sample: SampleResult) -> list[Forecast]:
    """The leading one first."""
    further_samples = sample.more_samples if sample.headline.effort == "samples" else None
    return list(filter(None, [further_samples, sample.forecast]))


def model(forecast: Forecast) -> str:
    return METHODS[forecast.effort].format(categories=forecast.fit.categories, items=forecast.fit.items)


def methods(sample: SampleResult) -> Iterator[str]:
    yield from map(model, shown_forecasts(sample))
    if sample.forecast and sample.forecast.coverage == sample.headline.coverage is not None:
        yield "Sample coverage is from the same fit."
    if sample.forecast and (least := sample.forecast.filtering.min_count) > 1:
        yield f"Counts below {least:,} were treated as not recorded."


def _details(sample: SampleResult, forecast: Forecast, terms: Terms) -> Iterator[Block]:
    part, prefix = ("more_samples", "more-samples-") if forecast is sample.more_samples else ("forecast", "")
    yield _predictions(sample, forecast, prefix, terms)
    yield from messages(sample.notes, part, only=["far_forecast"])
    if forecast.at_least:
        yield _at_least(forecast, prefix, terms)
    made = {f"{prefix}check": forecast.check, f"{prefix}check-far": forecast.far_check}
    yield from checks(f"your own {forecast.fit.items}", made, terms._replace(items=forecast.fit.items))
    if forecast.effort == "items":
        yield Fold("Much further out", [discovery(sample, forecast, terms, far=True)])


def _predictions(sample: SampleResult, forecast: Forecast, prefix: str, terms: Terms) -> Table:
    items, categories = forecast.fit.items, forecast.fit.categories

    def beside(key: str, label: str, others: Sequence[ForecastPrediction]) -> list[Column]:
        new = {each.additional: each.new_categories for each in others}
        return [Column(key, label, about_count, lambda row: new.get(row.additional))] if new else []

    title = "The forecast in numbers"
    if sample.more_samples:
        title = f"More {items} like these" if prefix else f"Deeper sampling of the same {sample.more_samples.fit.items}"
    columns = [
        Column("additional", f"Further {items}", exact),
        Column(
            "times_the_effort",
            "Total effort",
            lambda times: f"×{about(times)}",
            lambda row: 1 + row.additional / row.so_far,
        ),
        Column("new_categories", f"New {categories}", about_count),
        *beside("trusting_all", "If every count is trusted", forecast.filtering.trusting_all),
        *beside("ignoring_order", "If the log were shuffled", forecast.order.ignoring_order if forecast.order else []),
        Column("coverage", "Sample coverage then", percent),
    ]
    rows = [row for row in named(forecast_rows([(sample.name, forecast)])) if row.effort != "days"]
    caption = f"Small print is the {terms.interval}, which includes doubt about the model."
    return Table.of(f"{prefix}predictions", title, rows, columns, caption)


def _at_least(forecast: Forecast, prefix: str, terms: Terms) -> Table:
    items, asked = forecast.fit.items, forecast.at_least
    units = items if forecast.effort == "samples" else ""
    columns = [Column(f"at_least_{each.times}", capital(times_seen(each.times, units)), about_count) for each in asked]
    rows: list[list[Value]] = [[0, *(each.observed for each in asked)]]
    rows += [
        [prediction.additional, *(each.predictions[row].categories for each in asked)]
        for row, prediction in enumerate(forecast.predictions)
    ]
    return Table(
        f"{prefix}at-least",
        f"{capital(forecast.fit.categories)} seen often enough",
        [Column("additional", f"Further {items}", exact), *columns],
        rows,
        f"The first row is as observed. Small print is the {terms.interval}.",
    )


def checks(what: str, given: dict[str, HoldOut | None], terms: Terms) -> list[Block]:
    made = {name: check for name, check in given.items() if check}
    held = [check.held for check in made.values()]
    outcome = (
        "the interval held" if all(held) else "one interval held, one missed" if any(held) else "the interval missed"
    )
    blocks = [block for name, check in made.items() for block in _check(name, check, terms)]
    return [Fold(f"Checked on {what}: {outcome}", blocks)] if made else []


def _check(name: str, check: HoldOut, terms: Terms) -> list[Block]:
    items, categories = terms.words
    hidden = counted(check.hidden, items)
    story = (
        f"We hid {f'the last {hidden}' if check.split == 'time' else f'{hidden} at random'} and forecast them from the "
        f"other {check.kept:,}. They held {counted(check.truth, f'new {categories}')}; "
        f"the forecast was {about_count(check.interval.estimate)}{terms.limits(check.interval)}."
    )
    table = Table(
        name,
        f"Every method, with {percent(check.hidden / (check.kept + check.hidden))} hidden",
        [
            Column("method", "Method", None),
            Column("forecast", "Forecast", about_count),
            Column("truth", "Truth", exact),
            Column("relative_error", "Off by", lambda error: f"{error:+,.0%}"),
        ],
        [[METHOD_NAMES[each.method], each.forecast, check.truth, each.error] for each in check.methods],
        "A dash marks a method that breaks down here. In one trial, any method can be lucky.",
    )
    return [story, table]
