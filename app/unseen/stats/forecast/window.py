"""The counts that the forecast learns from, in bins, and the chance that a category falls in each.

A category's rate is its expected count in a sample of items. Among T sampling units a category of rate r is in each
with odds r / T, so a rare one is still expected about r times. Only the kernel knows the difference.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from scipy import special

from unseen.stats.table import Floats, FrequencyTable, Integers

# Commoner categories say next to nothing about the unseen ones.
TOP_COUNT = 400
LAST_SINGLE = 8
BIN_RATIO = 1.35
# Rarer categories act as those at this log rate do: over the forecast's range none is seen twice.
LEAST_LOG_RATE = -14


def _grid() -> tuple[Floats, Floats]:
    """Log rates and their widths. Steps narrow as Poisson laws do, which makes the trapezoid rule all but exact."""
    fine = np.linspace(LEAST_LOG_RATE, np.log(1.25 * BIN_RATIO * TOP_COUNT), 5000)
    position = fine / 0.6 + 1.6 * np.exp(fine / 2)
    nodes = np.interp(np.arange(position[0], position[-1]), position, fine)
    return nodes, 1 / (1 / 0.6 + 0.8 * np.exp(nodes / 2))


LOG_RATES, WIDTHS = _grid()
RATES = np.exp(LOG_RATES)


@dataclass(frozen=True)
class Kernel:
    """How a rate becomes a count: Poisson, or binomial over `units`. Counts below `min_count` are not recorded."""

    min_count: int = 1
    units: int | None = None

    @cached_property
    def edges(self) -> Integers:
        """Bin i holds the counts from edges[i] to edges[i + 1] - 1. Low and unrecorded counts have a bin each."""
        top = self.mean(np.array(TOP_COUNT))
        edges = list(range(1, max(self.min_count, LAST_SINGLE) + 1))
        while edges[-1] < top:
            edges.append(round(edges[-1] * BIN_RATIO))
        if self.units is None:
            return np.array(edges)
        return np.unique(np.minimum(edges, max(2, int(self.mean(np.array(BIN_RATIO * TOP_COUNT)))) + 1))

    @cached_property
    def middles(self) -> Floats:
        """The rate that is typical of each recorded bin."""
        edges = self.edges[self.min_count - 1 :]
        counts = np.sqrt(edges[:-1] * (edges[1:] - 1))
        return np.asarray(counts if self.units is None else counts / (1 - counts / (self.units + 0.5)))

    def mean(self, rates: Floats) -> Floats:
        """The expected count."""
        return rates if self.units is None else rates / (1 + rates / self.units)

    def hazard(self, rates: Floats) -> Floats:
        """A category is missed by t times the sample with chance exp(-t hazard)."""
        return rates if self.units is None else self.units * np.log1p(rates / self.units)

    def at_least(self, times: Integers | int, rates: Floats, t: Floats | float = 1.0) -> Floats:
        """The chance of being seen `times` >= 1 times or more in t times the sample. Arguments broadcast."""
        if self.units is None:
            return np.asarray(special.gammainc(times, t * rates))
        spare = t * self.units - times + 1
        return np.where(spare > 0, special.betainc(times, np.maximum(spare, 1e-9), rates / (self.units + rates)), 0)

    def exactly(self, count: int, rates: Floats) -> Floats:
        """The chance of this count in the sample."""
        if count == 0:
            return np.exp(-self.hazard(rates))
        return np.asarray(np.maximum(self.at_least(count, rates) - self.at_least(count + 1, rates), 0))

    def binned(self, rates: Floats) -> Floats:
        """The chance of each bin, along a new last axis."""
        return _binned_grid(self) if rates is RATES else -np.diff(self.at_least(self.edges, rates[..., None]))

    def recorded(self, binned: Floats) -> Floats:
        return binned[..., self.min_count - 1 :]

    def rare_items(self, binned: Floats) -> Floats:
        """Items in categories that are unrecorded or seen under three times.

        Taking these from the model keeps the chance of a new category below 1, and cancels the doubt about the total
        that a Poisson model would add to a sample of known size.
        """
        counts = np.arange(1.0, max(3, self.min_count))
        return np.asarray((binned[..., : counts.size] * counts).sum(axis=-1))


@lru_cache(maxsize=64)
def _binned_grid(kernel: Kernel) -> Floats:
    return kernel.binned(RATES.copy())


@dataclass(frozen=True, eq=False)
class Window:
    """Samples that share a kernel, one a row."""

    kernel: Kernel
    # The categories in each recorded bin.
    observed: Floats
    # Of all recorded categories, however common.
    log_categories: Floats
    # Items other than the kernel's rare ones.
    common_items: Floats

    @classmethod
    def of(cls, tables: Sequence[FrequencyTable], kernel: Kernel) -> Self:
        below = np.array([table.fewer_than(kernel.edges[kernel.min_count - 1 :]) for table in tables])
        recorded = np.array([table.k for table in tables]) - below[:, 0]
        common = [(table.j * table.f)[table.counts >= max(3, kernel.min_count)].sum() for table in tables]
        return cls(kernel, np.diff(below), np.log1p(recorded), np.array(common))
