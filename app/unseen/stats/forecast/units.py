"""What the units themselves add to their table of incidences."""

from typing import TYPE_CHECKING

import numpy as np

from unseen.stats.table import FrequencyTable

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def unevenness(table: FrequencyTable, units: int, by_unit: "csr_array | None") -> float:
    """The squared relative error of the uniques between units, beyond that of a Poisson count."""
    if by_unit is None:
        return 2 / units
    present = by_unit > 0
    uniques = present @ (present.sum(axis=0) == 1).astype(float)
    total = uniques.sum()
    return 2 * float(max(units * np.var(uniques, ddof=1) - total, 0) / max(total, 1) ** 2)
