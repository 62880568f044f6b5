"""Coverage and Hill numbers with their limits: at any size, at any coverage, and for the whole population."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import exprel

from unseen.stats.diversity import hill
from unseen.stats.diversity.chao import chao_new_categories, discovery_rate
from unseen.stats.diversity.coverage import missing_share
from unseen.stats.diversity.linearised import concatenate
from unseen.stats.diversity.survey import Survey
from unseen.stats.diversity.tail import Tail
from unseen.stats.intervals import Estimates, log_limits, never_falling, normal_quantile
from unseen.stats.table import Floats, NoEstimate

SEARCH_POINTS = 12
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
    sizes = np.atleast_1d(np.asarray(sizes, dtype=np.float64))
    if not (np.isfinite(sizes) & (sizes >= 1)).all():
        raise ValueError("Sizes must be finite and at least 1.")
    return _with_limits(survey, sizes, hill.expected(survey, sizes), level, fixed_coverage=False)


def at_coverages(survey: Survey, coverages: ArrayLike, level: float = 0.95) -> Profile:
    """What samples of these coverages are expected to show. The limits allow for doubt about the size that takes."""
    sizes = np.array([size_for_coverage(survey, float(coverage)) for coverage in np.atleast_1d(coverages)])
    step = np.maximum(0.5, sizes / 100)
    around = hill.expected(survey, np.concatenate([sizes, np.maximum(sizes - step, 1), sizes + step]))
    here, before, after = (
        hill.Expected(*(x[part] for x in around)) for part in np.arange(3 * sizes.size).reshape(3, -1)
    )
    # An error in the coverage moves the size, and each Hill number along its curve. Full coverage is the sample itself.
    fall = before.missing.value - after.missing.value
    fall = np.where((fall > 0) & (sizes > 1) & (here.missing.value > 0), fall, np.inf)
    error = here.missing - here.missing.value
    moved = [here[q] + (after[q].value - before[q].value) / fall * error for q in (1, 2, 3)]
    return _with_limits(survey, sizes, hill.Expected(here.missing, *moved), level, fixed_coverage=True)


def size_for_coverage(survey: Survey, coverage: float) -> float:
    """The size, at least 1 and perhaps fractional, at which a sample is expected to have this coverage."""
    if not 0 <= coverage <= 1:
        raise ValueError("A coverage must be from 0 to 1.")
    f1, f0, effort, target = float(survey.f1), float(survey.f0), survey.effort, 1 - coverage
    missing = missing_share(f1, f0, float(survey.total), effort) if f0 else 0.0
    if target == missing:
        return float(effort)
    if target == 0:
        raise NoEstimate("No sample of finite size is expected to reach full coverage.")
    if target < missing:
        return effort + float(np.log(missing / target) / discovery_rate(f1, f0, effort))

    sizes, shares = np.array([1.0, effort]), np.append(hill.rarefied_missing(survey, np.ones(1)), missing)
    if shares[0] <= target:
        return 1.0
    while sizes[1] - sizes[0] > max(1, 1e-9 * sizes[0]):
        between = np.unique(np.geomspace(sizes[0], sizes[1], SEARCH_POINTS).round().clip(sizes[0] + 1, sizes[1] - 1))
        sizes, shares = np.insert(sizes, 1, between), np.insert(shares, 1, hill.rarefied_missing(survey, between))
        reached = int(np.argmax(shares <= target))
        sizes, shares = sizes[reached - 1 : reached + 1], shares[reached - 1 : reached + 1]
    return float(np.interp(target, shares[::-1], sizes[::-1]))


def _with_limits(survey: Survey, sizes: Floats, values: hill.Expected, level: float, fixed_coverage: bool) -> Profile:
    """Sampling error, laid around the range of the ways in which the sample might go on."""
    z, tail = normal_quantile(level), Tail.of(survey)
    missing, q0, q1, q2 = (x.value for x in values)
    missing_error, q0_error, q1_error, q2_error = survey.standard_error(concatenate(list(values))).reshape(4, -1)
    t = np.maximum(sizes - survey.effort, 0) / survey.effort
    uneven_t = tail.effort_for(t) if fixed_coverage else t

    slowdown = np.exp(-tail.rate * tail.progress(uneven_t)) - np.exp(-tail.rate * t)
    most_missing = missing + (0 if fixed_coverage else tail.f1 / survey.table.n * slowdown)
    # Errors estimated from few singletons are too small when those happen to be fewest. As in Wilson's interval,
    # the limits allow for a few items, and up to one category, that left no trace.
    slack = z * z / (2 * survey.table.n)
    lower = 1 - most_missing - slack - np.hypot(z * missing_error, slack)
    coverage = Estimates(*np.clip([1 - missing, lower, 1 - missing + z * missing_error], 0, 1))
    most_q0 = np.where(t > 0, np.maximum(q0, survey.table.k + tail.new_categories(uneven_t)), q0)
    most_q0 += sizes / (sizes + survey.effort)

    gains = np.array([tail.even().entropy_gain(t), tail.entropy_gain(uneven_t)])
    even_q1, uneven_q1 = np.where(t > 0, np.exp(float(hill.observed_entropy(survey)) + gains), q1)
    ceiling = np.inf if survey.units or fixed_coverage else sizes
    return Profile(
        sizes,
        coverage,
        log_limits(q0, q0_error, z, most=most_q0, ceiling=ceiling),
        log_limits(q1, q1_error, z, least=even_q1, most=uneven_q1, ceiling=ceiling),
        log_limits(q2, q2_error, z, ceiling=ceiling),
    )


def asymptotic_q1(survey: Survey, level: float = 0.95) -> Estimates:
    """exp(entropy) of the population."""
    observed = hill.observed_entropy(survey)
    q1 = np.exp(observed + hill.entropy_gap(survey))[None]
    most = np.exp(float(observed) + Tail.of(survey).entropy_gain(np.array([ENDLESS_EFFORT])))
    return log_limits(q1.value, survey.standard_error(q1), normal_quantile(level), most=most)


def asymptotic_q2(survey: Survey, level: float = 0.95) -> Estimates:
    """1 / Simpson concentration of the population."""
    if survey.table.k == survey.table.n:
        raise NoEstimate("Nothing was seen twice, so the estimate of Hill number 2 for the population is infinite.")
    q2 = 1 / hill.simpson(survey)[None]
    return log_limits(q2.value, survey.standard_error(q2), normal_quantile(level))


def new_categories(survey: Survey, additional: ArrayLike, level: float = 0.95) -> Estimates:
    """Chao's extrapolation, with limits for the number that m more items or units will really bring."""
    more = np.atleast_1d(np.asarray(additional, dtype=np.float64))
    z, tail, t = normal_quantile(level), Tail.of(survey), more / survey.effort
    new = chao_new_categories(survey.table, more, survey.units)
    most = np.maximum(new, tail.new_categories(t))
    # Poisson errors in f1 and f2, through the elasticities of Chao's curve; then the luck of the draw itself.
    by_rate = 1 - np.exp(-tail.rate * t) / exprel(-tail.rate * t)
    relative_variance = (1 + by_rate) ** 2 / tail.f1 + by_rate**2 / max(float(survey.f2), 1)
    lower = new * np.exp(-z * np.sqrt(np.log1p(relative_variance + 1 / np.maximum(new, FEWEST_NEW))))
    upper = most * np.exp(z * np.sqrt(np.log1p(relative_variance + 1 / np.maximum(most, FEWEST_NEW))))
    ceiling = np.inf if survey.units else more
    return never_falling(Estimates(*np.minimum([new, np.floor(lower), np.ceil(upper)], ceiling)), more)
