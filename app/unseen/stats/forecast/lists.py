"""Finite lists whose categories are about equally large, such as records that each stand twice.

A sample of one varies less than any mixture of Poisson counts can, so the families forecast too many discoveries.
"""

from dataclasses import replace

import numpy as np

from unseen.stats import good_toulmin
from unseen.stats.forecast.projection import Projection
from unseen.stats.intervals import enclosing, normal_quantile
from unseen.stats.table import FrequencyTable

# In deviations. The lower limit allows for such a list as the counts come within these of what it would give, and
# the estimate follows as they pass these beyond what any Poisson mixture would.
POSSIBLE, SHOWN = (-2.5, -1.5), (2.5, 4.5)


def allowing_for_lists(table: FrequencyTable, mixed: Projection, level: float) -> Projection:
    """The sample and the further items make a list. Chao and Lin's (2012) bound on it is exact for equal categories."""
    pairs = table.f * table.j * (table.j - 1)
    f1, f2, others = table.seen(1), table.seen(2), pairs.sum() / table.n
    # Poisson counts have at least `least` ordered triples in a category, with a variance of six times as many.
    least = pairs.sum() * others
    if not f1 or not f2 or (evenness := (least - pairs @ (table.j - 2)) / np.sqrt(6 * least)) < POSSIBLE[0]:
        return mixed
    t, z = mixed.additional / table.n, normal_quantile(level)
    if_list = np.sqrt(least / 6) * np.minimum(1 / ((1 + t) * others), 1)
    shown = np.interp(evenness, SHOWN, (0, 1))
    # Equal categories would give an evenness of `if_list`, and those of a few sizes about half of that.
    possible = np.maximum(np.interp(evenness - if_list / 2, POSSIBLE, (0, 1)), shown)

    slowed = f1 / (f1 + 2 * f2 * t)
    new = f1 * t * slowed
    error = np.sqrt(new**2 * ((2 - slowed) ** 2 / f1 + (1 - slowed) ** 2 / f2) + new)
    lower = new * np.exp(-z * error / np.maximum(new, 1e-9))
    # Up to a doubling, Good and Toulmin's sum is unbiased for any list.
    near = np.minimum(t, 1)
    unbiased = good_toulmin.expected_new(table, near * table.n)
    reach = z * np.sqrt(near[:, None] ** (2 * table.j) @ table.f + new)
    upper = np.where(t <= 1, unbiased + reach, np.maximum(mixed.new[2], unbiased + reach))

    listed = np.array([np.maximum(new, unbiased - reach), np.minimum(lower, mixed.new[1]), upper])
    band = mixed.new + np.array(np.broadcast_arrays(shown, possible, shown)) * (listed - mixed.new)
    chance = mixed.chance + np.outer([shown, 0, 0], f1 / table.n * slowed**2 - mixed.chance[0])
    return replace(mixed, new=enclosing(band, mixed.additional), chance=enclosing(chance, 1))
