"""Estimates with their limits."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from unseen.stats.table import Floats


class Limits(NamedTuple):
    estimate: Floats
    lower: Floats
    upper: Floats


def normal_quantile(level: float) -> float:
    return float(ndtri((1 + level) / 2))


def log_limits(
    estimate: Floats,
    error: Floats,
    z: float,
    *,
    least: ArrayLike = np.inf,
    most: ArrayLike = 0,
    ceiling: ArrayLike = np.inf,
) -> Limits:
    """Log-normal limits of a Hill number, from 1 to `ceiling`. `least` and `most` are rival estimates to take in."""
    factor = np.exp(z * np.sqrt(np.log1p((error / estimate) ** 2)))
    lower = np.maximum(np.minimum(estimate, least) / factor, 1)
    upper = np.minimum(np.maximum(estimate, most) * factor, ceiling)
    return Limits(estimate, np.minimum(lower, estimate), np.maximum(upper, estimate))


def never_falling(limits: Limits, sizes: Floats) -> Limits:
    """For a quantity that rises with size, a lower limit also holds at every larger size."""
    order = np.argsort(sizes)
    return Limits(*(np.maximum.accumulate(curve[order])[np.argsort(order)] for curve in limits))


def difference(first: Limits, second: Limits) -> Limits:
    """first - second, for independent samples. Each limit combines the two arms that point its way (Zou and Donner)."""
    gap = first.estimate - second.estimate
    below = np.hypot(first.estimate - first.lower, second.upper - second.estimate)
    above = np.hypot(first.upper - first.estimate, second.estimate - second.lower)
    return Limits(gap, gap - below, gap + above)
