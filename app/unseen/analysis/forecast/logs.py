"""What a log adds to its forecast: the effect of its order, the forecast in days, and checks on its own past."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from datetime import datetime

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.forecast.forecaster import Forecaster, forecaster, hold_out, trusted_timeline
from unseen.analysis.forecast.result import (
    ByTime,
    DiscoveryCurve,
    HoldOut,
    Order,
    PastPeriod,
    Period,
    StoredFit,
    TimePrediction,
    count_interval,
)
from unseen.analysis.options import Options
from unseen.data import Sample
from unseen.results import Band, Interval, plotted
from unseen.stats.forecast.order import Log, first_entries
from unseen.stats.forecast.pace import Pace
from unseen.stats.forecast.projection import Projection, size_grid
from unseen.stats.forecast.recent import CUSHION, RULE, Rule
from unseen.stats.timeline import Timeline

CURVE_POINTS = 100
# These choose the words. The forecast does not depend on them.
SIGNIFICANCE, NOTICEABLE, ERRATIC_PATCHINESS = 0.01, 1.5, 0.6
# A day, a week, four weeks, a quarter, and one, five and ten years.
HORIZONS = (1, 7, 28, 91, 365, 1826, 3652)
# Past periods that are forecast again, past periods that are listed, and coming ones.
MOST_CHECKED, MOST_LISTED, COMING = 6, 24, 3
# A past period is forecast only from at least this share of the records' span.
LEAST_HISTORY = 0.25
# By default the forecast looks about this share of the span ahead.
USUAL_REACH = 0.25
MOST_STRAYS_NAMED = 5


def order_of(fitted: Forecaster) -> Order | None:
    """Records of a single date have none."""
    log, context = fitted.log, fitted.context
    if log is None or not log.resolution:
        return None
    if not log.trust:
        return Order(verdict="grouped" if log.grouped else "too_short")

    n, late, unordered = fitted.posterior.n, log.late(2), replace(fitted, log=None)
    doubled, *ignoring = unordered.predictions([n, *context.additional(n)])
    gain = (fitted.projection([n]).new[0, 0] + CUSHION) / (doubled.new_categories.estimate + CUSHION)
    matters = bool(log.p_value < SIGNIFICANCE or abs(np.log(gain)) > np.log(NOTICEABLE))
    order = Order(
        verdict="matters" if matters else "as_shuffled",
        used=matters,
        p_value=log.p_value,
        late_discoveries=round(late.real),
        late_expected=late.expected,
        ignoring_order=ignoring,
        erratic=matters and log.patchiness > ERRATIC_PATCHINESS,
    )
    if matters:
        context.note("erratic_log" if order.erratic else "order_matters", higher=bool(gain >= 1))
    if not context.brief and (timeline := trusted_timeline(fitted.sample, context)):
        order.curve, order.check = _curve(log), _time_check(timeline, log, context.options)
    return order


def _curve(log: Log) -> DiscoveryCurve:
    items = np.unique(np.linspace(0, log.table.n, CURVE_POINTS + 1).astype(np.int64))
    real = log.real(items).round().astype(int)
    return DiscoveryCurve(items=items.tolist(), real=real.tolist(), shuffled=log.shuffled(items).round(2).tolist())


def _time_check(timeline: Timeline, log: Log, options: Options) -> HoldOut:
    """Forecast the end of a log from its start, parted between the two steps that are nearest its middle."""
    last_of_step = np.flatnonzero(np.diff(timeline.step))
    middle = last_of_step[np.abs(timeline.count.cumsum()[last_of_step] - log.table.n / 2).argmin()]
    return hold_out("time", Sample("", *first_entries(timeline, middle + 1)), log.table, options)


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
        dated.past, dated.recent = _past(timeline, pace, days[0], options), _recent(pace, days[0])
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


def _past(timeline: Timeline, pace: Pace, days: float, options: Options) -> list[PastPeriod]:
    """Each is forecast as it would have been then, with the pace as it was known then."""
    # The start of a log has singletons, whatever was later cut from the whole.
    context, periods = Context(options), []
    after, _ = first_entries(timeline, int(pace.entries[-1]))
    for back in range(1, MOST_CHECKED + 1):
        start = pace.span - back * days
        if start < max(LEAST_HISTORY * pace.span, pace.days[1]) - 1e-7:
            break
        before, known = first_entries(timeline, pace.entries_by(start))
        by_items = forecaster(Sample("", before, known), context).projection(size_grid(before.n))
        curve = in_days(pace.until(start), replace(by_items, level=options.level))
        new = count_interval(curve.at(np.array([days], dtype=float)).new[:, 0])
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
