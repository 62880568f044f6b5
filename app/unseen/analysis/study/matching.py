"""The depth or coverage that samples are brought down to, and why any cannot be."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.needs import can_match
from unseen.analysis.study import columns
from unseen.analysis.study.result import LeftOut, reached
from unseen.data import CountTable, Sample
from unseen.rounding import counted
from unseen.stats.diversity.chao import discovery_rate, missing_share, unseen
from unseen.stats.study.depth import common_depth, fair_depth
from unseen.stats.study.design import numbered
from unseen.stats.study.dissimilarity import bray_curtis_seconds
from unseen.stats.table import Floats, Integers, NoEstimate

# A sample of fewer items than this says too little to be set beside another.
LEAST_ITEMS = 5
LEAST_UNITS = 2
MANY_SHORT = 1 / 10
# The memory and time of turnover grow as the square of the samples.
MOST_FOR_TURNOVER = 5000
# Of estimated work on the dissimilarities. It leaves the tests, and a slower machine, room in a server's task.
MOST_SECONDS = 150


class Matching:
    """Its dictionaries give, by row, the reason why a sample is set aside."""

    def __init__(self, table: CountTable, context: Context) -> None:
        self.table, self.context, self.options = table, context, context.options
        weights = np.ones(table.counts.shape[1]) if table.weights is None else table.weights.astype(np.float64)
        # Each sample's items, or its sampling units.
        self.sizes = np.asarray(table.units or table.counts @ weights, dtype=np.float64)
        self.least, self.noun = (LEAST_UNITS, "sampling units") if table.units else (LEAST_ITEMS, context.items)

    @cached_property
    def samples(self) -> list[Sample]:
        return self.table.each_sample()

    def rows_but(self, aside: Iterable[int]) -> Integers:
        return np.setdiff1d(np.arange(self.sizes.size), list(aside))

    def two_or_more(self, aside: Iterable[int]) -> Integers:
        if (rows := self.rows_but(aside)).size < 2:
            raise NoEstimate("Fewer than two samples hold enough data to be compared.")
        return rows

    def listed(self, aside: dict[int, str]) -> list[LeftOut]:
        return [LeftOut(name=self.table.samples[row], reason=aside[row]) for row in sorted(aside)]

    @cached_property
    def labelled(self) -> Integers:
        """The rows that have every value of the design."""
        return self.rows_but(columns.lacking(self.table, self.options))

    def strata(self) -> Iterator[tuple[str, Integers]]:
        """For each tested column, the labelled rows that a cut should treat alike: groups, or a gradient's thirds."""
        for name in columns.tested(self.options):
            values, is_factor = columns.variable(self.table, self.options, name, self.labelled)
            yield name, numbered(values if is_factor else np.searchsorted(np.quantile(values, [1 / 3, 2 / 3]), values))

    @cached_property
    def depth(self) -> int | None:
        """That asked for, or one that keeps most samples, and keeps the groups alike. None if they stand as they are.

        For separate libraries, the depth asked for may be one to forecast to, which they do not reach.
        """
        options, sizes, least = self.options, self.sizes, self.least
        if not options.rarefy or self.table.incidence:
            return None
        if options.depth and options.depth >= least and (sizes >= options.depth).sum() > 1:
            return options.depth
        if (depth := common_depth(sizes[self.labelled], least)) is None:
            needed = counted(least, self.noun)
            raise NoEstimate(f"Fewer than two samples have {needed} or more, which is too few to compare.")
        for _, groups in self.strata():
            depth = fair_depth(groups, sizes[self.labelled], depth, least)
        has_turnover = "turnover" in options.parts and can_match(self.table) and sizes.size <= MOST_FOR_TURNOVER
        return (self.computable(depth) or depth) if has_turnover else depth

    def computable(self, depth: int) -> int | None:
        """This depth or, if mean Bray-Curtis would take too long there, a round one below it at which it would not."""
        counts, sizes = self.table.counts, self.sizes

        def is_too_deep(tried: int) -> bool:
            # The estimate is a pass over the table, which a study far below the limit can do without.
            is_large = 2e-9 * sizes.size * (sizes.size + 1000) * tried > MOST_SECONDS
            return is_large and bray_curtis_seconds(counts, tried, np.flatnonzero(sizes >= tried)) > MOST_SECONDS

        if self.options.dissimilarity not in (None, "bray_curtis") or not is_too_deep(depth):
            return depth
        rounds = (step * 10**power for power in range(1, len(str(depth))) for step in (1, 2, 5))
        depths = [each for each in rounds if each < depth]
        quick = bisect_left(depths, True, key=is_too_deep)
        return depths[quick - 1] if quick else None

    def too_small(self, depth: int | None) -> dict[int, str]:
        short = {
            row: f"It has only {counted(int(self.sizes[row]), self.noun)}, and {depth:,} are needed."
            for row in np.flatnonzero(self.sizes < (depth or 0)).tolist()
        }
        return short | dict.fromkeys(np.flatnonzero(np.diff(self.table.counts.indptr) == 0).tolist(), "It is empty.")

    def coverages(self, times: int = 1) -> Floats:
        """By Chao and Jost's estimator, at so many times each sample's size. NaN where it is withheld or unknown."""
        tables = (sample.table for sample in self.samples)
        f1, f2, total, seen = np.array([(t.seen(1), t.seen(2), t.n, t.k) for t in tables], dtype=float).T
        known = (seen < total) & (self.sizes >= self.least) & (not self.context.withheld)
        total, effort = np.maximum(total, 1), np.maximum(self.sizes, 1)
        f0 = unseen(f1, f2, effort)
        missing = missing_share(f1, f0, total, effort) * np.exp(-discovery_rate(f1, f0, effort) * effort * (times - 1))
        return np.where(known, 1 - missing, np.nan)

    def too_incomplete(self, target: float) -> dict[int, str]:
        unknown = f"Too few of its {self.context.categories} were seen twice for its coverage to be estimated."
        short, coverages = f"It does not reach a coverage of {reached(target)}.", self.coverages().tolist()
        return {row: unknown if np.isnan(own) else short for row, own in enumerate(coverages) if not own >= target}

    def by_extrapolation(self) -> Integers | None:
        """Where many samples fall short of the coverage asked for: the rows that reach it at up to twice their size."""
        target = self.options.at_coverage or np.inf
        now, later = (self.coverages(times) >= target for times in (1, 2))
        return np.flatnonzero(later) if now.mean() <= 1 - MANY_SHORT and later.sum() > now.sum() else None
