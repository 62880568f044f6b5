"""Populations whose density of log rates, exp(g(u)), is a smooth curve with a Gaussian prior.

Bin b expects the integral of exp(g(u)) P(Poisson(e^u) in b) du categories, and t times the sample more finds the
integral of exp(g(u)) exp(-e^u) (1 - exp(-t e^u)) du new ones.
"""

from functools import lru_cache

import numpy as np
from scipy import special

from unseen.stats.forecast.priors import Regime, Slope
from unseen.stats.forecast.window import BIN_RATIO, TOP_COUNT, Window
from unseen.stats.table import Floats

# Rarer categories act as those at this log rate do: over the forecast's range none is seen twice.
LEAST_LOG_RATE = -14
COMPONENTS = 20
LEVEL_DEVIATION = 3.0
# The prior of the least log rate, where there is one.
FLOOR_MEAN, FLOOR_DEVIATION = -2.5, 1.3


def _grid() -> tuple[Floats, Floats]:
    """Log rates and their widths. Steps narrow as Poisson laws do, which makes the trapezoid rule all but exact."""
    fine = np.linspace(LEAST_LOG_RATE, np.log(1.25 * BIN_RATIO * TOP_COUNT), 5000)
    position = fine / 0.6 + 1.6 * np.exp(fine / 2)
    nodes = np.interp(np.arange(position[0], position[-1]), position, fine)
    return nodes, 1 / (1 / 0.6 + 0.8 * np.exp(nodes / 2))


LOG_RATES, WIDTHS = _grid()
RATES = np.exp(LOG_RATES)
MISSED = np.exp(-RATES) * WIDTHS


@lru_cache(maxsize=32)
def _kernel(edges: tuple[int, ...]) -> Floats:
    """The chance that a category at each rate falls in each bin, times the rate's width."""
    at_least = special.gammainc(np.array(edges), RATES[:, None])
    return np.asarray(-np.diff(at_least) * WIDTHS[:, None])


@lru_cache(maxsize=32)
def _prior(regime: Regime, slope: Slope) -> tuple[Floats, Floats]:
    """The mean of g on the grid, and a basis such that g = mean + z @ basis. The first row is g's level.

    g'' = bend + r(u) (g' - 1) + white noise, where r is the relaxation among rare categories and 0 among common ones.
    """
    step = 0.05
    u = np.arange(LEAST_LOG_RATE, LOG_RATES[-1] + step, step) + step / 2
    pull = slope.relaxation * special.expit(-u)
    growth = ((1 + np.exp(u)) / 2) ** -slope.relaxation * np.exp(slope.relaxation * u)

    def from_zero(ends: Floats) -> Floats:
        """Weights that integrate a function of u from 0 to each end."""
        return np.asarray(np.clip(ends[:, None] - u + step / 2, 0, step) - step * (u < 0))

    to_g = from_zero(LOG_RATES) * growth
    of_slope, of_bend = to_g.sum(axis=1), to_g @ from_zero(u) / growth
    mean = slope.mean * of_slope + of_bend @ (regime.bend - pull)
    noise = regime.roughness * np.exp(slope.tilt * np.tanh(u / 3)) / np.sqrt(step)
    # Principal components, weighted towards the rates that matter most.
    focus = np.exp(-np.abs(LOG_RATES) / 4) * np.sqrt(WIDTHS)
    sources = np.column_stack([slope.deviation * of_slope, of_bend * noise]) * focus[:, None]
    variances, directions = np.linalg.eigh(sources @ sources.T)
    leading = (directions[:, 1 - COMPONENTS :] * np.sqrt(variances[1 - COMPONENTS :])).T / focus
    return mean, np.vstack([np.full(LOG_RATES.size, LEVEL_DEVIATION), leading])


class Smooth:
    def __init__(self, window: Window, regime: Regime, slope: Slope) -> None:
        mean, self.basis = _prior(regime, slope)
        self.mean = mean + window.log_categories - 1
        self.kernel = _kernel(window.edges)
        self.window = window

    def start(self) -> Floats:
        """A regression of log bins on the basis, as if each category's count were its rate."""
        expected = self.window.recorded(np.exp(self.mean) @ self.kernel)
        nearest = np.searchsorted(LOG_RATES, np.log(self.window.middles) - 0.1)
        design = self.basis[:, nearest]
        weighted = design * np.minimum(self.window.observed + 0.05, 30)
        target = np.log((self.window.observed + 0.3) / expected)
        return np.asarray(np.linalg.solve(weighted @ design.T + np.eye(COMPONENTS), weighted @ target))

    def binned(self, z: Floats) -> Floats:
        return self._density(z) @ self.kernel

    def unseen(self, z: Floats, t: Floats) -> tuple[Floats, Floats]:
        missed, exposure = self._density(z) * MISSED, np.outer(RATES, -t)
        return missed @ -np.expm1(exposure), (missed * RATES) @ np.exp(np.maximum(exposure, -200))

    def _density(self, z: Floats) -> Floats:
        return np.asarray(np.exp(np.clip(self.mean + z @ self.basis, -200, 80)))


class Floored(Smooth):
    """The same with no category below some rate, as in a Zipf law that ends. The last parameter places that floor."""

    def start(self) -> Floats:
        return np.append(super().start(), 0)

    def _density(self, z: Floats) -> Floats:
        floor = FLOOR_MEAN + FLOOR_DEVIATION * z[:, -1:]
        return np.asarray(super()._density(z[:, :-1]) * special.expit(3 * (LOG_RATES - floor) / WIDTHS))
