"""Random trees as profiles, at a cost that hardly grows with their size."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from unseen.stats.table import Floats, Integers, NoEstimate
from unseen.stats.tree.depth import EQUAL_HALVES, Splitting, mean_profile
from unseen.stats.tree.realizations import count_law

# A branch is grown while it has this much of the tree's weight, leaves and largest leaves, taken together.
LEAST_INFLUENCE = 1 / 48
# Mean profiles are interpolated between this many sizes per doubling.
SIZES_PER_OCTAVE = 3

LEAVES_PER_SPLIT = 100
MAX_BIASED_LEAVES = 1e12


@dataclass(frozen=True)
class UniformTrees:
    """Trees of q leaves in which every leaf is as likely to split as any other.

    A subtree's splits divide among its children by a known law, so a tree can be grown from the root down. Only the
    branches that matter singly are grown. Each of the rest, being a small part of the tree, adds its mean profile, and
    their leaves are drawn from the sum.
    """

    q: int
    rule: Splitting = EQUAL_HALVES

    @property
    def relative_cost(self) -> int:
        """Of one tree, against one of the main model."""
        return 1 if self.rule.beta is None else 3

    @cached_property
    def bits(self) -> Floats:
        """-log2 of the share of a leaf in each cell. Leaves in later cells weigh nothing to speak of."""
        profile = mean_profile(self.q, self.rule)
        bits = self.rule.bits(profile.size)
        leaves_beyond, weight_beyond = (np.cumsum(terms[::-1])[::-1] for terms in (profile, profile * np.exp2(-bits)))
        return bits[: np.count_nonzero((leaves_beyond > 1e-5) & (weight_beyond > 1e-20))]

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

    @cached_property
    def _splits(self) -> float:
        return float((self.q - 1) // (self.rule.ways - 1))

    @cached_property
    def _sizes(self) -> tuple[Floats, Floats]:
        """A grid of numbers of splits, and the mean profile of each."""
        steps = np.arange(SIZES_PER_OCTAVE * np.log2(self._splits + 1) + 1)
        sizes = np.unique(np.exp2(steps / SIZES_PER_OCTAVE).round())
        return sizes, self.rule.mean_profiles(sizes)

    def _branches(self, trees: int, rng: np.random.Generator) -> tuple[Integers, Integers, Floats]:
        """Where growth stops: the tree, the cell and the splits still to come of each leaf or ungrown branch."""
        tree, share, splits = np.arange(trees), np.ones(trees), np.full(trees, self._splits)
        stopped = []
        while tree.size:
            size = (splits + 1) / (self._splits + 1)
            squares = share * share / size**self.rule.evening_rate
            grown = (share + size + squares >= LEAST_INFLUENCE) & (splits > 0)
            stop, go = np.flatnonzero(~grown), np.flatnonzero(grown)
            stopped.append((tree[stop], share[stop], splits[stop]))
            tree = np.tile(tree[go], self.rule.ways)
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
        sizes, profiles = self._sizes
        cells = self.bits.size
        below = sizes.searchsorted(splits, side="right") - 1
        part = (splits - sizes[below]) / np.diff(sizes)[below]
        slots = (cell * trees + tree) * sizes.size + below
        shape = (cell.max() + 1, trees, sizes.size)
        branches = np.bincount(np.append(slots, slots + 1), np.append(1 - part, part), np.prod(shape)).reshape(shape)
        total = np.zeros((trees, cells + 1))
        for start in range(cell.min(), len(branches)):
            total[:, start:cells] += branches[start] @ profiles[:, : cells - start]
        return total


def _depths(q: float) -> Floats:
    """Every depth that a tree of q leaves reaches, with room to spare."""
    return np.arange(4.4 * np.log(q) + 8)


@dataclass(frozen=True)
class BiasedTrees:
    """Trees in which a leaf splits with chance in proportion to share^bias, so large categories split more often.

    Their subtrees' sizes have no known law, so a profile is grown forwards: one split at a time up to 100 leaves, and
    then one split per 100 leaves at each step.
    """

    q: int
    bias: float
    relative_cost: ClassVar[int] = 8

    @cached_property
    def bits(self) -> Floats:
        return _depths(self.q)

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
