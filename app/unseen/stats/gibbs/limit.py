"""The large-sample limit of Pitman-Yor (equation 36): new categories / m^sigma tends to Z = B U.

B is a beta variable and U a tilted Mittag-Leffler one. With a = k + theta/sigma their moments multiply to
E[Z^r] = (a)_r / (theta+n)_(r sigma). At imaginary r that is the characteristic function of ln Z, inverted here.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from unseen.stats.gibbs.pitman_yor import PitmanYorPrior
from unseen.stats.special import log_rising, rising_differences
from unseen.stats.table import Floats

POINTS = 8192
# The grid of ln Z spans this many standard deviations. Its left tail may be as long as an exponential's.
SPAN = 48
# A narrower law than this, relative to its mean, is lost in the rounding of its characteristic function.
LEAST_SPREAD = 1e-10


@dataclass(frozen=True)
class LimitLaw:
    """The law of Z on a grid, which is a single point where Z is constant."""

    mean: float
    values: Floats
    cumulative: Floats

    def cdf(self, value: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.asarray(value, dtype=float), self.values, self.cumulative, left=0, right=1))

    def quantile(self, share: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.asarray(share, dtype=float), self.cumulative, self.values))


def scale(prior: PitmanYorPrior, m: int) -> float:
    """What the number of new categories grows like: m^sigma, or ln m where sigma = 0."""
    return math.pow(m, prior.sigma) if prior.sigma else math.log(max(m, 1))


def limit(prior: PitmanYorPrior) -> LimitLaw:
    """The limit of new categories / `scale`. Where sigma = 0 it is the constant theta."""
    sigma, total = prior.sigma, prior.total_mass
    if sigma == 0:
        return _constant(prior.theta)
    a = prior.new_mass / sigma
    log_mean = math.log(a) - float(log_rising(total, sigma))
    # ln(E[Z^2] / E[Z]^2), from the second difference of ln Gamma at theta + n.
    log_dispersion = math.log1p(1 / a) + sigma**2 * float(rising_differences(total, sigma, 1e300, orders=2)[1])
    if log_dispersion < LEAST_SPREAD**2:
        return _constant(math.exp(log_mean))
    width = SPAN * math.sqrt(log_dispersion)
    start = log_mean - 0.7 * width
    r = -2j * np.pi * np.arange(POINTS // 2 + 1) / width
    transform = np.exp(log_rising(a, r) - log_rising(total, r * sigma) - r * start)
    # The taper quiets the ripples of a law with a sharp edge, as when sigma is near one.
    masses = np.fft.irfft(transform * np.exp(-36 * np.linspace(0, 1, r.size) ** 8)).clip(min=0)
    values = np.exp(start + (np.arange(POINTS) + 0.5) * (width / POINTS))
    return LimitLaw(math.exp(log_mean), values, masses.cumsum() / masses.sum())


def _constant(value: float) -> LimitLaw:
    return LimitLaw(value, np.array([value]), np.ones(1))
