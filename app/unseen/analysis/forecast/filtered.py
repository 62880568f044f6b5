"""Whether rare categories were removed, and the other doubts about a sample's low counts.

Filters are put on tables, so the samples and the pool share one verdict. An ordinary sample gets no note.
The signs raise a question, and settle none.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from unseen.analysis.context import Context, Target
from unseen.data import CountTable, Sample
from unseen.stats.table import FrequencyTable

# Singletons are scarce below this share of those implied, if they also fall short by this many deviations.
SCARCE, DEVIATIONS = 0.6, 3
# A few units may be alike, so that little is found in just one of them.
LEAST_UNITS = 8
# A log is raw unless it has no singleton, and this many categories are within twice its lowest count.
EDGE_OF_A_LOG = 10
# A filter was put on each sample apart if this share of the categories is in one sample, and a smaller share of the
# cells lies below the lowest total.
APART = 0.1
# A table of just so many categories may be a list of the commonest.
TOP_LISTS = (100, 200, 500, 1000)
SMALL_SAMPLE = 50
NEARLY_ALL = 0.98


class Evidence(NamedTuple):
    """The frequencies of a table's cells, of its categories' totals and, in a pool, of the samples that hold each."""

    cells: FrequencyTable
    totals: FrequencyTable
    spread: FrequencyTable | None
    units: int | None

    def lacks_rare(self, lowest: int, *, many: bool, is_log: bool, are_reads: bool) -> bool:
        cells, totals, spread, units = self
        if is_log:
            # Bursts make singletons scarce in a log, and a short list of categories soon runs out of them.
            return not totals.seen(1) and int(totals.fewer_than(2 * lowest)) >= EDGE_OF_A_LOG
        if units and not many:
            return not totals.seen(1)
        # Raw reads have more singletons than doubletons, and a denoiser may spare a few.
        denoised = are_reads and cells.seen(1) < cells.seen(2)
        return denoised or lacks_singletons(totals) or bool(many and spread and lacks_singletons(spread))

    def blind(self, least: int, given: int | None, top: bool) -> frozenset[Target]:
        cells, totals, spread, units = self
        # Only the loss of singletons can be forecast through. A cut by prevalence leaves nothing in a single sample.
        through = given == 2 and not units and totals.seen(2) and (spread is None or spread.seen(1))
        # 3 also stands for a denoiser, which leaves cells of 2.
        below = cells.fewer_than(2 if least == 3 else least)
        apart = spread and spread.seen(1) >= APART * spread.k and below < APART * cells.k
        possible: dict[Target, object] = {
            "sample": through,
            # Singletons that were dropped from each sample are missing from every total.
            "pool": through and not lacks_singletons(cells),
            # A top list that still has its singletons has lost too little to upset this one.
            "more_samples": apart or top,
        }
        return frozenset(target for target, can in possible.items() if not can)


def judged(table: CountTable, samples: Sequence[Sample], pool: Sample | None, context: Context) -> Context:
    """With the table's verdict. Where that is open, the question is noted."""
    given, units = context.options.min_count, samples[0].units
    cells = FrequencyTable.from_pairs(np.vstack([np.c_[each.table.counts, each.table.categories] for each in samples]))
    if not cells.n:
        return context
    totals, spread = cells, None
    if pool:
        totals, spread = pool.table, FrequencyTable.from_counts(np.bincount(table.counts.indices))
    lowest, many = max(int(totals.counts[0]), 2), (units or len(samples)) >= LEAST_UNITS
    evidence, are_reads = Evidence(cells, totals, spread, units), context.sequences and table.labels is not None
    scarce = evidence.lacks_rare(lowest, many=many, is_log=table.timeline is not None, are_reads=are_reads)
    top = not (given or scarce) and many and totals.k in TOP_LISTS
    least = given or 1
    if top or (scarce and not given):
        seen = {"lowest": lowest, "once": totals.seen(1), "twice": totals.seen(2), "top": totals.k if top else None}
        context.note("filter_question", **seen, presences=bool(units), reads=context.sequences)
        least, context = lowest, replace(context, verdict="cannot_tell")
    elif scarce or not totals.seen(1):
        context = replace(context, verdict="census" if least == 1 else "filtered")
    if least == 1:
        return context
    return replace(context, min_count=least, withheld=True, blind=evidence.blind(least, given, top))


def caution(sample: Sample, context: Context) -> None:
    """Write one note for each doubt."""
    table = sample.table
    if table.k == 1 and not sample.units:
        context.note("one_category")
    if context.withheld and context.options.min_count:
        context.note("min_count", least=context.min_count)
    elif context.withheld:
        context.note("maybe_filtered" if table.seen(1) else "no_singletons", sequences=context.sequences)
    if sample.units:
        return
    if table.k > 1 and table.seen(1) >= NEARLY_ALL * table.n:
        context.note("nearly_all_singletons", every=table.k == table.n)
    elif not context.withheld and singletons_in_excess(table):
        context.note("many_singletons", sequences=context.sequences)
    if table.n < SMALL_SAMPLE:
        context.note("small_sample", n=table.n, share=1 - 0.05 ** (1 / table.n), no_rare=context.verdict == "census")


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
