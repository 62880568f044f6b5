"""The distributions that the tree is compared with, sets of k draws from each, and how lognormal a sample is.

A law's parameters may be arrays, which broadcast against the counts, so that many are evaluated at once.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import special

from unseen.stats.ranks import RankedCounts
from unseen.stats.table import Floats, FrequencyTable, Integers, NoEstimate

# Draws are counted in this many bins, evenly spaced in ln(count) over the range that they can reach.
BINS = 400
# The chance that any of a set's k draws lies beyond the bins. A heavy tail is cut after so many doublings.
MISSED, MOST_DOUBLINGS = 1e-4, 100
# An integrand is followed until its logarithm has fallen this far.
FALL = 24
TINY = 1e-300
SHAPIRO_VALUES = 5000
# Royston (1992): what the two outermost weights gain over their normal scores, as polynomials in size^(-1/2).
SHAPIRO_CORRECTIONS = (
    (-2.706056, 4.434685, -2.071190, -0.147981, 0.221157, 0),
    (-3.582633, 5.682633, -1.752461, -0.293762, 0.042981, 0),
)


class Lognormal(NamedTuple):
    """The paper's: ln(count) is normal with mean `mu` and deviation `sigma`. Its draws are not rounded."""

    mu: float
    sigma: float

    def above(self, counts: Floats) -> Floats:
        return np.asarray(special.ndtr((self.mu - np.log(counts)) / self.sigma))

    def bins(self, k: int, least: int) -> tuple[Floats, Floats]:
        reach = -special.ndtri(MISSED / k)
        scores = np.linspace(-reach, reach, BINS + 1)
        return np.exp(self.mu + self.sigma * (scores[:-1] + scores[1:]) / 2), special.ndtr(-scores[:-1])


class Law(ABC):
    """Weights on the counts j >= 1. Divided by their sum from the least count recorded, they are chances."""

    @abstractmethod
    def log_weight(self, j: Floats) -> Floats: ...

    @abstractmethod
    def log_tail(self, j: Floats) -> Floats:
        """Of the weights from j upwards."""

    def log_chance(self, j: Floats, least: int) -> Floats:
        # The least count is kept apart from the rest, so that its chance keeps its digits when it is nearly 1.
        weights = self.log_weight(np.concatenate([np.full((*j.shape[:-1], 1), least), j], axis=-1))
        first, rest = weights[..., :1], self.log_tail(np.array([least + 1.0]))
        return np.asarray(weights[..., 1:] - np.maximum(first, rest) - np.log1p(np.exp(-np.abs(first - rest))))

    def at_least(self, j: Floats, least: int) -> Floats:
        tails = self.log_tail(np.append(least, j))
        return np.asarray(np.exp(tails[1:] - tails[0]))

    def bins(self, k: int, least: int) -> tuple[Floats, Floats]:
        """Each bin's count, and the chance of a draw in it or higher."""
        octaves = least * np.exp2(np.arange(MOST_DOUBLINGS))
        tail = self.at_least(octaves, least)
        low, high = octaves[tail >= 1 - MISSED / k].max(initial=least), 2 * octaves[tail > MISSED / k].max()
        edges = np.unique(np.geomspace(low, high + 1, BINS + 1).round())
        return (edges[:-1] + edges[1:] - 1) / 2, self.at_least(edges[:-1], least)


@dataclass(frozen=True, eq=False)
class PowerLaw(Law):
    """Weights j^-s."""

    s: Floats

    def log_weight(self, j: Floats) -> Floats:
        return -self.s * np.log(j)

    def log_tail(self, j: Floats) -> Floats:
        # Where the zeta function underflows, the first term stands for it.
        return np.asarray(np.maximum(np.log(np.maximum(special.zeta(self.s, j), 5e-324)), self.log_weight(j)))


@dataclass(frozen=True, eq=False)
class NegativeBinomial(Law):
    """Weights (r+1)_(j-1) x^j (1-x)^r / j!, where x = odds / (1 + odds) and r > -1.

    It is the geometric distribution at r = 1, the log-series at r = 0, and below that a power law with a cut-off.
    """

    r: Floats
    odds: Floats

    def log_weight(self, j: Floats) -> Floats:
        powers = j * np.log1p(1 / self.odds) + self.r * np.log1p(self.odds)
        return np.asarray(-special.betaln(j, self.r + 1) - np.log(j * (j + self.r)) - powers)

    def log_tail(self, j: Floats) -> Floats:
        """I_x(j, r) / r. For r < 0, the incomplete beta function comes from that of r + 1, by its recurrence."""
        negative, first = self.r < -1e-8, self.log_weight(j)
        r = np.where(negative, self.r, np.maximum(self.r, 1e-14))
        # Near 1 a float holds x less well than 1 - x, and the recurrence magnifies that. But betainc is the quicker.
        a, b, odds = np.broadcast_arrays(j, r + negative, self.odds)
        beta, low = np.empty(a.shape), odds < np.where(negative, 1, 1e5)
        beta[low] = special.betainc(a[low], b[low], odds[low] / (1 + odds[low]))
        beta[~low] = special.betaincc(b[~low], a[~low], 1 / (1 + odds[~low]))
        return np.maximum(np.log(np.maximum((beta - negative * j * np.exp(first)) / r, TINY)), first)


@dataclass(frozen=True, eq=False)
class PoissonLognormal(Law):
    """Poisson counts whose mean e^u has a normal u (Bulmer 1974).

    The integrals over u are by the trapezoid rule in t, where u = origin + scale sinh(t). The nodes are so close
    where the Poisson term turns sharply, and far apart along the normal's tail, however wide that is.
    """

    mu: Floats
    sigma: Floats
    # 32 leave an error of about 1e-11 in a chance, and 14 of 1e-4.
    nodes: int = 32

    def log_weight(self, j: Floats) -> Floats:
        mode, left, right = self._extent(j)
        offsets, widths = _nodes(right, 4.0, -left, right, self.nodes)
        rate, twice_variance = np.exp(mode), 2 * self.sigma**2
        # About the mode, where the terms of first order cancel.
        heights = np.expm1(offsets)
        heights -= offsets
        heights *= -rate
        heights -= np.divide(np.square(offsets, out=offsets), twice_variance, out=offsets)
        area = np.einsum("i...,i...->...", np.exp(heights, out=heights), widths)
        gap = mode - np.log(j)
        # ln Poisson(j; j). For large j its terms cancel to noise, and Stirling's series is exact.
        top = np.where(j < 1e4, j * np.log(j / np.e) - special.gammaln(j + 1), -np.log(2 * np.pi * (j + 1 / 6)) / 2)
        peak = top + j * (gap - np.expm1(gap)) - (mode - self.mu) ** 2 / twice_variance
        return np.asarray(peak + np.log(area / np.sqrt(np.pi * twice_variance)))

    def log_tail(self, j: Floats) -> Floats:
        (mode, left, _), reach = self._extent(j), math.sqrt(2 * FALL) * self.sigma
        low, high = np.maximum(mode - left, self.mu - reach), np.maximum(mode, self.mu) + reach
        u, widths = _nodes(np.clip(np.log(j), low, high), np.minimum(3 / np.sqrt(j), reach), low, high, 2 * self.nodes)
        enough = special.gammainc(j, np.exp(np.minimum(u, 200)))
        logs = np.log(np.maximum(enough, TINY)) - ((u - self.mu) / self.sigma) ** 2 / 2
        top = logs.max(axis=0)
        tail = top + np.log((np.exp(logs - top) * widths).sum(axis=0) / self.sigma / math.sqrt(2 * np.pi))
        # Where the Poisson term underflows, the first weight stands for the sum.
        sound = enough.max(axis=0) > TINY
        return np.asarray(tail if sound.all() else np.where(sound, tail, self.log_weight(j)))

    def _extent(self, j: Floats) -> tuple[Floats, Floats, Floats]:
        """The mode of Poisson(j; e^u) Normal(u), and distances either side by which it has fallen away."""
        variance = self.sigma**2
        omega = special.wrightomega(np.log(variance) + self.mu + variance * j)
        mode = np.where(omega < 1, self.mu + variance * j - omega, np.log(np.maximum(omega, 1) / variance))
        slack = FALL * np.exp(-np.maximum(mode, -200))
        slack += np.sqrt(2 * slack)
        reach = np.sqrt(2 * FALL * variance)
        return mode, np.minimum(slack, reach), np.minimum(np.log1p(slack), reach / np.sqrt(1 + omega))


def _nodes(origin: Floats, scale: Floats | float, low: Floats, high: Floats, count: int) -> tuple[Floats, Floats]:
    """From low to high along a new first axis, with their weights. As a last axis it would be slower."""
    first, last = np.arcsinh((low - origin) / scale), np.arcsinh((high - origin) / scale)
    # The two halves of sinh, each a geometric series. In one block and in place, since fresh memory is the main cost.
    step, (up, down, nodes) = (last - first) / count, np.empty((3, count, *first.shape))
    up[0], ratio = scale / 2 * np.exp(first + step / 2), np.exp(step)
    for before, row in pairwise(up):
        np.multiply(before, ratio, out=row)
    np.subtract(up, np.divide(scale**2 / 4, up, out=down), out=nodes)
    nodes += origin
    up += down
    up *= step
    return nodes, up


def sampler(rival: Lognormal | Law, k: int, least: int = 1) -> Callable[[int, np.random.Generator], RankedCounts]:
    """Gives any number of sets of k independent draws."""
    counts, tail = rival.bins(k, least)
    chances = np.diff(np.maximum.accumulate(np.minimum(tail[::-1], 1)), prepend=0)
    return lambda sets, rng: RankedCounts.from_runs(counts[::-1], rng.multinomial(k, chances, sets).astype(np.float64))


def fit_lognormal(table: FrequencyTable) -> Lognormal:
    if table.counts.size < 2:
        raise NoEstimate("The counts are all the same.")
    logs = np.log1p((table.j - table.j[0]) / table.j[0])
    mean = table.f @ logs / table.k
    return Lognormal(math.log(table.j[0]) + float(mean), math.sqrt(table.f @ (logs - mean) ** 2 / table.k))


def canonical_sigma(k: int) -> float:
    """The root of equation 1, k = sigma / ln 2 * sqrt(pi / 2) * exp(sigma^2 / 2)."""
    return math.sqrt(special.lambertw((k * math.log(2)) ** 2 * 2 / math.pi).real)


def canonical_curve(n: int, k: int, ranks: Integers) -> Floats:
    """The canonical lognormal's quantile at each rank, scaled so that the k ranks hold n items."""
    sigma = canonical_sigma(k)
    # The first rank, then the integral over the others.
    total = math.exp(-sigma * special.ndtri(0.5 / k))
    total += k * math.exp(sigma**2 / 2) * special.ndtr(-special.ndtri(1 / k) - sigma)
    return np.asarray(n / total * np.exp(-sigma * special.ndtri((ranks - 0.5) / k)))


def shapiro_w(table: FrequencyTable) -> float:
    """The squared correlation of the sorted ln(count) with Royston's weights: 1 for a lognormal sample.

    The weights hold for at most 5,000 values, so past that W is taken on 5,000 evenly spaced quantiles. It is
    written out because scipy.stats is slow to import.
    """
    if table.k < 3:
        raise NoEstimate("It takes at least three counts.")
    size = min(table.k, SHAPIRO_VALUES)
    counts = table.j[table.f.cumsum().searchsorted((np.arange(size) + 0.5) * (table.k / size))]
    if counts[0] == counts[-1]:
        raise NoEstimate("The counts are all, or very nearly all, the same.")
    logs = np.log1p((counts - counts[0]) / counts[0])
    logs -= logs.mean()
    return min(1.0, float((_shapiro_weights(size) @ logs) ** 2 / (logs @ logs)))


@lru_cache(maxsize=512)
def _shapiro_weights(size: int) -> Floats:
    scores: Floats = special.ndtri((np.arange(size) + 0.625) / (size + 0.25))
    weights = scores / math.sqrt(scores @ scores)
    if size > 3:
        outer = 2 if size > 5 else 1
        ends = weights[::-1][:outer] + [np.polyval(terms, size**-0.5) for terms in SHAPIRO_CORRECTIONS[:outer]]
        inner = scores[outer:-outer]
        weights = np.concatenate([-ends, inner * math.sqrt((1 - 2 * ends @ ends) / (inner @ inner)), ends[::-1]])
    return weights
