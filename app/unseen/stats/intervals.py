"""Estimates with their limits. A band is the same as one array, whose rows are estimate, lower and upper."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from unseen.stats.table import Floats


class Estimates(NamedTuple):
    estimate: Floats
    lower: Floats
    upper: Floats


def normal_quantile(level: float) -> float:
    """The deviations either side of the mean that hold this share of a normal law."""
    return float(ndtri((1 + level) / 2))


def log_limits(
    estimate: Floats,
    error: Floats,
    z: float,
    *,
    least: ArrayLike = np.inf,
    most: ArrayLike = 0,
    ceiling: ArrayLike = np.inf,
) -> Estimates:
    """Log-normal limits of a Hill number, from 1 to `ceiling`. `least` and `most` are rival estimates to take in."""
    factor = np.exp(z * np.sqrt(np.log1p((error / estimate) ** 2)))
    lower = np.maximum(np.minimum(estimate, least) / factor, 1)
    upper = np.minimum(np.maximum(estimate, most) * factor, ceiling)
    return Estimates(estimate, np.minimum(lower, estimate), np.maximum(upper, estimate))


def difference(first: Estimates, second: Estimates) -> Estimates:
    """first - second, for independent samples. Each limit combines the two arms that point its way (Zou and Donner)."""
    gap = first.estimate - second.estimate
    below = np.hypot(first.estimate - first.lower, second.upper - second.estimate)
    above = np.hypot(first.upper - first.estimate, second.estimate - second.lower)
    return Estimates(gap, gap - below, gap + above)


def enclosing(band: Floats, most: Floats | float = np.inf) -> Floats:
    """The band held between 0 and `most`, with limits moved out to the estimate where they miss it."""
    estimate, lower, upper = np.clip(band, 0, most)
    return np.array([estimate, np.minimum(lower, estimate), np.maximum(upper, estimate)])


def with_counting_noise(band: Floats, dispersion: Floats | float, level: float) -> Floats:
    """From a band for a count's mean to one for the count, whose variance is `dispersion` times its mean.

    The two doubts add in squares on the square-root scale, where a Poisson count has variance 1/4. Rounded down,
    the limits are close to Poisson's own quantiles even for means below 1.
    """
    root = np.sqrt(band)
    reach = np.sqrt((root[1:] - root[0]) ** 2 + normal_quantile(level) ** 2 * dispersion / 4)
    return np.array([band[0], np.maximum(root[0] - reach[0], 0) ** 2, (root[0] + reach[1]) ** 2])


def whole_limits(band: Floats) -> Floats:
    """A count is whole, so its limits are rounded down, but never past the estimate."""
    return np.array([band[0], np.floor(band[1]), np.maximum(np.floor(band[2]), band[0])])
