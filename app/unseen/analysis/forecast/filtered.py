"""Whether rare categories were removed. Filters are put on tables, so the samples and the pool share one verdict."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from unseen.analysis.context import Context, Target, Verdict
from unseen.data import CountTable, Sample
from unseen.stats.forecast.cutoff import lacks_singletons
from unseen.stats.table import FrequencyTable, NoEstimate

# A few units may be alike, so that little is found in just one of them.
LEAST_UNITS = 8
# A log is raw unless it has no singleton, and this many categories are within twice its lowest count.
EDGE_OF_A_LOG = 10
# A filter was put on each sample apart if this share of the categories is in one sample, and a smaller share of the
# cells lies below the lowest total.
APART = 0.1


def judged(table: CountTable, samples: Sequence[Sample], pool: Sample | None, context: Context) -> Context:
    """With the table's verdict. Where that is open, the question is noted."""
    given, filled = context.options.min_count, [sample for sample in samples if sample.table.n]
    if not filled:
        return context
    cells = FrequencyTable.from_pairs(np.vstack([np.c_[each.table.counts, each.table.categories] for each in filled]))
    totals, units = pool.table if pool else cells, samples[0].units
    spread = FrequencyTable.from_counts(np.bincount(table.counts.indices)) if pool else None
    lowest = max(int(totals.counts[0]), 2)

    if table.timeline is not None:
        # Bursts make singletons scarce in a log, and a short list of categories soon runs out of them.
        suspect = not totals.seen(1) and totals.fewer_than(2 * lowest) >= EDGE_OF_A_LOG
    elif units and units < LEAST_UNITS:
        suspect = not totals.seen(1)
    else:
        many = spread if len(filled) >= LEAST_UNITS else None
        suspect = any(lacks_singletons(each) for each in (totals, cells, many) if each)
        # Raw reads have more singletons than doubletons, and a denoiser may spare a few.
        suspect |= context.sequences and table.labels is not None and cells.seen(1) < cells.seen(2)
    if suspect or not totals.seen(1):
        context = replace(context, verdict=_verdict(given or (None if suspect else 1)))
    if (least := given or (lowest if suspect else 1)) == 1:
        return context
    if not given:
        once, twice = totals.seen(1), totals.seen(2)
        context.note("filter_question", lowest=lowest, once=once, twice=twice, presences=bool(units))

    # Only the loss of the singletons can be forecast through. A cut by prevalence leaves nothing in a single sample.
    through = given == 2 and not units and totals.seen(2) and (spread is None or spread.seen(1))
    possible: dict[Target, object] = {
        "sample": through,
        # Singletons that were dropped from each sample are missing from every total.
        "pool": through and not lacks_singletons(cells),
        "more_samples": spread and spread.seen(1) >= APART * spread.k and cells.fewer_than(least) < APART * cells.k,
    }
    blind = frozenset(target for target, can in possible.items() if not can)
    return replace(context, min_count=least, withheld=True, blind=blind)


def _verdict(given: int | None) -> Verdict:
    return "cannot_tell" if given is None else "census" if given == 1 else "filtered"


def require_sight(target: Target, context: Context) -> None:
    """Raise `NoEstimate` where what may have been removed leaves this kind of forecast no better than a guess."""
    if target in context.blind:
        state, remedy = ("are", "Use") if context.options.min_count else ("may be", "Say whether they are, or use")
        raise NoEstimate(
            f"A forecast rests on the rare {context.categories}, which {state} missing. "
            f"{remedy} the table from before any were removed."
        )
