"""The count table: what every reader makes, and every analysis starts from."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from unseen.stats.table import FrequencyTable, Integers
from unseen.stats.timeline import Timeline

ONLY_SAMPLE = "sample"
POOLED = "(pooled)"


@dataclass(frozen=True, eq=False)
class Taxonomy:
    """Where each category may sit in a hierarchy: one path a category, broadest level first."""

    paths: list[str]
    separator: str
    level_names: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Sample:
    """One sample, or a pool of several, as the methods need it."""

    name: str
    table: FrequencyTable
    timeline: Timeline | None = None
    # Incidence data: the number of sampling units. Counts are then units in which a category was found.
    units: int | None = None
    # The units of incidence data, or the samples of a pool, by categories, where those are known.
    by_unit: csr_array | None = None
    # Items that were paid for but are no draws, and so are not in `table`: a library's optical duplicates.
    wasted: int = 0

    @classmethod
    def of_units(cls, name: str, by_unit: csr_array) -> Self:
        """The presences in these rows, each of which is a sampling unit."""
        presences = FrequencyTable.from_counts(np.bincount(by_unit.indices))
        return cls(name, presences, units=by_unit.shape[0], by_unit=by_unit)

    @property
    def effort(self) -> int:
        """Its sampling units, or else its items, wasted ones included."""
        return self.units or self.table.n + self.wasted


@dataclass(frozen=True, eq=False)
class CountTable:
    # Samples by categories: whole numbers, with no stored zero and no repeated cell.
    counts: csr_array
    # Distinct names, one a row.
    samples: list[str]
    labels: list[str] | None = None
    # Of frequency tables: how many categories each column stands for.
    weights: Integers | None = None
    # False where nothing says which categories of two samples are the same, or their counts cannot be added.
    poolable: bool = True
    # The rows are the sampling units of one sample, and only presence in them is counted.
    incidence: bool = False
    # Of incidence frequencies: each sample's number of sampling units.
    units: list[int] | None = None
    # Each sample's wasted items.
    wasted: list[int] | None = None
    taxonomy: Taxonomy | None = None
    # Column to its value in each row; None where it is missing.
    metadata: dict[str, list[str | None]] = field(default_factory=dict)
    timeline: Timeline | None = None
    # The format, or the labels, show that the items are sequence reads.
    sequences: bool = False

    def totals(self) -> Integers:
        """Each category's count over all samples or, for incidence, its number of units."""
        if self.incidence:
            return np.bincount(self.counts.indices, minlength=self.counts.shape[1])
        return np.asarray(self.counts.sum(axis=0, dtype=np.int64))

    def each_sample(self) -> list[Sample]:
        """The samples of the result. Sampling units together make one."""
        if self.incidence:
            return [Sample.of_units(ONLY_SAMPLE, self.counts)]
        wasted = self.wasted or [0] * len(self.samples)
        return [
            Sample(name, self._frequencies(row), timeline, self.units[row] if self.units else None, wasted=wasted[row])
            for row, (name, timeline) in enumerate(zip(self.samples, self._timelines(), strict=True))
        ]

    def pooled(self) -> Sample | None:
        """None for one sample, and where pooling has no meaning."""
        if len(self.samples) < 2 or self.incidence or not self.poolable:
            return None
        timeline = self.timeline and self.timeline.select(slice(None))
        return Sample(POOLED, FrequencyTable.from_counts(self.totals()), timeline, by_unit=self.counts)

    def _frequencies(self, row: int) -> FrequencyTable:
        cells = slice(*self.counts.indptr[row : row + 2])
        if self.weights is None:
            return FrequencyTable.from_counts(self.counts.data[cells])
        pairs = [self.counts.data[cells], self.weights[self.counts.indices[cells]]]
        return FrequencyTable.from_pairs(np.column_stack(pairs))

    def _timelines(self) -> list[Timeline | None]:
        timeline = self.timeline
        if timeline is None or timeline.sample is None:
            return [timeline] * len(self.samples)
        order = np.argsort(timeline.sample, kind="stable")
        ends = np.cumsum(np.bincount(timeline.sample, minlength=len(self.samples)))
        return [timeline.select(entries) if entries.size else None for entries in np.split(order, ends[:-1])]
