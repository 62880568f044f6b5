"""The other methods' forecasts, to set beside ours."""

from collections.abc import Callable

import numpy as np

from unseen.analysis.forecast.prediction import Method
from unseen.stats import good_toulmin
from unseen.stats.diversity.chao import chao_new_categories
from unseen.stats.gibbs import pitman_yor
from unseen.stats.table import Floats, FrequencyTable, NoEstimate
from unseen.stats.tree.depth import expected_occupied, leaves_for


def _random_tree(table: FrequencyTable, additional: Floats) -> Floats:
    q = leaves_for(table.n, table.k)
    occupied = np.array([expected_occupied(q, table.n + more) for more in [0, *additional]])
    return np.asarray(np.clip(occupied[1:] - occupied[0], 0, additional))


def _good_toulmin(table: FrequencyTable, additional: Floats) -> Floats:
    return np.where(good_toulmin.admissible(table, additional), good_toulmin.expected_new(table, additional), np.nan)


# Each gives the new categories at each further size, NaN where it is inadmissible, or raises NoEstimate.
OTHER_METHODS: dict[Method, Callable[[FrequencyTable, Floats], Floats]] = {
    "random_tree": _random_tree,
    "pitman_yor": lambda table, additional: pitman_yor.fit(table).expected_new(additional),
    "chao": chao_new_categories,
    "good_toulmin": _good_toulmin,
    "smoothed_good_toulmin": good_toulmin.smoothed_new,
}


def other_forecasts(table: FrequencyTable, additional: Floats) -> dict[Method, list[float | None]]:
    forecasts: dict[Method, list[float | None]] = {}
    for name, method in OTHER_METHODS.items():
        try:
            values = method(table, additional)
        except NoEstimate:
            values = np.full(additional.size, np.nan)
        forecasts[name] = [float(f"{value:.6g}") if np.isfinite(value) else None for value in values]
    return forecasts
