"""The `shape` part: which models are plausible, whether the likeliest fits at all, and the paper's verdict."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import Literal

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.shape.fits import Rivals, judged, rejects
from unseen.analysis.shape.models import Contender, contenders, contest
from unseen.analysis.shape.result import Likeliest, LikelihoodFit, ModelFit, ModelName, NullTest, RankRange, Shape
from unseen.analysis.shape.tree import RandomTree, generator
from unseen.data import Sample
from unseen.results import Band, Interval, plotted
from unseen.stats.likelihood import misfit
from unseen.stats.ranks import RankedCounts, divergences
from unseen.stats.rivals import canonical_sigma, fit_lognormal, sampler
from unseen.stats.shapiro import shapiro_w
from unseen.stats.table import Floats, FrequencyTable, Integers, NoEstimate
from unseen.stats.tree.bootstrap import Bootstrap, cut_tree, log_likelihood, p_value
from unseen.stats.tree.realizations import MAX_SIMULATED_LEAVES

FEW_CATEGORIES = 10
# A large sample rejects every law. The fit is called bad only if it also misplaces this share of the categories.
BADLY_MISPLACED = 0.02


def run_batch(samples: Sequence[Sample], contexts: Sequence[Context]) -> list[Shape]:
    tables = [sample.table for sample in samples]
    trees = RandomTree.for_each([(table.n, table.k) for table in tables], contexts)
    return [_describe(table, tree, tree.context) for table, tree in zip(tables, trees, strict=True)]


def _describe(table: FrequencyTable, tree: RandomTree, context: Context) -> Shape:
    has_shape = table.k not in (1, table.n)
    shape = Shape(q=tree.q, unseen=tree.unseen, shapiro_w=None)
    if has_shape:
        with context.noting("no_shapiro_w"):
            shape.shapiro_w = shapiro_w(table)
    else:
        context.note("no_shape", one_category=table.k == 1)
    if context.brief:
        return shape

    data, rivals = RankedCounts.from_table(table), Rivals(table, 1)
    models = contenders(rivals, tree, context) if has_shape else {}
    shape.models = {name: _score(table, model) for name, model in models.items()}
    if models:
        if table.k < FEW_CATEGORIES:
            context.note("few_categories", k=table.k)
        shape.best, *shape.close_to = contest(table, models, shape.models, context)
        shape.close = bool(shape.close_to)
    shape.depth, shape.canonical_sigma = tree.depth_law(), canonical_sigma(table.k)
    others = {name: model.curves for name, model in models.items()}
    others.pop("random_tree", None)
    shape.rank_curves, shape.histogram = tree.rank_curves(data, others), tree.histogram(data)
    if shape.histogram:
        edges = np.array(shape.histogram.edges)
        if others.pop("lognormal", None):
            above = fit_lognormal(table).above(edges - 0.5)
            shape.histogram.lognormal = plotted(table.k * (above[:-1] - above[1:]))
        shape.histogram.others = {name: plotted(each.histograms(edges).mean(axis=0)) for name, each in others.items()}
        if models:
            _weigh(shape, rivals, tree, models, edges)
    shape.robustness = tree.robustness()
    return shape


def _score(table: FrequencyTable, model: Contender) -> ModelFit:
    kl = plotted(divergences(table, model.curves))
    return ModelFit(parameters=model.parameters, median_kl=float(np.median(kl)), kl=kl)


def _weigh(shape: Shape, rivals: Rivals, tree: RandomTree, models: dict[ModelName, Contender], edges: Floats) -> None:
    """Add the comparison by likelihood, of the counts that were recorded in full."""
    context, table = tree.context, rivals.table
    shape.min_count, level = (least := context.min_count), context.options.level
    if least > 1:
        table = FrequencyTable(table.counts[table.counts >= least], table.categories[table.counts >= least])
        rivals, models = Rivals(table, least), {}
        if table.k < 2 or table.counts[-1] == least:
            context.note("no_fits", least=least)
            return
    fits = [rivals.described(name, level) for name in rivals.fits]
    with context.noting("no_tree_fit"):
        fit, shape.null_test, trees = _test_tree(table, least, tree)
        fits.append(fit)
    shape.fits = judged(fits, level)
    if (name := shape.fits[0].model) == "random_tree":
        misplaced, p = misfit(table, trees.at_least, 1)[0], shape.null_test.p_value if shape.null_test else None
        curves = RankedCounts(trees.curves.counts[1:], trees.curves.widths[1:])
    else:
        best = rivals.fits[name]
        misplaced, p = misfit(table, partial(best.law.at_least, least=least), len(best.family.low))
        curves = sampler(best.law, table.k, least)(context.options.realizations, generator(name, context))
    curves = models[name].curves if name in models else curves
    miss: Literal["bad", "inexact"] = "bad" if misplaced >= BADLY_MISPLACED else "inexact"
    shape.likeliest = Likeliest(
        model=name,
        misplaced=misplaced,
        p_value=p,
        fit="untested" if p is None else miss if rejects(p, level) else "good",
        counts=plotted(np.median(curves.at(tree.ranks[tree.ranks <= table.k]), axis=0)),
        histogram=plotted(curves.histograms(edges).mean(axis=0)),
        kl=plotted(divergences(table, curves)),
    )


def _test_tree(table: FrequencyTable, least: int, tree: RandomTree) -> tuple[LikelihoodFit, NullTest, Bootstrap]:
    context, level = tree.context, tree.context.options.level
    q, n = (tree.leaves or 0, table.n) if least == 1 else cut_tree(table, least)
    if not 1 < q <= MAX_SIMULATED_LEAVES:
        raise NoEstimate("Its size is beyond what can be simulated.")
    # With fewer simulations, no p-value could be small enough to reject.
    simulations = max(context.options.realizations, math.ceil(round(2 / (1 - level), 9)) - 1)
    trees = Bootstrap.of(table, least, q, n, simulations, generator("random_tree", context, 2))
    distances, support = trees.distances(), log_likelihood(table, least, q, n)
    fit = LikelihoodFit(
        model="random_tree",
        parameters={} if tree.q is None or least > 1 else {"q": Interval.of(tree.q, None, None)},
        log_likelihood=support,
        # Under a cut-off, the number of items is estimated as well.
        aic=2 * (1 + (least > 1) - support),
        p_value=p_value(trees.deficits()),
    )
    counts = RankedCounts.from_table(table).at(tree.ranks)[0]
    test = NullTest(
        p_value=p_value(distances),
        rejected=rejects(p_value(distances), level),
        distance=float(distances[0]),
        typical_distance=float(np.median(distances[1:])),
        outside=outside_band(tree.ranks, counts, tree.band) if tree.band and least == 1 else [],
    )
    return fit, test, trees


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
