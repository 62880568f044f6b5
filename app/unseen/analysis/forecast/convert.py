"""One column of a band to the result's intervals."""

from unseen.analysis.context import Interval
from unseen.stats.intervals import whole_limits
from unseen.stats.table import Floats


def count_interval(band: Floats) -> Interval:
    return Interval.of(*whole_limits(band))


def coverage_interval(chance: Floats) -> Interval:
    """From the band of the chance that the next item is new."""
    return Interval.of(1 - chance[0], 1 - chance[2], 1 - chance[1])
