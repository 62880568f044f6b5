"""The order of a log, or the dates of records."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from unseen.stats.table import Flags, Integers


@dataclass(frozen=True, eq=False)
class Timeline:
    """When the items came: `count[i]` items of `category[i]` at `step[i]`.

    Steps never fall, and items that share a step have no order. A step is a line of a log, a block of its lines,
    or a date.
    """

    step: Integers
    category: Integers
    count: Integers
    # Of dated records: the moment of each step, so that `dates[step]` is that of each entry.
    dates: NDArray[np.datetime64] | None = None
    # Where there are several samples: the sample of each entry.
    sample: Integers | None = None

    def select(self, entries: Integers | Flags | slice) -> Self:
        """Some of the entries, as one sample's."""
        step, category, count = self.step[entries], self.category[entries], self.count[entries]
        return replace(self, step=step, category=category, count=count, sample=None)

    def totals(self) -> Integers:
        """The items of each category."""
        return np.bincount(self.category, self.count).astype(np.int64)
