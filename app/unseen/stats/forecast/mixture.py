"""Averaging the families: one estimate and its limits, from each family's lognormal posterior."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from unseen.stats.intervals import normal_quantile
from unseen.stats.table import Floats

# Families are averaged on the scale x^POWER: near enough the log to act as a median, but not ruled by one zero.
POWER = 0.25
NEWTON_STEPS = 7


class Mixture:
    """The families of a batch of samples. Methods take a row for each family of each sample, and give one a sample."""

    def __init__(self, weights: Sequence[Floats]) -> None:
        """Each sample has a row of weights for the estimate, and a row for the limits."""
        families = [each.shape[1] for each in weights]
        self.weights, self.limit_weights = np.hstack(weights)[..., None]
        self.starts = np.cumsum(families) - families
        self.sample = np.repeat(np.arange(len(families)), families)

    def mean(self, values: Floats) -> Floats:
        return self._sum(self.weights * values)

    def _sum(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts, axis=-2)

    def average(self, values: Floats) -> Floats:
        """A power mean of rising, concave curves below m is rising, concave and below m."""
        return np.asarray(self.mean(values**POWER) ** (1 / POWER))

    def slope(self, values: Floats, slopes: Floats) -> Floats:
        """The derivative of the average."""
        return self.mean(slopes * (self.average(values)[self.sample] / values) ** (1 - POWER))

    def band(self, values: Floats, variances: Floats, level: float) -> Floats:
        return np.concatenate([self.average(values)[None], self.limits(values, variances, level)])

    def limits(self, values: Floats, variances: Floats, level: float) -> Floats:
        """Both quantiles, given squared relative errors for both or for each.

        Newton's method on the probit scale, kept within a bracket.
        """
        # A squared relative error overstates the variance of the log where it is large.
        centre, deviation = np.log(values), np.sqrt(np.log1p(variances)) + 1e-9
        goal = normal_quantile(level) * np.array([-1.0, 1.0])[:, None, None]
        own = centre + goal * deviation
        low, high = (extreme.reduceat(own, self.starts, axis=1) for extreme in (np.minimum, np.maximum))
        limits = self._sum(self.limit_weights * own)
        for _ in range(NEWTON_STEPS):
            scores = ((limits[:, self.sample] - centre) / deviation).clip(-8, 8)
            probit = special.ndtri(self._sum(self.limit_weights * special.ndtr(scores)).clip(max=1 - 1e-15))
            slope = self._sum(self.limit_weights / deviation * np.exp(-scores * scores / 2)) * np.exp(
                probit * probit / 2
            )
            low, high = np.where(probit < goal, limits, low), np.where(probit < goal, high, limits)
            newton = limits + (goal - probit) / slope
            limits = np.where((low - 1e-9 <= newton) & (newton <= high + 1e-9), newton, (low + high) / 2)
        return np.asarray(np.exp(limits))
