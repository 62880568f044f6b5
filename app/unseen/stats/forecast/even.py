"""Even populations, whose rates are too alike for a smooth curve: equal, gamma distributed, or in two groups.

A group of N categories with gamma rates of mean r and shape a has negative binomial counts, and t times the sample
more finds N [(1 + r/a)^-a - (1 + (1 + t) r/a)^-a] new ones. Equal rates are the limit of large a.
"""

from typing import Literal

import numpy as np

from unseen.stats.forecast.window import Window
from unseen.stats.table import Floats

Kind = Literal["equal", "gamma", "two_groups"]
PARAMETERS: dict[Kind, int] = {"equal": 2, "gamma": 3, "two_groups": 4}
EQUAL_SHAPE = 1e4
# Vague priors: deviations of the logs of the rarest group's size and rate.
SIZE_DEVIATION = 3.0
RATE_DEVIATION = 2.0


class Even:
    def __init__(self, window: Window, kind: Kind) -> None:
        self.window, self.kind = window, kind
        self.counts = np.arange(1.0, window.edges[-1])
        self.bin_starts = np.array(window.edges[:-1]) - 1

    def start(self) -> Floats:
        """The rate from the mean count, and the size that then gives the categories seen."""
        seen = self.window.observed.sum() + 1
        excess = (self.window.observed @ (self.window.middles - self.window.min_count) + 1) / seen
        z = np.zeros(PARAMETERS[self.kind])
        z[1] = (np.log(excess * (1 + 1 / (1 + excess))) - (self.kind == "two_groups")) / RATE_DEVIATION
        z[0] = np.log(seen / (self.window.recorded(self.binned(z[None])).sum() + 1e-9)) / SIZE_DEVIATION
        return z

    def binned(self, z: Floats) -> Floats:
        size, rate, shape = self._groups(z)
        ratios = (shape + self.counts - 1) / self.counts * (rate / (shape + rate))
        log_chances = np.cumsum(np.log(ratios), axis=-1) - shape * np.log1p(rate / shape)
        by_count = (size * np.exp(np.maximum(log_chances, -200))).sum(axis=1)
        return np.asarray(np.add.reduceat(by_count, self.bin_starts, axis=-1))

    def unseen(self, z: Floats, t: Floats) -> tuple[Floats, Floats]:
        size, rate, shape = self._groups(z)
        missed, scale = size * np.exp(-shape * np.log1p(rate / shape)), rate / (shape + rate)
        decay = np.log1p(t * scale)
        new, slope = missed * -np.expm1(-shape * decay), missed * shape * scale * np.exp(-(shape + 1) * decay)
        return new.sum(axis=1), slope.sum(axis=1)

    def _groups(self, z: Floats) -> tuple[Floats, Floats, Floats]:
        """Sizes, mean rates and shapes, indexed by row of z, by group, and by one axis left to broadcast."""
        column = z.T[:, :, None, None]
        log_size, log_rate = self.window.log_categories + SIZE_DEVIATION * column[0], RATE_DEVIATION * column[1]
        # A typical gamma shape is e; a typical second group is a fifth as large and six times as common.
        shape = np.exp(1 + column[2]) if self.kind == "gamma" else np.array(EQUAL_SHAPE)
        if self.kind == "two_groups":
            log_size = np.hstack([log_size, log_size - 1.5 + 1.2 * column[2]])
            log_rate = np.hstack([log_rate, log_rate + np.minimum(np.exp(0.6 + 0.4 * column[3]), 50)])
        return np.exp(log_size), np.exp(log_rate), shape
