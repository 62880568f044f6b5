"""Chao's lower bound on the unseen categories, and the coverage and extrapolation that rest on it.

T is the effort: the n items, or the sampling units of incidence data. f1 and f2 categories were seen once and twice.
The formulas take arrays, with a gradient or without.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from unseen.stats.diversity.linearised import nonzero, value_of, where
from unseen.stats.table import Floats, FrequencyTable


def bias_corrected_unseen(f1: Any, f2: Any) -> Any:
    return f1 * (f1 - 1) / (2 * (f2 + 1))


def classic_unseen(f1: Any, f2: Any) -> Any:
    """f1² / (2 f2), or the bias-corrected form where there are no doubletons."""
    return where(value_of(f2) > 0, f1 * f1 / (2 * nonzero(f2)), bias_corrected_unseen(f1, f2))


def unseen(f1: Any, f2: Any, effort: Floats | float) -> Any:
    """f0, as in iNEXT: (T-1)/T times the classic form."""
    return (effort - 1) / effort * classic_unseen(f1, f2)


def missing_share(f1: Any, f0: Any, total: Any, effort: Floats | float) -> Any:
    """1 - coverage among `total` items or incidences (Chao and Jost 2012): f1/total · T f0 / (T f0 + f1)."""
    return where(value_of(f0) > 0, f1 / total * (effort * f0) / nonzero(effort * f0 + f1), 0.0)


def discovery_rate(f1: Any, f0: Any, effort: Floats | float) -> Any:
    """ln(1 + f1 / (T f0)): each further item or unit leaves exp(-rate) of the unseen still unseen, if there are any."""
    return np.log1p(f1 / (effort * nonzero(f0)))


def approach(gap: Any, rate: Any, additional: Floats) -> Any:
    """How much of a gap has closed after m more items or units: gap (1 - exp(-rate m))."""
    return -gap * np.expm1(-rate * additional)


def chao_new_categories(table: FrequencyTable, additional: ArrayLike, units: int | None = None) -> Floats:
    """Expected new categories in m more items or units: f0 (1 - (1 + f1 / (T f0))^-m)."""
    f1, effort = float(table.seen(1)), units or table.n
    f0 = unseen(f1, float(table.seen(2)), effort)
    return np.asarray(approach(f0, discovery_rate(f1, f0, effort), np.asarray(additional, dtype=np.float64)))
