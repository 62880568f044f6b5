"""What two communities share, as seen and with their unseen categories allowed for.

Each is one count a category, with its effort T: its items, or its sampling units. The estimators are SpadeR's.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import entr

from unseen.stats.diversity.chao import unseen
from unseen.stats.diversity.linearised import Linearised
from unseen.stats.diversity.richness import total_with_limits
from unseen.stats.intervals import normal_quantile
from unseen.stats.table import Floats


class Community(NamedTuple):
    counts: Floats
    effort: int

    @property
    def shares(self) -> Floats:
        return np.asarray(self.counts / self.counts.sum())

    @property
    def seen(self) -> int:
        return int(np.count_nonzero(self.counts))

    @property
    def chao(self) -> float:
        f1, f2 = (float((self.counts == times).sum()) for times in (1, 2))
        return float(self.seen + unseen(f1, f2, self.effort))


def shared_total(first: Community, second: Community, level: float) -> tuple[float, float, float]:
    """The lower bound of Pan, Chao and Foissner (2009), Chao1-shared in SpadeR, with its limits.

    It is held to the smaller of the two communities' own totals.
    """
    both = (first.counts > 0) & (second.counts > 0)
    # The shared categories, by whether each community saw them once, twice or more often.
    row, column = (np.minimum(each.counts[both], 3).astype(int) - 1 for each in (first, second))
    cells, kinds = np.bincount(3 * row + column, minlength=9).astype(np.float64), np.arange(9)
    thinning = [(each.effort - 1) / each.effort for each in (first, second)]

    def tally(chosen: Floats) -> Linearised:
        return Linearised(np.array([cells @ chosen]), 1.0 * chosen[None])

    terms = [
        (thinning[0] / 2, tally(kinds // 3 == 0), tally(kinds // 3 == 1)),
        (thinning[1] / 2, tally(kinds % 3 == 0), tally(kinds % 3 == 1)),
        (thinning[0] * thinning[1] / 4, tally(kinds == 0), tally(kinds == 4)),
    ]
    # With no category seen twice in both, every term takes its bias-corrected form.
    correction = float(cells[4] == 0)
    parts = [factor * once * (once - correction) / (twice + correction) for factor, once, twice in terms]
    seen, missed = cells.sum(), sum(parts[1:], parts[0])
    if missed.value[0] <= 0:
        return seen, np.nan, np.nan
    total = total_with_limits(seen, missed, cells, seen + missed.value, normal_quantile(level))
    estimate = min(float(total.estimate[0]), first.chao, second.chao)
    return estimate, min(float(total.lower[0]), estimate), float(total.upper[0])


def seen_similarity(first: Community, second: Community) -> tuple[float, float, float]:
    """Of orders 0, 1 and 2: the indices of Sørensen, Horn and Morisita-Horn."""
    p, q = first.shares, second.shares
    sorensen = 2 * np.count_nonzero(p * q) / (first.seen + second.seen)
    divergence = (entr((p + q) / 2) - (entr(p) + entr(q)) / 2).sum() / np.log(2)
    return float(sorensen), float(np.clip(1 - divergence, 0, 1)), float(2 * p @ q / (p @ p + q @ q))


def estimated_similarity(first: Community, second: Community) -> tuple[float, float, float]:
    """The same for the whole communities. Order 2 is NaN where nothing was seen twice."""
    sorensen = 2 * shared_total(first, second, 0.95)[0] / (first.chao + second.chao)
    horn = 1 - (_horn_part(first, second) + _horn_part(second, first)) / 2
    concentration = sum(
        each.effort / (each.effort - 1) * each.shares @ (each.counts - 1) / each.counts.sum()
        for each in (first, second)
    )
    morisita = 2 * first.shares @ second.shares / (concentration or np.nan)
    return sorensen, float(np.clip(horn, 0, 1)), float(np.minimum(morisita, 1))


def _horn_part(own: Community, other: Community) -> float:
    """One community's half of Horn's distance, in bits.

    Its share in categories that the other lacks is lessened by what the other is estimated to have missed
    (Chao et al. 2005).
    """
    both = (own.counts > 0) & (other.counts > 0)
    p, q, times = own.shares[both], other.shares[both], other.counts[both]
    missed = p[times == 1].sum() * (times == 1).sum() / (2 * max((times == 2).sum(), 1))
    return float(max(1 - p.sum() - missed, 0) - p @ np.log2((p + q) / (2 * p)))
