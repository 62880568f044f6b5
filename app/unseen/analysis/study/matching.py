"""The depth or coverage that samples are brought down to, and why any cannot be."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.needs import can_match
from unseen.analysis.study import columns
from unseen.analysis.study.result import reached
from unseen.data import CountTable, Sample
from unseen.rounding import counted
from unseen.stats.diversity.chao import discovery_rate, missing_share, unseen
from unseen.stats.study.depth import common_depth, fair_depth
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


def sizes_of(table: CountTable) -> Floats:
    """Each sample's items, or its sampling units."""
    weights = np.ones(table.counts.shape[1]) if table.weights is None else table.weights.astype(np.float64)
    return np.asarray(table.units or table.counts @ weights, dtype=np.float64)


def least_size(table: CountTable) -> int:
    return LEAST_UNITS if table.units else LEAST_ITEMS


def noun_of(table: CountTable, context: Context) -> str:
    return "sampling units" if table.units else context.items


def depth_of(table: CountTable, context: Context) -> int:
    """The one depth of a study: that asked for, or one that keeps most samples, and keeps the groups alike.

    For separate libraries, the depth asked for may be one to forecast to, which they do not reach.
    """
    options, sizes, least = context.options, sizes_of(table), least_size(table)
    if options.depth and options.depth >= least and (sizes >= options.depth).sum() > 1:
        return options.depth
    rows = np.setdiff1d(np.arange(sizes.size), list(columns.lacking(table, options)))
    depth = common_depth(sizes[rows], least)
    if depth is None:
        needed = counted(least, noun_of(table, context))
        raise NoEstimate(f"Fewer than two samples have {needed} or more, which is too few to compare.")
    for groups in columns.strata(table, options, rows).values():
        depth = fair_depth(groups, sizes[rows], depth, least)
    has_turnover = "turnover" in options.parts and can_match(table) and sizes.size <= MOST_FOR_TURNOVER
    if has_turnover and options.dissimilarity in (None, "bray_curtis"):
        return computable(table, depth) or depth
    return depth


def computable(table: CountTable, depth: int) -> int | None:
    """This depth or, if mean Bray-Curtis would take too long there, a round one below it at which it would not."""
    sizes = sizes_of(table)

    def is_too_deep(tried: int) -> bool:
        # The estimate is a pass over the table, which a study far below the limit can do without.
        is_large = 2e-9 * sizes.size * (sizes.size + 1000) * tried > MOST_SECONDS
        return is_large and bray_curtis_seconds(table.counts, tried, np.flatnonzero(sizes >= tried)) > MOST_SECONDS

    if not is_too_deep(depth):
        return depth
    depths = [step * 10**power for power in range(1, len(str(depth))) for step in (1, 2, 5) if step * 10**power < depth]
    quick = bisect_left(depths, True, key=is_too_deep)
    return depths[quick - 1] if quick else None


def too_small(table: CountTable, depth: int, context: Context) -> dict[int, str]:
    """Why each sample below this depth is set aside, by its row."""
    sizes, noun = sizes_of(table), noun_of(table, context)
    empty = np.diff(table.counts.indptr) == 0
    return {
        row: "It is empty."
        if empty[row]
        else f"It has only {counted(int(sizes[row]), noun)}, and {depth:,} are needed."
        for row in np.flatnonzero((sizes < depth) | empty).tolist()
    }


def coverages_of(samples: Sequence[Sample], context: Context, times: int = 1) -> Floats:
    """By Chao and Jost's estimator, at so many times each sample's size. NaN where it is withheld or unknown."""
    f1, f2, total, effort, seen = np.array(
        [(s.table.seen(1), s.table.seen(2), s.table.n, s.units or s.table.n, s.table.k) for s in samples], dtype=float
    ).T
    known = (seen < total) & (effort >= (LEAST_UNITS if samples[0].units else LEAST_ITEMS)) & (not context.withheld)
    total, effort = np.maximum(total, 1), np.maximum(effort, 1)
    f0 = unseen(f1, f2, effort)
    missing = missing_share(f1, f0, total, effort) * np.exp(-discovery_rate(f1, f0, effort) * effort * (times - 1))
    return np.where(known, 1 - missing, np.nan)


def too_incomplete(coverages: Floats, target: float, context: Context) -> dict[int, str]:
    """Why each sample below this coverage is set aside, by its row."""
    unknown = f"Too few of its {context.categories} were seen twice for its coverage to be estimated."
    short = f"It does not reach a coverage of {reached(target)}."
    return {
        row: unknown if np.isnan(coverages[row]) else short for row in np.flatnonzero(~(coverages >= target)).tolist()
    }


def by_extrapolation(samples: Sequence[Sample], context: Context) -> Integers | None:
    """Where many samples fall short of the coverage asked for: the rows that reach it at up to twice their size."""
    target = context.options.at_coverage or np.inf
    now, later = (coverages_of(samples, context, times) >= target for times in (1, 2))
    return np.flatnonzero(later) if now.mean() <= 1 - MANY_SHORT and later.sum() > now.sum() else None
