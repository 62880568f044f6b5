"""Telling a table whose low counts were removed from one that has none."""

import math
from typing import Literal, NamedTuple

import numpy as np

from unseen.stats.table import FrequencyTable

Verdict = Literal["unfiltered", "filtered", "census", "cannot_tell"]
# Denoisers and privacy rules seldom cut higher than this, so a higher cut-off needs more evidence.
USUAL_CUTOFF = 10
# In doubt, counts below this are taken as not recorded, if there are enough categories to judge the gap by.
DOUBTFUL_CUTOFF = 5
LEAST_CATEGORIES = 10


class Cutoff(NamedTuple):
    verdict: Verdict
    # The least count to take as recorded.
    min_count: int

    @property
    def suspect(self) -> bool:
        """Whether low counts were, or may have been, removed."""
        return self.verdict in ("filtered", "cannot_tell")


def find_cutoff(table: FrequencyTable) -> Cutoff:
    """A cut-off leaves categories piled against the least count, where a census thins out towards it."""
    least = int(table.counts[0])
    if least == 1:
        return Cutoff("filtered", 2) if _singletons_depleted(table) else Cutoff("unfiltered", 1)
    edge = "thin" if _is_bell(table) else _edge(table)
    if edge == "piled":
        return Cutoff("filtered", least)
    if edge == "thin" and least >= DOUBTFUL_CUTOFF:
        return Cutoff("census", 1)
    return Cutoff("cannot_tell", min(least, DOUBTFUL_CUTOFF) if table.k >= LEAST_CATEGORIES else 1)


def _is_bell(table: FrequencyTable) -> bool:
    """Whether the counts are those of a few equally common categories, all seen many times: a die, say."""
    mean, least = table.n / table.k, table.j[0]
    narrow = table.f @ (table.j - mean) ** 2 <= 2.5 * table.n
    return bool(table.k >= 5 and narrow and (least > USUAL_CUTOFF or mean - least >= math.sqrt(mean)))


def _edge(table: FrequencyTable) -> Literal["piled", "thin", "unclear"]:
    """How the categories meet the least count.

    The lowest few fill a range of counts, at most an octave. With the range above it, of the same ratio, that says
    how many to expect in the range below, where there are none. A pile must also not taper within its own range.
    """
    least = table.j[0]
    convincing = 4 if least <= USUAL_CUTOFF else 12
    enough = min(int(np.searchsorted(table.f.cumsum(), 3 * convincing)), table.j.size - 1)
    end = min(table.j[enough] + 1, 2 * least)
    middle = math.sqrt(least * (end - 1)) + 0.5
    lower_half, lowest, both_ranges, octave = table.fewer_than([middle, end, end**2 / least, 2 * least])
    above, tapers = both_ranges - lowest, lower_half < lowest / 3
    if lowest**2 >= convincing * max(lowest, above) and not tapers:
        return "piled"
    steep = lowest >= 3 * convincing and above >= 3 * lowest
    return "thin" if steep or octave <= 0.03 * table.k else "unclear"


def _singletons_depleted(table: FrequencyTable) -> bool:
    """Any mixture of rates expects f1 >= 2 f2^2 / (3 f3). Is f1 under half of that, with two deviations to spare?

    Doubletons that dwarf the tripletons too are items recorded in pairs, and no sign of a filter.
    """
    f1, f2, f3 = (math.sqrt(table.seen(times)) for times in (1, 2, 3))
    return f2 < 2 * f3 and (f1 + 1) ** 2 < max(f2 - 1, 0) ** 4 / (3 * (f3 + 1) ** 2)


def singletons_in_excess(table: FrequencyTable) -> bool:
    """Whether f1 is over six times what f2, f3 and f4 suggest, by the estimate of Chiu and Chao (2016).

    Where f2 dwarfs f3 too the sample is merely shallow, and that estimate does not hold.
    """
    f1, f2, f3, f4 = (float(table.seen(times)) for times in (1, 2, 3, 4))
    if min(f2, f3, f4) < 10 or f2 > 3 * f3:
        return False
    return f1 > 6 * f2 * max(1, 2 * f2 / (3 * f3) + 2 * max(f2 / (3 * f3) - f3 / (4 * f4), 0))
