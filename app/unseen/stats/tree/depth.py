"""The mean tree: how a leaf splits, the depth law (equations 2-8), and the number of leaves q that leaves k occupied.

A profile counts a tree's leaves by cell: a leaf in cell c has the share 2^(-c * cell_bits) of the root.
With equal splits, the cell is the depth.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from unseen.stats.roots import rising_roots
from unseen.stats.table import Floats, Integers, NoEstimate

Complexes = NDArray[np.complex128]

CELLS_PER_BIT = 4
# Past this, the difference of two log-gammas keeps fewer digits than their asymptotic series.
SERIES_FROM = 1e4
LOG_MOST_LEAVES = math.log(1e70)


class Splitting(NamedTuple):
    """A leaf chosen uniformly splits into `ways` equal parts or, given `beta`, into two by Beta(beta, beta)."""

    ways: int = 2
    beta: float | None = None

    @property
    def cell_bits(self) -> float:
        return math.log2(self.ways) if self.beta is None else 1 / CELLS_PER_BIT

    def bits(self, cells: int) -> Floats:
        """-log2 of the share of a leaf in each cell."""
        return self.cell_bits * np.arange(cells, dtype=np.float64)

    def mean_profiles(self, splits: Floats) -> Floats:
        """The mean profile after each number of splits t, one a row. It is linear in t between whole numbers.

        With j ways, and m(z) the generating function of the cells of one split's children, the profile's is
        (m / (j-1))_t / (1 / (j-1))_t in rising factorials: recursion 4, solved. An FFT on a circle inverts it, with
        an error in proportion to the largest term, so each cell is read from the circle on which it is largest.
        """
        logs = np.log1p(splits)
        enough = 32 * np.ceil((2 * logs + 12 * np.sqrt(logs) + 16) / 32).astype(np.int64)
        lengths = enough if self.beta is None else np.full(splits.size, 128 * CELLS_PER_BIT)
        profiles = np.zeros((splits.size, lengths.max()))
        for length in np.unique(lengths).tolist():
            profiles[lengths == length, :length] = self._inverted(splits[lengths == length], length)
        return profiles

    def _inverted(self, splits: Floats, count: int) -> Floats:
        cells, length = np.arange(count), count if self.beta is None else 2 * count
        log_radii, children, log_gamma_children = _circles(self, length)
        start = 1 / (self.ways - 1)
        whole, part = np.divmod(splits[:, None, None], 1)
        logs = _log_gamma_ratio(whole + start, children - start) - log_gamma_children + math.lgamma(start)
        peaks = logs.real.max(axis=2, keepdims=True)
        values = np.exp(logs - peaks) * (1 + part / (whole + start) * (children - start))
        terms = np.fft.fft(values, length)[..., :count] * np.exp(-1j * np.pi * cells / length)
        log_scales = peaks - log_radii[:, None] * cells
        best = log_scales.argmin(axis=1, keepdims=True)
        coefficients = np.take_along_axis(terms.real, best, axis=1)[:, 0] * (2 / length)
        return np.asarray(np.where(coefficients > 1e-13, coefficients, 0.0) * np.exp(log_scales.min(axis=1)))


EQUAL_HALVES = Splitting()


@lru_cache(maxsize=32)
def _circles(rule: Splitting, length: int) -> tuple[Floats, Complexes, Complexes]:
    """Log radii, then m(z) / (j-1) and its log-gamma on each upper half circle, half a step off the real axis."""
    # The root's expected children in each cell. A share between two cells is divided so as to keep its mean.
    by_cell = np.where(np.arange(length) == 1, float(rule.ways), 0.0)
    if rule.beta is not None:
        shares = np.exp2(-rule.bits(length))
        chance = -np.diff(special.betainc(rule.beta, rule.beta, shares))
        mass = -np.diff(special.betainc(rule.beta + 1, rule.beta, shares)) / 2
        upper = (mass - chance * shares[1:]) / -np.diff(shares)
        by_cell = 2 * (np.append(upper, 0) + np.append(0, chance - upper))
    # Unequal splits have an endless tail of small shares, which only a circle inside the unit circle damps.
    tilts = np.array([2, 1, 0 if rule.beta is None else 0.25])
    log_radii = -math.log(2) * rule.cell_bits * tilts
    damped = by_cell * np.exp((log_radii[:, None] + 1j * np.pi / length) * np.arange(length))
    children = np.fft.ifft(damped, norm="forward")[:, : length // 2] / (rule.ways - 1)
    return log_radii, children, special.loggamma(children)


def _log_gamma_ratio(x: Floats, a: Complexes) -> Complexes:
    """ln Gamma(x + a) - ln Gamma(x), a row of complex a for each x. Unlike `log_rising`, it allows Re(x + a) < 0."""
    logs, small = np.empty((len(x), *a.shape), dtype=complex), x.ravel() < SERIES_FROM
    logs[small] = special.loggamma(x[small] + a) - special.gammaln(x[small])
    x = x[~small]
    logs[~small] = a * np.log(x) + a * (a - 1) / (2 * x) * (1 - (2 * a - 1) / (6 * x) + a * (a - 1) / (6 * x * x))
    return logs


@lru_cache(maxsize=16)
def mean_profile(q: float, rule: Splitting = EQUAL_HALVES) -> Floats:
    """Expected leaves in each cell, q P(b, q) by equation 2. Linear in q between the sizes that a tree can have."""
    return np.asarray(rule.mean_profiles(np.array([(q - 1) / (rule.ways - 1)]))[0])


def depth_moments(q: float, ways: int = 2) -> tuple[float, float]:
    """The mean and variance of a random leaf's depth (equations 7 and 8)."""
    last, first = 1 + q / (ways - 1), 1 + 1 / (ways - 1)
    mean = first * (special.digamma(last) - special.digamma(first))
    variance = mean + first**2 * (special.zeta(2, last) - special.zeta(2, first))
    return float(mean), max(0.0, float(variance))


def expected_occupied(q: float, n: float) -> float:
    """Leaves expected to hold at least one of n items: q (1 - f_e) of equation 6."""
    occupied, repeats = _occupied_and_repeats(mean_profile(q)[None], np.array([float(n)]), EQUAL_HALVES)[:, 0].tolist()
    return float(occupied if repeats > n / 2 else n - repeats)


def leaves_for_each(n: Floats, k: Floats, rule: Splitting = EQUAL_HALVES) -> Floats:
    """The root q of equation 6 for each sample of n items in k categories. It is infinite where k is n, or too near."""
    repeating = np.flatnonzero(k < n)

    def excess(log_q: Floats, rows: Integers) -> Floats:
        # As odds against repeats, which keep their digits when k is near n.
        items, seen = n[repeating[rows]], k[repeating[rows]]
        found = _occupied_and_repeats(rule.mean_profiles(np.expm1(log_q) / (rule.ways - 1)), items, rule)
        occupied, repeated = np.log(np.maximum(found / [seen, items - seen], 1e-300))
        return np.asarray(occupied - repeated)

    least, q = np.log(k[repeating]), np.full(k.size, np.inf)
    roots = rising_roots(excess, least, LOG_MOST_LEAVES)
    q[repeating] = np.where(roots < LOG_MOST_LEAVES, k[repeating] * np.exp(roots - least), np.inf)
    return q


def leaves_for(n: int, k: int, rule: Splitting = EQUAL_HALVES) -> float:
    """The same for one sample."""
    (q,) = leaves_for_each(np.array([float(n)]), np.array([float(k)]), rule).tolist()
    if math.isinf(q):
        raise NoEstimate(f"{'Nothing' if k >= n else 'Next to nothing'} was seen twice, so no finite tree fits.")
    return float(q)


def _occupied_and_repeats(profiles: Floats, n: Floats, rule: Splitting) -> Floats:
    """Of n items, those expected to be the first in their leaf, and the others. Each keeps its digits when small."""
    share = np.exp2(-rule.bits(profiles.shape[1]))
    occupied, rate = -np.expm1(special.xlog1py(n[:, None], -share)), n[:, None] * share
    repeats = np.where(rate < 1e-4, rate * (rate - share) / 2 * (1 - (rate - 2 * share) / 3), rate - occupied)
    # Summed in order, so that the zeros which pad a row in a batch cannot change its rounding.
    return np.asarray((profiles * [occupied, repeats]).cumsum(axis=-1)[..., -1])
