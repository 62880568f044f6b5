"""The depth or coverage that samples are brought down to, and why any cannot be. No sample is extrapolated."""

from collections.abc import Sequence

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.rounding import counted, percent
from unseen.data import CountTable, Sample
from unseen.stats.diversity.chao import missing_share, unseen
from unseen.stats.study.depth import common_depth
from unseen.stats.table import Floats, NoEstimate

# A sample of fewer items than this says too little to be set beside another.
LEAST_ITEMS = 5
LEAST_UNITS = 2


def sizes_of(table: CountTable) -> Floats:
    """Each sample's items, or its sampling units."""
    weights = np.ones(table.counts.shape[1]) if table.weights is None else table.weights.astype(np.float64)
    return np.asarray(table.units or table.counts @ weights, dtype=np.float64)


def least_size(table: CountTable) -> int:
    return LEAST_UNITS if table.units else LEAST_ITEMS


def noun_of(table: CountTable, context: Context) -> str:
    return "sampling units" if table.units else context.items


def depth_of(table: CountTable, context: Context) -> int:
    """The depth asked for, or one that keeps most samples.

    For separate libraries, the depth asked for may be one to forecast to, which they do not reach.
    """
    sizes, asked = sizes_of(table), context.options.depth or 0
    reached = asked >= least_size(table) and (sizes >= asked).sum() > 1
    depth = asked if reached else common_depth(sizes, least_size(table))
    if depth is None:
        least = counted(least_size(table), noun_of(table, context))
        raise NoEstimate(f"Fewer than two samples have {least} or more, which is too few to compare.")
    return depth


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


def coverages_of(samples: Sequence[Sample], context: Context) -> Floats:
    """By Chao and Jost's estimator, whose curve rarefaction follows. NaN where a sample's is withheld or unknown."""
    f1, f2, total, effort, seen = np.array(
        [(s.table.seen(1), s.table.seen(2), s.table.n, s.units or s.table.n, s.table.k) for s in samples], dtype=float
    ).T
    known = (seen < total) & [sample.name not in context.withheld_samples for sample in samples]
    total, effort = np.maximum(total, 1), np.maximum(effort, 1)
    return np.where(known, 1 - missing_share(f1, unseen(f1, f2, effort), total, effort), np.nan)


def too_incomplete(samples: Sequence[Sample], coverages: Floats, target: float, context: Context) -> dict[int, str]:
    """Why each sample below this coverage is set aside, by its row."""

    def reason(row: int) -> str:
        if samples[row].name in context.withheld_samples:
            return "Its lowest counts look unrecorded, so its coverage cannot be estimated."
        if np.isnan(coverages[row]):
            return f"None of its {context.categories} was seen twice, so its coverage is too low to be estimated."
        return f"It is not complete enough to be rarefied to a coverage of {percent(target)}."

    return {row: reason(row) for row in np.flatnonzero(~(coverages >= target)).tolist()}
