"""The Gibbs-type priors with finitely many categories in all: negative sigma, and Gnedin's (2010)."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from unseen.stats.gibbs.pitman_yor import GibbsPrior, PitmanYorPrior, fit_dirichlet, require_interior
from unseen.stats.intervals import normal_quantile
from unseen.stats.roots import rising_root
from unseen.stats.special import harmonic_sums, log_rising
from unseen.stats.table import Floats, FrequencyTable

# ln(-sigma). At the top the categories are as good as equally common.
LOG_EVENNESS_RANGE = (-40.0, math.log(1e6))
# A total this many times k is not told apart from an infinite one.
MOST_TOTAL = 1e4
POSTERIOR_DRAWS = 100_000


@dataclass(frozen=True)
class GnedinPrior(GibbsPrior):
    """sigma = -1 and V(n,k) = (g)_(n-k) (k-1)! (1-g)_(k-1) / ((n-1)! (1+g)_(n-1)), with 0 < g < 1."""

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


@dataclass(frozen=True)
class FiniteFit:
    """The best prior with sigma < 0 and theta = -sigma total, and the totals that the likelihood allows."""

    # The Dirichlet process where the likelihood rises for ever with the total.
    prior: PitmanYorPrior
    total: float | None
    lower: float
    upper: float | None


def fit_gnedin(table: FrequencyTable) -> GnedinPrior:
    """The maximum of the likelihood over g."""
    require_interior(table)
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
    candidates = {
        float(k + whole): _best_evenness(table, k + whole) for whole in (math.floor(unseen), math.ceil(unseen))
    }
    total = max(candidates, key=lambda total: candidates[total].support)
    finite = peak < reach and candidates[total].support > unbounded.support
    best = candidates[total] if finite else unbounded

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
