"""The forecast of one sample, with its cut-off and its order taken into account, and its checks on hidden parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from unseen.analysis.context import Context
from unseen.analysis.forecast.result import (
    CheckedMethod,
    ForecastPrediction,
    HoldOut,
    Method,
    count_interval,
    coverage_interval,
)
from unseen.analysis.options import Options
from unseen.data import Sample
from unseen.results import Interval
from unseen.stats import good_toulmin
from unseen.stats.diversity.chao import chao_new_categories
from unseen.stats.forecast.order import Log
from unseen.stats.forecast.posterior import Posterior, posteriors, projections, unit_posterior
from unseen.stats.forecast.projection import Projection, size_grid
from unseen.stats.forecast.thinning import thin
from unseen.stats.gibbs import pitman_yor
from unseen.stats.intervals import whole_limits
from unseen.stats.table import Floats, FrequencyTable, NoEstimate
from unseen.stats.timeline import Timeline
from unseen.stats.tree.depth import expected_occupied, leaves_for

LEAST_ITEMS_KEPT = 10
LEAST_UNITS_KEPT = 3
# Frequencies alone are thinned a category at a time.
MOST_THINNED = 10**6


@dataclass(frozen=True, eq=False)
class Forecaster:
    sample: Sample
    context: Context
    posterior: Posterior
    # None unless the sample is a log.
    log: Log | None = None

    @property
    def useful(self) -> float:
        """The share of further effort that is draws. The rest is wasted, as optical duplicates are."""
        return self.posterior.n / self.sample.effort

    def projection(self, additional: ArrayLike) -> Projection:
        return project_each([self], [additional])[0]

    def predictions(self, additional: list[int], stored: Projection | None = None) -> list[ForecastPrediction]:
        """Read off the stored curve, if it is given."""
        then = stored.at(np.array(additional, dtype=float)) if stored else self.projection(additional)
        return [
            ForecastPrediction(
                additional=size,
                new_categories=Interval.of(*new),
                coverage=None if self.context.withheld else coverage_interval(*chance),
            )
            for size, new, chance in zip(additional, whole_limits(then.new).T.tolist(), then.chance.T, strict=True)
        ]


def forecaster(sample: Sample, context: Context) -> Forecaster:
    return forecasters([sample], [context])[0]


def forecasters(samples: Sequence[Sample], contexts: Sequence[Context]) -> list[Forecaster]:
    """Samples of items are fitted together, which is far quicker. Each gets the numbers that it would get alone."""
    plain = [at for at, sample in enumerate(samples) if not sample.units]
    fits = iter(posteriors([samples[at].table for at in plain], [contexts[at].min_count for at in plain]))
    return [
        Forecaster(sample, context, unit_posterior(sample.table, sample.units, sample.by_unit))
        if sample.units
        else Forecaster(sample, context, next(fits), _trusted_log(sample.timeline, context.min_count))
        for sample, context in zip(samples, contexts, strict=True)
    ]


def _trusted_log(timeline: Timeline | None, min_count: int) -> Log | None:
    """Without the categories that are distrusted."""
    if timeline and min_count > 1:
        timeline = timeline.select(timeline.totals()[timeline.category] >= min_count)
    return Log.of(timeline) if timeline else None


def project_each(fitted: Sequence[Forecaster], additional: Sequence[ArrayLike]) -> list[Projection]:
    """Each at its own sizes, and all at one level.

    They are worked out beside the fixed grid, so that limits asked for apart still never fall.
    """
    if not fitted:
        return []
    asked = [np.asarray(sizes, dtype=float) for sizes in additional]
    grids = [np.union1d(size_grid(each.posterior.n), sizes) for each, sizes in zip(fitted, asked, strict=True)]
    draws = [grid * each.useful for each, grid in zip(fitted, grids, strict=True)]
    shuffled, found = projections([each.posterior for each in fitted], draws, fitted[0].context.options.level), []
    for each, drawn, grid, sizes in zip(fitted, shuffled, grids, asked, strict=True):
        projection = each.log.follow(drawn) if each.log and each.log.trust else drawn
        found.append(replace(projection, additional=grid, chance=projection.chance * each.useful).tidy().at(sizes))
    return found


def _random_tree(table: FrequencyTable, additional: Floats) -> Floats:
    q = leaves_for(table.n, table.k)
    occupied = np.array([expected_occupied(q, table.n + more) for more in [0, *additional]])
    return np.asarray(np.clip(occupied[1:] - occupied[0], 0, additional))


def _good_toulmin(table: FrequencyTable, additional: Floats) -> Floats:
    new = good_toulmin.expected_new(table, additional)
    return np.where(good_toulmin.admissible(table, additional, new, most=additional), new, np.nan)


# Each gives the new categories at each further size, NaN where it is inadmissible, or raises NoEstimate.
OtherMethods = dict[Method, Callable[[FrequencyTable, Floats], Floats]]
OTHER_METHODS: OtherMethods = {
    "random_tree": _random_tree,
    "pitman_yor": lambda table, additional: pitman_yor.fit(table).expected_new(additional),
    "chao": chao_new_categories,
    "good_toulmin": _good_toulmin,
    "smoothed_good_toulmin": good_toulmin.smoothed_new,
}


def other_forecasts(sample: Sample, additional: Floats) -> dict[Method, list[float | None]]:
    for_units: OtherMethods = {"chao": lambda table, more: chao_new_categories(table, more, sample.units)}
    forecasts: dict[Method, list[float | None]] = {}
    for name, method in (for_units if sample.units else OTHER_METHODS).items():
        try:
            values = method(sample.table, additional)
        except NoEstimate:
            values = np.full(additional.size, np.nan)
        forecasts[name] = [float(f"{value:.6g}") if np.isfinite(value) else None for value in values]
    return forecasts


def random_checks(sample: Sample, options: Options) -> list[HoldOut | None]:
    """With a half kept, and with a fifth. None where that leaves too little to forecast from."""
    parts = [_random_part(sample, share, np.random.default_rng(options.seed)) for share in (1 / 2, 1 / 5)]
    kept = [part for part in parts if part]
    # Nothing was cut off from the parts that were kept, so they get a plain context.
    fitted = iter(forecasters(kept, [Context(options)] * len(kept)))
    return [_hold_out("random", next(fitted), sample.table, sample.units) if part else None for part in parts]


def _random_part(sample: Sample, share: float, rng: np.random.Generator) -> Sample | None:
    """About this share of the items or units."""
    table, units = sample.table, sample.units
    if not units:
        if share * table.n < LEAST_ITEMS_KEPT:
            return None
        # A little over the share, so that a half seldom falls short: plain Good-Toulmin stops at as many again.
        thinned = thin(table, share * (1 + 2 / np.sqrt(table.n)), rng)
        return Sample("", thinned) if 0 < thinned.n < table.n else None
    if (size := round(share * units)) < LEAST_UNITS_KEPT:
        return None
    if sample.by_unit is not None:
        kept = Sample.of_units("", sample.by_unit[np.sort(rng.choice(units, size, replace=False))])
    elif max(table.k, units) <= MOST_THINNED:
        found = np.repeat(table.counts, table.categories)
        kept = Sample("", FrequencyTable.from_counts(rng.hypergeometric(found, units - found, size)), units=size)
    else:
        return None
    return kept if kept.table.n else None


def time_check(log: Log, options: Options) -> HoldOut:
    """Forecast the end of a log from its start, parted between the two steps that are nearest its middle."""
    last_of_step = np.flatnonzero(np.diff(log.timeline.step))
    middle = last_of_step[np.abs(log.timeline.count.cumsum()[last_of_step] - log.table.n / 2).argmin()]
    return _hold_out("time", forecaster(first_entries(log.timeline, middle + 1), Context(options)), log.table, None)


def first_entries(timeline: Timeline, entries: int) -> Sample:
    start = timeline.select(slice(entries))
    return Sample("", FrequencyTable.from_counts(start.totals()), start)


def _hold_out(split: Literal["random", "time"], kept: Forecaster, whole: FrequencyTable, units: int | None) -> HoldOut:
    """`units` are those of the whole, for incidence data."""
    size = kept.sample.effort
    hidden, truth = (units or whole.n) - size, whole.k - kept.sample.table.k
    further = np.array([float(hidden)])
    ours = kept.posterior.projection(further, kept.context.options.level) if units else kept.projection(further)
    interval = count_interval(ours.new[:, 0])
    forecasts: dict[Method, float | None] = {"forecast": interval.estimate}
    forecasts |= {name: value for name, (value,) in other_forecasts(kept.sample, further).items()}
    methods = [
        CheckedMethod(method=name, forecast=value, error=value / truth - 1 if truth and value is not None else None)
        for name, value in forecasts.items()
    ]
    held = bool(np.floor(ours.new[1, 0]) <= truth <= ours.new[2, 0])
    return HoldOut(split=split, kept=size, hidden=hidden, truth=truth, interval=interval, held=held, methods=methods)
