"""The forecast of dated records in days, and how it would have done on their own past."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from datetime import datetime

import numpy as np
from pydantic import Field

from unseen.analysis.context import Context
from unseen.analysis.forecast.forecaster import forecaster
from unseen.analysis.forecast.prediction import StoredFit, count_interval
from unseen.analysis.options import Options
from unseen.data import Sample
from unseen.results import Band, Interval, Model, plotted
from unseen.stats.forecast.order import first_entries
from unseen.stats.forecast.pace import Pace
from unseen.stats.forecast.projection import Projection, size_grid
from unseen.stats.forecast.recent import CUSHION, RULE, Rule
from unseen.stats.timeline import Timeline

# A day, a week, four weeks, a quarter, and one, five and ten years.
HORIZONS = (1, 7, 28, 91, 365, 1826, 3652)
# Past periods that are forecast again, past periods that are listed, and coming ones.
MOST_CHECKED, MOST_LISTED, COMING = 6, 24, 3
# A past period is forecast only from at least this share of the records' span.
LEAST_HISTORY = 0.25
# By default the forecast looks about this share of the span ahead.
USUAL_REACH = 0.25
MOST_STRAYS_NAMED = 5


class TimePrediction(Model):
    days: float = Field(description="Days after the last record.")
    additional: float = Field(description="The items expected in them, at the recent pace.")
    new_categories: Interval = Field(description="Categories they would add. The interval allows for a change of pace.")


class Period(Model):
    after: datetime
    until: datetime
    new_categories: Interval = Field(description="Those that came in a past period, with no limits; or the forecast.")


class PastPeriod(Model):
    """A period of the user's own records, forecast from those before it."""

    after: datetime = Field(description="The forecast was shown the records up to this moment.")
    until: datetime
    items: int = Field(description="Items that came in the period.")
    truth: int = Field(description="New categories that came in it.")
    interval: Interval = Field(description="Our forecast of that number.")
    held: bool | None = Field(description="Whether our interval held the truth. Null if it did for want of any item.")


class ByTime(Model):
    last: datetime = Field(description="The moment of the last record, from which days are counted.")
    items_per_day: float = Field(description="The recent pace, which is taken to go on.")
    slowest_pace: float | None = Field(default=None, description="The lower limit of the pace to come, in items a day.")
    fastest_pace: float | None = Field(default=None, description="Its upper limit.")
    predictions: list[TimePrediction]
    past: list[PastPeriod] = Field(default=[], description="Periods as long as the first prediction's, oldest first.")
    recent: list[Period] = Field(default=[], description="More such periods, with what each brought.")
    coming: list[Period] = Field(default=[], description="The next such periods, each by itself.")
    fit: StoredFit = Field(description="For the planner. Its sizes are days, and its chance is new categories a day.")


def by_time(by_items: StoredFit, sample: Sample, context: Context) -> ByTime | None:
    """None without two dates. One of many samples has it only if days were asked for."""
    options, timeline = context.options, sample.timeline
    wanted = options.additional_days or options.effort == "days" or not context.brief
    if not wanted or timeline is None or (pace := Pace.of(timeline)) is None:
        return None
    if pace.strays:
        first, last = (str(pace.date(day).astype("M8[D]")) for day in (pace.gap, pace.span))
        named = list(pace.strays.items())[:MOST_STRAYS_NAMED]
        context.note("stray_dates", count=len(pace.strays), first=first, last=last, named=named)
    days, per_day = options.additional_days or _usual_horizons(pace), pace.per_day(options.level)
    curve = in_days(pace, by_items.projection())
    bands = {"new_categories": Band.rounded(*curve.new), "discovery_chance": Band.rounded(*curve.chance)}
    sizes = {"n": max(round(pace.span), 1), "items": "days", "additional": curve.additional.tolist()}
    fit = by_items.model_copy(update={**bands, **sizes, "one_at_most": False})
    dated = ByTime(
        last=pace.date(pace.span).item(),
        items_per_day=per_day[0],
        slowest_pace=per_day[1],
        fastest_pace=per_day[2],
        predictions=[TimePrediction(days=d, additional=d * per_day[0], new_categories=fit.new_after(d)) for d in days],
        fit=fit,
    )
    if not context.brief:
        dated.past, dated.recent = _past(timeline, pace, days[0], options.level), _recent(pace, days[0])
        dated.coming = _coming(pace, fit, days[0])
    return dated


def in_days(pace: Pace, by_items: Projection, rule: Rule = RULE) -> Projection:
    """On a grid that holds the round periods, and reaches down to less than a day."""
    grid = size_grid(max(round(pace.span), 1))
    rounds = [days for days in HORIZONS if days < grid[1] / 2]
    return pace.in_days(by_items, np.union1d(plotted(grid), rounds), pace.per_day(by_items.level, rule), rule)


def _usual_horizons(pace: Pace) -> list[float]:
    """A round period that the records can vouch for, long enough to hold the next of them, and the one after it."""
    vouched = bisect_right(HORIZONS, USUAL_REACH * pace.span) - 1
    first = min(max(vouched, bisect_left(HORIZONS, 0.9 * pace.gap)), len(HORIZONS) - 1)
    return list(HORIZONS[first : first + 2])


def _period(pace: Pace, start: float, days: float, new: Interval) -> Period:
    return Period(after=pace.date(start).item(), until=pace.date(start + days).item(), new_categories=new)


def _recent(pace: Pace, days: float) -> list[Period]:
    found = pace.discoveries.periods(days, min(int(pace.span / days + 1e-9), MOST_LISTED)).tolist()
    counts = [Interval.of(round(count), None, None) for count in found]
    return [_period(pace, pace.span - back * days, days, new) for back, new in enumerate(counts, 1)][::-1]


def _coming(pace: Pace, fit: StoredFit, days: float) -> list[Period]:
    """The first is the forecast itself. None where the calendar would run out."""
    if pace.date(pace.span + COMING * days) > np.datetime64(datetime.max):
        return []
    ends = days * np.arange(COMING + 1.0)
    so_far = fit.projection().at(ends).new + CUSHION
    # Far ahead, a period is in as much doubt as the total up to its end.
    band = (np.diff(so_far[0]) + CUSHION) * so_far[:, 1:] / so_far[0, 1:] - CUSHION
    later = pace.discoveries.limits(band.clip(0), np.diff(ends), ends[1:], fit.level).T[1:]
    found = [fit.new_after(days), *map(count_interval, later)]
    return [_period(pace, pace.span + start, days, new) for start, new in zip(ends, found, strict=False)]


def _past(timeline: Timeline, pace: Pace, days: float, level: float) -> list[PastPeriod]:
    """Each is forecast as it would have been then, with the pace as it was known then."""
    # The start of a log has singletons, whatever was later cut from the whole.
    context, periods = Context(Options(level=level, min_count=1)), []
    after, _ = first_entries(timeline, int(pace.entries[-1]))
    for back in range(1, MOST_CHECKED + 1):
        start = pace.span - back * days
        if start < max(LEAST_HISTORY * pace.span, pace.days[1]) - 1e-7:
            break
        before, known = first_entries(timeline, pace.entries_by(start))
        by_items = replace(forecaster(Sample("", before, known), context).projection(size_grid(before.n)), level=level)
        new = count_interval(in_days(pace.until(start), by_items).at(np.array([days], dtype=float)).new[:, 0])
        items, truth = after.n - before.n, after.k - before.k
        held = (new.lower or 0) <= truth <= (new.upper or 0)
        periods.append(
            PastPeriod(
                after=pace.date(start).item(),
                until=pace.date(start + days).item(),
                items=items,
                truth=truth,
                interval=new,
                held=None if held and not items else held,
            )
        )
        after = before
    return periods[::-1]
