"""Placing n items on trees, without visiting every leaf or item.

A leaf's weight is its share times 2^x, with x uniform on (-1, 1). The leaves with the largest shares are kept singly.
The others of a cell are alike, so one multinomial draw gives their whole frequency table, each leaf's count being
Poisson about its weight.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from scipy import special

from unseen.stats.table import Floats, Integers

SINGLE_LEAVES = 128
# x lies within this many bits of zero.
SMEAR = 1
# Counts are exact up to 23. Larger ones, and the table of rates, go in this many steps per doubling.
STEPS = 16
# A rate is a leaf's mean count before smearing. These are base-2 logarithms: below the first, no leaf holds two
# items; below the second, so few leaves hold one that their number is Poisson.
LEAST_RATE, SPARSE_RATE = -24, -4


@dataclass(frozen=True, eq=False)
class CountLaw:
    """`chances[i, b]`: that a leaf with the rate `rates[i]` holds a count in bin b. Bin 0 is a count of 1."""

    rates: Floats
    edges: Floats
    counts: Floats
    chances: Floats
    any_count: Floats
    mean_smear: float

    def occupied(self, rates: Floats) -> Floats:
        """The chance that a leaf with each rate holds anything."""
        chance: Floats = np.interp(rates, np.append(0, self.rates), np.append(0, self.any_count))
        return chance

    def by_count(self, rates: Floats) -> Floats:
        """A row of `chances` for each rate: the nearest, and in proportion to the rate below the least."""
        rows = np.clip(((np.log2(rates) - LEAST_RATE) * STEPS).round(), 0, self.rates.size - 1).astype(np.int64)
        chances: Floats = self.chances[rows] * np.minimum(1, rates / self.rates[0])[..., None]
        return chances


def count_law(n: int) -> CountLaw:
    """For every rate that a tree with n items can have."""
    return _count_law(n.bit_length() + SMEAR, SMEAR)


@lru_cache(maxsize=4)
def _count_law(octaves: int, smear: int) -> CountLaw:
    edges = np.unique(np.ceil(np.exp2(np.arange((octaves + smear + 3) * STEPS) / STEPS)))
    offsets = (np.arange(max(1, 2 * smear * STEPS)) + 0.5) / STEPS
    offsets -= offsets.mean()
    steps = (octaves - LEAST_RATE) * STEPS + 1
    means = np.exp2(LEAST_RATE + offsets[0] + np.arange(steps + offsets.size - 1) / STEPS)
    at_least = (edges <= means[:, None]).astype(np.float64)
    row, column = np.nonzero(np.abs(edges - means[:, None]) < 8 * np.sqrt(means[:, None]) + 8)
    at_least[row, column] = special.gammainc(edges[column], means[row])
    running = np.pad(-np.diff(at_least), ((1, 0), (0, 0))).cumsum(axis=0)
    chances = np.maximum(0, running[offsets.size :] - running[: -offsets.size]) / offsets.size
    rates = np.exp2(LEAST_RATE + np.arange(steps) / STEPS)
    counts = (edges[:-1] + edges[1:] - 1) / 2
    return CountLaw(rates, edges, counts, chances, np.minimum(1, chances.sum(axis=1)), float(np.exp2(offsets).mean()))


@dataclass(frozen=True, eq=False)
class WeightedTrees:
    """Trees ready for n items, one a row."""

    n: int
    law: CountLaw
    # The mean counts of the leaves kept singly; zero where a tree has fewer.
    single_means: Floats
    # The other leaves in each cell, and their rate.
    crowds: Integers
    rates: Floats

    @classmethod
    def from_profiles(cls, profiles: Integers, bits: Floats, n: int, rng: np.random.Generator) -> Self:
        law = count_law(n)
        running = np.minimum(profiles.cumsum(axis=1), SINGLE_LEAVES)
        singles = np.diff(running, prepend=0, append=SINGLE_LEAVES)
        crowds, shares = profiles - singles[:, :-1], np.exp2(-bits)
        weights = np.repeat(np.tile(np.append(shares, 0), len(profiles)), singles.ravel()).reshape(len(profiles), -1)
        weights *= np.exp2(rng.uniform(-SMEAR, SMEAR, weights.shape))
        scale = n / (weights.sum(axis=1) + law.mean_smear * (crowds @ shares))[:, None]
        return cls(n, law, weights * scale, crowds, shares * scale)

    def select(self, rows: Integers) -> Self:
        return type(self)(self.n, self.law, self.single_means[rows], self.crowds[rows], self.rates[rows])

    def occupancy(self) -> tuple[Floats, Floats]:
        """Each tree's expected occupied leaves, and an upper bound on their deviation."""
        single = -np.expm1(-self.single_means)
        crowd = self.law.occupied(self.rates)
        mean = single.sum(axis=1) + (self.crowds * crowd).sum(axis=1)
        variance = (single * (1 - single)).sum(axis=1) + (self.crowds * crowd * (1 - crowd)).sum(axis=1)
        return mean, np.sqrt(variance)

    def fill(self, rng: np.random.Generator) -> tuple[Integers, Integers]:
        """The count of each single leaf, and how many other leaves fall in each of the law's bins."""
        binned, sparse_singletons = self._fill_crowds(rng)
        # The single leaves and the sparse cells' singletons share the items that are left, which makes the total n.
        # Where they are a small part of the tree, they make up less of the difference, which would distort them.
        means = np.column_stack([sparse_singletons, self.single_means[:, ::-1]])
        expected = means.sum(axis=1)
        difference = self.n - binned @ self.law.counts - expected
        left = np.maximum(0, expected + difference * np.minimum(1, 4 * expected / self.n))
        shared = rng.multinomial(left.round().astype(np.int64), means / expected[:, None])
        binned[:, 0] += shared[:, 0]
        return shared[:, 1:], binned

    def _fill_crowds(self, rng: np.random.Generator) -> tuple[Integers, Floats]:
        """Leaves by bin, but for the singletons of sparse cells, whose expected number comes second."""
        law = self.law
        binned = np.zeros((len(self.crowds), law.counts.size), dtype=np.int64)
        beyond = self.rates < law.rates[0]
        sparse_singletons = law.mean_smear * (self.crowds * self.rates * beyond).sum(axis=1)
        crowds = self.crowds * ~beyond
        for cell in np.flatnonzero(crowds.any(axis=0)):
            trees = np.flatnonzero(crowds[:, cell])
            leaves, rate = crowds[trees, cell], self.rates[trees, cell]
            row = law.rates.searchsorted(rate, side="right") - 1
            reached = np.flatnonzero(law.chances[row.min() : row.max() + 2].max(axis=0) > 1e-7 / leaves.max())
            bins = slice(reached.min(initial=law.counts.size) if rate.min() > 1 else 0, reached.max(initial=0) + 1)
            part = ((rate / law.rates[row] - 1) / math.expm1(math.log(2) / STEPS))[:, None]
            # The last column takes the empty leaves.
            chances = np.zeros((trees.size, bins.stop - bins.start + 1))
            chances[:, :-1] = (1 - part) * law.chances[row, bins] + part * law.chances[row + 1, bins]
            sparse = rate < 2.0**SPARSE_RATE
            sparse_singletons[trees] += leaves * chances[:, 0] * sparse
            chances[sparse, 0] = 0
            binned[trees, bins] += rng.multinomial(leaves, chances)[:, :-1]
        return binned, sparse_singletons
