"""The counts that the forecast learns from, in bins."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from unseen.stats.table import Floats, FrequencyTable

# Commoner categories say next to nothing about the unseen ones.
TOP_COUNT = 400
LAST_SINGLE = 8
BIN_RATIO = 1.35
# Past this too little of the window is left to carry a curve down to zero.
MAX_MIN_COUNT = 100


@cache
def bin_edges(min_count: int) -> tuple[int, ...]:
    """Bin i holds the counts from edges[i] to edges[i + 1] - 1. Low and unrecorded counts have a bin each."""
    edges = list(range(1, max(min_count, LAST_SINGLE) + 1))
    while edges[-1] < TOP_COUNT:
        edges.append(round(edges[-1] * BIN_RATIO))
    return tuple(edges)


@dataclass(frozen=True, eq=False)
class Window:
    """`observed` has the categories in each bin from `min_count` up. Those in lower bins were not recorded."""

    min_count: int
    observed: Floats
    # Of all recorded categories, however common.
    log_categories: float
    # Items in categories seen three times or more, and recorded.
    fixed_items: float

    @classmethod
    def of(cls, table: FrequencyTable, min_count: int = 1) -> Self:
        below = table.fewer_than(bin_edges(min_count)[min_count - 1 :])
        fixed = table.counts >= max(3, min_count)
        return cls(min_count, np.diff(below), np.log1p(table.k - below[0]), float(table.j[fixed] @ table.f[fixed]))

    @property
    def edges(self) -> tuple[int, ...]:
        return bin_edges(self.min_count)

    @property
    def middles(self) -> Floats:
        """The geometric middle of each recorded bin."""
        edges = np.array(self.edges[self.min_count - 1 :], dtype=float)
        return np.asarray(np.sqrt(edges[:-1] * (edges[1:] - 1)))

    def recorded(self, binned: Floats) -> Floats:
        return binned[..., self.min_count - 1 :]

    def unrecorded(self, binned: Floats) -> Floats:
        return np.asarray(binned[..., : self.min_count - 1].sum(axis=-1))

    def items(self, binned: Floats) -> Floats:
        """The size of the sample under a model, unrecorded items included.

        Taking singletons and doubletons from the model keeps the chance of a new category below 1, and cancels the
        doubt about the total that a Poisson model would add to a sample of known size.
        """
        counts = np.arange(1.0, max(3, self.min_count))
        return np.asarray(binned[..., : counts.size] @ counts + self.fixed_items)
