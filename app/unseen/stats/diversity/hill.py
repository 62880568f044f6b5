"""Coverage and Hill numbers 0, 1 and 2 at any size, by the estimators of Chao et al. (2014) that iNEXT uses.

Symbols are those of `survey`: T is the effort and U the total; m is the size asked about.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, xlog1py

from unseen.stats.diversity.chao import approach, discovery_rate, missing_share
from unseen.stats.diversity.linearised import Linearised, nonzero, where
from unseen.stats.diversity.survey import Survey
from unseen.stats.hypergeometric import log_chance_of_none, mean_log1p
from unseen.stats.rarefaction import chance_found, items_missed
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
    weight = np.where(inside, sizes % 1, 0)
    below = _at_whole_sizes(survey, sizes - weight)
    if not weight.any():
        return below
    above = _at_whole_sizes(survey, np.where(inside, np.ceil(sizes), sizes))
    return Expected(*(left + weight * (right - left) for left, right in zip(below, above, strict=True)))


def rarefied_missing(survey: Survey, sizes: Floats) -> Floats:
    """1 - coverage at whole sizes below T."""
    return survey.plain_sum(partial(items_missed, survey.effort[..., None], sizes[..., None])) / survey.total.value


def rarefied_richness(survey: Survey, sizes: Floats) -> Floats:
    """Order 0 alone, without its gradient, at whole sizes up to T."""
    return survey.plain_sum(partial(chance_found, survey.effort[..., None], sizes[..., None]))


def _at_whole_sizes(survey: Survey, sizes: Floats) -> Expected:
    inside = sizes < survey.effort
    if inside.all():
        return _rarefy(survey, sizes)
    beyond = _extrapolate(survey, np.maximum(sizes, survey.effort))
    # Rarefaction is the dear part, so it is done only for the columns in which some sample needs it.
    needed = inside.reshape(-1, inside.shape[-1]).any(axis=0)
    if not needed.any():
        return beyond
    rarefied, place = _rarefy(survey, np.minimum(sizes, survey.effort - 1)[..., needed]), np.cumsum(needed) - 1
    return Expected(*(where(inside, near[place], far) for near, far in zip(rarefied, beyond, strict=True)))


def _rarefy(survey: Survey, sizes: Floats) -> Expected:
    """Exact means over subsamples. Each is taken from the view of one find, which leaves j - 1 others in T - 1."""
    effort, m = survey.effort[..., None], sizes[..., None]

    def terms(j: Floats) -> Floats:
        alone = log_chance_of_none(effort - 1, j - 1, m)
        present = -np.expm1(alone + np.log1p(-m / effort))
        return np.stack([j * np.exp(alone), present, j * mean_log1p(effort - 1, j - 1, m - 1)])

    sums = survey.sum(terms)
    missing, q0, logs = map(Linearised, sums.value, sums.gradient)
    q1 = survey.total * (sizes / survey.effort) * np.exp(-logs / survey.total)
    return Expected(missing / survey.total, q0, q1, _hill2(survey, sizes))


def _extrapolate(survey: Survey, sizes: Floats) -> Expected:
    """Orders 0 and 1 close in on their asymptotes geometrically, at the pace of the last step inside the sample."""
    more, rate = sizes - survey.effort, discovery_rate(survey.f1, survey.f0, survey.effort)
    missing = missing_share(survey.f1, survey.f0, survey.total, survey.effort) * np.exp(-rate * more)
    q0 = survey.k + approach(where(survey.f0.value > 0, survey.f0, 0.0), rate, more)

    gap, last_step = np.expm1(entropy_gap(survey)), -np.expm1(-last_entropy_step(survey))
    rising = np.minimum(gap.value, last_step.value) > 0
    growth = approach(gap, np.log1p(where(rising, last_step / nonzero(gap), 0.0)), more)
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
    logs = survey.sum(lambda j: j * np.log(j / survey.effort[..., None]))
    result: Linearised = np.log(survey.total / survey.effort) - logs / survey.total
    return result


def last_entropy_step(survey: Survey) -> Linearised:
    """The rise in entropy from T - 1 to T, in a form that does not cancel.

    It is the sum of f_j j/U (r(j) - r(T)) / (T-1), where r(j) = 1 + (j-1) ln(1 - 1/j).
    """

    def r(j: Floats) -> Floats:
        return np.where(j < SERIES_FROM, 1 + xlog1py(j - 1, -1 / j), (1 + 1 / (3 * j)) / (2 * j))

    at_effort = r(survey.effort[..., None])
    result: Linearised = survey.sum(lambda j: j * (r(j) - at_effort)) / survey.total / (survey.effort - 1)
    return result


def entropy_gap(survey: Survey) -> Linearised:
    """The population's entropy, by Chao, Wang and Jost (2013), less the observed.

    It is the sum of f_j j/U (d(j) - d(T)), where d(j) = ln j - digamma(j), plus f1/U times the sum over s >= 1 of
    exp(-rate s) / (T-1+s) for the unseen. That series can need T terms, so it is taken as an integral.
    """

    def d(j: Floats) -> Floats:
        return np.where(j < SERIES_FROM, np.log(j) - digamma(j), (1 + 1 / (6 * j)) / (2 * j))

    at_effort = d(survey.effort[..., None])
    seen = survey.sum(lambda j: j * (d(j) - at_effort))
    rate, u = discovery_rate(survey.f1, survey.f0, survey.effort), QUADRATURE_POINTS / survey.effort
    remaining = -np.expm1(-rate.value - u)
    integrand = (survey.f0.value > 0) * LOG_STEP * u * np.exp(-QUADRATURE_POINTS - rate.value) / remaining
    slope = -(integrand / remaining).sum(axis=-1, keepdims=True)
    series = integrand.sum(axis=-1, keepdims=True) + slope * (rate - rate.value)
    result: Linearised = (seen + survey.f1 * series) / survey.total
    return result
