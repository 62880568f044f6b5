"""Which relabellings of the samples are as likely as the real one, if the groups do not differ."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from unseen.stats.table import Floats, Integers

Scheme = Literal["free", "within_blocks", "whole_blocks"]

PERMUTATIONS = 9999
# Past this many samples, a tenth as many permutations are drawn.
MANY_SAMPLES = 300
CELLS_AT_ONCE = 2_000_000
# Statistics that differ only by rounding are ties.
TIE = 1e-9


@dataclass(frozen=True, eq=False)
class Design:
    """Each sample's group and block, numbered from 0 without gaps.

    Labels are shuffled within blocks. If no block holds two groups, as where each subject has one treatment and
    several samples, the block is the replicate and whole blocks exchange their labels.
    """

    groups: Integers
    blocks: Integers
    scheme: Scheme
    # Where every group was trimmed to its largest samples: the share that was kept. Any chance imbalance between the
    # whole groups then falls on those fewer samples, so standard errors are divided by this, as in Yuen's test.
    kept_share: float = 1.0

    @classmethod
    def of(cls, groups: Integers, blocks: Integers | None = None, kept_share: float = 1.0) -> Self:
        groups = _renumbered(groups)
        if blocks is None:
            return cls(groups, np.zeros_like(groups), "free", kept_share)
        blocks = _renumbered(blocks)
        nested = np.unique(blocks * groups.size + groups).size == blocks.max() + 1
        return cls(groups, blocks, "whole_blocks" if nested else "within_blocks", kept_share)

    @cached_property
    def group_count(self) -> int:
        return int(self.groups.max()) + 1

    @cached_property
    def block_groups(self) -> Integers:
        """The group of each block, where blocks are whole."""
        return self.groups[np.unique(self.blocks, return_index=True)[1]]

    @property
    def permutations(self) -> int:
        return PERMUTATIONS if self.groups.size <= MANY_SAMPLES else PERMUTATIONS // 10

    @property
    def least_p_value(self) -> float:
        """The share of relabellings that split the samples as the real labels do. No p-value can be below it."""
        if self.scheme == "whole_blocks":
            return Design.of(self.block_groups).least_p_value
        cells = np.zeros((self.group_count, self.blocks.max() + 1))
        np.add.at(cells, (self.groups, self.blocks), 1)
        arrangements = gammaln(cells.sum(axis=0) + 1).sum() - gammaln(cells + 1).sum()
        interchangeable = np.unique(cells, axis=0, return_counts=True)[1]
        return math.exp(gammaln(interchangeable + 1).sum() - arrangements)

    @property
    def varies(self) -> bool:
        """Whether any relabelling is allowed. Within blocks, some block must hold two groups."""
        return self.scheme != "within_blocks" or Design.of(self.groups, self.blocks).scheme == "within_blocks"

    def pairs(self) -> Iterator["GroupPair"]:
        for first, second in combinations(range(self.group_count), 2):
            chosen = (self.groups == first) | (self.groups == second)
            pair = replace(self, groups=_renumbered(self.groups[chosen]), blocks=_renumbered(self.blocks[chosen]))
            yield GroupPair(first, second, chosen, pair)

    def members(self, labels: Integers | None = None) -> Floats:
        """1 where a sample is in a group: labellings by groups by samples. By default, of the real labels."""
        labels = self.groups[None] if labels is None else labels
        return np.asarray(labels[:, None, :] == np.arange(self.group_count)[:, None], dtype=np.float64)

    def p_values(self, statistic: Callable[[Floats], Floats], rng: np.random.Generator) -> Floats:
        """The share of labellings with an F as large. The real one counts too (Phipson and Smyth 2010).

        `statistic` takes `members`, and gives labellings by measures.
        """
        observed = statistic(self.members())[0] * self.kept_share**2
        batch, as_large = max(1, CELLS_AT_ONCE // (self.groups.size * self.group_count)), np.ones_like(observed)
        for done in range(0, self.permutations, batch):
            shuffled = statistic(self.members(self._labels(min(batch, self.permutations - done), rng)))
            as_large += (shuffled >= observed - TIE * (1 + abs(observed))).sum(axis=0)
        # Chance may draw too few of the relabellings that tie with the real one.
        return np.asarray(np.maximum(as_large / (1 + self.permutations), self.least_p_value))

    def _labels(self, count: int, rng: np.random.Generator) -> Integers:
        if self.scheme == "whole_blocks":
            return rng.permuted(np.tile(self.block_groups, (count, 1)), axis=1)[:, self.blocks]
        labels = np.empty((count, self.groups.size), dtype=np.int64)
        # Sorting by block and then by chance puts each block's labels in a random order, in the block's own places.
        order = np.argsort(self.blocks + rng.random(labels.shape), axis=1)
        labels[:, np.argsort(self.blocks, kind="stable")] = self.groups[order]
        return labels


class GroupPair(NamedTuple):
    first: int
    second: int
    # Which samples are in the two groups, and the design of those alone.
    samples: NDArray[np.bool_]
    design: Design


def holm(p_values: Floats) -> Floats:
    """P-values that allow for their number (Holm 1979)."""
    order = np.argsort(p_values)
    rising = np.maximum.accumulate(p_values[order] * np.arange(order.size, 0, -1))
    return np.asarray(rising[np.argsort(order)].clip(max=1))


def _renumbered(labels: Integers) -> Integers:
    return np.unique(labels, return_inverse=True)[1]
