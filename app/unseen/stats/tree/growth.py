"""Random trees as profiles, at a cost that does not grow with their size.

A subtree's splits divide among its children by a known law, so a tree can be grown from the root down. Only the
branches that matter singly are grown. Each of the rest, being a small part of the tree, adds its mean profile, and
their leaves are drawn from the sum.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unseen.stats.table import Floats, Integers
from unseen.stats.tree.depth import mean_profile
from unseen.stats.tree.splitting import EQUAL_HALVES, Splitting

# A branch is grown while it has this much of the tree's weight, leaves and largest leaves, taken together.
LEAST_INFLUENCE = 1 / 48
# Mean profiles are interpolated between this many sizes per doubling.
SIZES_PER_OCTAVE = 3


@dataclass(frozen=True)
class UniformTrees:
    """Trees of q leaves in which every leaf is as likely to split as any other."""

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
