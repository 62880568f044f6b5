"""The `shape` part, and the paper's comparison: which of its models come nearest a sample, by KL divergence."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import pairwise

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.shape.fits import Rivals, weigh
from unseen.analysis.shape.result import (
    ModelFit,
    ModelName,
    Shape,
    verdict,
)
from unseen.analysis.shape.tree import RandomTree, generator, simulate
from unseen.data import Sample
from unseen.results import plotted
from unseen.rounding import whole_if_exact
from unseen.stats.ranks import RankedCounts, divergences, log_median
from unseen.stats.rivals import Law, canonical_sigma, fit_lognormal, sampler
from unseen.stats.shapiro import shapiro_w
from unseen.stats.table import Floats, FrequencyTable, NoEstimate
from unseen.stats.tree.biased import BiasedTrees, biased_leaves_for
from unseen.stats.tree.depth import leaves_for
from unseen.stats.tree.growth import UniformTrees
from unseen.stats.tree.realizations import Realizations, Trees, realize
from unseen.stats.tree.splitting import Splitting

FEW_CATEGORIES = 10
# Two models tie if their medians are within this many standard errors: another seed would reverse them 1 time in 20.
TIE_ERRORS = 1.645
# While the verdict is in doubt, the draws are raised to each of these multiples in turn, but not past a total.
MORE_IN_DOUBT, MOST_IN_DOUBT = (2, 3, 5, 7), 1000
# At first a gap is in doubt within about this many errors of the line. That narrows to nothing by the last round.
DOUBT_ERRORS = 3.4
# Those further trees are kept at this tolerance, which is far quicker and gives the same curves (the paper's figure 8).
LOOSE_TOLERANCE = 0.05


@dataclass(frozen=True, eq=False)
class Contender:
    parameters: dict[str, int | float]
    curves: RankedCounts
    # Draws this many further realizations.
    more: Callable[[int, np.random.Generator], RankedCounts]


def run_batch(samples: Sequence[Sample], contexts: Sequence[Context]) -> list[Shape]:
    tables = [sample.table for sample in samples]
    trees = RandomTree.for_each([(table.n, table.k) for table in tables], contexts)
    return list(map(_describe, tables, trees))


def _describe(table: FrequencyTable, tree: RandomTree) -> Shape:
    context, has_shape = tree.context, table.k not in (1, table.n)
    shape = Shape(q=tree.q, unseen=tree.unseen, shapiro_w=None)
    if has_shape:
        with context.noting("no_shapiro_w"):
            shape.shapiro_w = shapiro_w(table)
    else:
        context.note("no_shape", one_category=table.k == 1)
    if context.brief:
        return shape

    data, rivals = RankedCounts.from_table(table), Rivals(table, 1)
    models = _contenders(rivals, tree) if has_shape else {}
    shape.models = {name: _score(table, model) for name, model in models.items()}
    if models:
        if table.k < FEW_CATEGORIES:
            context.note("few_categories", k=table.k)
        shape.best, *shape.close_to = contest(table, models, shape.models, context)
        shape.close = bool(shape.close_to)
    shape.depth, shape.canonical_sigma = tree.depth_law(), canonical_sigma(table.k)
    drawn = {name: model.curves for name, model in models.items()}
    others = drawn.copy()
    others.pop("random_tree", None)
    shape.rank_curves, shape.histogram = tree.rank_curves(data, others), tree.histogram(data)
    if shape.histogram:
        edges = np.array(shape.histogram.edges)
        if others.pop("lognormal", None):
            above = fit_lognormal(table).above(edges - 0.5)
            shape.histogram.lognormal = plotted(table.k * (above[:-1] - above[1:]))
        shape.histogram.others = {name: plotted(each.histograms(edges).mean(axis=0)) for name, each in others.items()}
        if models:
            weigh(shape, rivals, tree, drawn, edges)
    shape.robustness = tree.robustness()
    return shape


def _score(table: FrequencyTable, model: Contender) -> ModelFit:
    kl = plotted(divergences(table, model.curves))
    return ModelFit(parameters=model.parameters, median_kl=float(np.median(kl)), kl=kl)


def _contenders(rivals: Rivals, tree: RandomTree) -> dict[ModelName, Contender]:
    found, table, context = dict[ModelName, Contender](), rivals.table, tree.context
    if tree.kept and tree.leaves:
        found["random_tree"] = _of_trees(UniformTrees(tree.leaves), tree.kept, table, context)
    found.update(_rivals(rivals, context))
    if "variants" in context.options.extras:
        found.update(_variants(table, context))
    return found


def contest(
    table: FrequencyTable, models: dict[ModelName, Contender], fits: dict[ModelName, ModelFit], context: Context
) -> list[ModelName]:
    """The model of lowest median KL, then those that so many realizations cannot tell from the nearest.

    Whether two models tie should depend on the data and not on the seed, so a doubtful gap is measured on more draws.
    """
    running = sorted(fits, key=lambda name: fits[name].median_kl)
    best, count = running[0], context.options.realizations
    kl = {name: np.array(fit.kl) for name, fit in fits.items()}
    streams = {name: generator(name, context, 1) for name in fits}
    totals = sorted({count, *(max(count, min(times * count, MOST_IN_DOUBT)) for times in MORE_IN_DOUBT)})
    for drawn, next_total in pairwise([*totals, totals[-1]]):
        behind = _errors_behind({name: kl[name] for name in running}, count) | {best: -math.inf}
        doubt = DOUBT_ERRORS * (count / drawn - count / totals[-1])
        running = [name for name in running if behind[name] <= TIE_ERRORS + doubt]
        sure = [name for name in running if behind[name] <= TIE_ERRORS - doubt]
        # A negative binomial at its limit shares the log-series' curves, and so its further draws too.
        distinct = {models[name].curves: name for name in running[::-1]}
        if len(distinct) == 1 or verdict(fits, sure) == verdict(fits, running):
            break
        further = {
            curves: divergences(table, models[name].more(next_total - drawn, streams[name]))
            for curves, name in distinct.items()
        }
        kl = {name: np.append(kl[name], further[models[name].curves]) for name in running}
    return [name for name in running if behind[name] <= TIE_ERRORS]


def _errors_behind(kl: dict[ModelName, Floats], realizations: int) -> dict[ModelName, float]:
    """Each median's widest gap to another, in the standard errors that it has in a run of so many realizations."""
    medians, errors = np.array([log_median(each) for each in kl.values()]).T
    gaps = (medians[:, None] - medians) / np.maximum(np.hypot(errors[:, None], errors), 1e-9)
    return dict(zip(kl, (gaps.max(axis=1) * math.sqrt(realizations)).tolist(), strict=True))


def _of_trees(
    trees: Trees, kept: Realizations, table: FrequencyTable, context: Context, **settings: float
) -> Contender:
    def more(count: int, rng: np.random.Generator) -> RankedCounts:
        try:
            return realize(trees, table.n, table.k, count, max(kept.tolerance, LOOSE_TOLERANCE), rng).curves
        except NoEstimate:
            # Trees that fit are so rare that those in hand must do.
            return kept.curves

    size = {} if context.withheld else {"q": whole_if_exact(trees.q)}
    return Contender({**size, "tolerance": kept.tolerance, **settings}, kept.curves, more)


def _rivals(rivals: Rivals, context: Context) -> Iterator[tuple[ModelName, Contender]]:
    k, count = rivals.table.k, context.options.realizations
    with context.noting("model_not_applicable", model="lognormal"):
        lognormal = fit_lognormal(rivals.table)
        more = sampler(lognormal, k)
        yield "lognormal", Contender(asdict(lognormal), more(count, generator("lognormal", context)), more)
    # A negative binomial at its limit is the log-series: with the same draws, chance cannot rank one above the other.
    drawn: dict[Law, Contender] = {}
    for name in ("log_series", "geometric", "negative_binomial"):
        if (law := rivals.fits[name].law) not in drawn:
            more = sampler(law, k)
            drawn[law] = Contender({}, more(count, generator(name, context)), more)
        yield name, replace(drawn[law], parameters=rivals.estimates(name))


def _variants(table: FrequencyTable, context: Context) -> Iterator[tuple[ModelName, Contender]]:
    """The paper's three generalisations, each at its own q."""
    n, k, options = table.n, table.k, context.options

    def uniform(rule: Splitting) -> UniformTrees:
        # Each split adds ways - 1 leaves, and there must be k at least.
        step = rule.ways - 1
        return UniformTrees(1 + step * max(round((leaves_for(n, k, rule) - 1) / step), -((1 - k) // step)), rule)

    def biased(bias: float) -> BiasedTrees:
        return BiasedTrees(max(k, round(biased_leaves_for(n, k, bias))), bias)

    plans: dict[ModelName, tuple[dict[str, int | float], Callable[[], Trees]]] = {
        "beta_tree": ({"beta": options.split_beta}, lambda: uniform(Splitting(beta=options.split_beta))),
        "multiway_tree": ({"ways": options.split_ways}, lambda: uniform(Splitting(ways=options.split_ways))),
        "biased_tree": ({"bias": options.split_bias}, lambda: biased(options.split_bias)),
    }
    for name, (setting, solve) in plans.items():
        with context.noting("model_not_applicable", model=name):
            if kept := simulate(name, trees := solve(), n, k, context):
                yield name, _of_trees(trees, kept, table, context, **setting)
