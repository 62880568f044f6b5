"""The `shape` part: which models come nearest a sample by KL divergence, as in the paper, and which are likeliest."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any, Literal, NamedTuple

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.shape.result import (
    Likeliest,
    LikelihoodFit,
    ModelFit,
    ModelName,
    NullTest,
    RankRange,
    Shape,
    verdict,
)
from unseen.analysis.shape.tree import RandomTree, generator, simulate
from unseen.data import Sample
from unseen.results import Band, Interval, plotted
from unseen.rounding import whole_if_exact
from unseen.stats.intervals import normal_quantile
from unseen.stats.likelihood import ANY_R, GEOMETRIC, LOG_SERIES, POWER_LAW, Counts, Fit, misfit, poisson_lognormal
from unseen.stats.ranks import RankedCounts, divergences, errors_behind
from unseen.stats.rivals import Law, Lognormal, canonical_sigma, fit_lognormal, sampler, shapiro_w
from unseen.stats.table import Floats, FrequencyTable, NoEstimate
from unseen.stats.tree.bootstrap import Bootstrap, cut_tree, log_likelihood, p_value
from unseen.stats.tree.depth import Splitting, leaves_for
from unseen.stats.tree.realizations import (
    MAX_SIMULATED_LEAVES,
    BiasedTrees,
    Realizations,
    Trees,
    UniformTrees,
    biased_leaves_for,
    realize,
)

FEW_CATEGORIES = 10
# Two models tie if their medians are within this many standard errors: another seed would reverse them 1 time in 20.
TIE_ERRORS = 1.645
# While the verdict is in doubt, the draws are raised to each of these multiples in turn, but not past a total.
MORE_IN_DOUBT, MOST_IN_DOUBT = (2, 3, 5, 7), 1000
# At first a gap is in doubt within about this many errors of the line. That narrows to nothing by the last round.
DOUBT_ERRORS = 3.4
# Those further trees are kept at this tolerance, which is far quicker and gives the same curves (the paper's figure 8).
LOOSE_TOLERANCE = 0.05
BINS_PER_DOUBLING = 3
# A large sample rejects every law. The fit is called bad only if it also misplaces this share of the categories.
BADLY_MISPLACED = 0.02
TWO_PARAMETERS = ("poisson_lognormal", "power_law_cutoff", "negative_binomial")


class Contender(NamedTuple):
    parameters: dict[str, int | float]
    curves: RankedCounts
    # Draws this many further realizations.
    more: Callable[[int, np.random.Generator], RankedCounts]


class Rivals:
    """The six laws, fitted to a table whose counts are all `least` or more."""

    def __init__(self, table: FrequencyTable, least: int) -> None:
        self.table, self.least = table, least
        counts = Counts.condensed(table.j, table.f[None], least, BINS_PER_DOUBLING)
        families = (poisson_lognormal(counts), POWER_LAW, LOG_SERIES, GEOMETRIC, ANY_R)
        lognormal, power_law, log_series, geometric, any_r = (Fit(family, table, counts) for family in families)
        # The two sides of r = 0 are one family. On the side without its maximum, the best is the log-series.
        below = any_r.point[0] < 0
        self.fits: dict[ModelName, Fit] = {
            "log_series": log_series,
            "geometric": geometric,
            "negative_binomial": log_series if below else any_r,
            "poisson_lognormal": lognormal,
            "power_law": power_law,
            "power_law_cutoff": any_r if below else log_series,
        }

    def estimates(self, name: ModelName) -> dict[str, float]:
        return {key: value.item() for key, value in self._named(name, self.fits[name].law).items()}

    def described(self, name: ModelName, level: float) -> LikelihoodFit:
        fit, parameters = self.fits[name], {}
        points = fit.contour(level)
        # A limit is open if it is still moving where the search for it ends.
        further = points + (points >= fit.family.high)
        edge, beyond = (self._named(name, fit.family.law(*each.T)) for each in (points, further))
        for key, estimate in self.estimates(name).items():
            lower, upper = min(estimate, edge[key].min()), max(estimate, edge[key].max())
            if key == "alpha":
                # It grows with k, whose Poisson error the likelihood of the counts leaves out.
                arms, luck = np.log([lower / estimate, upper / estimate]), normal_quantile(level) / self.table.k**0.5
                lower, upper = estimate * np.exp(np.hypot(arms, luck) * [-1, 1])
            slack = (upper - lower) / 100
            known = slack > 0 and beyond[key].min() > lower - slack, slack > 0 and beyond[key].max() < upper + slack
            parameters[key] = Interval.of(estimate, lower if known[0] else None, upper if known[1] else None)
        return LikelihoodFit(
            model=name,
            parameters=parameters,
            log_likelihood=fit.log_likelihood,
            aic=2 * (1 + (name in TWO_PARAMETERS) - fit.log_likelihood),
            same_as="log_series" if name != "log_series" and fit is self.fits["log_series"] else None,
        )

    def _named(self, name: ModelName, law: Any) -> dict[str, Floats]:
        """As SciPy's distributions of the same names take them; alpha is Fisher's."""
        match name:
            case "poisson_lognormal":
                return {"mu": law.mu, "sigma": law.sigma}
            case "power_law":
                return {"exponent": law.s}
            case "power_law_cutoff":
                return {"exponent": np.maximum(1 - law.r, 1), "cutoff": 1 / np.log1p(1 / law.odds)}
            case "log_series":
                alpha = self.table.k / np.exp(law.log_tail(np.array(self.least)))
                return {"p": law.odds / (1 + law.odds), "alpha": alpha}
            case "negative_binomial":
                return {"r": np.maximum(law.r, 0), "p": 1 / (1 + law.odds)}
        return {"p": 1 / (1 + law.odds)}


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

    data = RankedCounts.from_table(table)
    shape.depth, shape.canonical_sigma = tree.depth_law(), canonical_sigma(table.k)
    shape.rank_curves, shape.histogram = tree.rank_curves(data), tree.histogram(data)
    if has_shape:
        _compare(shape, table, tree)
    shape.robustness = tree.robustness()
    return shape


def _compare(shape: Shape, table: FrequencyTable, tree: RandomTree) -> None:
    """Add each model's divergences and mean curves, and both verdicts."""
    assert shape.rank_curves and shape.histogram
    ranks, edges = np.array(shape.rank_curves.ranks), np.array(shape.histogram.edges)
    context, rivals = tree.context, Rivals(table, 1)
    models = dict(_contenders(rivals, tree))
    for name, (parameters, curves, _) in models.items():
        kl = plotted(divergences(table, curves))
        shape.models[name] = ModelFit(parameters=parameters, median_kl=float(np.median(kl)), kl=kl)
        if name != "random_tree":
            shape.rank_curves.models[name] = plotted(curves.at(ranks).mean(axis=0))
        if name == "lognormal":
            above = Lognormal(**parameters).above(edges - 0.5)
            shape.histogram.lognormal = plotted(table.k * (above[:-1] - above[1:]))
        elif name != "random_tree":
            shape.histogram.others[name] = plotted(curves.histograms(edges).mean(axis=0))
    if table.k < FEW_CATEGORIES:
        context.note("few_categories", k=table.k)
    shape.best, *shape.close_to = contest(table, models, shape.models, context)
    shape.close = bool(shape.close_to)
    _weigh(shape, rivals, tree, {name: model.curves for name, model in models.items()})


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
        behind = dict(zip(kl, errors_behind(kl.values(), count), strict=True)) | {best: -math.inf}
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


def _contenders(rivals: Rivals, tree: RandomTree) -> Iterator[tuple[ModelName, Contender]]:
    table, context, options = rivals.table, tree.context, tree.context.options
    if tree.kept:
        yield "random_tree", _of_trees(tree.kept, table, context)
    with context.noting("model_not_applicable", model="lognormal"):
        lognormal = fit_lognormal(table)
        more, rng = sampler(lognormal, table.k), generator("lognormal", context)
        yield "lognormal", Contender(lognormal._asdict(), more(options.realizations, rng), more)
    # A negative binomial at its limit is the log-series: with the same draws, chance cannot rank one above the other.
    drawn: dict[Law, Contender] = {}
    for name in ("log_series", "geometric", "negative_binomial"):
        if (law := rivals.fits[name].law) not in drawn:
            more = sampler(law, table.k)
            drawn[law] = Contender({}, more(options.realizations, generator(name, context)), more)
        yield name, drawn[law]._replace(parameters=rivals.estimates(name))
    variants: dict[ModelName, dict[str, float]] = {
        "beta_tree": {"beta": options.split_beta},
        "multiway_tree": {"ways": options.split_ways},
        "biased_tree": {"bias": options.split_bias},
    }
    for variant, setting in variants.items() if "variants" in options.extras else ():
        with context.noting("model_not_applicable", model=variant):
            if kept := simulate(variant, _variant(table.n, table.k, **setting), table.n, table.k, context):
                yield variant, _of_trees(kept, table, context, **setting)


def _of_trees(kept: Realizations, table: FrequencyTable, context: Context, **settings: float) -> Contender:
    def more(count: int, rng: np.random.Generator) -> RankedCounts:
        try:
            return realize(kept.trees, table.n, table.k, count, max(kept.tolerance, LOOSE_TOLERANCE), rng).curves
        except NoEstimate:
            # Trees that fit are so rare that those in hand must do.
            return kept.curves

    size = {} if context.withheld else {"q": whole_if_exact(kept.trees.q)}
    return Contender({**size, "tolerance": kept.tolerance, **settings}, kept.curves, more)


def _variant(n: int, k: int, ways: float = 2, beta: float | None = None, bias: float | None = None) -> Trees:
    """One of the paper's three generalisations, at its own q."""
    if bias is not None:
        return BiasedTrees(max(k, round(biased_leaves_for(n, k, bias))), bias)
    # Each split adds ways - 1 leaves, and there must be k at least.
    rule, step = Splitting(int(ways), beta), int(ways) - 1
    return UniformTrees(1 + step * max(round((leaves_for(n, k, rule) - 1) / step), -((1 - k) // step)), rule)


def _rejects(p_value: float, level: float) -> bool:
    # Rounded, since 1 - 0.9 falls short of 0.1 in floating point.
    return p_value <= round(1 - level, 12)


def _weigh(shape: Shape, rivals: Rivals, tree: RandomTree, drawn: dict[ModelName, RankedCounts]) -> None:
    """Add the comparison by likelihood, of the counts that were recorded in full."""
    assert shape.rank_curves and shape.histogram
    context, table, ranks = tree.context, rivals.table, np.array(shape.rank_curves.ranks)
    shape.min_count, level = (least := context.min_count), context.options.level
    if least > 1:
        table = FrequencyTable(table.counts[table.counts >= least], table.categories[table.counts >= least])
        if table.k < 2 or table.counts[-1] == least:
            context.note("no_fits", least=least)
            return
        rivals, drawn = Rivals(table, least), {}
    shape.fits = [rivals.described(name, level) for name in rivals.fits]
    with context.noting("no_tree_fit"):
        trees = _test_tree(shape, table, tree)
    # A model is ruled out if its AIC trails by z^2, which is 3.84 at 95%. Of two fixed laws, the true one trails so far
    # with a chance of about (1 - level) / 2 at the worst. A true tree does so often, and is ruled out only if Cox's
    # test also rejects it, with that same chance.
    shape.fits.sort(key=lambda fit: fit.aic)
    for fit in shape.fits:
        excused = fit.p_value is not None and not _rejects(2 * fit.p_value, level)
        fit.ruled_out = fit.aic - shape.fits[0].aic > normal_quantile(level) ** 2 and not excused
    if (name := shape.fits[0].model) == "random_tree":
        misplaced, p = misfit(table, trees.at_least, 1)[0], shape.null_test.p_value if shape.null_test else None
        curves = drawn.get(name) or RankedCounts(trees.curves.counts[1:], trees.curves.widths[1:])
    else:
        best, rng = rivals.fits[name], generator(name, context)
        misplaced, p = misfit(table, partial(best.law.at_least, least=least), best.point.size)
        curves = drawn.get(name) or sampler(best.law, table.k, least)(context.options.realizations, rng)
    miss: Literal["bad", "inexact"] = "bad" if misplaced >= BADLY_MISPLACED else "inexact"
    shape.likeliest = Likeliest(
        model=name,
        misplaced=misplaced,
        p_value=p,
        fit="untested" if p is None else miss if _rejects(p, level) else "good",
        counts=plotted(np.median(curves.at(ranks[ranks <= table.k]), axis=0)),
        histogram=plotted(curves.histograms(np.array(shape.histogram.edges)).mean(axis=0)),
        kl=plotted(divergences(table, curves)),
    )


def _test_tree(shape: Shape, table: FrequencyTable, tree: RandomTree) -> Bootstrap:
    """Add the tree's fit, and its test."""
    context, least, level = tree.context, shape.min_count, tree.context.options.level
    q, n = (tree.leaves or 0, table.n) if least == 1 else cut_tree(table, least)
    if not 1 < q <= MAX_SIMULATED_LEAVES:
        raise NoEstimate("Its size is beyond what can be simulated.")
    # With fewer simulations, no p-value could be small enough to reject.
    simulations = max(context.options.realizations, math.ceil(round(2 / (1 - level), 9)) - 1)
    trees = Bootstrap(table, least, q, n, simulations, generator("random_tree", context, 2))
    distances, support = trees.distances(), log_likelihood(table, least, q, n)
    fit = LikelihoodFit(
        model="random_tree",
        parameters={} if tree.q is None or least > 1 else {"q": Interval.of(tree.q, None, None)},
        log_likelihood=support,
        # Under a cut-off, the number of items is estimated as well.
        aic=2 * (1 + (least > 1) - support),
        p_value=p_value(trees.deficits()),
    )
    shape.fits.append(fit)
    drawn = shape.rank_curves if least == 1 else None
    shape.null_test = NullTest(
        p_value=p_value(distances),
        rejected=_rejects(p_value(distances), level),
        distance=float(distances[0]),
        typical_distance=float(np.median(distances[1:])),
        outside=outside_band(drawn.ranks, drawn.data, drawn.tree) if drawn and drawn.data and drawn.tree else [],
    )
    return trees


def outside_band(ranks: list[int], counts: list[int], band: Band) -> list[RankRange]:
    """The stretches of `ranks` at which the counts lie above or below the band, as it is drawn."""
    drawn = np.array(plotted(counts))
    sides = (drawn > band.upper).astype(int) - (drawn < band.lower)
    runs = [(side, [rank for _, rank in run]) for side, run in groupby(zip(sides, ranks, strict=True), itemgetter(0))]
    return [RankRange(first=run[0], last=run[-1], side="above" if side > 0 else "below") for side, run in runs if side]
