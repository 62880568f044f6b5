"""Samples for the tests. The values quoted for them come from iNEXT 3.0.2, SpadeR 0.1.1 and scikit-bio 0.7.4."""

import numpy as np

from unseen.stats.table import FrequencyTable

# Spiders of girdled hemlock plots (Sackett et al. 2011), as shipped with iNEXT.
SPIDERS = FrequencyTable.from_pairs(
    [(1, 12), (2, 4), (4, 1), (6, 2), (8, 1), (9, 1), (15, 2), (17, 1), (22, 1), (46, 1)]
)
NO_DOUBLETONS = FrequencyTable.from_pairs([(1, 8), (3, 3), (4, 2), (7, 2), (15, 1), (40, 1)])
NO_SINGLETONS = FrequencyTable.from_pairs([(2, 5), (3, 3), (4, 2), (7, 2), (15, 1), (40, 1)])
ALL_SINGLETONS = FrequencyTable.from_pairs([(1, 20)])

# Ants at 1,500 m in Costa Rica (Longino and Colwell 2011), as shipped with iNEXT.
ANTS = FrequencyTable.from_counts([
    1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 4, 5, 5, 5, 5, 6, 6, 9, 9, 9, 9, 11, 11, 17, 17, 18,
    19, 23, 23, 24, 25, 25, 25, 29, 30, 32, 33, 43, 50, 53, 73, 74, 76, 79, 113, 144,
])  # fmt: skip
ANT_UNITS = 200


def random_sample(rng):
    """From two items to 1e15, with every kind of gap among the low counts."""
    while True:
        counts, categories = np.exp(rng.uniform(0, rng.choice([1, 2, 5, 15, 34], (2, 1)), (2, rng.integers(1, 8))))
        counts[0] = rng.choice([1, counts[0]])
        if counts @ categories < 1e15:
            table = FrequencyTable.from_pairs(np.column_stack([counts, categories]))
            units = int(table.counts[-1] + rng.choice([0, 1, 1000])) if rng.random() < 0.4 else None
            if (units or table.n) > 1:
                return table, units
