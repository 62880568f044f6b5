"""The forecast of dated records in days, and how it would have done on their own past."""

from bisect import bisect_left, bisect_right
from datetime import datetime

import numpy as np
from pydantic import Field

from unseen.analysis.context import Context
from unseen.analysis.forecast.forecaster import Forecaster, forecaster, trusted_timeline
from unseen.analysis.forecast.prediction import StoredFit, count_interval
from unseen.analysis.options import Options
from unseen.data import Sample
from unseen.results import Band, Interval, Model, plotted
from unseen.stats.forecast.order import first_entries
from unseen.stats.forecast.pace import Pace, in_days
from unseen.stats.forecast.projection import Projection, size_grid
from unseen.stats.table import Floats
from unseen.stats.timeline import Timeline

# A day, a week, four weeks, a quarter, and one, five and ten years.
HORIZONS = (1, 7, 28, 91, 365, 1826, 3652)
MOST_PERIODS = 6
# A past period is forecast only from at least this share of the records' span.
LEAST_HISTORY = 0.25
# By default the forecast looks about this share of the span ahead.
USUAL_REACH = 0.25


class TimePrediction(Model):
    days: float = Field(description="Days after the last record.")
    additional: float = Field(description="The items expected in them, at the recent pace.")
    new_categories: Interval = Field(description="Categories they would add. The interval allows for a change of pace.")


class PastPeriod(Model):
    """A period of the user's own records, forecast from those before it."""

    after: datetime = Field(description="The forecast was shown the records up to this moment.")
    until: datetime
    items: int = Field(description="Items that came in the period.")
    truth: int = Field(description="New categories that came in it.")
    interval: Interval = Field(description="Our forecast of that number.")
    held: bool = Field(description="Whether our interval held the truth.")


class ByTime(Model):
    last: datetime = Field(description="The moment of the last record, from which days are counted.")
    items_per_day: float = Field(description="The recent pace, which is taken to go on.")
    slowest_pace: float | None = Field(default=None, description="The lower limit of the pace to come, in items a day.")
    fastest_pace: float | None = Field(default=None, description="Its upper limit.")
    predictions: list[TimePrediction]
    past: list[PastPeriod] = Field(default=[], description="Periods as long as the first prediction's, oldest first.")
    fit: StoredFit = Field(description="For the planner. Its sizes are days, and its chance is new categories a day.")


def by_time(fitted: Forecaster, sample: Sample, context: Context) -> ByTime | None:
    """None without two dates. One of many samples has it only if days were asked for."""
    asked, pace = context.options.additional_days, Pace.of(sample.timeline)
    if pace is None or (context.brief and not asked):
        return None
    if pace.strays:
        context.note(
            "stray_dates",
            count=pace.strays,
            first=str(pace.first.astype("M8[D]")),
            last=str(pace.date(pace.span).astype("M8[D]")),
        )
    days, per_day, span = asked or _usual_horizons(pace), pace.per_day(fitted.level), max(round(pace.span), 1)
    # The grid holds the days that are shown, so that the planner repeats their numbers.
    grid = _projection(fitted, np.union1d(plotted(size_grid(span)), days), per_day)
    new = grid.pick(np.array(days, dtype=float)).new
    timeline = None if context.brief else trusted_timeline(sample, context)
    return ByTime(
        last=pace.date(pace.span).item(),
        items_per_day=per_day[0],
        slowest_pace=per_day[1],
        fastest_pace=per_day[2],
        predictions=[
            TimePrediction(days=ahead, additional=ahead * per_day[0], new_categories=count_interval(band))
            for ahead, band in zip(days, new.T, strict=True)
        ],
        past=_past(timeline, days[0], fitted.level) if timeline else [],
        fit=StoredFit(
            n=span,
            k=sample.table.k,
            items="days",
            categories=context.categories,
            additional=grid.additional.tolist(),
            new_categories=Band.of(grid.new),
            discovery_chance=Band.rounded(*grid.chance),
            level=fitted.level,
        ),
    )


def _usual_horizons(pace: Pace) -> list[float]:
    """A round period that the records can vouch for, long enough to hold the next of them, and the one after it."""
    vouched = bisect_right(HORIZONS, USUAL_REACH * pace.span) - 1
    first = min(max(vouched, bisect_left(HORIZONS, 0.9 * pace.gap)), len(HORIZONS) - 1)
    return list(HORIZONS[first : first + 2])


def _projection(fitted: Forecaster, days: Floats, per_day: Floats) -> Projection:
    return in_days(fitted.projection(np.outer(per_day, days).ravel()), days, per_day)


def _past(timeline: Timeline, days: float, level: float) -> list[PastPeriod]:
    """Each is forecast as it would have been then, with the pace as it was known then."""
    if (pace := Pace.of(timeline)) is None:
        return []
    # The start of a log has singletons, whatever was later cut from the whole.
    context, periods = Context(Options(level=level, min_count=1)), []
    after, _ = first_entries(timeline, int(pace.entries[-1]))
    for back in range(1, MOST_PERIODS + 1):
        start = pace.span - back * days
        if start < max(LEAST_HISTORY * pace.span, pace.days[1]) - 1e-7:
            break
        before, known = first_entries(timeline, pace.entries_by(start))
        fitted = forecaster(Sample("", before, known), context)
        new = _projection(fitted, np.array([days], dtype=float), pace.per_day(level, start)).new[:, 0]
        truth = after.k - before.k
        periods.append(
            PastPeriod(
                after=pace.date(start).item(),
                until=pace.date(start + days).item(),
                items=after.n - before.n,
                truth=truth,
                interval=count_interval(new),
                held=bool(np.floor(new[1]) <= truth <= new[2]),
            )
        )
        after = before
    return periods[::-1]
