"""The tree as a null hypothesis: a parametric bootstrap on rank curves."""

from dataclasses import dataclass

import numpy as np

from unseen.stats.ranks import RankedCounts, spread_ranks
from unseen.stats.table import Floats, FrequencyTable
from unseen.stats.tree.depth import leaves_for_each
from unseen.stats.tree.filling import count_law
from unseen.stats.tree.growth import UniformTrees
from unseen.stats.tree.realizations import unselected
from unseen.stats.tree.splitting import EQUAL_HALVES

# q is solved for at this many values of k, and interpolated between them.
KNOTS = 9


@dataclass(frozen=True)
class Departure:
    p_value: float
    distance: float
    typical_distance: float


def departure(table: FrequencyTable, q: int, simulations: int, rng: np.random.Generator) -> Departure:
    """Whether the data lie further from the tree fitted to them than trees of q leaves lie from theirs.

    Every simulated tree counts, however many leaves it occupies, and is treated as the data were: its q is estimated
    again from its own k. A curve's distance is the deviation, over ranks, of the log of its ratio to the curve that
    this q expects (Aitchison's distance), less the mean ratio of all curves. Unlike KL, which the first few ranks
    decide, it hears from the whole curve. The p-value is the data's place among the distances.
    """
    samples = RankedCounts.from_table(table), unselected(UniformTrees(q), table.n, simulations, rng)
    k = np.concatenate([curves.categories for curves in samples])
    counts = np.vstack([curves.at(spread_ranks(curves.categories)) for curves in samples])
    ratios = np.log(counts) - _expected_log_counts(table.n, k)
    distances = (ratios - ratios.mean(axis=0)).std(axis=1)
    p_value = np.mean(distances >= distances[0] - 1e-12)
    return Departure(float(p_value), float(distances[0]), float(np.median(distances[1:])))


def _expected_log_counts(n: int, k: Floats) -> Floats:
    """For each k, at its `spread_ranks`: the counts above which the tree of q(n, k) leaves expects so many leaves."""
    law, profiles = count_law(n), EQUAL_HALVES.mean_profiles(_estimated_leaves(n, k) - 1)
    chances = law.by_count(n / law.mean_smear * np.exp2(-EQUAL_HALVES.bits(profiles.shape[1])))
    leaves = (profiles @ chances)[:, ::-1]
    middle_ranks = (leaves.cumsum(axis=1) - leaves / 2) * (k / leaves.sum(axis=1))[:, None]
    logs = np.log(law.counts[::-1])
    return np.array([np.interp(at - 0.5, own, logs) for at, own in zip(spread_ranks(k), middle_ranks, strict=True)])


def _estimated_leaves(n: int, k: Floats) -> Floats:
    """ln q is nearly straight in the log odds of k / n. A tree with no repeat is given half of one."""
    odds = np.log(k / np.maximum(n - k, 0.5))
    knots = np.linspace(odds.min(), odds.max(), KNOTS)
    leaves = leaves_for_each(np.full(KNOTS, float(n)), np.maximum(n / (1 + np.exp(-knots)), 1))
    return np.asarray(np.exp(np.interp(odds, knots, np.log(leaves))))
