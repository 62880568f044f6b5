"""The `forecast` part, and a pool's forecast of further samples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from unseen.analysis.context import DEFAULT_MULTIPLES, Context
from unseen.analysis.forecast.check import other_forecasts, random_check
from unseen.analysis.forecast.filtered import filtering_of, require_sight
from unseen.analysis.forecast.forecaster import Forecaster, forecasters, project_each
from unseen.analysis.forecast.logs import by_time, order_of
from unseen.analysis.forecast.planner import seen_at_least
from unseen.analysis.forecast.result import Forecast, ForecastCurve, ForecastPrediction, StoredFit, coverage_interval
from unseen.data import Sample
from unseen.results import Band, Interval, significant
from unseen.stats.forecast.posterior import unit_posterior
from unseen.stats.forecast.projection import MULTIPLES, Projection, size_grid
from unseen.stats.intervals import whole_limits
from unseen.stats.table import FrequencyTable, NoEstimate

# The accuracy benchmarks reach this many times the effort.
TESTED_MULTIPLE = {"items": 100, "samples": 10, "days": 10}
# Multiples of the sample: close enough up to 4 for a linear axis, then even on a logarithmic one.
CURVE = np.r_[0, 0.01, 0.02, np.arange(1, 20) / 20, np.arange(10, 41) / 10, np.geomspace(4, 1000, 40)]
# People add a few plots, not a hundred times as many.
FURTHER_UNITS = (0.5, 1, 2, 4)
# The stored curve is rounded, but for the sizes at which it is most read: a chance near 1 needs all its digits.
UNROUNDED = np.isin(MULTIPLES, (0, *DEFAULT_MULTIPLES))


def run_batch(samples: Sequence[Sample], contexts: Sequence[Context]) -> list[Forecast | None]:
    found: list[Forecast | None] = [None] * len(samples)
    usable = []
    for at, (sample, context) in enumerate(zip(samples, contexts, strict=True)):
        with context.noting():
            require_sight("more_samples" if sample.units else "sample" if sample.by_unit is None else "pool", context)
            if sample.units:
                found[at] = _in_units(sample, sample.units, context.options.additional, context)
            elif sample.table.counts[-1] < context.min_count:
                raise NoEstimate("Without its singletons, this sample has nothing to forecast from.")
            else:
                usable.append(at)
    fitted = forecasters([samples[at] for at in usable], [contexts[at] for at in usable])
    projections = project_each(fitted, [size_grid(samples[at].effort) for at in usable])
    for at, fit, projection in zip(usable, fitted, projections, strict=True):
        sample, context = samples[at], contexts[at]
        forecast = found[at] = _forecast(sample, fit, projection, context.additional(sample.effort), context)
        forecast.order, forecast.by_time = order_of(fit, sample, context), by_time(forecast.fit, sample, context)
        if context.withheld:
            for each in (*forecast.filtering.trusting_all, *(forecast.order.ignoring_order if forecast.order else [])):
                each.coverage = None
    return found


def run(sample: Sample, context: Context) -> Forecast:
    (found,) = run_batch([sample], [context])
    if found is None:
        raise NoEstimate(context.notes.pop().values["reason"])
    return found


def more_samples(name: str, by_unit: csr_array, context: Context) -> Forecast:
    """What further samples like these would find. Each row is a sampling unit."""
    units = by_unit.shape[0]
    sample = Sample(name, FrequencyTable.from_counts(np.bincount(by_unit.indices)), units=units, by_unit=by_unit)
    require_sight("more_samples", context)
    return _in_units(sample, units, context.options.additional_samples, context)


def more_of_pool(pool: Sample, context: Context) -> Forecast:
    assert pool.by_unit is not None
    return more_samples(pool.name, pool.by_unit, context)


def _in_units(sample: Sample, units: int, asked: list[int], context: Context) -> Forecast:
    additional = asked or sorted({max(1, round(multiple * units)) for multiple in FURTHER_UNITS})
    fitted = Forecaster(unit_posterior(sample.table, units, sample.by_unit), context.options.level)
    return _forecast(sample, fitted, fitted.projection(size_grid(units)), additional, context)


def _forecast(
    sample: Sample, fitted: Forecaster, projection: Projection, additional: list[int], context: Context
) -> Forecast:
    """`projection` is on the grid of sizes. Every number is read off its stored form, as the planner's are."""
    table, options, effort = sample.table, context.options, sample.effort
    fit = _stored_fit(sample, projection, context)
    projection = fit.projection()
    asked = projection.at(np.array([0, *additional], dtype=float))
    now, *predictions = (
        ForecastPrediction(
            additional=size,
            new_categories=Interval.of(*new),
            coverage=None if context.withheld else coverage_interval(chance),
        )
        for size, new, chance in zip([0, *additional], whole_limits(asked.new).T.tolist(), asked.chance.T, strict=True)
    )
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
        filtering=filtering_of(fitted, table, context),
        fit=fit,
    )
    forecast.at_least = seen_at_least(forecast, table, options.at_least, additional, options.level)
    if max(additional) > (tested := TESTED_MULTIPLE[forecast.effort]) * effort:
        context.note("far_forecast", multiple=tested)
    if not context.brief and forecast.filtering.min_count == 1:
        forecast.check, forecast.far_check = (random_check(sample, share, options) for share in (1 / 2, 1 / 5))
    return forecast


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
