"""Realizations of a tree model: trees filled with n items, kept when about k of their leaves are occupied."""

import math
from dataclasses import dataclass

import numpy as np

from unseen.stats.ranks import RankedCounts
from unseen.stats.table import Integers, NoEstimate
from unseen.stats.tree.biased import BiasedTrees
from unseen.stats.tree.filling import WeightedTrees, count_law
from unseen.stats.tree.growth import UniformTrees

Trees = UniformTrees | BiasedTrees

# Leaves are counted in 64-bit integers.
MAX_SIMULATED_LEAVES = 1e18
# The search ends after this many trees, and this many more for each realization.
PATIENCE, PATIENCE_EACH = 12_000, 50
MAX_BATCH = 256
# Trees further than this from k, and than the tolerance, are no realizations of the sample at all.
WIDEST_TOLERANCE = 0.1
# A tree is filled only if it expects to come within the tolerance, give or take this many deviations.
MARGIN = 4


@dataclass(frozen=True, eq=False)
class Realizations:
    curves: RankedCounts
    # The tolerance asked for or, where too few trees met it, that of the nearest ones.
    tolerance: float


def realize(model: Trees, n: int, k: int, wanted: int, tolerance: float, rng: np.random.Generator) -> Realizations:
    """The first `wanted` trees whose occupied leaves are within `tolerance` of k, or else the nearest tried."""
    if model.q > MAX_SIMULATED_LEAVES:
        raise NoEstimate("It would need more than 10¹⁸ leaves, the most that can be simulated.")
    allowed = tolerance * k
    patience = (PATIENCE + PATIENCE_EACH * wanted) // model.relative_cost
    tried = found = 0
    batches: list[tuple[Integers, Integers, Integers]] = []
    while found < wanted and tried < patience:
        size = min(MAX_BATCH, 8 + math.ceil(1.1 * (wanted - found) * (tried + 1) / (found + 1)))
        trees = WeightedTrees.from_profiles(model.grow(size, rng), model.bits, n, rng)
        mean, deviation = trees.occupancy()
        # Fixing the total at n moves the mean by less than one leaf. The nearest few are filled in any case, so
        # that there is something to fall back on.
        distance = np.abs(mean - k)
        hopeful = distance <= allowed + MARGIN * deviation + 1
        hopeful[distance.argsort()[: math.ceil(size * wanted / patience)]] = True
        singles, binned = trees.select(np.flatnonzero(hopeful)).fill(rng)
        miss = np.abs(np.count_nonzero(singles, axis=1) + binned.sum(axis=1) - k)
        batches = [_nearest([*batches, (miss, singles, binned)], allowed, wanted)]
        tried, found = tried + size, found + int((miss <= allowed).sum())
    miss, singles, binned = batches[0]
    if miss.max() > max(tolerance, WIDEST_TOLERANCE) * k:
        raise NoEstimate("Too few of its trees have anything near the number of occupied leaves that was seen.")
    return Realizations(_curves(singles, binned, n), tolerance if found >= wanted else float(miss.max() / k))


def unselected(model: Trees, n: int, wanted: int, rng: np.random.Generator) -> RankedCounts:
    """Trees filled with n items, whatever number of leaves these occupy."""
    sizes = np.diff([*range(0, wanted, MAX_BATCH), wanted]).tolist()
    batches = [WeightedTrees.from_profiles(model.grow(size, rng), model.bits, n, rng).fill(rng) for size in sizes]
    singles, binned = (np.concatenate(column) for column in zip(*batches, strict=True))
    return _curves(singles, binned, n)


def _curves(singles: Integers, binned: Integers, n: int) -> RankedCounts:
    used = binned.any(axis=0)
    counts = np.hstack([singles, np.tile(count_law(n).counts[used], (len(singles), 1))])
    return RankedCounts.from_runs(counts, np.hstack([np.ones(singles.shape), binned[:, used]]))


def _nearest(
    batches: list[tuple[Integers, Integers, Integers]], allowed: float, wanted: int
) -> tuple[Integers, Integers, Integers]:
    """Trees within the tolerance tie, and so keep their order: preferring the nearer would change their law."""
    miss, singles, binned = (np.concatenate(column) for column in zip(*batches, strict=True))
    rows = np.maximum(miss, allowed).argsort(kind="stable")[:wanted]
    return miss[rows], singles[rows], binned[rows]
