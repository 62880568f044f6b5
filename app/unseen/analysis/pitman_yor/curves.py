"""The discovery curves of Pitman-Yor and Good-Toulmin."""

import numpy as np
from numpy.typing import NDArray

from unseen.analysis.pitman_yor.result import DiscoveryCurves, GoodToulminCurve
from unseen.results import Band, plotted
from unseen.stats import good_toulmin
from unseen.stats.gibbs.new_categories import Law
from unseen.stats.gibbs.pitman_yor import PitmanYorPrior
from unseen.stats.table import Floats, FrequencyTable

STEPS_PER_SAMPLE = 20
FAR_STEPS = 24
# Good-Toulmin is drawn up to twice the sample, and until it is this many times the largest plausible value.
OFF_SCALE = 2


def curve_sizes(n: int, asked: list[int]) -> list[int]:
    """Even steps to twice the sample, where Good-Toulmin fails, and a log grid from there."""
    near = [step * n // STEPS_PER_SAMPLE for step in range(2 * STEPS_PER_SAMPLE + 1)]
    far = np.geomspace(2.0 * n, float(max(*asked, 2 * n)), FAR_STEPS)[1:-1]
    return sorted({*near, *asked, *(round(size) for size in far.tolist())})


def discovery_curves(prior: PitmanYorPrior, along: list[Law], level: float) -> DiscoveryCurves:
    table, sizes = prior.table, [law.additional for law in along]
    lower, upper = zip(*(law.interval(level) for law in along), strict=True)
    near = [size for size in sizes if size <= 2 * table.n]
    return DiscoveryCurves(
        additional=sizes,
        new_categories=Band.rounded([law.mean for law in along], lower, upper),
        discovery_probability=plotted(prior.discovery_probability(sizes)),
        good_toulmin=_good_toulmin(table, near, max(upper[len(near) - 1], table.seen(1)), prior.next_is_new),
    )


def _good_toulmin(table: FrequencyTable, sizes: list[int], most_new: float, chance: float) -> GoodToulminCurve:
    def until(admissible: NDArray[np.bool_]) -> int:
        return sizes[int(np.logical_and.accumulate(admissible).sum()) - 1]

    return GoodToulminCurve(
        additional=sizes,
        new_categories=_while_on_scale(good_toulmin.expected_new(table, sizes), most_new),
        discovery_probability=_while_on_scale(
            good_toulmin.discovery_probability(table, sizes), max(chance, good_toulmin.turing(table))
        ),
        new_admissible_until=until(good_toulmin.admissible(table, sizes)),
        probability_admissible_until=until(good_toulmin.probability_admissible(table, sizes)),
    )


def _while_on_scale(values: Floats, scale: float) -> list[float | None]:
    shown = np.logical_and.accumulate(np.abs(values) <= OFF_SCALE * scale)
    return [*plotted(values[shown]), *[None] * int((~shown).sum())]
