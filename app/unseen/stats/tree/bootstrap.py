"""The tree as a hypothesis: its likelihood, and two tests by a parametric bootstrap.

Every simulated tree counts, however many leaves it occupies, and is treated as the data were: it loses the same low
counts, and its size is estimated again from its own n and k.
"""

import math

import numpy as np
from scipy import special

from unseen.stats.likelihood import ANY_R, POWER_LAW, Counts, poisson_lognormal
from unseen.stats.ranks import RankedCounts, spread_ranks
from unseen.stats.rivals import TINY
from unseen.stats.table import Flags, Floats, FrequencyTable, NoEstimate
from unseen.stats.tree.depth import EQUAL_HALVES, leaves_for_each, mean_profile
from unseen.stats.tree.realizations import CountLaw, UniformTrees, count_law, unselected

# q is solved for at this many values of k, and interpolated between them.
KNOTS = 9
# Where low counts were removed, the tree is sought among these values of ln(q / k) and ln(all items / n).
LEAF_RATIOS, ITEM_RATIOS = np.arange(-1, 18, 0.25), np.arange(-0.5, 8, 0.125)


def log_likelihood(table: FrequencyTable, least: int, q: float, n: float) -> float:
    """Of independent counts from `least` up, each that of a random leaf of the mean tree of q leaves and n items."""
    profile = mean_profile(q)
    # A leaf of depth b has a mean count between rates[b + 2] and rates[b].
    rates = 2 * n * math.log(2) / 0.75 * np.exp2(-np.arange(profile.size + 2))[:, None]

    def log_leaves(j: Floats) -> Floats:
        below = special.gammainc(j, rates)
        return np.asarray(np.log(np.maximum(profile @ (below[:-2] - below[2:]) / (2 * j * math.log(2)), TINY)))

    smears, weights = np.polynomial.legendre.leggauss(32)
    recorded = profile @ special.gammainc(least, rates[1:-1] * np.exp2(smears)) @ weights / 2
    return float(table.sum(log_leaves) - table.k * math.log(recorded))


def cut_tree(table: FrequencyTable, least: int) -> tuple[int, int]:
    """The leaves and items of the whole tree whose counts from `least` up are expected to have the table's n and k."""
    law = count_law(table.n << 12)
    q, n = _cut_trees(law, law.edges[:-1] >= least, np.array([float(table.n)]), np.array([float(table.k)]))[:, 0]
    if q >= table.k * math.exp(LEAF_RATIOS[-2]) or n >= table.n * math.exp(ITEM_RATIOS[-2]):
        raise NoEstimate("No tree of a workable size leaves such counts above the cut-off.")
    return max(round(q), table.k), max(round(n), table.n)


class Bootstrap:
    """The data in row 0, and simulated trees below, in the bins of the trees' count law."""

    def __init__(self, table: FrequencyTable, least: int, q: int, n: int, size: int, rng: np.random.Generator) -> None:
        trees, law = unselected(UniformTrees(q), n, size, rng), count_law(n if least == 1 else table.n << 12)
        recorded = law.edges[:-1] >= least
        self.edges, self.counts = law.edges[law.edges >= least], law.counts[recorded]
        self.curves = curves = RankedCounts.stacked(RankedCounts.from_table(table), trees, least=self.edges[0])
        if least == 1:
            leaves, items = _estimated_leaves(n, curves.categories), np.full(len(curves.counts), float(n))
        else:
            leaves, items = _cut_trees(law, recorded, (curves.counts * curves.widths).sum(axis=1), curves.categories)
        profiles = EQUAL_HALVES.mean_profiles(leaves - 1)
        shares = np.exp2(-EQUAL_HALVES.bits(profiles.shape[1])) / law.mean_smear
        # The categories in each bin: those seen, and those that the row's own fitted tree expects.
        self.seen, self.expected = curves.histograms(self.edges), np.empty((items.size, self.counts.size))
        for total in np.unique(items):
            self.expected[items == total] = (profiles[items == total] @ law.by_count(total * shares))[:, recorded]

    def at_least(self, j: Floats) -> Floats:
        """The chance of a count of j or more, in the tree fitted to the data."""
        return np.asarray(np.interp(j, self.edges[:-1], self.expected[0, ::-1].cumsum()[::-1] / self.expected[0].sum()))

    def distances(self) -> Floats:
        """The deviation, over ranks, of the log of each curve's ratio to the one expected, less the mean ratio of all.

        That is Aitchison's distance. Unlike KL, which the first few ranks decide, it hears from the whole curve.
        """
        k, leaves, logs = self.curves.categories, self.expected[:, ::-1], np.log(self.counts[::-1])
        ranks, middles = spread_ranks(k), (leaves.cumsum(axis=1) - leaves / 2) * (k / leaves.sum(axis=1))[:, None]
        ratios = np.log(self.curves.at(ranks)) - [
            np.interp(*row, logs) for row in zip(ranks - 0.5, middles, strict=True)
        ]
        return np.asarray((ratios - ratios.mean(axis=0)).std(axis=1))

    def deficits(self) -> Floats:
        """By how much the likeliest rival beats each row's tree in log-likelihood, less 1 for a second parameter.

        One tree's leaves are not independent, so even a true tree trails. Cox's test asks whether the data trail more.
        """
        chances = self.expected / self.expected.sum(axis=1, keepdims=True) / np.diff(self.edges)
        own, used = (self.seen * np.log(np.maximum(chances, TINY))).sum(axis=1), self.seen.any(axis=0)
        # Deficits vary from tree to tree by far more than this.
        tolerance, best = math.sqrt(self.seen[0].sum()) / 30, []
        j, seen, least = self.counts[used], self.seen[:, used], int(self.edges[0])
        counts, typical = (Counts.condensed(j, f, least, 1) for f in (seen, seen.mean(axis=0, keepdims=True)))
        for family in (poisson_lognormal(typical, nodes=14), ANY_R, POWER_LAW):
            starts = family.stepped(family.maximise(typical, tolerance)[0][0], j, seen, least)
            best.append(family.maximise(counts, tolerance, starts)[1] - starts.shape[1])
        return np.asarray(np.max(best, axis=0) - own)


def p_value(statistics: Floats) -> float:
    """The share of all rows, the data's included, that are at least as far out as the data."""
    return float(np.mean(statistics >= statistics[0] - 1e-12))


def _estimated_leaves(n: int, k: Floats) -> Floats:
    """ln q is nearly straight in the log odds of k / n. A tree with no repeat is given half of one."""
    odds = np.log(k / np.maximum(n - k, 0.5))
    knots = np.linspace(odds.min(), odds.max(), KNOTS)
    leaves = leaves_for_each(np.full(KNOTS, float(n)), np.maximum(n / (1 + np.exp(-knots)), 1))
    return np.asarray(np.exp(np.interp(odds, knots, np.log(leaves))))


def _cut_trees(law: CountLaw, recorded: Flags, n: Floats, k: Floats) -> Floats:
    """A row of leaves and one of items. For each q on a grid, some items give n; among those, some q gives k."""
    log_q, log_items = np.maximum(0, np.log(k[0]) + LEAF_RATIOS), np.log(n[0]) + ITEM_RATIOS
    profiles = EQUAL_HALVES.mean_profiles(np.expm1(log_q))
    chances = law.by_count(np.exp(log_items) / law.mean_smear * np.exp2(-EQUAL_HALVES.bits(profiles.shape[1]))[:, None])
    held, seen = (np.log(profiles @ (chances @ (recorded * each)) + TINY) for each in (law.counts, 1))
    items = np.array([np.interp(np.log(n), own, log_items) for own in held])
    found = np.array([np.interp(np.log(n), own, its) for own, its in zip(held, seen, strict=True)])
    rows = zip(np.log(k), np.maximum.accumulate(found).T, items.T, strict=True)
    return np.exp([[np.interp(at, own, values) for values in (log_q, its)] for at, own, its in rows]).T
