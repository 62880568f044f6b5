"""The whole sample's forecast and coverage, shared out among branches so that the parts add up to it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import exprel

from unseen.analysis.forecast.result import count_interval
from unseen.analysis.hierarchy.result import Branch, Node, NodeKind
from unseen.analysis.hierarchy.tree import PathTree
from unseen.results import Interval, plotted
from unseen.stats.intervals import with_counting_noise
from unseen.stats.table import Flags, Floats, Integers

# Chosen on thinned real data, where 0.5 to 0.9 do about as well. At 1, a group of one could gain nothing.
FOR_SIBLINGS = 0.75
# The weight at which a branch's own rarest categories count as much as its parent's. Chosen likewise.
SHRINKAGE = 20
# A category seen once is still worth a tenth of an item, however much of the sample is missing.
MOST_DISCOUNT = 0.9
LARGEST_LISTED, LEAST_COMPLETE_LISTED, DISCOVERIES_LISTED, NODES_LISTED = 20, 12, 10, 200
DOMINANT = 0.9
# With fewer items, one singleton more or less decides a branch's coverage.
FEWEST_ITEMS_RANKED = 20
# Fewer new categories than this round to none.
LEAST_NEW = 0.5
LEAST_NODE_SHARE = 1e-3


@dataclass(frozen=True)
class Branching:
    tree: PathTree
    # The whole sample's new categories on doubling, and its coverage. None where it has none.
    gain: Interval | None
    coverage: float | None
    level: float

    @cached_property
    def weight(self) -> Floats:
        """New categories turn up where rare ones did, so each category weighs 1 / count."""
        return self.tree.total(1 / self.tree.counts)

    @cached_property
    def shares(self) -> Floats:
        """For each node, the chance that a new category lies within it.

        A child with n items would itself weigh 1 / n: most of that stands for siblings not seen yet, and stays with
        the parent. The rest goes to the children that are groups, in proportion to Chao's extrapolation of each.
        """
        tree, weight = self.tree, self.weight
        once = self._shrunk(tree.counts == tree.counts.min(), weight, 1)
        twice = self._shrunk(tree.counts == tree.counts.min() + 1, once, 2)
        gains, shares = once * exprel(-2 * twice / once), np.zeros(weight.size)
        shares[0] = 1
        for nodes, parents in self._generations():
            claims, within = gains[nodes], weight[nodes] - FOR_SIBLINGS / tree.items[nodes]
            claimed, passed = (np.bincount(parents, part)[parents] for part in (claims, within))
            shares[nodes] = shares[parents] * passed / weight[parents] * claims / claimed
        return shares

    def _generations(self) -> Iterator[tuple[Integers, Integers]]:
        """From the top down: each level's groups, and their parents."""
        for level in map(self.tree.level, range(1, self.tree.height + 1)):
            nodes = level.start + np.flatnonzero(self.tree.is_group[level])
            yield nodes, self.tree.parent[nodes]

    def _shrunk(self, counted: Flags, weight: Floats, deviations: float) -> Floats:
        """Each node's number of these categories, drawn towards what its parent's suggests for a child of its weight.

        It moves by so many standard deviations at most (Efron and Morris 1971), so that an exhausted branch stays so.
        """
        own = self.tree.total(counted)
        shrunk = own + 1e-9
        for nodes, parents in self._generations():
            usual, reach = shrunk[parents] / weight[parents], deviations * np.sqrt(own[nodes] + 0.5)
            drawn = weight[nodes] * (own[nodes] + SHRINKAGE * usual) / (weight[nodes] + SHRINKAGE)
            shrunk[nodes] = np.clip(drawn, own[nodes] - reach, own[nodes] + reach)
        return shrunk

    @cached_property
    def trunk(self) -> list[int]:
        """The root, and under it each branch that is as good as the whole."""
        tree, found = self.tree, [0]
        while True:
            children = tree.children(found[-1])
            if not self._dominates(largest := int(children[tree.categories[children].argmax()])):
                return found
            found.append(largest)

    @cached_property
    def main(self) -> Integers:
        """The branches that leave the trunk, most items first."""
        tree = self.tree
        nodes = np.concatenate([tree.children(node) for node in self.trunk])
        nodes = nodes[~np.isin(nodes, self.trunk)]
        return np.asarray(nodes[np.argsort(-tree.items[nodes], kind="stable")])

    def largest(self) -> list[Branch]:
        """The largest main branches, the others together, and those not seen yet. The rows add up to the sample."""
        tree, listed = self.tree, self.main[:LARGEST_LISTED]
        rows = [self._branch(node) for node in listed.tolist()]
        outside = max(1 - float(self.shares[listed].sum()), 0)
        n, k, once, weight = (
            each[0] - each[listed].sum() for each in (tree.items, tree.categories, tree.singletons, self.weight)
        )
        share = min(float(self.shares[self.main[LARGEST_LISTED:]].sum()) + self._share_of_strays(), outside)
        if n:
            # An item outside the listed branches is new whether or not its branch has been seen.
            coverage = None if self.coverage is None else float(self._coverage(self.coverage, outside, n, weight))
            rows.append(self._row(["All others"], "other", (n, k, once), share, coverage))
        return [*rows, self._row(["Branches not seen yet"], "other", (0, 0, 0), outside - share, None)]

    def least_complete(self) -> list[Branch]:
        """Of all the main branches that have items enough to tell, those of the lowest coverage."""
        tree = self.tree
        # Where nothing new is expected anywhere, no branch is less complete than another.
        if self.coverage is None or self.gain is None or self.gain.estimate < LEAST_NEW:
            return []
        nodes = self.main[tree.is_group[self.main] & (tree.items[self.main] >= FEWEST_ITEMS_RANKED)]
        coverage = self._coverage(self.coverage, self.shares[nodes], tree.items[nodes], self.weight[nodes])
        return [self._branch(node) for node in nodes[coverage.argsort(kind="stable")[:LEAST_COMPLETE_LISTED]].tolist()]

    def discoveries(self) -> list[Branch]:
        """Branches that hold much of the forecast are opened, as long as their children keep most of it."""
        tree, new = self.tree, self.shares * (self.gain.estimate if self.gain else 0)
        found, opened = [], [0]
        for node in opened:
            children = tree.children(node)
            for child in children[new[children] > new[0] / DISCOVERIES_LISTED].tolist():
                below = np.sort(new[tree.children(child)])[-DISCOVERIES_LISTED:]
                if below[below >= LEAST_NEW].sum() > new[child] / 2:
                    opened.append(child)
            found.append(children[~np.isin(children, opened) & (new[children] >= LEAST_NEW)])
        nodes = np.concatenate(found)
        return [
            self._branch(node) for node in nodes[(-new[nodes]).argsort(kind="stable")[:DISCOVERIES_LISTED]].tolist()
        ]

    def nodes(self, root_label: str) -> list[Node]:
        """The largest nodes, and one for the rest of each parent."""
        tree = self.tree
        visible = np.flatnonzero(tree.items >= LEAST_NODE_SHARE * tree.items[0])
        # No child has more items than its parent, and ties go to the earlier node, so every parent is kept too.
        kept = visible[np.argsort(-tree.items[visible], kind="stable")[:NODES_LISTED]].tolist()
        found = [
            self._node(node, "branch", [root_label, *tree.path(node)][-1], np.array([node]), np.array([], dtype=int))
            for node in sorted(kept, key=tree.depth)
        ]
        for node in np.unique(tree.parent[kept[1:]]).tolist():
            children = tree.children(node)
            drawn = np.isin(children, kept)
            if tree.items[children[drawn]].sum() < tree.items[node]:
                label = "Not subdivided" if drawn.all() else "Others"
                found.append(self._node(node, "other", label, children[~drawn], children[drawn]))
        return found

    def _dominates(self, node: int) -> bool:
        """Whether a branch is as good as the whole, as Bacteria often is, so that its children would say more."""
        tree = self.tree
        items, categories = (totals[node] / totals[0] for totals in (tree.items, tree.categories))
        large = tree.categories[node] >= LARGEST_LISTED and categories >= 0.5 and max(items, categories) >= DOMINANT
        return bool(large and tree.is_group[tree.children(node)].any())

    def _share_of_strays(self) -> float:
        """Of new categories like those that sit on the trunk, or are small main branches themselves."""
        tree, share = self.tree, 0.0
        for node in self.trunk:
            children = tree.children(node)
            counted = children[tree.is_group[children] | np.isin(children, self.main[:LARGEST_LISTED])]
            share += self.shares[node] * max(1 - self.weight[counted].sum() / self.weight[node], 0)
        return float(share)

    def _coverage(self, whole: float, share: Floats | float, items: Floats | float, weight: Floats | float) -> Floats:
        """Of the further items that fall in a branch, the share in categories already seen.

        As in Turing's estimate, the missing mass is taken from the rare categories: each gives up in proportion to
        its weight. A branch of singletons is thus known to be far from complete.
        """
        n, all_weight = self.tree.items[0], self.weight[0]
        discount = min((1 - whole) * n / all_weight, MOST_DISCOUNT)
        known = whole * (items - discount * weight) / (n - discount * all_weight)
        return np.asarray(known / (known + (1 - whole) * share))

    @cached_property
    def _evidence(self) -> float:
        """The number of equally weighted categories that would fix the shares as well (Kish's effective size)."""
        return float(self.weight[0] ** 2 / (self.tree.counts**-2.0).sum())

    def _new_categories(self, share: float) -> Interval | None:
        """The share of the whole sample's interval, widened for doubt about which branch each discovery falls in.

        Given the total, a branch's part is beta-binomial, since the shares rest on few categories.
        """
        if (gain := self.gain) is None:
            return None
        band = np.array([[gain.estimate], [gain.lower], [gain.upper]])
        dispersion = (1 - share) * (1 + gain.estimate / self._evidence)
        return count_interval(np.minimum(with_counting_noise(share * band, dispersion, self.level)[:, 0], band[2]))

    def _branch(self, node: int) -> Branch:
        tree, share, coverage = self.tree, None, None
        if tree.is_group[node]:
            share = float(self.shares[node])
            if self.coverage is not None:
                coverage = float(self._coverage(self.coverage, share, tree.items[node], self.weight[node]))
        totals = tree.items[node], tree.categories[node], tree.singletons[node]
        return self._row(tree.path(node), "branch", totals, share, coverage)

    def _row(
        self, path: list[str], kind: NodeKind, totals: tuple[float, ...], share: float | None, coverage: float | None
    ) -> Branch:
        n, k, singletons = map(int, totals)
        return Branch(
            label=path[-1],
            path=path if kind == "branch" else [],
            kind=kind,
            n=n,
            k=k,
            singletons=singletons,
            coverage=coverage,
            new_categories=None if share is None else self._new_categories(share),
            share_of_new=share,
        )

    def _node(self, node: int, kind: NodeKind, label: str, members: Integers, without: Integers) -> Node:
        """A node less its children in `without`. New categories are expected in `members`."""
        tree, is_rest = self.tree, kind == "other"
        items, categories = (int(each[node] - each[without].sum()) for each in (tree.items, tree.categories))
        new = missing = None
        if self.gain and tree.is_group[members].any():
            expected = self.gain.estimate * float(self.shares[members].sum())
            new, missing = plotted([expected, expected / (categories + expected)])
        return Node(
            id=f"{node}-other" if is_rest else str(node),
            parent=str(node) if is_rest else str(tree.parent[node]) if node else "",
            label=label,
            kind=kind,
            depth=tree.depth(node) + is_rest,
            items=items,
            categories=categories,
            new_categories=new,
            incompleteness=None if self.coverage is None else missing,
        )
