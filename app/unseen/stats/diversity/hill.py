"""Coverage and Hill numbers 0, 1 and 2 at any size, by the estimators of Chao et al. (2014) that iNEXT uses.

Symbols are those of `survey`: T is the effort and U the total; m is the size asked about.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, xlog1py

from unseen.stats.diversity.chao import approach, discovery_rate
from unseen.stats.diversity.coverage import missing_share
from unseen.stats.diversity.linearised import Linearised, concatenate
from unseen.stats.diversity.survey import Survey
from unseen.stats.hypergeometric import log_chance_of_none, mean_log1p
from unseen.stats.table import Floats

# Past this count, differences of logarithms cancel and their series take over.
SERIES_FROM = 1e4
LOG_STEP = 0.25
QUADRATURE_POINTS = np.exp(np.arange(-64, 4, LOG_STEP))


class Expected(NamedTuple):
    """What samples of given sizes are expected to show. `missing` is 1 - coverage."""

    missing: Linearised
    q0: Linearised
    q1: Linearised
    q2: Linearised


def expected(survey: Survey, sizes: Floats) -> Expected:
    """At sizes of 1 or more. Inside the sample, a fractional size lies on the line between its whole neighbours."""
    inside = sizes < survey.effort
    below, above = np.where(inside, np.floor(sizes), sizes), np.where(inside, np.ceil(sizes), sizes)
    knots = np.union1d(below, above)
    rarefied, extrapolated = knots[knots < survey.effort], knots[knots >= survey.effort]
    stretches = [method(survey, m) for method, m in ((_rarefy, rarefied), (_extrapolate, extrapolated)) if m.size]
    curves = [concatenate(list(pieces)) for pieces in zip(*stretches, strict=True)]
    left, right, weight = np.searchsorted(knots, below), np.searchsorted(knots, above), sizes - below
    return Expected(*(x[left] + weight * (x[right] - x[left]) if weight.any() else x[left] for x in curves))


def rarefied_missing(survey: Survey, sizes: Floats) -> Floats:
    """1 - coverage at whole sizes below T: the sum of f_j j/U C(T-j, m) / C(T-1, m)."""
    table = survey.table
    return table.sum(lambda j: j * np.exp(log_chance_of_none(survey.effort - 1, j - 1, sizes[:, None]))) / table.n


def _rarefy(survey: Survey, sizes: Floats) -> Expected:
    """Exact means over subsamples. Each is taken from the view of one find, which leaves j - 1 others in T - 1."""
    others, m = survey.effort - 1, sizes[:, None]

    def terms(j: Floats) -> Floats:
        alone = log_chance_of_none(others, j - 1, m)
        present = -np.expm1(alone + np.log1p(-m / survey.effort))
        return np.stack([j * np.exp(alone), present, j * mean_log1p(others, j - 1, m - 1)])

    sums = survey.sum(terms)
    q1 = survey.total * (sizes / survey.effort) * np.exp(-sums[2] / survey.total)
    return Expected(sums[0] / survey.total, sums[1], q1, _hill2(survey, sizes))


def _extrapolate(survey: Survey, sizes: Floats) -> Expected:
    """Orders 0 and 1 close in on their asymptotes geometrically, at the pace of the last step inside the sample."""
    more = sizes - survey.effort
    missing, q0 = survey.f1 * np.zeros_like(more), survey.k + np.zeros_like(more)
    if float(survey.f0) > 0:
        rate = discovery_rate(survey.f1, survey.f0, survey.effort)
        missing = missing_share(survey.f1, survey.f0, survey.total, survey.effort) * np.exp(-rate * more)
        q0 = survey.k + approach(survey.f0, rate, more)

    gap, last_step = np.expm1(entropy_gap(survey)), -np.expm1(-last_entropy_step(survey))
    growth = approach(gap, np.log1p(last_step / gap), more) if min(float(gap), float(last_step)) > 0 else 0 * more
    return Expected(missing, q0, np.exp(observed_entropy(survey)) * (1 + growth), _hill2(survey, sizes))


def _hill2(survey: Survey, sizes: Floats) -> Linearised:
    """1 / (T / (U m) + (1 - 1/m) Simpson), on both sides of the sample."""
    result: Linearised = 1 / (survey.effort / (survey.total * sizes) + (1 - 1 / sizes) * simpson(survey))
    return result


def simpson(survey: Survey) -> Linearised:
    """The population's sum of squared shares, without bias for items: T/(T-1) times the sum of f_j j (j-1) / U²."""
    pairs = survey.sum(lambda j: j * (j - 1))
    result: Linearised = survey.effort / (survey.effort - 1) * pairs / survey.total / survey.total
    return result


def observed_entropy(survey: Survey) -> Linearised:
    """The sum of -f_j j/U ln(j/U), in nats."""
    effort = survey.effort
    result: Linearised = np.log(survey.total / effort) - survey.sum(lambda j: j * np.log(j / effort)) / survey.total
    return result


def last_entropy_step(survey: Survey) -> Linearised:
    """The rise in entropy from T - 1 to T, in a form that does not cancel.

    It is the sum of f_j j/U (r(j) - r(T)) / (T-1), where r(j) = 1 + (j-1) ln(1 - 1/j).
    """

    def r(j: Floats) -> Floats:
        return np.where(j < SERIES_FROM, 1 + xlog1py(j - 1, -1 / j), (1 + 1 / (3 * j)) / (2 * j))

    at_effort = r(np.array(float(survey.effort)))
    result: Linearised = survey.sum(lambda j: j * (r(j) - at_effort)) / survey.total / (survey.effort - 1)
    return result


def entropy_gap(survey: Survey) -> Linearised:
    """The population's entropy, by Chao, Wang and Jost (2013), less the observed.

    It is the sum of f_j j/U (d(j) - d(T)), where d(j) = ln j - digamma(j), plus f1/U times the sum over s >= 1 of
    exp(-rate s) / (T-1+s) for the unseen. That series can need T terms, so it is taken as an integral.
    """

    def d(j: Floats) -> Floats:
        return np.where(j < SERIES_FROM, np.log(j) - digamma(j), (1 + 1 / (6 * j)) / (2 * j))

    at_effort = d(np.array(float(survey.effort)))
    gap = survey.sum(lambda j: j * (d(j) - at_effort))
    if float(survey.f0) > 0:
        rate = discovery_rate(survey.f1, survey.f0, survey.effort)
        u = QUADRATURE_POINTS / survey.effort
        remaining = -np.expm1(-float(rate) - u)
        integrand = LOG_STEP * u * np.exp(-QUADRATURE_POINTS - float(rate)) / remaining
        gap = gap + survey.f1 * rate.through(integrand.sum(), -(integrand / remaining).sum())
    result: Linearised = gap / survey.total
    return result
