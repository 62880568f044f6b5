"""The frequency table: all that any method here needs to know of a sample."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

# Keeps the working arrays small, however long a table is.
ROWS_AT_ONCE = 2048


class NoEstimate(Exception):
    """The quantity does not exist for these data. The message tells the user why."""


@dataclass(frozen=True, eq=False)
class FrequencyTable:
    """`categories[i]` categories were seen exactly `counts[i]` times. Counts ascend; no entry is zero.

    Products of these overflow int64 on real data, so compute with the float views `j` and `f`.
    """

    counts: Integers
    categories: Integers

    @classmethod
    def from_counts(cls, counts: ArrayLike) -> Self:
        """From one count per category. Zeros are dropped."""
        values = np.asarray(counts, dtype=np.int64)
        distinct, categories = np.unique(values[values > 0], return_counts=True)
        return cls(distinct, categories.astype(np.int64))

    @classmethod
    def from_pairs(cls, pairs: ArrayLike) -> Self:
        """From (count, categories) rows in any order. Repeated counts add up; zeros are dropped."""
        rows = np.asarray(pairs, dtype=np.int64).reshape(-1, 2)
        rows = rows[(rows > 0).all(axis=1)]
        distinct, row_of = np.unique(rows[:, 0], return_inverse=True)
        categories = np.zeros(distinct.size, dtype=np.int64)
        np.add.at(categories, row_of, rows[:, 1])
        return cls(distinct, categories)

    @cached_property
    def n(self) -> int:
        """Items."""
        return int(self.counts @ self.categories)

    @cached_property
    def k(self) -> int:
        """Categories seen."""
        return int(self.categories.sum())

    @cached_property
    def j(self) -> Floats:
        return self.counts.astype(np.float64)

    @cached_property
    def f(self) -> Floats:
        return self.categories.astype(np.float64)

    def seen(self, times: int) -> int:
        """Categories seen exactly this many times."""
        row = self.counts.searchsorted(times)
        return int(self.categories[row]) if row < self.counts.size and self.counts[row] == times else 0

    def fewer_than(self, times: ArrayLike) -> Floats:
        """Categories seen fewer than each of these numbers of times."""
        return np.asarray(self._running_total[self.j.searchsorted(np.asarray(times))])

    @cached_property
    def _running_total(self) -> Floats:
        return np.append(0.0, self.f.cumsum())

    def sum(self, term: Callable[[Floats], Floats]) -> Floats:
        """The sum over categories of term(count). `term` may put axes before the one that it is given."""
        blocks = (slice(row, row + ROWS_AT_ONCE) for row in range(0, self.j.size, ROWS_AT_ONCE))
        return np.asarray(sum((term(self.j[rows]) @ self.f[rows] for rows in blocks), 0.0))

    def pairs(self) -> list[tuple[int, int]]:
        return list(zip(self.counts.tolist(), self.categories.tolist(), strict=True))
