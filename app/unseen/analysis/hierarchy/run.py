"""The `hierarchy` part: results by level and by branch, of the only sample or of the pool."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from scipy.special import exprel

from unseen.analysis.context import Context
from unseen.analysis.forecast import run as forecast_part
from unseen.analysis.forecast.result import Forecast, count_interval
from unseen.analysis.hierarchy.result import Branch, Hierarchy, HierarchyLevel, Node
from unseen.analysis.hierarchy.tree import Indices, PathTree, hierarchy_of
from unseen.analysis.options import Questions
from unseen.data import CountTable, Sample
from unseen.results import Interval, plotted
from unseen.stats.intervals import with_counting_noise
from unseen.stats.table import Flags, Floats, FrequencyTable, Integers
from unseen.stats.timeline import Timeline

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


def run(table: CountTable, context: Context) -> Hierarchy | None:
    """None where the labels are not paths after all, and for presences, which do not add up over a branch."""
    if table.taxonomy is None or table.incidence or table.units:
        return None
    taxonomy, counts = table.taxonomy, table.totals()
    if not (seen := counts > 0).all():
        taxonomy, counts = replace(taxonomy, paths=list(compress(taxonomy.paths, seen.tolist()))), counts[seen]
    if (tree := hierarchy_of(taxonomy, counts)) is None:
        return None

    sample, whole = table.pooled() or table.each_sample()[0], None
    with context.noting("no_branch_forecast"):
        whole = _doubling(sample, context)
    timeline = sample.timeline and replace(sample.timeline, category=(seen.cumsum() - 1)[sample.timeline.category])
    levels = _levels(tree, whole, timeline, context)
    branching = Branching(tree, levels[-1], context.options.level)
    root = [name for name in tree.root if name]
    return Hierarchy(
        root=root,
        additional=levels[-1].n,
        levels=levels,
        branches=branching.largest(),
        least_complete=branching.least_complete(),
        discoveries=branching.discoveries(),
        nodes=branching.nodes(root[-1] if root else "All"),
    )


def _doubling(sample: Sample, context: Context) -> Forecast:
    """By the forecast part itself, so that the two cannot disagree. That part's own run writes the notes."""
    unasked = {name: field.default for name, field in Questions.model_fields.items()}
    options = context.options.model_copy(update={**unasked, "additional": [sample.table.n]})
    return forecast_part.run(sample, replace(context, options=options, brief=True, notes=[]))


def _levels(
    tree: PathTree, whole: Forecast | None, timeline: Timeline | None, context: Context
) -> list[HierarchyLevel]:
    """Every path cut to each depth. Worked from the sample upwards, to hold each forecast within the one below."""
    found: list[HierarchyLevel] = []
    gain = whole.predictions[0].new_categories if whole else None
    coverage = whole.coverage.estimate if whole and whole.coverage else None
    names, finer = dict(enumerate(tree.taxonomy.level_names[len(tree.root) :], start=1)), tree.home.size
    for depth, group_of, named in _cuts(tree):
        counts = np.bincount(group_of, tree.counts)
        table = FrequencyTable.from_counts(counts)
        if whole and gain and table.k < finer:
            order = timeline and replace(timeline, category=((counts > 0).cumsum() - 1)[group_of[timeline.category]])
            own = _doubling(Sample("", table, order), context)
            # A new genus brings a new species, so no level can gain more than the one below it.
            gain = Interval(**{end: min(value, getattr(gain, end)) for end, value in own.predictions[0].new_categories})
            if own.coverage and coverage is not None:
                coverage = max(own.coverage.estimate, coverage)
        finer = table.k
        found.append(
            HierarchyLevel(
                depth=depth,
                name=names.get(depth, f"Level {depth}") if depth <= tree.height else context.categories,
                n=table.n,
                k=table.k,
                singletons=table.seen(1),
                coverage=coverage,
                new_categories=gain,
                unresolved_items=int(tree.counts[~named].sum()),
                unresolved_categories=int(np.count_nonzero(np.bincount(group_of[~named]))),
            )
        )
    return found[::-1]


def _cuts(tree: PathTree) -> Iterator[tuple[int, Indices, Flags]]:
    """Deepest first: the depth, each category's group there, and whether that group has a name at that depth."""
    if tree.paths_repeat:
        yield tree.height + 1, np.arange(tree.home.size, dtype=np.int32), np.ones(tree.home.size, dtype=bool)
    group_of = tree.home
    for depth in range(tree.height, 0, -1):
        reaches = group_of >= tree.level_starts[depth]
        yield depth, group_of, reaches & tree.has_name[group_of]
        group_of = np.where(reaches, tree.parent[group_of], group_of)


class Branching:
    """The whole sample's forecast and coverage, shared out among branches so that the parts add up to it."""

    def __init__(self, tree: PathTree, whole: HierarchyLevel, level: float) -> None:
        self.tree, self.gain, self.coverage, self.level = tree, whole.new_categories, whole.coverage, level
        # New categories turn up where rare ones did, so each category weighs 1 / count.
        self.weight = tree.total(1 / tree.counts)
        # The number of equally weighted categories that would fix the shares as well (Kish's effective size).
        self.evidence = float(self.weight[0] ** 2 / (tree.counts**-2.0).sum())
        self.shares, self.totals = self._shares(), (tree.items, tree.categories, tree.singletons, self.weight)
        # The root, and under it each branch that is as good as the whole.
        self.trunk = [0]
        for node in self.trunk:
            children = tree.children(node)
            if self._dominates(largest := int(children[tree.categories[children].argmax()])):
                self.trunk.append(largest)
        # The branches that leave the trunk, most items first.
        main = np.setdiff1d(np.concatenate([tree.children(node) for node in self.trunk]), self.trunk)
        self.main = main[np.argsort(-tree.items[main], kind="stable")]

    def _shares(self) -> Floats:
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

    def largest(self) -> list[Branch]:
        """The largest main branches, the others together, and those not seen yet. The rows add up to the sample."""
        listed = self.main[:LARGEST_LISTED]
        rows, outside = self._branches(listed), max(1 - float(self.shares[listed].sum()), 0)
        n, k, once, weight = (each[0] - each[listed].sum() for each in self.totals)
        share = min(float(self.shares[self.main[LARGEST_LISTED:]].sum()) + self._share_of_strays(), outside)
        if n:
            # An item outside the listed branches is new whether or not its branch has been seen.
            rows.append(self._row("All others", [], (n, k, once), share, self._coverage(outside, n, weight)))
        return [*rows, self._row("Branches not seen yet", [], (0, 0, 0), outside - share, None)]

    def least_complete(self) -> list[Branch]:
        """Of all the main branches that have items enough to tell, those of the lowest coverage."""
        tree = self.tree
        # Where nothing new is expected anywhere, no branch is less complete than another.
        if self.coverage is None or self.gain is None or self.gain.estimate < LEAST_NEW:
            return []
        nodes = self.main[tree.is_group[self.main] & (tree.items[self.main] >= FEWEST_ITEMS_RANKED)]
        coverage = self._coverage(self.shares[nodes], tree.items[nodes], self.weight[nodes])
        return self._branches(nodes[coverage.argsort(kind="stable")[:LEAST_COMPLETE_LISTED]])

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
        return self._branches(nodes[(-new[nodes]).argsort(kind="stable")[:DISCOVERIES_LISTED]])

    def nodes(self, root_label: str) -> list[Node]:
        """The largest nodes, and one for the rest of each parent."""
        tree = self.tree
        visible = np.flatnonzero(tree.items >= LEAST_NODE_SHARE * tree.items[0])
        # No child has more items than its parent, and ties go to the earlier node, so every parent is kept too.
        kept = visible[np.argsort(-tree.items[visible], kind="stable")[:NODES_LISTED]].tolist()
        # Each box, and the nodes in which its new categories are expected.
        boxes = [(self._box(node, root_label), np.array([node])) for node in sorted(kept, key=tree.depth)]
        is_kept = np.bincount(kept, minlength=tree.parent.size) > 0
        for node in np.unique(tree.parent[kept[1:]]).tolist():
            children, rest = tree.children(node), self._box(node, root_label)
            drawn, others = children[is_kept[children]], children[~is_kept[children]]
            rest.id, rest.parent, rest.kind, rest.depth = f"{node}-other", rest.id, "other", rest.depth + 1
            rest.label = "Others" if others.size else "Not subdivided"
            rest.items -= int(tree.items[drawn].sum())
            rest.categories -= int(tree.categories[drawn].sum())
            if rest.items:
                boxes.append((rest, others))
        if self.gain and (groups := [(box, members) for box, members in boxes if tree.is_group[members].any()]):
            new = self.gain.estimate * np.array([self.shares[members].sum() for _, members in groups])
            missing = new / (new + [box.categories for box, _ in groups])
            for (box, _), expected, share in zip(groups, plotted(new), plotted(missing), strict=True):
                box.new_categories, box.incompleteness = expected, None if self.coverage is None else share
        return [box for box, _ in boxes]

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

    def _coverage(self, share: Floats | float, items: Floats | float, weight: Floats | float) -> Any:
        """Of the further items that fall in a branch, the share in categories already seen.

        As in Turing's estimate, the missing mass is taken from the rare categories: each gives up in proportion to
        its weight. A branch of singletons is thus known to be far from complete.
        """
        if (whole := self.coverage) is None:
            return None
        n, all_weight = self.tree.items[0], self.weight[0]
        discount = min((1 - whole) * n / all_weight, MOST_DISCOUNT)
        known = whole * (items - discount * weight) / (n - discount * all_weight)
        return known / (known + (1 - whole) * share)

    def _new_categories(self, share: float) -> Interval | None:
        """The share of the whole sample's interval, widened for doubt about which branch each discovery falls in.

        Given the total, a branch's part is beta-binomial, since the shares rest on few categories.
        """
        if (gain := self.gain) is None:
            return None
        band = np.array([[gain.estimate], [gain.lower], [gain.upper]])
        dispersion = (1 - share) * (1 + gain.estimate / self.evidence)
        return count_interval(np.minimum(with_counting_noise(share * band, dispersion, self.level)[:, 0], band[2]))

    def _branches(self, nodes: Integers) -> list[Branch]:
        rows = []
        for node in nodes.tolist():
            path, (n, k, once, weight) = self.tree.path(node), (each[node] for each in self.totals)
            share = float(self.shares[node]) if self.tree.is_group[node] else None
            coverage = None if share is None else self._coverage(share, n, weight)
            rows.append(self._row(path[-1], path, (n, k, once), share, coverage))
        return rows

    def _row(self, label: str, path: list[str], totals: Any, share: float | None, coverage: float | None) -> Branch:
        n, k, singletons = map(int, totals)
        return Branch(
            label=label,
            path=path,
            kind="branch" if path else "other",
            n=n,
            k=k,
            singletons=singletons,
            coverage=coverage,
            new_categories=None if share is None else self._new_categories(share),
            share_of_new=share,
        )

    def _box(self, node: int, root_label: str) -> Node:
        return Node(
            id=str(node),
            parent=str(self.tree.parent[node]) if node else "",
            label=[root_label, *self.tree.path(node)][-1],
            kind="branch",
            depth=self.tree.depth(node),
            items=int(self.tree.items[node]),
            categories=int(self.tree.categories[node]),
            new_categories=None,
            incompleteness=None,
        )
