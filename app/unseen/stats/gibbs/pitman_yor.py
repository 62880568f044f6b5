"""Pitman-Yor and three other Gibbs-type priors, with empirical-Bayes fits. Equations are De Blasi et al.'s (2015).

A prior is a sigma < 1 and weights with V(n,k) = (n - k sigma) V(n+1,k) + V(n+1,k+1). A partition of n items into k
categories then has probability V(n,k) prod_j ((1 - sigma)_(j-1))^f_j.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from unseen.stats.intervals import normal_quantile
from unseen.stats.roots import rising_root
from unseen.stats.special import harmonic_sums, log_rising, log_rising_ratio, rising_differences
from unseen.stats.table import Floats, FrequencyTable, NoEstimate

# Stands in for sigma = 0 in the score equations, which reach their limits long before it.
LEAST_SIGMA = 1e-80
# -ln(1 - sigma). Nearer to one than this, a float holds too few digits of 1 - sigma.
MOST_NEARNESS = 28.0
# ln(theta + sigma). One repeat among 1e15 items puts theta at 5e29.
MOST_LOG_MASS = 75.0
# ln(-sigma). At the top the categories are as good as equally common.
LOG_EVENNESS_RANGE = (-40.0, math.log(1e6))
# A total this many times k is not told apart from an infinite one.
MOST_TOTAL = 1e4
POSTERIOR_DRAWS = 100_000


@dataclass(frozen=True)
class GibbsPrior(ABC):
    """A prior, and the sample that it has seen."""

    table: FrequencyTable
    sigma: float

    @abstractmethod
    def log_weight(self, n: int, k: int) -> float:
        """ln [V(n,k) (n-1)!]. The factorial removes a term of size n ln n, which would swamp the rest."""

    @property
    @abstractmethod
    def next_is_new(self) -> float:
        """V(n+1,k+1) / V(n,k), in closed form: a ratio of weights loses its digits at large k."""

    @cached_property
    def support(self) -> float:
        """The log-likelihood less a term that all priors share. Compare priors by this: it keeps its digits."""
        table = self.table
        return self.log_weight(table.n, table.k) + float(table.f @ log_rising_ratio(1, -self.sigma, table.j - 1))

    @property
    def log_likelihood(self) -> float:
        """The log probability of the partition."""
        table = self.table
        return self.support + float(table.f @ special.gammaln(table.j) - special.gammaln(float(table.n)))


@dataclass(frozen=True)
class PitmanYorPrior(GibbsPrior):
    """V(n,k) = prod_{0<i<k} (theta + i sigma) / (theta+1)_(n-1).

    sigma = 0 is the Dirichlet process. With sigma < 0 there are theta / -sigma categories in all; then only the
    likelihood and the chances of discovery apply.
    """

    theta: float

    def log_weight(self, n: int, k: int) -> float:
        sigma, theta = self.sigma, self.theta
        if sigma == 0:
            product = (k - 1) * math.log(theta)
        else:
            least = min(theta + sigma, theta + (k - 1) * sigma)
            product = (k - 1) * math.log(abs(sigma)) + float(log_rising(least / abs(sigma), k - 1))
        return product - float(log_rising_ratio(1, theta, n - 1))

    @property
    def new_mass(self) -> float:
        """The urn's weight on a new category."""
        return self.theta + self.table.k * self.sigma

    @property
    def total_mass(self) -> float:
        return self.theta + self.table.n

    @property
    def next_is_new(self) -> float:
        """(theta + k sigma) / (theta + n), equation 39."""
        return self.new_mass / self.total_mass

    def discovery_probability(self, m: ArrayLike) -> Floats:
        """The chance that the item after m more is new: that of now, times (theta+n+sigma)_m / (theta+n+1)_m (42)."""
        return self.next_is_new * np.exp(-log_rising_ratio(self.total_mass + self.sigma, 1 - self.sigma, m))

    def expected_new(self, m: ArrayLike) -> Floats:
        """New categories in m more items: (k + theta/sigma) ((theta+n+sigma)_m / (theta+n)_m - 1), equation 35."""
        (slope,) = rising_differences(self.total_mass, self.sigma, m, orders=1)
        return np.asarray(np.minimum(self.new_mass * slope * special.exprel(self.sigma * slope), m), dtype=float)


def fit(table: FrequencyTable) -> PitmanYorPrior:
    """The maximum of the likelihood over 0 <= sigma < 1 and theta > -sigma. It exists where 1 < k < n.

    It solves the score equations: at large n the likelihood itself is too flat, beside its rounding error, to climb.
    """
    _require_interior(table)

    @cache
    def excess(nearness: float) -> float:
        sigma = max(-math.expm1(-nearness), LEAST_SIGMA)
        repeats = table.f @ (special.digamma(table.j - sigma) - special.digamma(1 - sigma))
        return math.log(repeats * sigma / sum(harmonic_sums(_best_mass(table, sigma) / sigma, table.k - 1)))

    sigma = abs(math.expm1(-rising_root(excess, 0.0, MOST_NEARNESS)))
    return PitmanYorPrior(table, sigma, _best_mass(table, max(sigma, LEAST_SIGMA)) - sigma)


def fit_dirichlet(table: FrequencyTable) -> PitmanYorPrior:
    """The maximum of the likelihood at sigma = 0."""
    _require_interior(table)
    return PitmanYorPrior(table, 0.0, _best_mass(table, LEAST_SIGMA))


def _require_interior(table: FrequencyTable) -> None:
    if table.k == table.n:
        raise NoEstimate(
            "Pitman-Yor has no best fit, because nothing was seen twice. By Turing's estimate everything further would "
            "be new; only a repeat can show how soon that will stop."
        )
    if table.k == 1:
        raise NoEstimate(
            "Pitman-Yor has no best fit, because everything seen is of one kind. Turing's estimate of the chance of "
            "another kind is 0, which says only that any others are too rare to have turned up."
        )


def _best_mass(table: FrequencyTable, sigma: float) -> float:
    """theta + sigma at the root of sum_{0<i<k} 1 / (theta + i sigma) = sum_{0<i<n} 1 / (theta + i)."""
    n, k = table.n, table.k

    @cache
    def excess(log_mass: float) -> float:
        mass = math.exp(log_mass)
        first = mass + (1 - sigma)
        by_category, category_ramp = harmonic_sums(mass / sigma, k - 1)
        by_item, item_ramp = harmonic_sums(first, n - 1)
        if mass < n:
            return math.log(by_item * sigma / by_category)
        # Each term is now close to one, so add up what each falls short by.
        return math.log((n - k + category_ramp) * first / ((1 - sigma) * (n - 1) + mass * item_ramp))

    # The right side is under `most`, and the left is above its first term and, by convexity, k - 1 middle terms.
    most = 1 / (1 - sigma) + 1 + math.log(n)
    least = max(1 / most, (k - 1) / most - (k - 2) * sigma / 2)
    return math.exp(rising_root(excess, math.log(least), MOST_LOG_MASS))


@dataclass(frozen=True)
class GnedinPrior(GibbsPrior):
    """Gnedin (2010): sigma = -1 and V(n,k) = (g)_(n-k) (k-1)! (1-g)_(k-1) / ((n-1)! (1+g)_(n-1)), with 0 < g < 1."""

    gamma: float

    def log_weight(self, n: int, k: int) -> float:
        g = self.gamma
        # (g)_(n-k) / (1+g)_(n-1) = g / (g+n-k)_k.
        return math.log(g) + math.lgamma(k) + float(log_rising(1 - g, k - 1) - log_rising(g + (n - k), k))

    @property
    def next_is_new(self) -> float:
        n, k = self.table.n, self.table.k
        return k * (k - self.gamma) / (n * (n + self.gamma))

    def total_quantiles(self, shares: Floats, rng: np.random.Generator) -> Floats:
        """Of the posterior of the number of categories in all, by simulation.

        The unseen ones are beta negative binomial: Poisson with mean G(k) G(k-g) / G(n-k+g), for gamma variables G.
        """
        n, k, g = self.table.n, self.table.k, self.gamma
        first, second, third = rng.standard_gamma([k, k - g, n - k + g], (POSTERIOR_DRAWS, 3)).T
        mean = first * second / third
        drawable = np.minimum(mean, 1e18)
        return np.asarray(k + np.quantile(rng.poisson(drawable) + (mean - drawable), shares, method="inverted_cdf"))


class FiniteFit(NamedTuple):
    """The best prior with sigma < 0 and theta = -sigma total, and the totals that the likelihood allows."""

    # The Dirichlet process where the likelihood rises for ever with the total.
    prior: PitmanYorPrior
    total: float | None
    lower: float
    upper: float | None


def fit_gnedin(table: FrequencyTable) -> GnedinPrior:
    """The maximum of the likelihood over g."""
    _require_interior(table)
    n, k = table.n, table.k

    def excess(logit: float) -> float:
        g = float(special.expit(logit))
        return math.log(g * (harmonic_sums(1 - g, k - 1)[0] + harmonic_sums(g + (n - k), k)[0]))

    return GnedinPrior(table, -1.0, float(special.expit(rising_root(excess, -10.0, 30.0))))


def fit_negative_sigma(table: FrequencyTable, level: float) -> FiniteFit:
    """The maximum of the likelihood over a whole total S >= k and sigma < 0, with a profile-likelihood interval.

    The shares of the S categories then follow a symmetric Dirichlet law with parameter -sigma.
    """
    k, unbounded = table.k, fit_dirichlet(table)
    # The search runs over ln(1 + unseen categories).
    reach = math.log(MOST_TOTAL * max(k, unbounded.theta))

    @cache
    def profile(log_unseen: float) -> PitmanYorPrior:
        return _best_evenness(table, k + math.expm1(log_unseen))

    def excess(log_unseen: float) -> float:
        prior = profile(log_unseen)
        by_item = -prior.sigma * harmonic_sums(prior.theta + 1, table.n - 1)[0]
        return math.log(by_item / harmonic_sums(math.exp(log_unseen), k - 1)[0])

    peak = rising_root(excess, 0.0, reach, tolerance=1e-9)
    unseen = math.expm1(peak)
    whole = {float(k + each): _best_evenness(table, k + each) for each in (math.floor(unseen), math.ceil(unseen))}
    total, best = max(whole.items(), key=lambda pair: pair[1].support)
    finite = peak < reach and best.support > unbounded.support
    best = best if finite else unbounded

    floor = best.support - normal_quantile(level) ** 2 / 2
    low = rising_root(lambda at: profile(at).support - floor, 0.0, peak, tolerance=1e-9)
    lower = float(min(k + math.ceil(math.expm1(low)), total))
    upper = None
    if unbounded.support < floor:
        high = rising_root(lambda at: floor - profile(at).support, peak, reach, tolerance=1e-9)
        upper = float(max(k + math.floor(math.expm1(high)), total))
    return FiniteFit(best, total if finite else None, lower, upper)


def _best_evenness(table: FrequencyTable, total: float) -> PitmanYorPrior:
    """The root in a = -sigma of sum_j f_j sum_{i<j} 1 / (a + i) = total sum_{i<n} 1 / (total a + i)."""

    def excess(log_evenness: float) -> float:
        a = math.exp(log_evenness)
        by_category = table.f @ (special.digamma(a + table.j) - special.digamma(a))
        return math.log(total * harmonic_sums(total * a, table.n)[0] / by_category)

    a = math.exp(rising_root(excess, *LOG_EVENNESS_RANGE))
    return PitmanYorPrior(table, -a, total * a)
