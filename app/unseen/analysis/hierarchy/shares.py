"""The whole sample's forecast, shared out among branches so that the parts add up to it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unseen.analysis.forecast.prediction import count_interval
from unseen.analysis.hierarchy.doubling import Doubling
from unseen.analysis.hierarchy.tree import Tree
from unseen.results import Interval
from unseen.stats.intervals import with_counting_noise
from unseen.stats.table import Floats

# Chosen on thinned real data, where 0.5 to 0.9 do about as well. At 1, a group of one could gain nothing.
FOR_SIBLINGS = 0.75
# The weight at which a branch's own rarest categories count as much as its parent's. Chosen likewise.
SHRINKAGE = 20


@dataclass(frozen=True)
class Shares:
    tree: Tree
    # None where the sample has no forecast.
    whole: Doubling | None
    level: float

    @cached_property
    def of_new(self) -> Floats:
        """For each node, the chance that a new category lies within it.

        New categories turn up where rare ones did, so each category weighs 1 / count. A child with n items would
        itself weigh 1 / n: most of that stands for siblings not seen yet, and stays with the parent. The
        rest goes to the children that are groups, in proportion to their categories of the lowest count. That number
        is noisy, so it is shrunk towards what the parent's would suggest for a child of that weight.
        """
        tree = self.tree
        weight, rarest = tree.total(1 / tree.counts), tree.total(tree.counts == tree.counts.min())
        within = (weight - FOR_SIBLINGS / tree.items) * tree.is_group
        rarity, shares = rarest / weight, np.ones(weight.size)
        for depth in range(1, tree.height + 1):
            nodes = tree.level(depth)
            parents = tree.parent[nodes]
            rarity[nodes] = (rarest[nodes] + SHRINKAGE * rarity[parents]) / (weight[nodes] + SHRINKAGE)
            claims = (rarity[nodes] * weight[nodes]) * tree.is_group[nodes]
            claimed, passed = (np.bincount(parents, part)[parents] for part in (claims, within[nodes]))
            shares[nodes] = shares[parents] * passed / weight[parents] * claims / np.where(claimed > 0, claimed, 1)
        return shares

    @cached_property
    def new(self) -> Floats:
        """For each node, the new categories expected within it."""
        return self.of_new * (self.whole.new if self.whole else 0)

    @cached_property
    def evidence(self) -> float:
        """The number of equally weighted categories that would fix the shares as well (Kish's effective size)."""
        weights = 1 / self.tree.counts
        return float(weights.sum() ** 2 / (weights**2).sum())

    def coverage(self, share: float, items: int) -> float | None:
        """Of the further items that fall in a branch, the share in categories already seen."""
        if self.whole is None or items == 0:
            return None
        known = self.whole.coverage * items / int(self.tree.items[0])
        return known / (known + (1 - self.whole.coverage) * share)

    def new_categories(self, share: float) -> Interval | None:
        """The share of the whole sample's interval, widened for doubt about which branch each discovery falls in.

        Given the total, a branch's part is beta-binomial, since the shares rest on `evidence` categories.
        """
        if (whole := self.whole) is None:
            return None
        band = share * np.array([[whole.new], [whole.lower], [whole.upper]])
        dispersion = (1 - share) * (1 + whole.new / self.evidence)
        return count_interval(np.minimum(with_counting_noise(band, dispersion, self.level)[:, 0], whole.upper))
