"""Realizations of a tree model: trees filled with n items, kept when about k of their leaves are occupied.

Trees are grown as profiles, at a cost that does not grow with their size.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

from unseen.stats.ranks import RankedCounts
from unseen.stats.table import Flags, Floats, Integers, NoEstimate
from unseen.stats.tree.depth import EQUAL_HALVES, Splitting, mean_profile

# A branch is grown while it has this much of the tree's weight, leaves and largest leaves, taken together.
LEAST_INFLUENCE = 1 / 48
# Mean profiles are interpolated between this many sizes per doubling.
SIZES_PER_OCTAVE = 3
LEAVES_PER_SPLIT = 100
MAX_BIASED_LEAVES = 1e12
SINGLE_LEAVES = 128
# A leaf's weight lies within this many bits of its share.
SMEAR = 1
# Counts are exact up to 23. Larger ones, and the table of rates, go in this many steps per doubling.
STEPS = 16
# A rate is a leaf's mean count before smearing. These are base-2 logarithms: below the first, no leaf holds two
# items; below the second, so few leaves hold one that their number is Poisson.
LEAST_RATE, SPARSE_RATE = -24, -4
# Leaves are counted in 64-bit integers.
MAX_SIMULATED_LEAVES = 1e18
# The search ends after this many trees, and this many more for each realization.
PATIENCE, PATIENCE_EACH = 12_000, 50
MAX_BATCH = 256
# Trees further than this from k, and than the tolerance, are no realizations of the sample at all.
WIDEST_TOLERANCE = 0.1
# A tree is filled only if it expects to come within the tolerance, give or take this many deviations.
MARGIN = 4


class UniformTrees:
    """Trees of q leaves in which every leaf is as likely to split as any other.

    A subtree's splits divide among its children by a known law, so a tree can be grown from the root down. Only the
    branches that matter singly are grown. Each of the rest, being a small part of the tree, adds its mean profile, and
    their leaves are drawn from the sum.
    """

    def __init__(self, q: int, rule: Splitting = EQUAL_HALVES) -> None:
        self.q, self.rule, self._splits = q, rule, float((q - 1) // (rule.ways - 1))
        # Of one tree, against one of the main model.
        self.relative_cost = 1 if rule.beta is None else 3
        # The expected sum of a tree's squared shares, which its largest leaves make, falls as q^-evening_rate.
        self._evening_rate = 1 / rule.ways if rule.beta is None else rule.beta / (2 * rule.beta + 1)
        profile = mean_profile(q, rule)
        bits = rule.bits(profile.size)
        leaves_beyond, weight_beyond = (np.cumsum(terms[::-1])[::-1] for terms in (profile, profile * np.exp2(-bits)))
        # -log2 of the share of a leaf in each cell. Leaves in later cells weigh nothing to speak of.
        self.bits = bits[: np.count_nonzero((leaves_beyond > 1e-5) & (weight_beyond > 1e-20))]

    def grow(self, trees: int, rng: np.random.Generator) -> Integers:
        """One profile a row."""
        cells = self.bits.size
        tree, cell, splits = self._branches(trees, rng)
        leaf = splits == 0
        slots = tree[leaf] * (cells + 1) + np.minimum(cell[leaf], cells)
        leaves = np.bincount(slots, minlength=trees * (cells + 1)).reshape(trees, cells + 1)
        left = self.q - leaves.sum(axis=1)
        branch = ~leaf & (cell < cells)
        if branch.any():
            chances = self._mean_profiles(trees, tree[branch], cell[branch], splits[branch])
            chances /= np.maximum(np.maximum(left, 1), chances.sum(axis=1))[:, None]
            leaves += rng.multinomial(left, chances)
        return leaves[:, :cells]

    def _branches(self, trees: int, rng: np.random.Generator) -> tuple[Integers, Integers, Floats]:
        """Where growth stops: the tree, the cell and the splits still to come of each leaf or ungrown branch."""
        tree, share, splits = np.arange(trees), np.ones(trees), np.full(trees, self._splits)
        stopped = []
        while tree.size:
            size = (splits + 1) / (self._splits + 1)
            squares = share * share / size**self._evening_rate
            grown = (share + size + squares >= LEAST_INFLUENCE) & (splits > 0)
            stop, go = (~grown).nonzero(), grown.nonzero()
            stopped.append((tree[stop], share[stop], splits[stop]))
            tree = np.concatenate([tree[go]] * self.rule.ways)
            share, splits = self._split(share[go], splits[go], rng)
        tree, share, splits = (np.concatenate(column) for column in zip(*stopped, strict=True))
        cell = np.log2(np.maximum(share, 1e-300)) / -self.rule.cell_bits
        return tree, cell.round().astype(np.int64), splits

    def _split(self, share: Floats, splits: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The shares and splits of all the first children, then of all the second, and so on."""
        ways, beta = self.rule.ways, self.rule.beta
        if ways > 2:
            odds = rng.dirichlet(np.full(ways, 1 / (ways - 1)), splits.size)
            parts = rng.multinomial(splits.astype(np.int64) - 1, odds)
            return np.tile(share / ways, ways), parts.T.ravel().astype(np.float64)
        first_share = share * (0.5 if beta is None else rng.beta(beta, beta, share.size))
        first_splits = np.floor(rng.random(splits.size) * splits)
        return np.append(first_share, share - first_share), np.append(first_splits, splits - 1 - first_splits)

    def _mean_profiles(self, trees: int, tree: Integers, cell: Integers, splits: Floats) -> Floats:
        """The sum of these branches' mean profiles for each tree, with an empty last cell for what lies deeper."""
        (sizes, profiles), cells = _size_grid(self._splits, self.rule), self.bits.size
        below = sizes.searchsorted(splits, side="right") - 1
        part = (splits - sizes[below]) / np.diff(sizes)[below]
        slots = (cell * trees + tree) * sizes.size + below
        shape = (cell.max() + 1, trees, sizes.size)
        branches = np.bincount(np.append(slots, slots + 1), np.append(1 - part, part), np.prod(shape)).reshape(shape)
        total = np.zeros((trees, cells + 1))
        for start in range(cell.min(), len(branches)):
            total[:, start:cells] += branches[start] @ profiles[:, : cells - start]
        return total


@lru_cache(maxsize=4)
def _size_grid(splits: float, rule: Splitting) -> tuple[Floats, Floats]:
    """Numbers of splits up to this one, and the mean profile of each."""
    steps = np.arange(SIZES_PER_OCTAVE * np.log2(splits + 1) + 1)
    sizes = np.unique(np.exp2(steps / SIZES_PER_OCTAVE).round())
    return sizes, rule.mean_profiles(sizes)


def _depths(q: float) -> Floats:
    """Every depth that a tree of q leaves reaches, with room to spare."""
    return np.arange(4.4 * np.log(q) + 8)


class BiasedTrees:
    """A leaf splits with chance in proportion to share^bias, so large categories split more often.

    Its subtrees' sizes have no known law, so its profile is grown forwards: one split at a time up to 100 leaves, and
    then one split per 100 leaves at each step.
    """

    def __init__(self, q: int, bias: float) -> None:
        self.q, self.bias, self.bits, self.relative_cost = q, bias, _depths(q), 8

    def grow(self, trees: int, rng: np.random.Generator) -> Integers:
        """One profile a row."""
        profiles = np.zeros((trees, self.bits.size), dtype=np.int64)
        profiles[:, 0] = 1
        leaves = np.ones(trees, dtype=np.int64)
        rates = np.exp2(-self.bias * self.bits)
        while (wanted := np.minimum(self.q - leaves, 1 + leaves // LEAVES_PER_SPLIT)).any():
            reached = np.flatnonzero(profiles[:, :-1].any(axis=0))
            first, end = reached[0], reached[-1] + 1
            odds = profiles[:, first:end] * rates[first:end]
            chosen = rng.multinomial(wanted, odds / odds.sum(axis=1, keepdims=True))
            split = np.minimum(chosen, profiles[:, first:end])
            profiles[:, first:end] -= split
            profiles[:, first + 1 : end + 1] += 2 * split
            leaves += split.sum(axis=1)
        return profiles


Trees = UniformTrees | BiasedTrees


def biased_leaves_for(n: int, k: int, bias: float) -> float:
    """The q at which k leaves are expected to be occupied, growing the mean profile by the same steps.

    Unlike equation 6 this allows for the smearing: these trees are so alike that none would make up for its neglect.
    """
    depths, law = _depths(MAX_BIASED_LEAVES), count_law(n)
    # A sliver is added so that rounding cannot keep k sure leaves from counting as k.
    occupied = law.occupied(n / law.mean_smear * np.exp2(-depths)) * (1 + 1e-12)
    rates = np.exp2(-bias * depths[:-1])
    profile = np.eye(1, depths.size)[0]
    sizes, seen = [1.0], [1.0]
    while seen[-1] < k:
        if sizes[-1] > MAX_BIASED_LEAVES:
            raise NoEstimate("It would need more than a trillion leaves, the limit for this variant.")
        odds = profile[:-1] * rates
        split = np.minimum((1 + sizes[-1] // LEAVES_PER_SPLIT) * odds / odds.sum(), profile[:-1])
        profile[:-1] -= split
        profile[1:] += 2 * split
        sizes.append(profile.sum())
        seen.append(profile @ occupied)
    return float(np.interp(k, seen, sizes))


class CountLaw:
    """`chances[i, b]`: that a leaf with the rate `rates[i]` holds a count in bin b. Bin 0 is a count of 1."""

    def __init__(self, octaves: int, smear: int) -> None:
        self.edges: Floats = np.unique(np.ceil(np.exp2(np.arange((octaves + smear + 3) * STEPS) / STEPS)))
        self.counts = (self.edges[:-1] + self.edges[1:] - 1) / 2
        self.rates = np.exp2(LEAST_RATE + np.arange((octaves - LEAST_RATE) * STEPS + 1) / STEPS)
        offsets = (np.arange(max(1, 2 * smear * STEPS)) + 0.5) / STEPS
        offsets -= offsets.mean()
        means = np.exp2(LEAST_RATE + offsets[0] + np.arange(self.rates.size + offsets.size - 1) / STEPS)
        at_least = (self.edges <= means[:, None]).astype(np.float64)
        row, column = np.nonzero(np.abs(self.edges - means[:, None]) < 8 * np.sqrt(means[:, None]) + 8)
        at_least[row, column] = special.gammainc(self.edges[column], means[row])
        running = np.pad(-np.diff(at_least), ((1, 0), (0, 0))).cumsum(axis=0)
        self.chances = np.maximum(0, running[offsets.size :] - running[: -offsets.size]) / offsets.size
        self.any_count, self.mean_smear = np.minimum(1, self.chances.sum(axis=1)), float(np.exp2(offsets).mean())

    def occupied(self, rates: Floats) -> Floats:
        """The chance that a leaf with each rate holds anything."""
        return np.asarray(np.interp(rates, np.append(0, self.rates), np.append(0, self.any_count)))

    def by_count(self, rates: Floats) -> Floats:
        """A row of `chances` for each rate: the nearest, and in proportion to the rate below the least."""
        rows = np.clip(((np.log2(rates) - LEAST_RATE) * STEPS).round(), 0, self.rates.size - 1).astype(np.int64)
        return np.asarray(self.chances[rows] * np.minimum(1, rates / self.rates[0])[..., None])


_count_law = lru_cache(maxsize=4)(CountLaw)


def count_law(n: int) -> CountLaw:
    """For every rate that a tree with n items can have."""
    return _count_law(n.bit_length() + SMEAR, SMEAR)


class WeightedTrees:
    """Newly grown trees, one a row, on which n items can be placed without visiting every leaf or item.

    A leaf's weight is its share times 2^x, with x uniform on (-1, 1). The leaves with the largest shares are kept
    singly. The others of a cell are alike, so one multinomial draw gives their whole frequency table, each leaf's count
    being Poisson about its weight.
    """

    def __init__(self, model: Trees, size: int, n: int, rng: np.random.Generator) -> None:
        self.n, self.law, profiles, shares = n, count_law(n), model.grow(size, rng), np.exp2(-model.bits)
        singles = np.diff(np.minimum(profiles.cumsum(axis=1), SINGLE_LEAVES), prepend=0, append=SINGLE_LEAVES)
        # The leaves of each cell that are not kept singly.
        self.crowds = profiles - singles[:, :-1]
        weights = np.repeat(np.tile(np.append(shares, 0), size), singles.ravel()).reshape(size, -1)
        weights *= np.exp2(rng.uniform(-SMEAR, SMEAR, weights.shape))
        scale = n / (weights.sum(axis=1) + self.law.mean_smear * (self.crowds @ shares))[:, None]
        # The single leaves' mean counts, which are zero where a tree has fewer leaves, and each crowd's rate.
        self.single_means, self.rates = weights * scale, shares * scale

    def occupancy(self) -> tuple[Floats, Floats]:
        """Each tree's expected occupied leaves, and an upper bound on their deviation."""
        single, crowd = -np.expm1(-self.single_means), self.law.occupied(self.rates)
        mean = single.sum(axis=1) + (self.crowds * crowd).sum(axis=1)
        variance = (single * (1 - single)).sum(axis=1) + (self.crowds * crowd * (1 - crowd)).sum(axis=1)
        return mean, np.sqrt(variance)

    def fill(self, rows: Flags | slice, rng: np.random.Generator) -> Integers:
        """For these trees: the count of each single leaf, then how many other leaves fall in each of the law's bins."""
        binned, sparse_singletons = self._fill_crowds(self.crowds[rows], self.rates[rows], rng)
        # The single leaves and the sparse cells' singletons share the items that are left, which makes the total n.
        # Where they are a small part of the tree, they make up less of the difference, which would distort them.
        means = np.column_stack([sparse_singletons, self.single_means[rows, ::-1]])
        expected = means.sum(axis=1)
        difference = self.n - binned @ self.law.counts - expected
        left = np.maximum(0, expected + difference * np.minimum(1, 4 * expected / self.n))
        shared = rng.multinomial(left.round().astype(np.int64), means / expected[:, None])
        binned[:, 0] += shared[:, 0]
        return np.hstack([shared[:, 1:], binned])

    def _fill_crowds(self, crowds: Integers, rates: Floats, rng: np.random.Generator) -> tuple[Integers, Floats]:
        """Leaves by bin, but for the singletons of sparse cells, whose expected number comes second."""
        law, beyond = self.law, rates < self.law.rates[0]
        binned = np.zeros((len(crowds), law.counts.size), dtype=np.int64)
        sparse_singletons = law.mean_smear * (crowds * rates * beyond).sum(axis=1)
        crowds, rows = crowds * ~beyond, law.rates.searchsorted(rates, side="right") - 1
        parts = (rates / law.rates[rows] - 1) / math.expm1(math.log(2) / STEPS)
        for cell in np.flatnonzero(crowds.any(axis=0)):
            (trees,) = crowds[:, cell].nonzero()
            leaves, rate, row, part = (each[trees, cell] for each in (crowds, rates, rows, parts[..., None]))
            (reached,) = (law.chances[row.min() : row.max() + 2].max(axis=0) > 1e-7 / leaves.max()).nonzero()
            bins = slice(reached.min(initial=law.counts.size) if rate.min() > 1 else 0, reached.max(initial=0) + 1)
            # The last column takes the empty leaves.
            chances = np.zeros((trees.size, bins.stop - bins.start + 1))
            chances[:, :-1] = (1 - part) * law.chances[row, bins] + part * law.chances[row + 1, bins]
            sparse = rate < 2.0**SPARSE_RATE
            sparse_singletons[trees] += leaves * chances[:, 0] * sparse
            chances[sparse, 0] = 0
            binned[trees, bins] += rng.multinomial(leaves, chances)[:, :-1]
        return binned, sparse_singletons


class Realizations(NamedTuple):
    trees: Trees
    curves: RankedCounts
    # The tolerance asked for or, where too few trees met it, that of the nearest ones.
    tolerance: float


def realize(model: Trees, n: int, k: int, wanted: int, tolerance: float, rng: np.random.Generator) -> Realizations:
    """The first `wanted` trees whose occupied leaves are within `tolerance` of k, or else the nearest tried."""
    if model.q > MAX_SIMULATED_LEAVES:
        raise NoEstimate("It would need more than 10¹⁸ leaves, the most that can be simulated.")
    allowed, patience = tolerance * k, (PATIENCE + PATIENCE_EACH * wanted) // model.relative_cost
    tried = found = 0
    kept = np.empty((0, SINGLE_LEAVES + count_law(n).counts.size), dtype=np.int64)
    while found < wanted and tried < patience:
        size = min(MAX_BATCH, 8 + math.ceil(1.1 * (wanted - found) * (tried + 1) / (found + 1)))
        trees = WeightedTrees(model, size, n, rng)
        mean, deviation = trees.occupancy()
        # Fixing the total at n moves the mean by less than one leaf. The nearest few are filled in any case, so
        # that there is something to fall back on.
        distance = np.abs(mean - k)
        hopeful = distance <= allowed + MARGIN * deviation + 1
        hopeful[distance.argsort()[: math.ceil(size * wanted / patience)]] = True
        kept = np.vstack([kept, trees.fill(hopeful, rng)])
        miss = np.abs(np.count_nonzero(kept[:, :SINGLE_LEAVES], axis=1) + kept[:, SINGLE_LEAVES:].sum(axis=1) - k)
        # Trees within the tolerance tie, and so keep their order: preferring the nearer would change their law.
        nearest = np.maximum(miss, allowed).argsort(kind="stable")[:wanted]
        kept, miss = kept[nearest], miss[nearest]
        tried, found = tried + size, int((miss <= allowed).sum())
    if miss.max() > max(tolerance, WIDEST_TOLERANCE) * k:
        raise NoEstimate("Too few of its trees have anything near the number of occupied leaves that was seen.")
    return Realizations(model, _curves(kept, n), tolerance if found >= wanted else float(miss.max() / k))


def unselected(model: Trees, n: int, wanted: int, rng: np.random.Generator) -> RankedCounts:
    """Trees filled with n items, whatever number of leaves these occupy."""
    sizes = np.diff([*range(0, wanted, MAX_BATCH), wanted]).tolist()
    return _curves(np.vstack([WeightedTrees(model, size, n, rng).fill(slice(None), rng) for size in sizes]), n)


def _curves(filled: Integers, n: int) -> RankedCounts:
    singles, binned = np.hsplit(filled, [SINGLE_LEAVES])
    used = binned.any(axis=0)
    counts = np.hstack([singles, np.tile(count_law(n).counts[used], (len(singles), 1))])
    return RankedCounts.from_runs(counts, np.hstack([np.ones(singles.shape), binned[:, used]]))
