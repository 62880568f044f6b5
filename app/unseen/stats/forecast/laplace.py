"""Fitting one family of populations: its posterior mode, spread and evidence, by Laplace's approximation."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from unseen.stats.forecast.window import Window
from unseen.stats.table import Floats

# Bins are negative binomial with this size: Poisson, but no model is held to better than 0.3% of a huge bin.
BIN_SIZE = 1e5
NUDGE = 1e-6
TINY = 1e-100
MAX_STEPS = 60
CONVERGED = 1e-3
# A family that trails by this much log evidence, even after ten more steps like its next, is given up.
HOPELESS = 25


class Family(Protocol):
    """Populations indexed by parameters z whose prior is standard normal. Methods take one z a row."""

    def start(self) -> Floats:
        """A rough fit."""

    def binned(self, z: Floats) -> Floats:
        """Expected categories in each bin of the window."""

    def unseen(self, z: Floats, t: Floats) -> tuple[Floats, Floats]:
        """Expected new categories in t times the sample more, and the derivative of that in t."""


class Projection(NamedTuple):
    """At each further size: expected new categories, the chance of one next, and the variances of their logs."""

    new: Floats
    new_variance: Floats
    chance: Floats
    chance_variance: Floats


@dataclass(frozen=True, eq=False)
class Fit:
    family: Family
    window: Window
    # The mode, then the mode nudged along each axis, for derivatives; and their expected bins.
    points: Floats
    binned: Floats
    covariance: Floats
    log_evidence: float

    def project(self, additional: Floats) -> Projection:
        items = self.window.items(self.binned)[:, None] + TINY
        t = additional / items[0]
        new, rate = self.family.unseen(self.points, t)
        # Each nudge also changes the size of the sample, and so t.
        new = new - rate[0] * t * (items / items[0] - 1)
        chance, chance_variance = self._spread(rate / items)
        # Which categories happen to be missed varies too: the variance of their total rate is its fall in t.
        later = self.family.unseen(self.points[:1], t + NUDGE * (1 + t))[1][0]
        fall = np.maximum(rate[0] - later, 0) / (NUDGE * (1 + t))
        return Projection(*self._spread(new), chance, chance_variance + fall / (rate[0] + TINY) ** 2)

    def unrecorded(self) -> tuple[Floats, Floats]:
        """Expected categories below the window's `min_count`, and the variance of the log of that."""
        return self._spread(self.window.unrecorded(self.binned)[:, None])

    def _spread(self, values: Floats) -> tuple[Floats, Floats]:
        """The delta method. Values at `points` give the value at the mode and the variance of its log."""
        values = values + TINY
        gradient = (values[1:] / values[0] - 1) / NUDGE
        return values[0], (gradient * (self.covariance @ gradient)).sum(axis=0)


def fit(family: Family, window: Window, to_beat: float = -np.inf) -> Fit:
    """Climb to the mode by Fisher scoring, backing off from steps that lose.

    Stops early where the evidence is sure to fall far short of `to_beat`.
    """
    observed, mode = window.observed, family.start()
    identity = np.eye(mode.size)
    nudges = np.vstack([np.zeros(mode.size), NUDGE * identity])
    height, step = -np.inf, np.zeros(mode.size)
    for _ in range(MAX_STEPS):
        trial = mode + step
        trial_binned = family.binned(trial + nudges)
        expected = window.recorded(trial_binned) + TINY
        mean = expected[0]
        trial_height = observed @ np.log(mean) - (observed + BIN_SIZE) @ np.log1p(mean / BIN_SIZE) - trial @ trial / 2
        if trial_height < height:
            step /= 3
            continue
        mode, binned, height = trial, trial_binned, trial_height
        jacobian = (expected[1:] - mean) / NUDGE
        weighted = jacobian / (mean * (1 + mean / BIN_SIZE))
        precision = weighted @ jacobian.T + identity
        gradient = weighted @ (observed - mean) - mode
        step = np.linalg.solve(precision, gradient)
        gain = step @ gradient / 2
        if gain < CONVERGED or height + 10 * gain < to_beat - HOPELESS:
            break
        step /= max(1.0, np.abs(step).max())
    log_evidence = height - np.linalg.slogdet(precision)[1] / 2
    return Fit(family, window, mode + nudges, binned, np.linalg.inv(precision), log_evidence)
