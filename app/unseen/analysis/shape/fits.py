"""The comparison by likelihood: which models a sample rules out, and whether the likeliest fits at all."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from typing import Literal

import numpy as np

from unseen.analysis.shape.result import Likeliest, LikelihoodFit, ModelName, NullTest, RankRange, Shape
from unseen.analysis.shape.tree import RandomTree, generator
from unseen.results import Band, Interval, plotted
from unseen.stats.intervals import normal_quantile
from unseen.stats.likelihood import ANY_R, GEOMETRIC, LOG_SERIES, POWER_LAW, Counts, Fit, misfit, poisson_lognormal
from unseen.stats.ranks import RankedCounts, divergences
from unseen.stats.rivals import (
    Law,
    NegativeBinomial,
    PoissonLognormal,
    PowerLaw,
    sampler,
)
from unseen.stats.table import Floats, FrequencyTable, Integers, NoEstimate
from unseen.stats.tree.bootstrap import Bootstrap, cut_tree, log_likelihood, p_value
from unseen.stats.tree.realizations import MAX_SIMULATED_LEAVES

BINS_PER_DOUBLING = 3
# A large sample rejects every law. The fit is called bad only if it also misplaces this share of the categories.
BADLY_MISPLACED = 0.02
TWO_PARAMETERS = ("poisson_lognormal", "power_law_cutoff", "negative_binomial")


@dataclass(frozen=True, eq=False)
class Rivals:
    """The six laws, fitted to a table whose counts are all `least` or more."""

    table: FrequencyTable
    least: int

    @cached_property
    def fits(self) -> dict[ModelName, Fit]:
        counts = Counts.condensed(self.table.j, self.table.f[None], self.least, BINS_PER_DOUBLING)
        families = (poisson_lognormal(counts), POWER_LAW, LOG_SERIES, GEOMETRIC, ANY_R)
        lognormal, power_law, log_series, geometric, any_r = (Fit(family, self.table, counts) for family in families)
        # The two sides of r = 0 are one family. On the side without its maximum, the best is the log-series.
        below = any_r.peak[0][0, 0] < 0
        return {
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
                arms = np.hypot(
                    np.log([lower / estimate, upper / estimate]), normal_quantile(level) / self.table.k**0.5
                )
                lower, upper = estimate * np.exp(arms * [-1, 1])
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

    def _named(self, name: ModelName, law: Law) -> dict[str, Floats]:
        """As SciPy's distributions of the same names take them; alpha is Fisher's."""
        match name, law:
            case _, PoissonLognormal(mu, sigma):
                return {"mu": mu, "sigma": sigma}
            case _, PowerLaw(s):
                return {"exponent": s}
            case "power_law_cutoff", NegativeBinomial(r, odds):
                return {"exponent": np.maximum(1 - r, 1), "cutoff": 1 / np.log1p(1 / odds)}
            case "log_series", NegativeBinomial(_, odds):
                return {"p": odds / (1 + odds), "alpha": self.table.k / np.exp(law.log_tail(np.array(self.least)))}
            case "negative_binomial", NegativeBinomial(r, odds):
                return {"r": np.maximum(r, 0), "p": 1 / (1 + odds)}
            case _, NegativeBinomial(_, odds):
                return {"p": 1 / (1 + odds)}
        raise TypeError(law)


def _judged(fits: list[LikelihoodFit], level: float) -> list[LikelihoodFit]:
    """By AIC. A model is ruled out if it trails by z^2, which is 3.84 at 95%.

    Of two fixed laws, the true one trails so far with a chance of about (1 - level) / 2 at the worst. A true tree does
    so often, and is ruled out only if Cox's test also rejects it, with that same chance.
    """
    fits = sorted(fits, key=lambda fit: fit.aic)
    for fit in fits:
        excused = fit.p_value is not None and not _rejects(2 * fit.p_value, level)
        fit.ruled_out = fit.aic - fits[0].aic > normal_quantile(level) ** 2 and not excused
    return fits


def _rejects(p_value: float, level: float) -> bool:
    # Rounded, since 1 - 0.9 falls short of 0.1 in floating point.
    return p_value <= round(1 - level, 12)


def weigh(shape: Shape, rivals: Rivals, tree: RandomTree, drawn: dict[ModelName, RankedCounts], edges: Floats) -> None:
    """Add the comparison by likelihood, of the counts that were recorded in full."""
    context, table = tree.context, rivals.table
    shape.min_count, level = (least := context.min_count), context.options.level
    if least > 1:
        table = FrequencyTable(table.counts[table.counts >= least], table.categories[table.counts >= least])
        rivals, drawn = Rivals(table, least), {}
        if table.k < 2 or table.counts[-1] == least:
            context.note("no_fits", least=least)
            return
    fits = [rivals.described(name, level) for name in rivals.fits]
    with context.noting("no_tree_fit"):
        fit, shape.null_test, trees = _test_tree(table, least, tree)
        fits.append(fit)
    shape.fits = _judged(fits, level)
    if (name := shape.fits[0].model) == "random_tree":
        misplaced, p = misfit(table, trees.at_least, 1)[0], shape.null_test.p_value if shape.null_test else None
        curves = RankedCounts(trees.curves.counts[1:], trees.curves.widths[1:])
    else:
        best = rivals.fits[name]
        misplaced, p = misfit(table, partial(best.law.at_least, least=least), len(best.family.low))
        curves = sampler(best.law, table.k, least)(context.options.realizations, generator(name, context))
    curves = drawn.get(name, curves)
    miss: Literal["bad", "inexact"] = "bad" if misplaced >= BADLY_MISPLACED else "inexact"
    shape.likeliest = Likeliest(
        model=name,
        misplaced=misplaced,
        p_value=p,
        fit="untested" if p is None else miss if _rejects(p, level) else "good",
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
        rejected=_rejects(p_value(distances), level),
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
