"""Estimates with their limits."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from unseen.stats.table import Floats


class Limits(NamedTuple):
    estimate: Floats
    lower: Floats
    upper: Floats


def normal_quantile(level: float) -> float:
    return float(ndtri((1 + level) / 2))


def log_limits(estimate: Floats, error: Floats, z: float, least: Floats, most: Floats) -> Limits:
    factor = np.exp(z * np.sqrt(np.log1p((error / estimate) ** 2)))
    return Limits(estimate, least / factor, most * factor)


def difference(first: Limits, second: Limits) -> Limits:
    """first - second, for independent samples. Each limit combines the two arms that point its way (Zou and Donner)."""
    gap = first.estimate - second.estimate
    below = np.hypot(first.estimate - first.lower, second.upper - second.estimate)
    above = np.hypot(first.upper - first.estimate, second.estimate - second.lower)
    return Limits(gap, gap - below, gap + above)
