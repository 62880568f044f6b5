"""Counts by category and sample: what every reader makes, and `assemble` turns into a data set."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from unseen.readers.labels import Labels, all_distinct, factorize
from unseen.readers.ledger import Ledger
from unseen.readers.values import Counts, compact
from unseen.stats.table import Floats, Integers

ONLY_SAMPLE = "sample"
ALL = slice(None)


class Column(NamedTuple):
    """One sample: `counts` of the categories `where`, which are all of them or distinct indices."""

    where: slice | NDArray[Any]
    counts: Counts


@dataclass(frozen=True)
class Tally:
    names: list[str]
    columns: list[Column]
    size: int
    labels: "Labels | None" = None
    # The path to each category, where that is not its label.
    parents: "Labels | None" = None
    level_names: tuple[str, ...] = ()
    # Names the first value that is not a whole number, as in "line 3 holds '2.5'".
    fraction: str | None = None
    # The category of each item in order of arrival and, where there are several samples, its sample.
    arrivals: Integers | None = None
    arrival_samples: NDArray[Any] | None = None
    # Where the samples are frequency tables: for each, the number of categories that have each of its counts.
    weights: list[Counts] = field(default_factory=list)
    # Where the rows of a hand-made table may be totals or unclassified; in other sources every row counts.
    may_hold_totals: bool = False
    may_hold_unclassified: bool = False
    # False where a position does not mean the same category in every sample.
    poolable: bool = True
    # The sampling units of each sample, where the source states them.
    units: list[int] = field(default_factory=list)
    # The table that presences were counted from.
    by_unit: "Tally | None" = None

    @classmethod
    def of_counts(cls, counts: Counts, name: str = ONLY_SAMPLE, **fields: Any) -> Self:
        return cls([name], [Column(ALL, counts)], counts.size, **fields)

    @classmethod
    def of_matrix(cls, names: list[str], matrix: Counts, ledger: Ledger, **fields: Any) -> Self:
        """From an array of samples by categories."""
        ledger.check_samples(len(names))
        return cls(names, [Column(ALL, row) for row in matrix], matrix.shape[1], **fields)

    @classmethod
    def of_entries(
        cls,
        names: list[str],
        size: int,
        entries: tuple[NDArray[Any], NDArray[Any], Counts],
        ledger: Ledger,
        **fields: Any,
    ) -> Self:
        """From arrays of sample index, category index and count. Repeated pairs add up."""
        ledger.check_samples(len(names))
        samples, categories, counts = entries
        columns = [_added(categories[rows], counts[rows]) for rows in rows_of_each(samples, len(names))]
        return cls(names, columns, size, **fields)

    @classmethod
    def of_lists(cls, names: list[str], lists: list[Counts], aligned: bool = False, **fields: Any) -> Self:
        """From lists of counts of any lengths. They are `aligned` if a position means one category in all."""
        size = max((counts.size for counts in lists), default=0)
        columns = [Column(ALL if counts.size == size else np.arange(counts.size), counts) for counts in lists]
        return cls(names, columns, size, poolable=aligned or len(names) == 1, **fields)

    @cached_property
    def pooled(self) -> Counts:
        """The count of each category over all samples."""
        if len(self.columns) == 1 and isinstance(self.columns[0].where, slice):
            return self.columns[0].counts
        total = np.zeros(self.size)
        for where, counts in self.columns:
            total[where] += counts
        return total

    def sample_sizes(self) -> Floats:
        if self.weights:
            pairs = zip(self.columns, self.weights, strict=True)
            return np.array([counts @ weights.astype(np.float64) for (_, counts), weights in pairs])
        return np.array([counts.sum(dtype=np.float64) for _, counts in self.columns])

    def merged(self) -> Self:
        """With the rows of each repeated label added together."""
        if self.labels is None or all_distinct(self.labels):
            return self
        codes, firsts = factorize(self.labels)
        return replace(
            self,
            columns=[_added(codes[where], counts) for where, counts in self.columns],
            size=firsts.size,
            labels=self.labels.gather(firsts),
            parents=None if self.parents is None else self.parents.gather(firsts),
        )

    def without_categories(self, rows: list[int]) -> Self:
        keep = np.ones(self.size, dtype=bool)
        keep[rows] = False
        new_index = np.cumsum(keep) - 1
        columns = [
            Column(where if isinstance(where, slice) else new_index[where[keep[where]]], counts[keep[where]])
            for where, counts in self.columns
        ]
        arriving = ALL if self.arrivals is None else keep[self.arrivals]
        return replace(
            self,
            columns=columns,
            size=int(keep.sum()),
            labels=None if self.labels is None else self.labels.filter(keep),
            parents=None if self.parents is None else self.parents.filter(keep),
            arrivals=None if self.arrivals is None else new_index[self.arrivals[arriving]],
            arrival_samples=None if self.arrival_samples is None else self.arrival_samples[arriving],
        )

    def without_samples(self, dropped: list[int]) -> Self:
        kept = np.setdiff1d(np.arange(len(self.names)), dropped)
        return replace(
            self,
            names=[self.names[i] for i in kept],
            columns=[self.columns[i] for i in kept],
            arrivals=None,
            arrival_samples=None,
        )


def rows_of_each(groups: NDArray[Any], size: int) -> list[NDArray[np.intp]]:
    """For each group 0..size-1, the positions that hold it, in order."""
    order = np.argsort(groups.astype(np.min_scalar_type(size)), kind="stable")
    return np.split(order, np.cumsum(np.bincount(groups, minlength=size))[:-1]) if size else []


def _added(categories: NDArray[Any], counts: Counts) -> Column:
    if categories.size > categories.max(initial=0) // 8:
        sums = np.bincount(categories, weights=counts)
        where = np.flatnonzero(sums)
        return Column(where, compact(sums[where]))
    where, codes = np.unique(categories, return_inverse=True)
    return Column(where, compact(np.bincount(codes, weights=counts, minlength=where.size)))
