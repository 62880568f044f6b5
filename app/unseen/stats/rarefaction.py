"""What a smaller sample would have shown: m of the n items, or of the sampling units, taken without replacement."""

import numpy as np

from unseen.stats.hypergeometric import log_chance_of_none
from unseen.stats.table import Floats, FrequencyTable


def expected_categories(table: FrequencyTable, effort: int, sizes: Floats) -> Floats:
    """sum f_j [1 - C(n - j, m) / C(n, m)] (Hurlbert 1971)."""
    return table.sum(lambda j: -np.expm1(log_chance_of_none(effort, j, sizes[:, None])))


def missing_mass(table: FrequencyTable, effort: int, sizes: Floats) -> Floats:
    """One less coverage, for m < n: sum f_j j C(n - j, m) / C(n - 1, m) over sum f_j j (Chao and Jost 2012)."""
    return table.sum(lambda j: j * np.exp(log_chance_of_none(effort - 1, j - 1, sizes[:, None]))) / table.n
