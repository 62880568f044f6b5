"""Families of populations, each indexed by parameters z whose prior is standard normal.

A population is a list of rates and the number of categories at each, so all that is asked of it is a weighted sum.
Methods take a batch of samples, with one z a row.
"""

from abc import ABC, abstractmethod
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

from unseen.stats.forecast.priors import Priors, Regime, Slope
from unseen.stats.forecast.window import LEAST_LOG_RATE, LOG_RATES, RATES, WIDTHS, Window
from unseen.stats.table import Floats

COMPONENTS = 20
# Vague priors: deviations of the log of the number of categories, and of the log of an even population's rate.
SIZE_DEVIATION = 3.0
RATE_DEVIATION = 2.0
# The prior of the least log rate, where there is one.
FLOOR_MEAN, FLOOR_DEVIATION = -2.0, 1.3
ZIPF = Regime(weight=1, bend=0, roughness=0.03), Slope(mean=-1.2, deviation=0.35, relaxation=0, tilt=0)
NUDGE = 1e-6
# The prior of g is integrated on a finer grid.
FINE_STEP = 0.05
FINE_LOG_RATES = np.arange(LEAST_LOG_RATE, LOG_RATES[-1] + FINE_STEP, FINE_STEP) + FINE_STEP / 2


class Population(NamedTuple):
    # The grid, or one list of rates a sample.
    rates: Floats
    # By sample: a row of the categories at each rate, then a row for its derivative in each parameter.
    categories: Floats


class Family(ABC):
    parameters: int
    # Whether there is a least rate.
    abrupt = False
    # A rigid shape is never quite right. At t times the sample, the lower and the upper limit of ln(new) allow for
    # these multiples of ln(1 + t).
    doubt = 0.0, 0.0
    # How far the log rate of its rarest categories is likely to lie below that of the mean count.
    lower_by = 0.0

    @abstractmethod
    def population(self, z: Floats, log_categories: Floats) -> Population:
        """`log_categories`, the log of the categories seen, sets the scale."""

    def start(self, window: Window) -> Floats:
        """A rough fit: the rate from the mean count, and the size that then gives the categories seen."""
        kernel, seen = window.kernel, window.observed.sum(axis=1) + 1
        excess = ((window.observed * (kernel.middles - kernel.min_count)).sum(axis=1) + 1) / seen
        z = np.zeros((seen.size, self.parameters))
        z[:, 1] = (np.log(excess * (1 + 1 / (1 + excess))) - self.lower_by) / RATE_DEVIATION
        rates, categories = self.population(z, window.log_categories)
        expected = kernel.recorded(categories[:, :1] @ kernel.binned(rates)).sum(axis=(1, 2))
        z[:, 0] = np.log(seen / (expected + 1e-9)) / SIZE_DEVIATION
        return z


def families(priors: Priors, extra_bend: float = 0) -> list[tuple[float, Family]]:
    """Each family with its prior weight, the likeliest to fit first."""
    regimes = (priors.curved, priors.rough, priors.straight, priors.lumpy)
    return [
        *((regime.weight, Smooth(regime, priors.slope, extra_bend)) for regime in regimes),
        (priors.floored_weight, Floored(priors.straight, priors.slope, extra_bend)),
        (priors.zipf_weight, Floored(*ZIPF)),
        *((priors.even_weight, family) for family in (EvenGroups(1), Gamma(), EvenGroups(2))),
        # A class so much rarer than the other that it hardly shows.
        (priors.even_weight * 2.5, EvenGroups(2, step=4.2)),
        (priors.even_weight / 5, EvenGroups(3)),
    ]


class Smooth(Family):
    """The density of categories over the log rate u is exp(g(u)), and g is a smooth curve with a Gaussian prior."""

    parameters = COMPONENTS

    def __init__(self, regime: Regime, slope: Slope, extra_bend: float = 0) -> None:
        mean, by_bend, self.rows = _prior(regime, slope)
        self.mean = mean + extra_bend * by_bend + np.log(WIDTHS) - 1
        self.basis = self.rows[1:]

    def start(self, window: Window) -> Floats:
        """A regression of log bins on the basis, as if each category's count gave its rate."""
        kernel = window.kernel
        expected = kernel.recorded(np.exp(self.mean) @ kernel.binned(RATES))
        design = self.basis[:, np.minimum(np.searchsorted(LOG_RATES, np.log(kernel.middles) - 0.1), RATES.size - 1)]
        weighted = design * np.minimum(window.observed + 0.05, 30)[:, None]
        target = np.log((window.observed + 0.3) / expected) - window.log_categories[:, None]
        z = np.linalg.solve(weighted @ design.T + np.eye(COMPONENTS), weighted @ target[..., None])
        return np.pad(z[..., 0], [(0, 0), (0, self.parameters - COMPONENTS)])

    def population(self, z: Floats, log_categories: Floats) -> Population:
        return Population(RATES, self._density(z, log_categories) * self.rows)

    def _density(self, z: Floats, log_categories: Floats) -> Floats:
        return _exp(self.mean + log_categories[:, None, None] + z[:, None] @ self.basis)


class Floored(Smooth):
    """The same with no category below some rate, as in a Zipf law that ends. The last parameter places that floor."""

    # The true floor may be sharper than the grid can draw it.
    parameters, abrupt, doubt = COMPONENTS + 1, True, (0.03, 0.0)

    def population(self, z: Floats, log_categories: Floats) -> Population:
        above = special.expit(3 * (LOG_RATES - FLOOR_MEAN - FLOOR_DEVIATION * z[:, -1:, None]) / WIDTHS)
        density = self._density(z[:, :-1], log_categories) * above
        rows = density * np.vstack([self.rows, np.zeros(RATES.size)])
        rows[:, -1:] = density * (above - 1) * (3 * FLOOR_DEVIATION / WIDTHS)
        return Population(RATES, rows)


class Gamma(Family):
    """Gamma distributed rates. The parameters give their number, their mean, and a shape that is typically e."""

    parameters = 3

    def population(self, z: Floats, log_categories: Floats) -> Population:
        log_shape, log_ratio = 1 + z[:, 2:], LOG_RATES - RATE_DEVIATION * z[:, 1:2]
        shape, ratio = np.exp(log_shape), np.exp(log_ratio)
        exponent = log_shape + log_ratio - ratio
        log_size = log_categories[:, None] + SIZE_DEVIATION * z[:, :1]
        categories = _exp(log_size + shape * exponent - special.gammaln(shape)) * WIDTHS
        by_rate, by_shape = RATE_DEVIATION * shape * (ratio - 1), shape * (exponent + 1 - special.digamma(shape))
        return Population(RATES, np.stack([categories * row for row in (1, SIZE_DEVIATION, by_rate, by_shape)], axis=1))


class EvenGroups(Family):
    """Groups of categories with equal rates, the rarest first. Each has a parameter for its size and one for its rate.

    A typical further group is a fifth as large as the last, and its log rate is higher by `step`.
    """

    abrupt = True

    def __init__(self, groups: int, step: float = 1.8) -> None:
        self.parameters, self.step, self.lower_by = 2 * groups, step, (groups - 1) * (step - 0.8)
        # Where there are several, the rarest may be two that the sample cannot tell apart.
        self.doubt = (0.0, 0.05 + step / 36 if groups > 1 else 0.0)

    def population(self, z: Floats, log_categories: Floats) -> Population:
        """A nudge moves a group, so its derivative is the nudged group less the group itself, each at its own rate."""
        points = z[:, None] + NUDGE * np.eye(z.shape[1] + 1, z.shape[1], -1)
        size_steps, rate_steps = 2 * points[..., ::2] - 1.5, np.minimum(self.step * np.exp(0.4 * points[..., 1::2]), 10)
        size_steps[..., 0] = log_categories[:, None] + SIZE_DEVIATION * points[..., 0]
        rate_steps[..., 0] = RATE_DEVIATION * points[..., 1]
        sizes, log_rates = _exp(size_steps.cumsum(axis=-1)), rate_steps.cumsum(axis=-1)
        moved = sizes * (log_rates - log_rates[:, :1]) / NUDGE**2
        sizes[:, 1:] = (sizes[:, 1:] - sizes[:, :1]) / NUDGE
        rates = np.exp(np.hstack([log_rates[:, 0], log_rates[:, 0] + NUDGE]))
        return Population(rates, np.concatenate([sizes - moved, moved], axis=-1))


def _exp(logs: Floats) -> Floats:
    return np.asarray(np.exp(logs.clip(-200, 80)))


def _from_zero(ends: Floats) -> Floats:
    """Weights that integrate a function of u, given at the fine log rates, from 0 to each end."""
    reached = np.clip(ends[:, None] - FINE_LOG_RATES + FINE_STEP / 2, 0, FINE_STEP)
    return np.asarray(reached - FINE_STEP * (FINE_LOG_RATES < 0))


FINE_INTEGRALS = _from_zero(FINE_LOG_RATES)


@lru_cache(maxsize=32)
def _prior(regime: Regime, slope: Slope) -> tuple[Floats, Floats, Floats]:
    """The mean of g on the grid, its derivative in the bend, and a row of ones above a basis: g = mean + z @ basis.

    g'' = bend + r(u) (g' - 1) + white noise, where r is the relaxation among rare categories and 0 among common ones.
    """
    u, step = FINE_LOG_RATES, FINE_STEP
    pull = slope.relaxation * special.expit(-u)
    growth = ((1 + np.exp(u)) / 2) ** -slope.relaxation * np.exp(slope.relaxation * u)
    to_g = _from_zero(LOG_RATES) * growth
    of_slope, of_bend = to_g.sum(axis=1), to_g @ FINE_INTEGRALS / growth
    mean = slope.mean * of_slope + of_bend @ (regime.bend - pull)
    noise = regime.roughness * np.exp(slope.tilt * np.tanh(u / 3)) / np.sqrt(step)
    # Principal components, weighted towards the rates that matter most.
    focus = np.exp(-np.abs(LOG_RATES) / 4) * np.sqrt(WIDTHS)
    sources = np.column_stack([slope.deviation * of_slope, of_bend * noise]) * focus[:, None]
    variances, directions = np.linalg.eigh(sources @ sources.T)
    leading = (directions[:, 1 - COMPONENTS :] * np.sqrt(variances[1 - COMPONENTS :])).T / focus
    level = np.ones(RATES.size)
    return mean, of_bend.sum(axis=1), np.vstack([level, SIZE_DEVIATION * level, leading])
