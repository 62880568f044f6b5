"""Coverage and Hill numbers with their limits: at any size, at any coverage, and for the whole population.

Sizes and coverages lie on the last axis. For a batch they may differ by sample.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import exprel

from unseen.stats.diversity import hill
from unseen.stats.diversity.chao import approach, discovery_rate, missing_share, unseen
from unseen.stats.diversity.linearised import nonzero
from unseen.stats.diversity.survey import Survey
from unseen.stats.intervals import Estimates, log_limits, normal_quantile
from unseen.stats.table import Floats, NoEstimate

MAX_UNEVENNESS = 1.5
MAX_LOG_GROWTH = 50.0
GAUSS_POINTS, GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(32)
# As a multiple of the sample: far enough to stand for the whole population.
ENDLESS_EFFORT = 1e6
# Below this mean, the relative spread of a count no longer describes its tail.
FEWEST_NEW = 0.1


class Tail:
    """Another way that a sample might go on, for the limits of an extrapolation.

    Chao's extrapolation takes the unseen categories to be equally rare, which gives the fewest discoveries that f1 and
    f2 allow. Sampling error alone would therefore make a band that sits too low. Here their rates follow a gamma law,
    and with t the further effort as a multiple of the sample, discoveries slow down as f1 (1 + s t)^(-r/s). r is about
    2 f2 / f1. The unevenness s is 0 for Chao's curve and 1 for a power law, and is estimated by 3 f3 / f2 - r.
    """

    def __init__(self, survey: Survey, *, even: bool = False) -> None:
        effort, (f1, f2, f3) = survey.effort, np.split(survey.rare[..., :3], 3, axis=-1)
        # Where Chao's estimator finds nothing unseen, this goes on as if there had been a singleton and a doubleton.
        some_f2, complete = np.maximum(f2, 1), survey.f0.value == 0
        f1, f2 = np.where(complete, 1.0, f1), np.where(complete, some_f2, f2)
        rate = effort * discovery_rate(f1, unseen(f1, f2, effort), effort)
        # A category found in one of few units has fewer left to be found in again.
        next_rate = 3 * (f3 + 1) / some_f2 * effort / np.maximum(effort - 2, 1)
        error = np.sqrt(next_rate**2 / (f3 + 1) + (next_rate + rate) ** 2 / some_f2 + rate**2 / f1)
        # Unless this is Chao's even curve, s is put one standard error above its estimate.
        self.unevenness = np.clip(next_rate - rate + error, 0, 0 if even else MAX_UNEVENNESS)
        self.survey, self.f1, self.rate = survey, f1, rate

    def progress(self, t: Floats) -> Floats:
        """The further effort in which Chao's curve gains the coverage that this one gains in t."""
        return np.asarray(t / exprel(np.log1p(self.unevenness * t)))

    def effort_for(self, progress: Floats) -> Floats:
        """The inverse of `progress`."""
        return np.asarray(progress * exprel(np.minimum(self.unevenness * progress, MAX_LOG_GROWTH)))

    def new_categories(self, t: Floats) -> Floats:
        progress = self.progress(t)
        return np.asarray(self.f1 * progress * exprel((self.unevenness - self.rate) * progress))

    def entropy_gain(self, t: Floats) -> Floats:
        """The rise in the sample's entropy over further effort t.

        Per unit of ln(size), entropy rises by about (categories + singletons) / (2 total). This integrates that,
        starting from the exact slope at the sample.
        """
        span, survey = np.log1p(t), self.survey
        efforts = np.expm1(np.multiply.outer((GAUSS_POINTS + 1) / 2, span))
        discoveries = self.f1 * np.tensordot(GAUSS_WEIGHTS, np.exp(-self.rate * self.progress(efforts)), 1) * span / 2
        start = hill.last_entropy_step(survey).value * (survey.effort - 1) * survey.total.value - self.f1 / 2
        gain = (start * t - self.new_categories(t) / 2) / (1 + t) + discoveries
        return np.asarray(np.maximum(gain, 0) / survey.total.value)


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
    either_side = np.maximum(np.ceil(0.99 * sizes) - 1, 1), 1.01 * sizes // 1 + 1
    around = hill.expected(survey, np.concatenate(either_side, axis=-1))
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
    most = np.exp(observed.value + Tail(survey).entropy_gain(_for_each(survey, ENDLESS_EFFORT)))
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
    z, tail, t = normal_quantile(level), Tail(survey), more / survey.effort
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
    z, tail, total = normal_quantile(level), Tail(survey), survey.total.value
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

    gains = np.array([Tail(survey, even=True).entropy_gain(t), tail.entropy_gain(uneven_t)])
    even_q1, uneven_q1 = np.where(t > 0, np.exp(hill.observed_entropy(survey).value + gains), q1)
    ceiling = np.inf if survey.incidence or fixed_coverage else sizes
    return Profile(
        sizes,
        coverage,
        log_limits(q0, q0_error, z, most=most_q0, ceiling=ceiling),
        log_limits(q1, q1_error, z, least=even_q1, most=uneven_q1, ceiling=ceiling),
        log_limits(q2, q2_error, z, ceiling=ceiling),
    )
