"""Coverage and Hill numbers with their limits: at any size, at any coverage, and for the whole population.

Sizes and coverages lie on the last axis. For a batch they may differ by sample.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import exprel

from unseen.stats.diversity import hill
from unseen.stats.diversity.chao import approach, discovery_rate, missing_share
from unseen.stats.diversity.linearised import nonzero
from unseen.stats.diversity.survey import Survey
from unseen.stats.diversity.tail import Tail
from unseen.stats.intervals import Estimates, log_limits, normal_quantile
from unseen.stats.table import Floats, NoEstimate

# As a multiple of the sample: far enough to stand for the whole population.
ENDLESS_EFFORT = 1e6
# Below this mean, the relative spread of a count no longer describes its tail.
FEWEST_NEW = 0.1


class Profile(NamedTuple):
    sizes: Floats
    coverage: Estimates
    q0: Estimates
    q1: Estimates
    q2: Estimates


def at_sizes(survey: Survey, sizes: ArrayLike, level: float = 0.95) -> Profile:
    """What samples of these sizes (1 or more; items, or sampling units) are expected to show."""
    sizes = _for_each(survey, sizes)
    if not (np.isfinite(sizes) & (sizes >= 1)).all():
        raise ValueError("Sizes must be finite and at least 1.")
    return _with_limits(survey, sizes, hill.expected(survey, sizes), level, fixed_coverage=False)


def at_coverages(survey: Survey, coverages: ArrayLike, level: float = 0.95) -> Profile:
    """What samples of these coverages are expected to show. The limits allow for doubt about the size that takes."""
    sizes = size_for_coverage(survey, coverages)
    here = hill.expected(survey, sizes)
    around = hill.expected(
        survey, np.concatenate([np.maximum(np.ceil(0.99 * sizes) - 1, 1), 1.01 * sizes // 1 + 1], -1)
    )
    missing, *orders = (np.subtract(*np.split(x.value, 2, axis=-1)) for x in around)
    # An error in the coverage moves the size, and each Hill number along its curve. Full coverage is the sample itself.
    fall = np.where((missing > 0) & (sizes > 1) & (here.missing.value > 0), missing, np.inf)
    error = here.missing - here.missing.value
    moved = [value - change / fall * error for value, change in zip(here[1:], orders, strict=True)]
    return _with_limits(survey, sizes, hill.Expected(here.missing, *moved), level, fixed_coverage=True)


def own_coverage(survey: Survey) -> Floats:
    """Chao and Jost's estimate."""
    return np.asarray(1 - missing_share(survey.f1.value, survey.f0.value, survey.total.value, survey.effort))


def size_for_coverage(survey: Survey, coverages: ArrayLike) -> Floats:
    """The size, at least 1 and perhaps fractional, at which a sample is expected to have each coverage."""
    coverages, effort = _for_each(survey, coverages), survey.effort
    if not ((coverages >= 0) & (coverages <= 1)).all():
        raise ValueError("A coverage must be from 0 to 1.")
    target, missing = 1 - coverages, 1 - own_coverage(survey)
    if ((target == 0) & (missing > 0)).any():
        raise NoEstimate("No sample of finite size is expected to reach full coverage.")
    rate = discovery_rate(survey.f1.value, survey.f0.value, effort)
    beyond = effort + np.log(nonzero(missing) / nonzero(target)) / nonzero(rate)

    # Bisect on a log scale, down to the two whole sizes that lie either side.
    low, high = np.ones_like(target), np.where(target > missing, effort, 1)
    at_low, at_high = hill.rarefied_missing(survey, low), missing
    while (wide := (high - low > np.maximum(1, 1e-9 * low)) & (at_low > target)).any():
        middle = np.where(wide, np.clip(np.sqrt(low * high).round(), low + 1, high - 1), low)
        at_middle = hill.rarefied_missing(survey, middle)
        reached = wide & (at_middle <= target)
        low, at_low = np.where(reached, low, middle), np.where(reached, at_low, at_middle)
        high, at_high = np.where(reached, middle, high), np.where(reached, at_middle, at_high)
    share = np.where(at_low > target, (at_low - target) / nonzero(at_low - at_high), 0)
    return np.where(target > missing, low + share * (high - low), beyond)


def asymptotic_q1(survey: Survey, level: float = 0.95) -> Estimates:
    """exp(entropy) of the population."""
    observed = hill.observed_entropy(survey)
    q1 = np.exp(observed + hill.entropy_gap(survey))
    most = np.exp(observed.value + Tail.of(survey).entropy_gain(_for_each(survey, ENDLESS_EFFORT)))
    return log_limits(q1.value, survey.standard_error(q1), normal_quantile(level), most=most)


def asymptotic_q2(survey: Survey, level: float = 0.95) -> Estimates:
    """1 / Simpson concentration of the population. It is infinite where nothing was seen twice."""
    simpson = hill.simpson(survey)
    q2 = 1 / nonzero(simpson)
    limits = log_limits(q2.value, survey.standard_error(q2), normal_quantile(level))
    return Estimates(*np.where(simpson.value > 0, limits, np.inf))


def new_categories(survey: Survey, additional: ArrayLike, level: float = 0.95) -> Estimates:
    """Chao's extrapolation, with limits for the number that m more items or units will really bring."""
    more, f0 = _for_each(survey, additional), survey.f0.value
    z, tail, t = normal_quantile(level), Tail.of(survey), more / survey.effort
    new = approach(f0, discovery_rate(survey.f1.value, f0, survey.effort), more) + 0.0
    most = np.maximum(new, tail.new_categories(t))
    # Poisson errors in f1 and f2, through the elasticities of Chao's curve; then the luck of the draw itself.
    by_rate = 1 - np.exp(-tail.rate * t) / exprel(-tail.rate * t)
    relative_variance = (1 + by_rate) ** 2 / tail.f1 + by_rate**2 / np.maximum(survey.f2.value, 1)
    lower = new * np.exp(-z * np.sqrt(np.log1p(relative_variance + 1 / np.maximum(new, FEWEST_NEW))))
    upper = most * np.exp(z * np.sqrt(np.log1p(relative_variance + 1 / np.maximum(most, FEWEST_NEW))))
    ceiling = np.inf if survey.incidence else more
    return rising(Estimates(*np.minimum([new, np.floor(lower), np.ceil(upper)], ceiling)), more)


def rising(limits: Estimates, sizes: Floats) -> Estimates:
    """For a quantity that rises with size, a limit also holds at every larger size."""
    no_larger = sizes[..., None, :] <= sizes[..., None]
    return Estimates(*(np.where(no_larger, curve[..., None, :], -np.inf).max(axis=-1) for curve in limits))


def _for_each(survey: Survey, values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64) + np.zeros_like(survey.effort)


def _with_limits(survey: Survey, sizes: Floats, values: hill.Expected, level: float, fixed_coverage: bool) -> Profile:
    """Sampling error, laid around the range of the ways in which the sample might go on."""
    z, tail, total = normal_quantile(level), Tail.of(survey), survey.total.value
    missing, q0, q1, q2 = (x.value for x in values)
    missing_error, q0_error, q1_error, q2_error = map(survey.standard_error, values)
    t = np.maximum(sizes - survey.effort, 0) / survey.effort
    uneven_t = tail.effort_for(t) if fixed_coverage else t

    slowdown = np.exp(-tail.rate * tail.progress(uneven_t)) - np.exp(-tail.rate * t)
    most_missing = missing + (0 if fixed_coverage else tail.f1 / total * slowdown)
    # Errors estimated from few singletons are too small when those happen to be fewest. As in Wilson's interval,
    # the limits allow for a few items, and up to one category, that left no trace.
    slack = z * z / (2 * total)
    lower = 1 - most_missing - slack - np.hypot(z * missing_error, slack)
    coverage = Estimates(*np.clip([1 - missing, lower, 1 - missing + z * missing_error], 0, 1))
    most_q0 = np.where(t > 0, np.maximum(q0, survey.k.value + tail.new_categories(uneven_t)), q0)
    most_q0 += sizes / (sizes + survey.effort)

    gains = np.array([tail.even().entropy_gain(t), tail.entropy_gain(uneven_t)])
    even_q1, uneven_q1 = np.where(t > 0, np.exp(hill.observed_entropy(survey).value + gains), q1)
    ceiling = np.inf if survey.incidence or fixed_coverage else sizes
    return Profile(
        sizes,
        coverage,
        log_limits(q0, q0_error, z, most=most_q0, ceiling=ceiling),
        log_limits(q1, q1_error, z, least=even_q1, most=uneven_q1, ceiling=ceiling),
        log_limits(q2, q2_error, z, ceiling=ceiling),
    )
