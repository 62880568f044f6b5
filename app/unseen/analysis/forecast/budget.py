"""How to share further effort among samples, for the most discoveries.

Every discovery curve is concave, so the total is greatest where all the samples that get anything end at the same
chance of a discovery, and the others are below it already.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from unseen.analysis.forecast.result import Allocation, Budget, StoredFit
from unseen.results import Interval
from unseen.stats.table import Floats

# The common chance is looked for on a grid of this many, which each round narrows to one of its steps.
CHANCES, ROUNDS = 64, 4
LEAST_CHANCE = 1e-300


def share_budget(fits: Mapping[str, StoredFit], budget: int) -> Budget | None:
    if not fits:
        return None
    each = list(fits.values())
    budget = min(budget, sum(int(fit.additional[-1]) for fit in each))
    best = _whole(_best_sizes(each, budget), budget)
    equal = [
        min(size, int(fit.additional[-1])) for fit, size in zip(each, _whole(np.ones(len(each)), budget), strict=True)
    ]
    found, found_if_equal = (list(map(StoredFit.new_after, each, sizes)) for sizes in (best, equal))
    # Like samples have like parts, and then the rounding of the stored curves decides.
    if sum(equal) == budget and _total(found_if_equal).estimate > _total(found).estimate:
        best, found = equal, found_if_equal
    return Budget(
        additional=budget,
        samples=[
            Allocation(name=name, additional=size, new_categories=new)
            for name, size, new in zip(fits, best, found, strict=True)
        ],
        new_categories=_total(found),
        if_equal=_total(found_if_equal),
    )


def _best_sizes(fits: Sequence[StoredFit], budget: int) -> Floats:
    # Rarity is -ln(chance), which rises with effort once any lull is left out. Between stored points it is a power law.
    curves = [
        (
            -np.log(np.maximum.accumulate(np.maximum(fit.discovery_chance.estimate[::-1], LEAST_CHANCE))[::-1]),
            np.log1p(np.array(fit.additional) / fit.n),
        )
        for fit in fits
    ]
    efforts = np.array([[fit.n] for fit in fits], dtype=float)
    low, high = min(rarity[0] for rarity, _ in curves) - 1, max(rarity[-1] for rarity, _ in curves) + 1
    for _ in range(ROUNDS):
        rarities = np.linspace(low, high, CHANCES)
        sizes = efforts * np.expm1([np.interp(rarities, *curve) for curve in curves])
        spent = sizes.sum(axis=0)
        above = int(np.clip(np.searchsorted(spent, budget), 1, CHANCES - 1))
        low, high = rarities[above - 1 : above + 1]
    weight = np.interp(budget, spent[above - 1 : above + 1], [0, 1])
    return np.asarray((1 - weight) * sizes[:, above - 1] + weight * sizes[:, above])


def _whole(weights: Floats, total: int) -> list[int]:
    """Whole numbers in proportion to the weights, which add up to the total exactly."""
    running = np.cumsum(weights)
    shares = [(end / (running[-1] or 1)).as_integer_ratio() for end in running.tolist()]
    ends = [(2 * total * top + bottom) // (2 * bottom) for top, bottom in shares]
    return [end - start for start, end in zip([0, *ends], ends, strict=False)]


def _total(intervals: Sequence[Interval]) -> Interval:
    return Interval(**{end: sum(getattr(each, end) for each in intervals) for end in Interval.model_fields})
