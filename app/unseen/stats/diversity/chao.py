"""Chao's lower bound on the unseen categories, and the extrapolation that rests on it.

T is the effort: the n items, or the sampling `units` of incidence data.
"""

import numpy as np
from numpy.typing import ArrayLike

from unseen.stats.table import Floats, FrequencyTable


def chao_unseen(table: FrequencyTable, units: int | None = None) -> float:
    """f0 = (T-1)/T f1² / (2 f2), or (T-1)/T f1 (f1-1) / 2 without doubletons, as in iNEXT."""
    effort, f1, f2 = units or table.n, table.seen(1), table.seen(2)
    return (effort - 1) / effort * (f1 * f1 / (2 * f2) if f2 else f1 * (f1 - 1) / 2)


def chao1(table: FrequencyTable, units: int | None = None) -> float:
    """k + f0. With `units` this is Chao2."""
    return table.k + chao_unseen(table, units)


def chao_new_categories(table: FrequencyTable, additional: ArrayLike, units: int | None = None) -> Floats:
    """Expected new categories in m more items or units: f0 (1 - (1 + f1 / (T f0))^-m)."""
    more, f0 = np.asarray(additional, dtype=np.float64), chao_unseen(table, units)
    if f0 == 0:
        return np.zeros_like(more)
    return np.asarray(-f0 * np.expm1(-more * np.log1p(table.seen(1) / ((units or table.n) * f0))))
