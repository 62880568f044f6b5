"""The `forecast` part, and a pool's forecast of further samples: each field of the result, from a fitted sample."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

import numpy as np

from unseen.analysis.context import DEFAULT_MULTIPLES, Context
from unseen.analysis.forecast.forecaster import (
    Forecaster,
    first_entries,
    forecasters,
    other_forecasts,
    project_each,
    random_checks,
    time_check,
)
from unseen.analysis.forecast.result import (
    AtLeast,
    AtLeastPrediction,
    ByTime,
    DiscoveryCurve,
    Filtering,
    Forecast,
    ForecastCurve,
    Order,
    PastPeriod,
    Period,
    StoredFit,
    TimePrediction,
    count_interval,
)
from unseen.analysis.options import Effort, Options
from unseen.data import Sample
from unseen.results import Band, Interval, plotted, significant
from unseen.stats.forecast.posterior import posterior, unit_posterior
from unseen.stats.forecast.projection import MULTIPLES, Projection, size_grid
from unseen.stats.forecast.recent import CUSHION, RULE, Pace, Rule
from unseen.stats.intervals import enclosing, whole_limits
from unseen.stats.table import FrequencyTable, NoEstimate
from unseen.stats.timeline import Timeline

# The accuracy benchmarks reach this many times the effort.
TESTED_MULTIPLE = {"items": 100, "samples": 10, "days": 10}
# Multiples of the sample: close enough up to 4 for a linear axis, then even on a logarithmic one.
CURVE = np.r_[0, 0.01, 0.02, np.arange(1, 20) / 20, np.arange(10, 41) / 10, np.geomspace(4, 1000, 40)]
# People add a few plots, not a hundred times as many.
FURTHER_UNITS = (0.5, 1, 2, 4)
# The stored curve is rounded, but for the sizes at which it is most read: a chance near 1 needs all its digits.
UNROUNDED = np.isin(MULTIPLES, (0, *DEFAULT_MULTIPLES))
LOG_POINTS = 100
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


def run(sample: Sample, context: Context) -> Forecast:
    _require_evidence(sample, context)
    return _forecasts([sample], [context])[0]


def run_batch(samples: Sequence[Sample], contexts: Sequence[Context]) -> list[Forecast | None]:
    """A sample that has no forecast gets a note instead."""
    able = []
    for at, (sample, context) in enumerate(zip(samples, contexts, strict=True)):
        with context.noting():
            _require_evidence(sample, context)
            able.append(at)
    found = dict(zip(able, _forecasts([samples[at] for at in able], [contexts[at] for at in able]), strict=True))
    return [found.get(at) for at in range(len(samples))]


def more_of_pool(pool: Sample, context: Context) -> Forecast:
    """What further samples like these would find. Each is taken as a sampling unit."""
    assert pool.by_unit is not None
    options = context.options.model_copy(update={"additional": context.options.additional_samples})
    return run(Sample.of_units(pool.name, pool.by_unit), replace(context, options=options))


def _require_evidence(sample: Sample, context: Context) -> None:
    """Raise `NoEstimate` where what may have been removed leaves this kind of forecast no better than a guess."""
    target = "more_samples" if sample.units else "sample" if sample.by_unit is None else "pool"
    if target in context.blind:
        state, remedy = ("are", "Use") if context.options.min_count else ("may be", "Say whether they are, or use")
        raise NoEstimate(
            f"A forecast rests on the rare {context.categories}, which {state} missing. "
            f"{remedy} the table from before any were removed."
        )
    if sample.units == 1:
        raise NoEstimate("One sampling unit cannot show how units differ. The forecast needs at least two.")
    if not sample.units and sample.table.counts[-1] < context.min_count:
        raise NoEstimate("Without its singletons, this sample has nothing to forecast from.")


def _forecasts(samples: Sequence[Sample], contexts: Sequence[Context]) -> list[Forecast]:
    fitted = forecasters(samples, contexts)
    return list(map(_forecast, fitted, project_each(fitted, [size_grid(sample.effort) for sample in samples])))


def _forecast(fitted: Forecaster, projection: Projection) -> Forecast:
    """`projection` is on the grid of sizes. Every number is read off its stored form, as the planner's are."""
    sample, context = fitted.sample, fitted.context
    table, options, effort = sample.table, context.options, sample.effort
    additional = context.additional(effort)
    if sample.units and not options.additional:
        additional = sorted({max(1, round(multiple * effort)) for multiple in FURTHER_UNITS})
    fit = _stored_fit(sample, projection, context)
    projection = fit.projection()
    now, *predictions = fitted.predictions([0, *additional], projection)
    curve = projection.at(np.unique(np.r_[0.0, effort, additional] if context.brief else np.round(effort * CURVE)))
    forecast = Forecast(
        effort="samples" if sample.units else "items",
        predictions=predictions,
        coverage=now.coverage,
        curve=ForecastCurve(
            additional=curve.additional.tolist(),
            # Not rounded: the forecast for a doubling is read off this curve.
            new_categories=Band.of(whole_limits(curve.new)),
            others={} if context.brief else other_forecasts(sample, curve.additional * fitted.useful),
        ),
        filtering=_filtering(fitted),
        fit=fit,
    )
    forecast.at_least = seen_at_least(forecast, table, options.at_least, additional, options.level, forecast.effort)
    if max(additional) > (tested := TESTED_MULTIPLE[forecast.effort]) * effort:
        context.note("far_forecast", multiple=tested)
    if not context.brief and forecast.filtering.min_count == 1:
        forecast.check, forecast.far_check = random_checks(sample, options)
    forecast.order, forecast.by_time = _order(fitted), _by_time(fit, sample, context)
    return forecast


def _filtering(fitted: Forecaster) -> Filtering:
    table, context, least = fitted.sample.table, fitted.context, fitted.posterior.kernel.min_count
    filtering = Filtering(verdict=context.verdict, min_count=least, given=context.options.min_count is not None)
    if least > 1:
        filtering.weight = 1
        filtering.unrecorded = count_interval(fitted.posterior.unrecorded(context.options.level)[:, 0])
        if context.verdict == "unfiltered":
            trusting = replace(fitted, posterior=posterior(table))
            filtering.trusting_all = trusting.predictions(context.additional(table.n))
    return filtering


def _stored_fit(sample: Sample, projection: Projection, context: Context) -> StoredFit:
    new, chance = (np.where(UNROUNDED, band, significant(band)) for band in (projection.new, projection.chance))
    rounded = replace(projection, new=new, chance=chance).tidy()
    return StoredFit(
        n=sample.effort,
        k=sample.table.k,
        items=context.samples if sample.units else context.items,
        categories=context.categories,
        additional=projection.additional.tolist(),
        new_categories=Band.of(rounded.new),
        discovery_chance=Band.of(rounded.chance),
        frequencies=sample.table.pairs() if sample.units else None,
        level=context.options.level,
        one_at_most=not sample.units,
    )


def seen_at_least(
    forecast: Forecast, table: FrequencyTable, times: list[int], further: Sequence[float], level: float, effort: Effort
) -> list[AtLeast]:
    """From the frequency table and the stored forecast alone, so that the planner gives the same numbers later.

    The table knows nothing of a log's drift or of uneven units. What those add to the new categories is carried over,
    for the share of categories that get to be seen r times. At r = 1 this is the forecast itself.
    """
    if not times:
        return []
    fit, recorded, in_units = forecast.fit, forecast.filtering.min_count, forecast.effort == "samples"
    # In days, the lower limit is read at the slowest pace, and the upper at the fastest.
    paced = np.outer(forecast.paces(effort), further).round()
    sizes, places = np.unique(paced.clip(max=fit.additional[-1]) if effort == "days" else paced, return_inverse=True)
    fitted = unit_posterior(table, fit.n, None) if in_units else posterior(table, recorded)
    total = table.k + fit.projection().at(sizes).new
    # Wasted items count as effort, but are not in the table.
    sizes *= 1 if in_units else table.n / fit.n
    ever = fitted.at_least(1, sizes, level) if recorded == 1 else total
    found = []
    for least in times:
        observed = table.k - int(table.fewer_than(least))
        # With low counts unrecorded, what is seen fewer times cannot be told from what is seen at all.
        band = total if least < recorded else fitted.at_least(least, sizes, level)
        gained = enclosing(band - observed + (total - ever) * band[0] / ever[0], total[2] - observed)
        seen = np.take_along_axis(whole_limits(observed + gained), places, axis=1)
        predictions = [
            AtLeastPrediction(additional=round(size), categories=Interval.of(*column))
            for size, column in zip(further, seen.T.tolist(), strict=True)
        ]
        found.append(AtLeast(times=least, observed=observed, predictions=predictions))
    return found


def _order(fitted: Forecaster) -> Order | None:
    """Records of a single date have none."""
    log, context = fitted.log, fitted.context
    if log is None or not log.resolution:
        return None
    if not log.trust:
        return Order(verdict="grouped" if log.grouped else "too_short")

    n, late = fitted.posterior.n, log.late(2)
    doubled, *ignoring = replace(fitted, log=None).predictions([n, *context.additional(n)])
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
    if not context.brief:
        items = np.unique(np.linspace(0, log.table.n, LOG_POINTS + 1).astype(np.int64))
        real, shuffled = log.real(items).round().astype(int), log.shuffled(items).round(2)
        order.curve = DiscoveryCurve(items=items.tolist(), real=real.tolist(), shuffled=shuffled.tolist())
        order.check = time_check(log, context.options)
    return order


def _by_time(by_items: StoredFit, sample: Sample, context: Context) -> ByTime | None:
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
        dated.past, dated.recent = list(_past(timeline, pace, days[0], options)), _recent(pace, days[0])
        dated.coming = _coming(pace, fit, days[0])
    return dated


def in_days(pace: Pace, by_items: Projection, rule: Rule = RULE) -> Projection:
    """On a grid that holds the round periods, and reaches down to less than a day."""
    grid = size_grid(max(round(pace.span), 1))
    rounds = [days for days in HORIZONS if days < grid[1] / 2]
    return pace.in_days(by_items, np.union1d(plotted(grid), rounds), rule)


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


def _past(timeline: Timeline, pace: Pace, days: float, options: Options) -> Iterator[PastPeriod]:
    """Each is forecast as it would have been then, with the pace as it was known then."""
    earliest = max(LEAST_HISTORY * pace.span, pace.days[1]) - 1e-7
    starts = [start for back in range(MOST_CHECKED, 0, -1) if (start := pace.span - back * days) >= earliest]
    known = [first_entries(timeline, pace.entries_by(day)) for day in (*starts, pace.span)]
    # The start of a log has singletons, whatever was later cut from the whole.
    fitted = forecasters(known[:-1], [Context(options)] * len(starts))
    for start, then, (before, after) in zip(starts, fitted, pairwise(each.table for each in known), strict=True):
        curve = in_days(pace.until(start), then.projection(size_grid(before.n)))
        new = count_interval(curve.at(np.array([days], dtype=float)).new[:, 0])
        items, truth, period = after.n - before.n, after.k - before.k, _period(pace, start, days, new)
        inside = (new.lower or 0) <= truth <= (new.upper or 0)
        held = None if inside and not items else inside
        yield PastPeriod(after=period.after, until=period.until, items=items, truth=truth, interval=new, held=held)
