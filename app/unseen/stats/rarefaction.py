"""What a smaller sample would have shown: m of the n items, or of the sampling units, taken without replacement."""

from functools import partial

import numpy as np

from unseen.stats.hypergeometric import Numbers, log_chance_of_none
from unseen.stats.table import Floats, FrequencyTable


def chance_found(effort: Numbers, sizes: Floats, j: Floats) -> Floats:
    """Of a category seen j times: 1 - C(n - j, m) / C(n, m) (Hurlbert 1971)."""
    return np.asarray(-np.expm1(log_chance_of_none(effort, j, sizes)))


def items_missed(effort: Numbers, sizes: Floats, j: Floats) -> Floats:
    """What it adds to the items not covered, for m < n: j C(n - j, m) / C(n - 1, m) (Chao and Jost 2012)."""
    return np.asarray(j * np.exp(log_chance_of_none(effort - 1, j - 1, sizes)))


def expected_categories(table: FrequencyTable, effort: int, sizes: Floats) -> Floats:
    return table.sum(partial(chance_found, effort, sizes[:, None]))


def missing_mass(table: FrequencyTable, effort: int, sizes: Floats) -> Floats:
    """One less coverage."""
    return table.sum(partial(items_missed, effort, sizes[:, None])) / table.n
