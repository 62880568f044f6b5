"""A forecast at a list of further sizes. Its bands are those of `stats.intervals`."""

from dataclasses import dataclass, replace

import numpy as np

from unseen.stats.intervals import enclosing
from unseen.stats.table import Floats

# Multiples of the sample. Past this the grid of rates runs out.
HORIZON = 1e5
MULTIPLES: Floats = np.r_[0, np.logspace(-2, 3, 26), np.geomspace(1e3, HORIZON, 7)[1:]]


def size_grid(n: int) -> Floats:
    """0, then five sizes a decade from n / 100 to 1,000 n, then three a decade to the horizon."""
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

    def tidy(self) -> "Projection":
        """With what is true of every discovery curve enforced on the limits. Sizes must ascend."""
        new, chance = enclosing(self.new, most_new(self.additional, self.in_units)), enclosing(self.chance, 1)
        return replace(self, new=np.maximum.accumulate(new, axis=1), chance=np.minimum.accumulate(chance, axis=1))

    def pick(self, additional: Floats) -> "Projection":
        """At some of this one's own sizes, in any order."""
        columns = np.searchsorted(self.additional, additional)
        return Projection(additional, self.new[:, columns], self.chance[:, columns], self.in_units)

    def at(self, additional: Floats) -> "Projection":
        """At other sizes within this one's range: exact at its own, and on power laws in between."""
        position = np.interp(self._scaled(additional), self._scaled(self.additional), np.arange(self.additional.size))
        left = np.minimum(position.astype(int), self.additional.size - 2)
        share = position - left

        def between(band: Floats) -> Floats:
            low, high = band[:, left], band[:, left + 1]
            curved, straight = low ** (1 - share) * high**share, low + share * (high - low)
            return np.asarray(np.where((low > 0) & (high > 0), curved, straight))

        return Projection(additional, between(self.new), between(self.chance), self.in_units)

    def size_where(self, rising: Floats, target: float) -> float | None:
        """The least size at which a rising row, joined as in `at`, reaches the target; None if it never does."""
        right = int(np.searchsorted(rising, target))
        if right in (0, rising.size):
            return None if right else 0.0
        ends = np.array([rising[right - 1], rising[right], target])
        low, high, goal = np.log(np.abs(ends)) if ends.all() else ends
        scaled = np.interp((goal - low) / (high - low), [0, 1], self._scaled(self.additional[right - 1 : right + 1]))
        return float(self.additional[1] * (scaled if scaled < 1 else np.exp(scaled - 1)))

    def _scaled(self, additional: Floats) -> Floats:
        """Linear up to the first positive size, and logarithmic from there."""
        steps = additional / self.additional[1]
        return np.asarray(np.minimum(steps, 1) + np.log(np.maximum(steps, 1)))
