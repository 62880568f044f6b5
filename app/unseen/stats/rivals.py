"""The distributions that the tree is compared with, fitted by maximum likelihood, and sets of k draws from each."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from unseen.stats.ranks import RankedCounts
from unseen.stats.roots import rising_root
from unseen.stats.table import Floats, FrequencyTable, Integers, NoEstimate

# Draws are counted in this many bins, evenly spaced in ln(count) over the range that they can reach.
BINS = 400
# The chance that any of a set's k draws lies beyond the bins.
MISSED = 1e-4
# Beyond these, the negative binomial is its limit: the log-series below, the Poisson above.
LOG_R_RANGE = (-12.0, 12.0)
VANISHING_R = 1e-14


@dataclass(frozen=True)
class Lognormal:
    """ln(count) is normal with mean `mu` and deviation `sigma`. Its draws are not rounded."""

    mu: float
    sigma: float

    def above(self, counts: Floats) -> Floats:
        chance: Floats = special.ndtr((self.mu - np.log(counts)) / self.sigma)
        return chance

    def bins(self, k: int) -> tuple[Floats, Floats]:
        """Each bin's count, and the chance of a draw in it or higher."""
        reach = -special.ndtri(MISSED / k)
        scores = np.linspace(-reach, reach, BINS + 1)
        return np.exp(self.mu + self.sigma * (scores[:-1] + scores[1:]) / 2), special.ndtr(-scores[:-1])


@dataclass(frozen=True)
class NegativeBinomial:
    """On counts j >= 1, with chances in proportion to (r)_j x^j / j!, where x = odds / (1 + odds).

    It is the geometric distribution at r = 1, and the log-series at r = 0.
    """

    r: float
    odds: float

    def at_least(self, counts: Floats) -> Floats:
        r = max(self.r, VANISHING_R)
        # Whichever of x and 1 - x is small is the one that a float holds exactly.
        if self.odds < 1:
            tail = special.betainc(counts, r, self.odds / (1 + self.odds))
        else:
            tail = special.betaincc(r, counts, 1 / (1 + self.odds))
        chance: Floats = tail / -math.expm1(-r * math.log1p(self.odds))
        return chance

    def bins(self, k: int) -> tuple[Floats, Floats]:
        """Each bin's count, and the chance of a draw in it or higher."""
        mean = max(1.0, self.r * self.odds)
        octaves = np.exp2(np.arange(math.log2(mean + 64 * (math.sqrt(mean * (1 + self.odds)) + self.odds)) + 1))
        tail = self.at_least(octaves)
        low = octaves[tail >= 1 - MISSED / k].max(initial=1)
        high = 2 * octaves[tail > MISSED / k].max()
        edges = np.unique(np.geomspace(low, high + 1, BINS + 1).round())
        return (edges[:-1] + edges[1:] - 1) / 2, self.at_least(edges[:-1])


Rival = Lognormal | NegativeBinomial


def draw(rival: Rival, k: int, sets: int, rng: np.random.Generator) -> RankedCounts:
    """Sets of k independent draws."""
    counts, tail = rival.bins(k)
    chances = np.diff(np.maximum.accumulate(np.minimum(tail[::-1], 1)), prepend=0)
    return RankedCounts.from_runs(counts[::-1], rng.multinomial(k, chances, sets).astype(np.float64))


def fit_lognormal(table: FrequencyTable) -> Lognormal:
    if table.counts.size < 2:
        raise NoEstimate("The counts are all the same.")
    logs = np.log1p((table.j - table.j[0]) / table.j[0])
    mean = table.f @ logs / table.k
    return Lognormal(math.log(table.j[0]) + float(mean), math.sqrt(table.f @ (logs - mean) ** 2 / table.k))


def fit_given_r(table: FrequencyTable, r: float) -> NegativeBinomial:
    """The likeliest odds for this r: those that give the sample's mean, r odds / (1 - (1 + odds)^-r)."""
    if table.n == table.k:
        raise NoEstimate("Every count is 1.")

    def excess(log_odds: float) -> float:
        log_base = math.log1p(math.exp(log_odds))
        return log_odds - math.log(log_base * special.exprel(-r * log_base) * table.n / table.k)

    least = math.log((table.n - table.k) / table.k / (r + 1))
    return NegativeBinomial(r, math.exp(rising_root(excess, least, least + 20)))


def fit_negative_binomial(table: FrequencyTable) -> NegativeBinomial:
    """The maximum over r as well. It often lies at r = 0, the log-series."""

    def falling_likelihood(log_r: float) -> float:
        r = math.exp(log_r)
        log_base = math.log1p(fit_given_r(table, r).odds)
        gain = table.f @ (special.digamma(table.j + r) - special.digamma(r)) / table.k
        return float(log_base / -math.expm1(-r * log_base) - gain)

    log_r = rising_root(falling_likelihood, *LOG_R_RANGE, tolerance=1e-8)
    return fit_given_r(table, math.exp(log_r) if log_r > LOG_R_RANGE[0] else 0.0)


def canonical_sigma(k: int) -> float:
    """The root of equation 1, k = sigma / ln 2 * sqrt(pi / 2) * exp(sigma^2 / 2)."""
    return math.sqrt(special.lambertw((k * math.log(2)) ** 2 * 2 / math.pi).real)


def canonical_curve(n: int, k: int, ranks: Integers) -> Floats:
    """The canonical lognormal's quantile at each rank, scaled so that the k ranks hold n items."""
    sigma = canonical_sigma(k)
    # The first rank, then the integral over the others.
    total = math.exp(-sigma * special.ndtri(0.5 / k))
    total += k * math.exp(sigma**2 / 2) * special.ndtr(-special.ndtri(1 / k) - sigma)
    curve: Floats = n / total * np.exp(-sigma * special.ndtri((ranks - 0.5) / k))
    return curve
