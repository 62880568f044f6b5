"""How many categories will have been seen at least r times."""

from collections.abc import Sequence

import numpy as np

from unseen.analysis.forecast.prediction import count_interval
from unseen.analysis.forecast.result import AtLeast, AtLeastPrediction, Forecast
from unseen.stats.forecast.posterior import posterior, unit_posterior
from unseen.stats.intervals import enclosing
from unseen.stats.table import FrequencyTable


def seen_at_least(
    forecast: Forecast, table: FrequencyTable, times: Sequence[int], additional: Sequence[int], level: float
) -> list[AtLeast]:
    """From the frequency table and the stored forecast alone, so that the planner gives the same numbers later.

    The table knows nothing of a log's drift or of uneven units. What those add to the new categories is carried over,
    for the share of categories that get to be seen r times. At r = 1 this is the forecast itself.
    """
    if not times:
        return []
    sizes, in_units = np.array(additional, dtype=float), forecast.effort == "samples"
    fitted = unit_posterior(table, forecast.fit.n, None) if in_units else posterior(table, forecast.filtering.min_count)
    new = forecast.fit.projection().at(sizes).new
    # Wasted items count as effort, but are not in the table.
    sizes *= 1 if in_units else table.n / forecast.fit.n
    recorded = forecast.filtering.min_count
    ever = fitted.at_least(1, sizes, level) if recorded == 1 else table.k + new
    found = []
    for least in times:
        observed = table.k - int(table.fewer_than(least))
        # With low counts unrecorded, what is seen fewer times cannot be told from what is seen at all.
        band = table.k + new if least < recorded else fitted.at_least(least, sizes, level)
        drift = (table.k + new - ever) * band[0] / ever[0]
        gained = enclosing(band - observed + drift, table.k + new[2] - observed)
        predictions = [
            AtLeastPrediction(additional=size, categories=count_interval(observed + column))
            for size, column in zip(additional, gained.T, strict=True)
        ]
        found.append(AtLeast(times=least, observed=observed, predictions=predictions))
    return found
