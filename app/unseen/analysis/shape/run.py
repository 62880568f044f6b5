"""The `shape` part: which model's rank curves come nearest the sample's, and whether the tree's fit at all."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.shape.models import Contender, contenders, contest
from unseen.analysis.shape.result import ModelFit, NullTest, RankRange, Shape
from unseen.analysis.shape.tree import RandomTree, generator
from unseen.data import Sample
from unseen.results import Band, plotted
from unseen.stats.ranks import RankedCounts, divergences
from unseen.stats.rivals import canonical_sigma, fit_lognormal
from unseen.stats.shapiro import shapiro_w
from unseen.stats.table import Floats, FrequencyTable, Integers, NoEstimate
from unseen.stats.tree.null_test import departure

FEW_CATEGORIES = 10


def run_batch(samples: Sequence[Sample], contexts: Sequence[Context]) -> list[Shape]:
    tables = [sample.table for sample in samples]
    trees = RandomTree.for_each([(table.n, table.k) for table in tables], contexts)
    return [_describe(table, tree, tree.context) for table, tree in zip(tables, trees, strict=True)]


def _describe(table: FrequencyTable, tree: RandomTree, context: Context) -> Shape:
    has_shape = table.k not in (1, table.n)
    shape = Shape(q=tree.q, unseen=tree.unseen, shapiro_w=_lognormality(table, context) if has_shape else None)
    if not has_shape:
        context.note("no_shape", one_category=table.k == 1)
    if context.brief:
        return shape

    data, models = RankedCounts.from_table(table), contenders(table, tree, context) if has_shape else {}
    shape.models = {name: _score(table, model) for name, model in models.items()}
    if models:
        if table.k < FEW_CATEGORIES:
            context.note("few_categories", k=table.k)
        shape.best, *shape.close_to = contest(table, models, shape.models, context)
        shape.close = bool(shape.close_to)
        shape.null_test = _null_test(table, tree, context)
    shape.depth, shape.canonical_sigma = tree.depth_law(), canonical_sigma(table.k)
    others = {name: model.curves for name, model in models.items()}
    others.pop("random_tree", None)
    shape.rank_curves, shape.histogram = tree.rank_curves(data, others), tree.histogram(data)
    if shape.histogram:
        edges = np.array(shape.histogram.edges)
        if others.pop("lognormal", None):
            above = fit_lognormal(table).above(edges - 0.5)
            shape.histogram.lognormal = plotted(table.k * (above[:-1] - above[1:]))
        shape.histogram.others = {name: plotted(curves.mean_histogram(edges)) for name, curves in others.items()}
    shape.robustness = tree.robustness()
    return shape


def _lognormality(table: FrequencyTable, context: Context) -> float | None:
    try:
        return shapiro_w(table)
    except NoEstimate as reason:
        context.note("no_shapiro_w", reason=str(reason))
        return None


def _score(table: FrequencyTable, model: Contender) -> ModelFit:
    kl = plotted(divergences(table, model.curves))
    return ModelFit(parameters=model.parameters, median_kl=float(np.median(kl)), kl=kl)


def _null_test(table: FrequencyTable, tree: RandomTree, context: Context) -> NullTest | None:
    if tree.leaves is None or tree.band is None:
        return None
    level, simulations = context.options.level, context.options.realizations
    # Rounded, since 1 - 0.9 falls short of 0.1 in floating point.
    size = round(1 - level, 12)
    if 1 / (simulations + 1) > size:
        context.note("no_null_test", level=level, needed=math.ceil(1 / size) - 1)
        return None
    found = departure(table, tree.leaves, simulations, generator("random_tree", context, 2))
    return NullTest(
        p_value=found.p_value,
        rejected=found.p_value <= size,
        distance=found.distance,
        typical_distance=found.typical_distance,
        outside=outside_band(tree.ranks, RankedCounts.from_table(table).at(tree.ranks)[0], tree.band),
    )


def outside_band(ranks: Integers, counts: Floats, band: Band) -> list[RankRange]:
    """The stretches of `ranks` at which the counts lie above or below the band, as it is drawn."""
    drawn = np.array(plotted(counts))
    sides = (drawn > band.upper).astype(int) - (drawn < band.lower)
    ranges = []
    for side, points in groupby(range(ranks.size), key=lambda point: sides[point]):
        if side:
            stretch = ranks[list(points)].tolist()
            ranges.append(RankRange(first=stretch[0], last=stretch[-1], side="above" if side > 0 else "below"))
    return ranges
