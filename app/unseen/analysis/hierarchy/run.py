"""The `hierarchy` part: results by level and by branch, of the only sample or of the pool."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.forecast import run as forecast_part
from unseen.analysis.forecast.result import Forecast
from unseen.analysis.hierarchy.branches import Branching
from unseen.analysis.hierarchy.result import Hierarchy, HierarchyLevel
from unseen.analysis.hierarchy.tree import Indices, PathTree, hierarchy_of
from unseen.analysis.options import Questions
from unseen.data import CountTable, Sample
from unseen.results import Interval
from unseen.stats.table import Flags, FrequencyTable
from unseen.stats.timeline import Timeline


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
    branching = Branching(tree, levels[-1].new_categories, levels[-1].coverage, context.options.level)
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
            gain = _at_most(own.predictions[0].new_categories, gain)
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


def _at_most(gain: Interval, finer: Interval) -> Interval:
    """A new genus brings a new species, so no level can gain more than the one below it."""
    return Interval(**{end: min(value, getattr(finer, end)) for end, value in gain})
