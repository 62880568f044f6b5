"""The tree in which a leaf splits with chance in proportion to share^bias, so large categories split more often.

Its subtrees' sizes have no known law, so its profile is grown forwards: one split at a time up to 100 leaves, and
then one split per 100 leaves at each step.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from unseen.stats.table import Floats, Integers, NoEstimate
from unseen.stats.tree.filling import count_law

LEAVES_PER_SPLIT = 100
MAX_BIASED_LEAVES = 1e12


def _depths(q: float) -> Floats:
    """Every depth that a tree of q leaves reaches, with room to spare."""
    return np.arange(4.4 * np.log(q) + 8)


@dataclass(frozen=True)
class BiasedTrees:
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
