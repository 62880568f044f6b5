"""Chao's lower bound on the unseen categories, and the extrapolation that rests on it.

T is the effort: the n items, or the sampling `units` of incidence data. f1 and f2 categories were seen once and twice.
"""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from unseen.stats.diversity.linearised import Linearised
from unseen.stats.table import Floats, FrequencyTable

Number = TypeVar("Number", float, Linearised)


def bias_corrected_unseen(f1: Number, f2: Number) -> Number:
    f0: Number = f1 * (f1 - 1) / (2 * (f2 + 1))
    return f0


def classic_unseen(f1: Number, f2: Number) -> Number:
    """f1² / (2 f2), or the bias-corrected form where there are no doubletons."""
    return f1 * f1 / (2 * f2) if float(f2) else bias_corrected_unseen(f1, f2)


def unseen(f1: Number, f2: Number, effort: int) -> Number:
    """f0, as in iNEXT: (T-1)/T times the classic form."""
    f0: Number = (effort - 1) / effort * classic_unseen(f1, f2)
    return f0


def discovery_rate(f1: Number, f0: Number, effort: int) -> Any:
    """ln(1 + f1 / (T f0)): each further item or unit leaves exp(-rate) of the unseen still unseen. Needs f0 > 0."""
    return np.log1p(f1 / (effort * f0))


def approach(gap: Number, rate: Number, additional: Floats) -> Any:
    """How much of a gap has closed after m more items or units: gap (1 - exp(-rate m))."""
    return -gap * np.expm1(-rate * additional)


def chao_unseen(table: FrequencyTable, units: int | None = None) -> float:
    return unseen(float(table.seen(1)), float(table.seen(2)), units or table.n)


def chao_new_categories(table: FrequencyTable, additional: ArrayLike, units: int | None = None) -> Floats:
    """Expected new categories in m more items or units: f0 (1 - (1 + f1 / (T f0))^-m)."""
    more, f0 = np.asarray(additional, dtype=np.float64), chao_unseen(table, units)
    if f0 == 0:
        return np.zeros_like(more)
    return np.asarray(approach(f0, discovery_rate(float(table.seen(1)), f0, units or table.n), more))
