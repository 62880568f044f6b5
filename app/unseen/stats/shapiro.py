"""Shapiro-Wilk W of the log counts. It is written out because scipy.stats is slow to import."""

import math
from functools import lru_cache

import numpy as np
from scipy import special

from unseen.stats.table import Floats, FrequencyTable, NoEstimate

MAX_VALUES = 5000
# Royston (1992): what the two outermost weights gain over their normal scores, as polynomials in size^(-1/2).
CORRECTIONS = (
    (-2.706056, 4.434685, -2.071190, -0.147981, 0.221157, 0),
    (-3.582633, 5.682633, -1.752461, -0.293762, 0.042981, 0),
)


def shapiro_w(table: FrequencyTable) -> float:
    """The squared correlation of the sorted ln(count) with Royston's weights: 1 for a lognormal sample.

    The weights hold for at most 5,000 values, so past that W is taken on 5,000 evenly spaced quantiles.
    """
    if table.k < 3:
        raise NoEstimate("It takes at least three counts.")
    size = min(table.k, MAX_VALUES)
    counts = table.j[table.f.cumsum().searchsorted((np.arange(size) + 0.5) * (table.k / size))]
    if counts[0] == counts[-1]:
        raise NoEstimate("The counts are all, or very nearly all, the same.")
    logs = np.log1p((counts - counts[0]) / counts[0])
    logs -= logs.mean()
    return min(1.0, float((_weights(size) @ logs) ** 2 / (logs @ logs)))


@lru_cache(maxsize=512)
def _weights(size: int) -> Floats:
    scores: Floats = special.ndtri((np.arange(size) + 0.625) / (size + 0.25))
    weights = scores / math.sqrt(scores @ scores)
    if size > 3:
        outer = 2 if size > 5 else 1
        ends = weights[::-1][:outer] + [np.polyval(terms, size**-0.5) for terms in CORRECTIONS[:outer]]
        inner = scores[outer:-outer]
        weights = np.concatenate([-ends, inner * math.sqrt((1 - 2 * ends @ ends) / (inner @ inner)), ends[::-1]])
    return weights
