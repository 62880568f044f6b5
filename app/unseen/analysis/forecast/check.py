"""Hiding part of the user's own sample and forecasting it back, by our method and by the others."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.forecast.forecaster import forecaster
from unseen.analysis.forecast.result import CheckedMethod, HoldOut, Method, count_interval
from unseen.analysis.options import Options
from unseen.data import Sample
from unseen.stats import good_toulmin
from unseen.stats.diversity.chao import chao_new_categories
from unseen.stats.forecast.posterior import unit_posterior
from unseen.stats.forecast.thinning import thin
from unseen.stats.gibbs import pitman_yor
from unseen.stats.table import Floats, FrequencyTable, NoEstimate
from unseen.stats.tree.depth import expected_occupied, leaves_for

LEAST_ITEMS_KEPT = 10
LEAST_UNITS_KEPT = 3
# Frequencies alone are thinned a category at a time.
MOST_THINNED = 10**6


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


def random_check(sample: Sample, share: float, options: Options) -> HoldOut | None:
    """Keep about this share of the items or units. None where that is too few to forecast from."""
    rng, table = np.random.default_rng(options.seed), sample.table
    if sample.units:
        kept = _some_units(sample, sample.units, round(share * sample.units), rng)
        return hold_out("random", kept, table, options, sample.units) if kept and kept.table.n else None
    if share * table.n < LEAST_ITEMS_KEPT:
        return None
    # A little over the share, so that a half seldom falls short: plain Good-Toulmin stops at as many again.
    thinned = thin(table, share * (1 + 2 / np.sqrt(table.n)), rng)
    return hold_out("random", Sample("", thinned), table, options) if 0 < thinned.n < table.n else None


def _some_units(sample: Sample, units: int, size: int, rng: np.random.Generator) -> Sample | None:
    if size < LEAST_UNITS_KEPT:
        return None
    if sample.by_unit is not None:
        rows = sample.by_unit[np.sort(rng.choice(units, size, replace=False))]
        return Sample("", FrequencyTable.from_counts(np.bincount(rows.indices)), units=size, by_unit=rows)
    if max(sample.table.k, units) > MOST_THINNED:
        return None
    found = np.repeat(sample.table.counts, sample.table.categories)
    return Sample("", FrequencyTable.from_counts(rng.hypergeometric(found, units - found, size)), units=size)


def hold_out(
    split: Literal["random", "time"], kept: Sample, whole: FrequencyTable, options: Options, units: int | None = None
) -> HoldOut:
    """`units` are those of the whole, for incidence data."""
    size = kept.units or kept.table.n
    hidden, truth = (units or whole.n) - size, whole.k - kept.table.k
    further = np.array([float(hidden)])
    if kept.units:
        ours = unit_posterior(kept.table, kept.units, kept.by_unit).projection(further, options.level)
    else:
        # Nothing was cut off from the part that was kept.
        ours = forecaster(kept, Context(Options(level=options.level, min_count=1))).projection(further)
    interval = count_interval(ours.new[:, 0])
    forecasts: dict[Method, float | None] = {"forecast": interval.estimate}
    forecasts |= {name: value for name, (value,) in other_forecasts(kept, further).items()}
    methods = [
        CheckedMethod(method=name, forecast=value, error=value / truth - 1 if truth and value is not None else None)
        for name, value in forecasts.items()
    ]
    held = bool(np.floor(ours.new[1, 0]) <= truth <= ours.new[2, 0])
    return HoldOut(split=split, kept=size, hidden=hidden, truth=truth, interval=interval, held=held, methods=methods)
