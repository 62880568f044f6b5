"""Signs that rare categories were removed, or that singletons are errors. They raise a question, and settle none."""

import numpy as np

from unseen.stats.table import FrequencyTable

# Singletons are scarce below this share of those implied, if they also fall short by this many deviations.
SCARCE, DEVIATIONS = 0.6, 3


def lacks_singletons(table: FrequencyTable) -> bool:
    """Whether there are none, or clearly fewer than both the doubletons and the 2 f2² / (3 f3) that any rates give."""
    f1, f2, f3 = np.diff(table.fewer_than([1, 2, 3, 4])).tolist()
    implied = min(f2, 2 * f2 * f2 / (3 * f3 + 1))
    return bool(f1 == 0 or (f1 < SCARCE * implied and implied - f1 > DEVIATIONS * (implied + f1) ** 0.5))


def singletons_in_excess(table: FrequencyTable) -> bool:
    """Whether f1 is over six times what f2, f3 and f4 suggest, by the estimate of Chiu and Chao (2016).

    Where f2 dwarfs f3 too the sample is merely shallow, and that estimate does not hold.
    """
    f1, f2, f3, f4 = np.diff(table.fewer_than([1, 2, 3, 4, 5])).tolist()
    if min(f2, f3, f4) < 10 or f2 > 3 * f3:
        return False
    return bool(f1 > 6 * f2 * max(1, 2 * f2 / (3 * f3) + 2 * max(f2 / (3 * f3) - f3 / (4 * f4), 0)))
