"""What sampling units of unequal richness add to a variance, by bringing their categories together."""

from typing import TYPE_CHECKING

import numpy as np

from unseen.stats.table import Floats

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def covariances(by_unit: "csr_array", counts: Floats) -> Floats:
    """Between the presences of different categories, summed by the nearest of these ascending `counts`.

    Leaving a unit out lowers the count of each of its categories by one. With s the steps that a statistic then takes,
    s' C s is the jackknife's variance less what it would be were the categories independent.
    """
    units, found = by_unit.shape[0], np.bincount(by_unit.indices)
    kind = np.searchsorted(np.sqrt(counts[:-1] * counts[1:]), found)
    cells = np.repeat(np.arange(units) * counts.size, np.diff(by_unit.indptr)) + kind[by_unit.indices]
    held = np.bincount(cells, minlength=units * counts.size).reshape(units, -1).astype(float)
    held -= held.mean(axis=0)
    return np.asarray(held.T @ held - np.diag(np.bincount(kind, found * (1 - found / units), counts.size)))
