"""Coverage: the share of the population that belongs to categories already seen."""

import math

from unseen.stats.diversity.chao import Number, chao_unseen, discovery_rate
from unseen.stats.table import FrequencyTable


def missing_share(f1: Number, f0: Number, total: Number, effort: int) -> Number:
    """1 - coverage among `total` items or incidences: f1/total · T f0 / (T f0 + f1). Needs f1 > 0."""
    share: Number = f1 / total * (effort * f0) / (effort * f0 + f1)
    return share


def sample_coverage(table: FrequencyTable, units: int | None = None) -> float:
    """iNEXT's estimator, for a sample that is not empty.

    A single item or unit cannot show a repeat, so it gets Good's value of 0, where the formula would claim 1.
    """
    f1, effort = table.seen(1), units or table.n
    if f1 == 0 or effort == 1:
        return goods_coverage(table)
    return 1 - missing_share(float(f1), chao_unseen(table, units), float(table.n), effort)


def extrapolated_coverage(table: FrequencyTable, additional: float, units: int | None = None) -> float:
    """The coverage expected after m more items or units."""
    f0, coverage = chao_unseen(table, units), sample_coverage(table, units)
    if f0 == 0:
        return coverage
    return 1 - (1 - coverage) * math.exp(-additional * discovery_rate(float(table.seen(1)), f0, units or table.n))


def goods_coverage(table: FrequencyTable) -> float:
    return 1 - table.seen(1) / table.n
