"""A count table in the making, and the running sums from which records make one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, count
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from unseen.data import CountTable
from unseen.readers.account import Intake
from unseen.readers.cells import DAY, extent
from unseen.stats.table import Flags, Floats, Integers
from unseen.stats.timeline import Timeline

# Joins the levels of a path that came in several columns or nested keys. No label holds it by accident.
LEVEL = " \u203a "
# A timeline longer than this has its steps merged into blocks, of which there are at most MAX_BLOCKS.
MAX_ENTRIES = 6_000_000
MAX_BLOCKS = 4096


@dataclass(frozen=True, eq=False)
class Tally(CountTable):
    """Its counts are floats, and may yet be shares, totals or repeats."""

    # Names the first value that is not a whole number, as in "line 3 holds '2.5'".
    fraction: str | None = None
    # Where the rows of a hand-made table may be totals or unclassified; in other sources every row counts.
    may_hold_totals: bool = False
    may_hold_unclassified: bool = False
    # In records, 'NA' or 'none' for a category marks an empty trap.
    may_hold_nothing: bool = False
    is_exact: bool = False

    @classmethod
    def of_frequencies(cls, names: list[str], tables: Sequence[tuple[ArrayLike, ArrayLike]], **fields: Any) -> Self:
        """From each sample's counts, and the number of categories with each. Samples share no column."""
        counts, weights = (np.concatenate([np.asarray(table[side], float) for table in tables]) for side in (0, 1))
        starts = np.cumsum([0, *(np.size(table[0]) for table in tables)])
        matrix = csr_array((counts * (weights > 0), np.arange(counts.size), starts), (len(names), counts.size))
        matrix.eliminate_zeros()
        return cls(matrix, names, weights=np.ceil(weights).astype(np.int64), poolable=len(names) == 1, **fields)

    @property
    def size(self) -> int:
        return int(self.counts.shape[1])

    def sums(self) -> Floats:
        """Each category's count over all samples."""
        return np.asarray(np.ones(len(self.samples)) @ self.counts)

    def sample_sizes(self) -> Floats:
        return np.asarray(self.counts @ (np.ones(self.size) if self.weights is None else self.weights))

    def with_values(self, values: Floats) -> Self:
        """With other values in the same cells. The order of the items is then unknown."""
        counts = csr_array((values, self.counts.indices, self.counts.indptr), self.counts.shape)
        return replace(self, counts=counts, fraction=None, timeline=None)

    def regrouped(self, codes: Integers) -> Self:
        """Category i becomes category `codes[i]`, or is dropped if that is -1. Codes rise by first appearance."""
        firsts = (codes > np.maximum.accumulate(np.append(-1, codes[:-1]))).tolist()
        columns = codes.astype(self.counts.indices.dtype)[self.counts.indices]
        parts = (self.counts.data * (columns >= 0), np.maximum(columns, 0), self.counts.indptr.copy())
        counts = csr_array(parts, (len(self.samples), sum(firsts)))
        counts.eliminate_zeros()
        counts.sum_duplicates()
        timeline = self.timeline and _entries(self.timeline, codes[self.timeline.category] >= 0)
        return replace(
            self,
            counts=counts,
            labels=self.labels and list(compress(self.labels, firsts)),
            weights=None if self.weights is None else self.weights[firsts],
            taxonomy=self.taxonomy and replace(self.taxonomy, paths=list(compress(self.taxonomy.paths, firsts))),
            timeline=timeline and replace(timeline, category=codes[timeline.category]),
        )

    def without_categories(self, dropped: Sequence[int] | Flags) -> Self:
        keep = np.ones(self.size, dtype=bool)
        keep[dropped] = False
        return self if keep.all() else self.regrouped(np.where(keep, np.cumsum(keep) - 1, -1))

    def without_samples(self, dropped: Sequence[int]) -> Self:
        if not dropped:
            return self
        keep = np.ones(len(self.samples), dtype=bool)
        keep[dropped] = False
        timeline = self.timeline
        if timeline and timeline.sample is not None:
            renumbered = replace(timeline, sample=(np.cumsum(keep) - 1)[timeline.sample])
            timeline = _entries(renumbered, keep[timeline.sample])
        return replace(
            self,
            counts=self.counts[np.flatnonzero(keep)],
            samples=list(compress(self.samples, keep)),
            units=self.units and list(compress(self.units, keep)),
            wasted=self.wasted and list(compress(self.wasted, keep)),
            metadata={name: list(compress(values, keep)) for name, values in self.metadata.items()},
            timeline=timeline,
        )


def _entries(timeline: Timeline, keep: Flags) -> Timeline | None:
    if keep.all() or not keep.any():
        return timeline if keep.any() else None
    return replace(timeline.select(keep), sample=None if timeline.sample is None else timeline.sample[keep])


class Codes:
    """Numbers labels from 0, in order of first appearance."""

    def __init__(self) -> None:
        self.known: defaultdict[str, int] = defaultdict(count().__next__)

    def __len__(self) -> int:
        return len(self.known)

    def of(self, labels: Sequence[str]) -> NDArray[np.int32]:
        return np.fromiter(map(self.known.__getitem__, labels), np.int32, len(labels))

    def labels(self) -> list[str]:
        return list(self.known)


def join_levels(columns: Sequence[list[str]]) -> list[str]:
    """One path a row, less any empty levels at its end."""
    if len(columns) == 1:
        return columns[0]
    return [LEVEL.join(levels[: extent(levels)]) for levels in zip(*columns, strict=True)]


class Entries:
    """Items as they come: a moment, a sample, a category and a count for each row.

    Past MAX_ENTRIES, the rows of a sample and category within a block of time are added together. Blocks grow with
    the file, so memory follows the filled cells and not the rows.
    """

    def __init__(self, intake: Intake, is_dated: bool) -> None:
        self.intake, self.is_dated = intake, is_dated
        self.rows: list[tuple[NDArray[Any], ...]] = []
        self.size, self.room = 0, MAX_ENTRIES * 2 // 3
        # The length of a block, and by each one's number its cells (sample and category in one) and their counts.
        self.length = 1.0
        self.blocks: dict[int, tuple[Integers, Floats]] = {}

    def add(self, moments: ArrayLike, samples: ArrayLike, categories: NDArray[np.int32], counts: ArrayLike) -> None:
        kinds = zip((moments, samples, categories, counts), (float, np.int32, np.int32, float), strict=True)
        self.rows.append(tuple(np.broadcast_to(np.asarray(part, kind), categories.shape) for part, kind in kinds))
        self.size += categories.size
        if self.size > self.room:
            self._merge()
            self.room = self.size + MAX_ENTRIES // 3

    def _taken(self) -> list[NDArray[Any]]:
        rows, self.rows = self.rows, []
        moments, *rest = map(np.concatenate, zip(*rows, strict=True))
        # Rows above the first date take its place.
        moments[np.isnan(moments)] = np.fmin.reduce(moments) if np.isfinite(moments).any() else 0
        return [moments, *rest]

    def _merge(self) -> None:
        moments, samples, categories, counts = self._taken()
        cells = samples.astype(np.int64) << 32 | categories
        ends = [moments.min(), moments.max(), *(number * self.length for number in self.blocks)]
        while max(ends) - min(ends) > MAX_BLOCKS * self.length:
            self._widen()
        numbers = np.floor(moments / self.length).astype(np.int64)
        order = np.argsort(numbers, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
            self._enter(int(numbers[rows[0]]), cells[rows], counts[rows])
        while (held := sum(cells.size for cells, _ in self.blocks.values())) > MAX_ENTRIES and len(self.blocks) > 2:
            self._widen()
        self.intake.check_held(2 * held, "Counting two for each sample's category, the records have")

    def _enter(self, number: int, cells: Integers, counts: Floats) -> None:
        if known := self.blocks.get(number):
            cells, counts = np.append(known[0], cells), np.append(known[1], counts)
        distinct, codes = np.unique(cells, return_inverse=True)
        self.blocks[number] = distinct, np.bincount(codes, counts).astype(float, copy=False)

    def _widen(self) -> None:
        """Dated blocks go from seconds to minutes, hours and days, so that none straddles midnight."""
        units = (60, 3600, DAY) if self.is_dated else ()
        length = next((unit for unit in units if unit > self.length), 2 * self.length)
        old, self.blocks = self.blocks, {}
        for number in list(old):
            self._enter(int(number * self.length // length), *old.pop(number))
        self.length = length

    def finish(self, shape: tuple[int, int], in_order: bool) -> tuple[csr_array, Timeline | None]:
        if self.blocks and self.rows:
            self._merge()
        self.room = self.size + sum(cells.size for cells, _ in self.blocks.values())
        for number in sorted(self.blocks):
            cells, counts = self.blocks.pop(number)
            self.add(number * self.length, cells >> 32, (cells & 0xFFFFFFFF).astype(np.int32), counts)
        moments, samples, categories, counts = self._taken()
        one = np.bincount(categories, counts, shape[1])[None, :] if shape[0] == 1 else None
        matrix = csr_array((counts, (samples, categories)) if one is None else one, shape)
        matrix.eliminate_zeros()
        if not in_order or not counts.any():
            return matrix, None
        order: slice | Integers = slice(None)
        if not counts.all() or (moments[1:] < moments[:-1]).any():
            order = np.flatnonzero(counts)
            order = order[np.argsort(moments[order], kind="stable")]
        moments = moments[order]
        starts = np.append(True, moments[1:] != moments[:-1])
        return matrix, Timeline(
            np.cumsum(starts) - 1,
            categories[order].astype(np.int64),
            counts[order].astype(np.int64),
            moments[starts].astype(np.int64).astype("datetime64[s]") if self.is_dated else None,
            samples[order].astype(np.int64) if shape[0] > 1 else None,
        )
