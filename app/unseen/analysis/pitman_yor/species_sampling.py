"""Species sampling in full: the law of new categories, its limit, rare variety, and the priors compared."""

import math
from typing import NamedTuple

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.pitman_yor.result import (
    LargeSampleLimit,
    NewDistribution,
    PriorFit,
    PriorName,
    RareVariety,
    SeenTimes,
    SpeciesSampling,
)
from unseen.results import Interval, plotted
from unseen.stats.gibbs.finite import fit_gnedin, fit_negative_sigma
from unseen.stats.gibbs.limit import LimitLaw, limit, scale
from unseen.stats.gibbs.new_categories import NewLaw
from unseen.stats.gibbs.pitman_yor import GibbsPrior, PitmanYorPrior, fit_dirichlet
from unseen.stats.gibbs.variety import variety
from unseen.stats.good_toulmin import turing
from unseen.stats.table import FrequencyTable

BARS = 120
# A drawn law leaves out no more than this at either end.
TAIL = 1e-6
LISTED_COUNTS = 10


def species_sampling(prior: PitmanYorPrior, asked: list[NewLaw], context: Context) -> SpeciesSampling:
    threshold, large = context.options.rare_threshold, limit(prior)
    priors = _compare_priors(prior, context)
    return SpeciesSampling(
        distributions=[_distribution(prior, law, large) for law in asked],
        limit=_limit(prior, large, context.options.level),
        rare_threshold=threshold,
        rare_variety=[_rare_variety(prior, m, threshold) for m in [0, *(law.additional for law in asked)]],
        priors=priors,
        best_prior=min(priors, key=lambda fitted: fitted.delta_aic).name,
    )


def _distribution(prior: PitmanYorPrior, law: NewLaw, large: LimitLaw) -> NewDistribution:
    lower, upper = law.interval(1 - 2 * TAIL)
    first, outcomes = math.floor(lower), math.ceil(upper) - math.floor(lower) + 1
    # Past 2^53 floats skip whole numbers, and a bar cannot be narrower than that gap.
    width = max(math.ceil(outcomes / BARS), math.ceil(math.ulp(upper)))
    below = float(first - 1) + float(width) * np.arange(math.ceil(outcomes / width) + 1)
    limiting = None
    if large.values.size > 1 and law.additional > 0:
        limiting = plotted(np.diff(large.cdf((below + 0.5) / scale(prior, law.additional))).round(12))
    return NewDistribution(
        additional=law.additional,
        exact=law.exact,
        width=width,
        new_categories=(below[:-1] + (width + 1) / 2).tolist(),
        probability=plotted(np.diff(law.cdf(below))),
        limit_probability=limiting,
    )


def _limit(prior: PitmanYorPrior, large: LimitLaw, level: float) -> LargeSampleLimit:
    least, lower, upper, most = large.quantile([TAIL, (1 - level) / 2, (1 + level) / 2, 1 - TAIL])
    edges = np.linspace(least, most, BARS + 1 if most > least else 1)
    return LargeSampleLimit(
        scale="m^sigma" if prior.sigma else "ln m",
        value=Interval(estimate=large.mean, lower=min(lower, large.mean), upper=max(upper, large.mean)),
        grid=((edges[1:] + edges[:-1]) / 2).tolist(),
        density=plotted(np.diff(large.cdf(edges)) / np.diff(edges)),
    )


def _rare_variety(prior: PitmanYorPrior, m: int, threshold: int) -> RareVariety:
    most = max(threshold, LISTED_COUNTS)
    expected = variety(prior, m, most)
    old, new, probability = (
        float(row[1 : threshold + 1].sum()) for row in (expected.old, expected.new, expected.probability)
    )
    listed = {*range(LISTED_COUNTS), *(round(times) for times in np.geomspace(LISTED_COUNTS, most, 10).tolist())}
    by_count = [
        SeenTimes(
            times=times,
            old=expected.old[times],
            new=expected.new[times],
            probability=expected.probability[times],
            turing=None if m else turing(prior.table, times),
        )
        for times in sorted(listed)
    ]
    return RareVariety(
        additional=m, old=old, new=new, total=old + new, probability=min(probability, 1), by_count=by_count
    )


class FittedPrior(NamedTuple):
    name: PriorName
    prior: GibbsPrior
    parameters: dict[str, float]
    total: Interval | None = None

    @property
    def aic(self) -> float:
        return 2 * (len(self.parameters) - self.prior.support)


def _compare_priors(pitman_yor: PitmanYorPrior, context: Context) -> list[PriorFit]:
    table = pitman_yor.table
    dirichlet = fit_dirichlet(table)
    candidates = [
        FittedPrior("pitman_yor", pitman_yor, {"sigma": pitman_yor.sigma, "theta": pitman_yor.theta}),
        FittedPrior("dirichlet", dirichlet, {"theta": dirichlet.theta}),
        _negative_sigma(table, context),
        _gnedin(table, context),
    ]
    best = max(candidate.prior.support for candidate in candidates)
    lowest = min(candidate.aic for candidate in candidates)
    return [
        PriorFit(
            name=candidate.name,
            parameters=candidate.parameters,
            log_likelihood=candidate.prior.log_likelihood,
            behind_best=best - candidate.prior.support,
            delta_aic=candidate.aic - lowest,
            discovery_probability=candidate.prior.next_is_new,
            total_categories=candidate.total,
        )
        for candidate in candidates
    ]


def _negative_sigma(table: FrequencyTable, context: Context) -> FittedPrior:
    fitted = fit_negative_sigma(table, context.options.level)
    parameters = {"sigma": fitted.prior.sigma, "theta": fitted.prior.theta}
    if fitted.total is None:
        context.note("no_finite_total", least=fitted.lower)
        return FittedPrior("negative_sigma", fitted.prior, parameters)
    total = Interval.of(fitted.total, fitted.lower, fitted.upper)
    return FittedPrior("negative_sigma", fitted.prior, parameters, total)


def _gnedin(table: FrequencyTable, context: Context) -> FittedPrior:
    prior, level = fit_gnedin(table), context.options.level
    shares = np.array([1 - level, 1, 1 + level]) / 2
    lower, median, upper = prior.total_quantiles(shares, np.random.default_rng(context.options.seed))
    return FittedPrior("gnedin", prior, {"gamma": prior.gamma}, Interval.of(median, lower, upper))
