"""What more effort would find, and how well that could have been foreseen."""

from collections.abc import Iterator, Sequence

from unseen.analysis.forecast.prediction import METHOD_NAMES, ForecastPrediction, HoldOut
from unseen.analysis.forecast.result import Forecast
from unseen.analysis.results import SampleResult
from unseen.analysis.rounding import about, about_count, percent
from unseen.figures.discovery import discovery
from unseen.report.page import Block, Fold, Section, Voice, messages
from unseen.report.table import Column, Table, exact


def sections(sample: SampleResult, voice: Voice) -> Iterator[Section]:
    title, forecast = "What would more effort find?", sample.forecast
    if forecast is None:
        yield Section("forecast", "Forecast", title, [], messages(sample.notes, "forecast"))
        return
    blocks: list[Block] = [discovery(sample, forecast, voice.words, voice.level), _predictions(sample, forecast, voice)]
    blocks += checks("your own data", {"check": forecast.check, "check-far": forecast.far_check}, voice)
    blocks.append(Fold("Much further out", [discovery(sample, forecast, voice.words, voice.level, far=True)]))
    yield Section("forecast", "Forecast", title, blocks)


def _predictions(sample: SampleResult, forecast: Forecast, voice: Voice) -> Table:
    items, categories = voice.words
    beside: list[tuple[Column, Sequence[ForecastPrediction]]] = [
        (Column("trusting_all", "If every count is trusted", about_count), forecast.filtering.trusting_all),
        (
            Column("ignoring_order", "If the log were shuffled", about_count),
            forecast.order.ignoring_order if forecast.order else [],
        ),
    ]
    beside = [(column, predictions) for column, predictions in beside if predictions]
    return Table(
        "predictions",
        "The forecast in numbers",
        [
            Column("additional", f"Further {items}", exact),
            Column("times_the_effort", "Total effort", lambda times: f"×{about(times)}"),
            Column("new_categories", f"New {categories}", about_count),
            *(column for column, _ in beside),
            Column("coverage", "Coverage then", percent),
        ],
        [
            [
                each.additional,
                1 + each.additional / sample.n,
                each.new_categories,
                *(predictions[row].new_categories for _, predictions in beside),
                each.coverage,
            ]
            for row, each in enumerate(forecast.predictions)
        ],
        f"Small print is the {voice.interval}, which includes doubt about the model.",
    )


def checks(what: str, given: dict[str, HoldOut | None], voice: Voice) -> list[Block]:
    made = {name: check for name, check in given.items() if check}
    held = [check.held for check in made.values()]
    outcome = (
        "the interval held" if all(held) else "one interval held, one missed" if any(held) else "the interval missed"
    )
    blocks = [block for name, check in made.items() for block in _check(name, check, voice)]
    return [Fold(f"Checked on {what}: {outcome}", blocks)] if made else []


def _check(name: str, check: HoldOut, voice: Voice) -> list[Block]:
    items, categories = voice.words
    hidden = f"the last {check.hidden:,} {items}" if check.split == "time" else f"{check.hidden:,} {items} at random"
    story = (
        f"We hid {hidden} and forecast them from the other {check.kept:,}. They held {check.truth:,} new {categories}; "
        f"the forecast was {about_count(check.interval.estimate)}{voice.limits(check.interval)}."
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
