"""The `forecast` part, and a pool's forecast of further samples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from unseen.analysis.context import DEFAULT_MULTIPLES, Context
from unseen.analysis.forecast.forecaster import (
    Forecaster,
    forecaster,
    forecasters,
    other_forecasts,
    project_each,
    random_check,
)
from unseen.analysis.forecast.logs import by_time, order_of
from unseen.analysis.forecast.planner import seen_at_least
from unseen.analysis.forecast.result import (
    Filtering,
    Forecast,
    ForecastCurve,
    StoredFit,
    count_interval,
)
from unseen.data import Sample
from unseen.results import Band, significant
from unseen.stats.forecast.posterior import posterior
from unseen.stats.forecast.projection import MULTIPLES, Projection, size_grid
from unseen.stats.intervals import whole_limits
from unseen.stats.table import NoEstimate

# The accuracy benchmarks reach this many times the effort.
TESTED_MULTIPLE = {"items": 100, "samples": 10, "days": 10}
# Multiples of the sample: close enough up to 4 for a linear axis, then even on a logarithmic one.
CURVE = np.r_[0, 0.01, 0.02, np.arange(1, 20) / 20, np.arange(10, 41) / 10, np.geomspace(4, 1000, 40)]
# People add a few plots, not a hundred times as many.
FURTHER_UNITS = (0.5, 1, 2, 4)
# The stored curve is rounded, but for the sizes at which it is most read: a chance near 1 needs all its digits.
UNROUNDED = np.isin(MULTIPLES, (0, *DEFAULT_MULTIPLES))


def run(sample: Sample, context: Context) -> Forecast:
    _require_evidence(sample, context)
    fitted = forecaster(sample, context)
    return _forecast(fitted, fitted.projection(size_grid(sample.effort)))


def run_batch(samples: Sequence[Sample], contexts: Sequence[Context]) -> list[Forecast | None]:
    """As `run` for each, but samples of items are fitted together, which is far quicker."""
    found: list[Forecast | None] = [None] * len(samples)
    together = []
    for at, (sample, context) in enumerate(zip(samples, contexts, strict=True)):
        with context.noting():
            if sample.units:
                found[at] = run(sample, context)
            else:
                _require_evidence(sample, context)
                together.append(at)
    fitted = forecasters([samples[at] for at in together], [contexts[at] for at in together])
    projections = project_each(fitted, [size_grid(samples[at].effort) for at in together])
    for at, each, projection in zip(together, fitted, projections, strict=True):
        found[at] = _forecast(each, projection)
    return found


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
    if not sample.units and sample.table.counts[-1] < context.min_count:
        raise NoEstimate("Without its singletons, this sample has nothing to forecast from.")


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
    forecast.at_least = seen_at_least(forecast, table, options.at_least, additional, options.level)
    if max(additional) > (tested := TESTED_MULTIPLE[forecast.effort]) * effort:
        context.note("far_forecast", multiple=tested)
    if not context.brief and forecast.filtering.min_count == 1:
        forecast.check, forecast.far_check = (random_check(sample, share, options) for share in (1 / 2, 1 / 5))
    forecast.order, forecast.by_time = order_of(fitted), by_time(fit, sample, context)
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
