"""The four Gibbs-type priors, each at its best fit, compared by likelihood."""

from typing import NamedTuple

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.pitman_yor.result import PriorFit, PriorName
from unseen.analysis.rounding import about
from unseen.results import Interval
from unseen.stats.gibbs.finite import fit_gnedin, fit_negative_sigma
from unseen.stats.gibbs.pitman_yor import PitmanYorPrior, fit_dirichlet
from unseen.stats.gibbs.prior import GibbsPrior
from unseen.stats.table import FrequencyTable


class Candidate(NamedTuple):
    name: PriorName
    prior: GibbsPrior
    parameters: dict[str, float]
    total: Interval | None = None

    @property
    def aic(self) -> float:
        return 2 * (len(self.parameters) - self.prior.support)


def compare_priors(pitman_yor: PitmanYorPrior, context: Context) -> list[PriorFit]:
    table = pitman_yor.table
    dirichlet = fit_dirichlet(table)
    candidates = [
        Candidate("pitman_yor", pitman_yor, {"sigma": pitman_yor.sigma, "theta": pitman_yor.theta}),
        Candidate("dirichlet", dirichlet, {"theta": dirichlet.theta}),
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


def _negative_sigma(table: FrequencyTable, context: Context) -> Candidate:
    fitted = fit_negative_sigma(table, context.options.level)
    parameters = {"sigma": fitted.prior.sigma, "theta": fitted.prior.theta}
    if fitted.total is None:
        context.note(
            "no_finite_total",
            f"With negative sigma, the more {context.categories} there are in all the better the fit, so that prior"
            f" becomes the Dirichlet process and gives no total. It needs at least {about(fitted.lower)}.",
        )
        return Candidate("negative_sigma", fitted.prior, parameters)
    total = Interval.of(fitted.total, fitted.lower, fitted.upper)
    return Candidate("negative_sigma", fitted.prior, parameters, total)


def _gnedin(table: FrequencyTable, context: Context) -> Candidate:
    prior, level = fit_gnedin(table), context.options.level
    shares = np.array([1 - level, 1, 1 + level]) / 2
    lower, median, upper = prior.total_quantiles(shares, np.random.default_rng(context.options.seed))
    return Candidate("gnedin", prior, {"gamma": prior.gamma}, Interval.of(median, lower, upper))
