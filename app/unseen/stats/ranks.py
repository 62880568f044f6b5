"""Rank-abundance curves, held as runs of equal counts so that their cost does not grow with k."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from unseen.stats.table import Floats, FrequencyTable, Integers

# Smaller divergences are rounding error.
LEAST_DIVERGENCE = 1e-12


@dataclass(frozen=True, eq=False)
class RankedCounts:
    """One curve a row: `widths[i, s]` categories hold `counts[i, s]` items each. Counts are positive and descend."""

    counts: Floats
    widths: Floats

    @classmethod
    def from_runs(cls, counts: Floats, widths: Floats) -> Self:
        """From runs in any order, some of them empty. One row of counts may serve every curve."""
        counts = np.where(widths > 0, counts, 0.0)
        order = np.argsort(-counts, axis=1)[:, : np.count_nonzero(counts, axis=1).max()]
        counts, widths = np.take_along_axis(counts, order, axis=1), np.take_along_axis(widths, order, axis=1)
        # Short rows are padded with their last count, at no width.
        return cls(np.minimum.accumulate(np.where(counts > 0, counts, np.inf), axis=1), widths * (counts > 0))

    @classmethod
    def from_table(cls, table: FrequencyTable) -> Self:
        return cls(table.j[None, ::-1], table.f[None, ::-1])

    @classmethod
    def stacked(cls, *parts: Self, least: float) -> Self:
        """The parts' curves from `least` upwards, without those of which nothing is left."""
        runs = max(part.counts.shape[1] for part in parts)
        padded = [
            np.pad([part.counts, part.widths], ((0, 0), (0, 0), (0, runs - part.counts.shape[1]))) for part in parts
        ]
        counts, widths = np.concatenate(padded, axis=1)
        rows = counts[:, 0] >= least
        return cls.from_runs(counts[rows], (widths * (counts >= least))[rows])

    @cached_property
    def ends(self) -> Floats:
        """The last rank of each run."""
        return self.widths.cumsum(axis=1)

    @property
    def categories(self) -> Floats:
        return self.ends[:, -1]

    def at(self, ranks: Integers) -> Floats:
        """Each curve's counts at these ranks, or at its own row of them. Past its end it stays at its last count."""
        rows = zip(self.counts, self.ends, np.broadcast_to(ranks, (len(self.counts), ranks.shape[-1])), strict=True)
        return np.array([counts[ends[:-1].searchsorted(own)] for counts, ends, own in rows])

    def histograms(self, edges: Floats | Integers) -> Floats:
        """Each curve's categories with counts from each edge up to, but without, the next."""
        size, bins = len(self.counts), edges.size + 1
        slots = edges.searchsorted(self.counts, side="right") + bins * np.arange(size)[:, None]
        return np.asarray(np.bincount(slots.ravel(), self.widths.ravel(), size * bins).reshape(size, bins)[:, 1:-1])


def divergences(table: FrequencyTable, curves: RankedCounts) -> Floats:
    """KL(data || curve) in nats for each curve (equation 9), over the ranks that both have, each side renormalised."""
    j, f = table.j[::-1], table.f[::-1]
    data_ends = np.append(0, f.cumsum())
    ends = np.minimum(curves.ends, table.k)
    items_to_end = np.interp(ends, data_ends, np.append(0, (f * j).cumsum()))
    own = np.interp(ends[:, -1], data_ends, np.append(0, (f * j * np.log(j)).cumsum()))
    cross = (np.diff(items_to_end, prepend=0) * np.log(curves.counts)).sum(axis=1)
    data_items, curve_items = items_to_end[:, -1], (np.diff(ends, prepend=0) * curves.counts).sum(axis=1)
    return np.asarray(np.maximum(0, (own - cross) / data_items + np.log(curve_items / data_items)))


def spread_ranks(k: Floats, logarithmic: int = 60, linear: int = 40) -> Integers:
    """For each k, a row of ranks from 1 to k that suit both kinds of axis. Some come more than once."""
    ranks = np.hstack([np.geomspace(1, k, logarithmic, axis=1), np.linspace(1, k, linear, axis=1)])
    return np.asarray(ranks.round(), dtype=np.int64)


def rank_grid(k: int) -> Integers:
    """Those ranks once each, ascending."""
    return np.unique(spread_ranks(np.array([float(k)])))


def errors_behind(kl: Iterable[Floats], realizations: int) -> Floats:
    """Each median's widest gap to another, in the standard errors that it has in a run of so many realizations."""
    low, medians, high = np.log(np.maximum([np.quantile(each, [0.25, 0.5, 0.75]) for each in kl], LEAST_DIVERGENCE)).T
    # A normal law's median has 1.25 times the error of its mean, and its quartiles are 1.35 deviations apart.
    errors = 1.25 * (high - low) / 1.35
    gaps = (medians[:, None] - medians) / np.maximum(np.hypot(errors[:, None], errors), 1e-9)
    return np.asarray(gaps.max(axis=1) * np.sqrt(realizations))
