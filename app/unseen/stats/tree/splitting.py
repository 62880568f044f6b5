"""How a leaf splits, and the mean profile of the trees that result.

A profile counts a tree's leaves by cell: a leaf in cell c has the share 2^(-c * cell_bits) of the root.
With equal splits, the cell is the depth.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

from unseen.stats.table import Floats, Integers

Complexes = NDArray[np.complex128]

CELLS_PER_BIT = 4
# Past this, the difference of two log-gammas keeps fewer digits than their asymptotic series.
SERIES_FROM = 1e4


@dataclass(frozen=True)
class Splitting:
    """A leaf chosen uniformly splits into `ways` equal parts or, given `beta`, into two by Beta(beta, beta)."""

    ways: int = 2
    beta: float | None = None

    @cached_property
    def cell_bits(self) -> float:
        return math.log2(self.ways) if self.beta is None else 1 / CELLS_PER_BIT

    @cached_property
    def evening_rate(self) -> float:
        """The expected sum of a tree's squared shares, which its largest leaves make, falls as q^-evening_rate."""
        return 1 / self.ways if self.beta is None else self.beta / (2 * self.beta + 1)

    def bits(self, cells: int) -> Floats:
        """-log2 of the share of a leaf in each cell."""
        return self.cell_bits * np.arange(cells, dtype=np.float64)

    def mean_profiles(self, splits: Floats) -> Floats:
        """The mean profile after each number of splits t, one a row. It is linear in t between whole numbers.

        With j ways, and m(z) the generating function of the cells of one split's children, the profile's is
        (m / (j-1))_t / (1 / (j-1))_t in rising factorials: recursion 4, solved. An FFT on a circle inverts it, with
        an error in proportion to the largest term, so each cell is read from the circle on which it is largest.
        """
        lengths = self.cells(splits)
        profiles = np.zeros((splits.size, lengths.max()))
        for length in np.unique(lengths).tolist():
            profiles[lengths == length, :length] = self._inverted(splits[lengths == length], length)
        return profiles

    def cells(self, splits: Floats) -> Integers:
        """Enough to hold the profile after each number of splits."""
        if self.beta is not None:
            return np.full(splits.size, 128 * CELLS_PER_BIT)
        logs = np.log1p(splits)
        return np.asarray(32 * np.ceil((2 * logs + 12 * np.sqrt(logs) + 16) / 32), dtype=np.int64)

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
        profiles: Floats = np.where(coefficients > 1e-13, coefficients, 0.0) * np.exp(log_scales.min(axis=1))
        return profiles

    def children_by_cell(self, cells: int) -> Floats:
        """The root's expected children in each cell. A share between two cells is divided so as to keep its mean."""
        if self.beta is None:
            return np.where(np.arange(cells) == 1, float(self.ways), 0.0)
        shares = np.exp2(-self.bits(cells))
        chance = -np.diff(special.betainc(self.beta, self.beta, shares))
        mass = -np.diff(special.betainc(self.beta + 1, self.beta, shares)) / 2
        upper = (mass - chance * shares[1:]) / -np.diff(shares)
        children: Floats = 2 * (np.append(upper, 0) + np.append(0, chance - upper))
        return children


EQUAL_HALVES = Splitting()


@lru_cache(maxsize=32)
def _circles(rule: Splitting, length: int) -> tuple[Floats, Complexes, Complexes]:
    """Log radii, then m(z) / (j-1) and its log-gamma on each upper half circle, half a step off the real axis."""
    # Unequal splits have an endless tail of small shares, which only a circle inside the unit circle damps.
    tilts = np.array([2, 1, 0 if rule.beta is None else 0.25])
    log_radii = -math.log(2) * rule.cell_bits * tilts
    damped = rule.children_by_cell(length) * np.exp((log_radii[:, None] + 1j * np.pi / length) * np.arange(length))
    children = np.fft.ifft(damped, norm="forward")[:, : length // 2] / (rule.ways - 1)
    return log_radii, children, special.loggamma(children)


def _log_gamma_ratio(x: Floats, a: Complexes) -> Complexes:
    """ln Gamma(x + a) - ln Gamma(x), a row of complex a for each x. Unlike `log_rising`, it allows Re(x + a) < 0."""
    logs, small = np.empty((len(x), *a.shape), dtype=complex), x.ravel() < SERIES_FROM
    logs[small] = special.loggamma(x[small] + a) - special.gammaln(x[small])
    x = x[~small]
    logs[~small] = a * np.log(x) + a * (a - 1) / (2 * x) * (1 - (2 * a - 1) / (6 * x) + a * (a - 1) / (6 * x * x))
    return logs
