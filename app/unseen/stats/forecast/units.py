"""The forecast for further sampling units: plots, traps, patients, or the samples of a study.

The families are those of items, seen through a binomial kernel. A unique is a category that only one unit holds. Where
units are rich, or their uniques are strays and not colonies, the list is more often open-ended. And units differ, so
that which of them were sampled is much of the doubt.
"""

import numpy as np
from scipy.sparse import csr_array

from unseen.stats.forecast.priors import UnitPriors
from unseen.stats.table import FrequencyTable

# Categories in a unit, at which the regimes hold as they are written.
TYPICAL_RICHNESS = 10


def extra_bend(table: FrequencyTable, units: int, by_unit: csr_array | None, priors: UnitPriors) -> float:
    """What the units add to g''. The part for their richness levels off on both sides of the typical one."""
    richness = table.n / units
    bend = priors.richness_bend * (richness - TYPICAL_RICHNESS) / (richness + TYPICAL_RICHNESS)
    return bend if by_unit is None else bend + priors.stray_bend * strays(by_unit)


def strays(by_unit: csr_array) -> float:
    """How much more often a unique is a lone item than any presence is. It is 0 for a table of presences."""
    present = by_unit.data > 0
    categories, lone = by_unit.indices[present], by_unit.data[present] == 1
    unique = np.bincount(categories)[categories] == 1
    # Two imagined uniques keep a handful from saying much.
    return float((lone[unique] - lone.mean()).sum() / (unique.sum() + 2))


def unevenness(by_unit: csr_array) -> float:
    """The squared relative error of the number of uniques, from their spread by unit, less the Poisson part."""
    present = by_unit > 0
    uniques = present @ (present.sum(axis=0) == 1).astype(float)
    total = uniques.sum()
    return float(max(uniques.size * np.var(uniques, ddof=1) - total, 0) / (total + 1) ** 2)


def discount(table: FrequencyTable, uneven: float, priors: UnitPriors) -> float:
    """Uniques that are few, or that come from a few odd units, promise less than their number suggests."""
    return float(np.exp(-priors.discount * np.sqrt(uneven + 1 / (table.seen(1) + 1))))
