"""A forecast at a list of further sizes. Its bands are those of `stats.intervals`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from unseen.stats.intervals import enclosing, normal_quantile
from unseen.stats.table import Floats

# Multiples of the sample. Past this the grid of rates runs out.
HORIZON = 1e5
# The sizes that are forecast by default are among them.
MULTIPLES: Floats = np.r_[
    0, np.logspace(-2, 0, 11), 1.4, 2, 2.8, 4, 6, 9, 15, 25, 40, 63, 99, np.geomspace(160, HORIZON, 10)
]
STEPS_OF_SEARCH = np.linspace(0, 1, 100)


def size_grid(n: int) -> Floats:
    """0, then about five sizes a decade from n / 100 to 100 n, then three a decade to the horizon."""
    return n * MULTIPLES


def most_new(additional: Floats, in_units: bool) -> Floats:
    """An item brings one new category at most, and a unit any number."""
    return np.where(additional > 0, np.inf, 0) if in_units else additional


@dataclass(frozen=True, eq=False)
class Projection:
    additional: Floats
    # The realised number of new categories.
    new: Floats
    # The chance that the item after those is new.
    chance: Floats
    # Sizes count sampling units, and the chance is the share of the next unit's presences that are new.
    in_units: bool = False
    # Of the limits.
    level: float = 0.95

    def tidy(self) -> "Projection":
        """With what is true of every discovery curve enforced. Sizes must ascend.

        The chance of a discovery can rise only as a log comes out of a lull, and then the estimate's does.
        """
        new, chance = enclosing(self.new, most_new(self.additional, self.in_units)), enclosing(self.chance, 1)
        if (np.diff(chance[0]) <= 1e-4 * chance[0, 1:]).all():
            chance = np.minimum.accumulate(chance, axis=1)
        return replace(self, new=np.maximum.accumulate(new, axis=1), chance=chance)

    def at(self, additional: Floats) -> "Projection":
        """At other sizes within this one's range: exact at its own, and on smooth curves that never turn back."""
        if set(additional.tolist()) <= set(self.additional.tolist()):
            columns = np.searchsorted(self.additional, additional)
            return replace(self, additional=additional, new=self.new[:, columns], chance=self.chance[:, columns])
        own, rows, cubics = self._joined
        wanted = self._scaled(additional)
        left = own[1:-1].searchsorted(wanted, "right")
        share = np.minimum((wanted - own[left]) / (own[left + 1] - own[left]), 1)
        low, high, (rise, start, end) = rows[:, left], rows[:, left + 1], cubics[..., left]
        curved = low * np.exp(rise * share * (1 + (1 - share) * (start * (1 - share) - end * share)))
        values = np.where((low > 0) & (high > 0) & (left > 0) & (share < 1), curved, (1 - share) * low + share * high)
        if (first := (left == 0) & (additional > 0)).any():
            values[:3, first] = self._below_first(share[first])
        new, chance = enclosing(values[:3], most_new(additional, self.in_units)), enclosing(values[3:])
        return replace(self, additional=additional, new=new, chance=chance)

    def sizes_where(self, rising: Callable[["Projection"], Floats], target: float) -> Iterator[float | None]:
        """For each of three rising rows, the least size at which it reaches the target; None if it never does."""
        rights = np.sum(rising(self) < target, axis=1)
        ends = self.additional[np.clip(rights, 1, self.additional.size - 1)[:, None] + [-1, 0]]
        low = np.where(ends[:, :1] > 0, ends[:, :1], np.minimum(ends[:, 1:], 1) / 2)
        sizes = np.sort(low * (ends[:, 1:] / low) ** STEPS_OF_SEARCH, axis=None)
        for right, row in zip(rights, rising(self.at(sizes)), strict=True):
            yield None if right == self.additional.size else float(np.interp(target, row, sizes)) if right else 0.0

    @cached_property
    def _joined(self) -> tuple[Floats, Floats, Floats]:
        """The scaled sizes, the rows, and cubics through their logarithms with Hyman's (1983) limit on the slopes.

        Each cubic is its rise, and how far the slope at its start and at its end is from its chord's.
        """
        own, rows = self._scaled(self.additional), np.vstack([self.new, self.chance])
        logs = np.log(np.maximum(rows, 1e-300))
        # The first size is 0, which has no place on a logarithmic scale.
        slopes, rises = np.gradient(logs[:, 1:], own[1:], axis=1, edge_order=2), np.diff(logs)
        chords = np.where(rises, rises, 1) / np.diff(own)
        start, end = np.clip([np.roll(slopes, 1, axis=1), slopes] / chords, 0, 3) - 1
        return own, rows, np.array([rises, start, end])

    def _below_first(self, share: Floats) -> Floats:
        """The mean and the doubt about it shrink with the size. On the square-root scale the counting noise stays."""
        first, (near, far) = self.new[0, 1], self.additional[1:3]
        rate = self.new[0, 1:3] / (near, far)
        estimate = share * near * (rate[0] + max(rate[0] - rate[1], 0) * (1 - share) * near / (far - near))
        gaps = (np.sqrt(self.new[1:, 1:2]) - np.sqrt(first)) ** 2
        noise = normal_quantile(self.level) ** 2 / 4 * (1 if self.in_units else 1 - self.chance[0, 0])
        reach = np.sqrt(share * gaps + (1 - share) * np.minimum(noise, gaps[1]))
        root = np.sqrt(estimate)
        return np.array([estimate, np.maximum(root - reach[0], 0) ** 2, (root + reach[1]) ** 2])

    def _scaled(self, additional: Floats) -> Floats:
        """Linear up to the first positive size, and logarithmic from there."""
        steps = additional / self.additional[1]
        return np.asarray(np.minimum(steps, 1) + np.log(np.maximum(steps, 1)))
