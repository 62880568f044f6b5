"""The forecast for further sampling units: plots, traps, patients, or the samples of a study.

The families are those of items, seen through a binomial kernel. The units add two things. Where each holds many
categories the list is more often open-ended. And they differ, so that which of them were sampled is most of the doubt.
"""

from typing import TYPE_CHECKING

import numpy as np

from unseen.stats.forecast.priors import UnitPriors
from unseen.stats.table import FrequencyTable

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Categories in a unit, at which the regimes hold as they are written.
TYPICAL_RICHNESS = 10


def extra_bend(table: FrequencyTable, units: int, priors: UnitPriors) -> float:
    """What the richness of a unit adds to g''. It levels off on both sides of the typical richness."""
    richness = table.n / units
    return priors.richness_bend * (richness - TYPICAL_RICHNESS) / (richness + TYPICAL_RICHNESS)


def unevenness(by_unit: "csr_array") -> float:
    """The squared relative error of the number of uniques, beyond that of a Poisson count.

    A unique is a category that only one unit holds. The error comes from how their number varies between units.
    """
    present = by_unit > 0
    uniques = present @ (present.sum(axis=0) == 1).astype(float)
    total = uniques.sum()
    return float(max(uniques.size * np.var(uniques, ddof=1) - total, 0) / (total + 1) ** 2)


def discount(table: FrequencyTable, uneven: float, priors: UnitPriors) -> float:
    """Uniques that are few, or that come from a few odd units, promise less than their number suggests."""
    return float(np.exp(-priors.discount * np.sqrt(uneven + 1 / (table.seen(1) + 1))))
