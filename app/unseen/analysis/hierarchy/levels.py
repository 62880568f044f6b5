"""The sample at each level: every path cut to that depth."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.forecast.headline import Headline
from unseen.analysis.hierarchy.doubling import Doubling, doubling, fit_quietly
from unseen.analysis.hierarchy.result import Level
from unseen.analysis.hierarchy.tree import Flags, Lineages, Tree
from unseen.data import Sample
from unseen.stats.table import FrequencyTable, Integers


def levels(
    tree: Tree, lineages: Lineages, fitted: Headline | None, whole: Doubling | None, context: Context
) -> list[Level]:
    """Worked from the sample upwards, so that each forecast can be held within the one below."""
    found: list[Level] = []
    doubled, finer = whole, tree.home.size
    names = dict(enumerate(lineages.level_names[len(tree.root) :], start=1))
    for depth, group_of, named in _cuts(tree):
        counts = np.bincount(group_of, tree.counts).astype(np.int64)
        table = FrequencyTable.from_counts(counts)
        if fitted and doubled and table.k < finer:
            doubled = _forecast(table, group_of, lineages, fitted, context).within(doubled)
        finer = table.k
        found.append(
            Level(
                depth=depth,
                name=names.get(depth, f"Level {depth}") if depth <= tree.height else context.categories,
                n=table.n,
                k=table.k,
                singletons=table.seen(1),
                coverage=doubled.coverage if doubled else None,
                new_categories=doubled.interval if doubled else None,
                unresolved_items=int(tree.counts[~named].sum()),
                unresolved_categories=int(np.count_nonzero(np.bincount(group_of[~named]))),
            )
        )
    return found[::-1]


def _cuts(tree: Tree) -> Iterator[tuple[int, Integers, Flags]]:
    """Deepest first: the depth, each category's group there, and whether that group has a name at that depth."""
    if tree.paths_repeat:
        yield tree.height + 1, np.arange(tree.home.size), np.ones(tree.home.size, dtype=bool)
    has_name, group_of = (tree.names != "").to_numpy(), tree.home
    for depth in range(tree.height, 0, -1):
        reaches = tree.depth[group_of] == depth
        yield depth, group_of, reaches & has_name[group_of]
        group_of = np.where(reaches, tree.parent[group_of], group_of)


def _forecast(
    table: FrequencyTable, group_of: Integers, lineages: Lineages, fitted: Headline, context: Context
) -> Doubling:
    """A level shares the sample's cut-off: a few large phyla have no singletons, yet nothing was filtered."""
    options = context.options.model_copy(update={"min_count": fitted.cutoff.min_count})
    timeline = None
    if lineages.timeline is not None and fitted.log and fitted.log.matters:
        groups = np.unique(group_of, return_inverse=True)[1]
        timeline = replace(lineages.timeline, category=groups[lineages.timeline.category])
    return doubling(fit_quietly(Sample("", table, timeline), replace(context, options=options)))
