"""The depth at which samples are compared, and whether reaching it treats the groups alike."""

import numpy as np
from scipy.special import ndtr

from unseen.stats.table import Flags, Floats, Integers

# Setting aside a tenth of the samples must raise the depth 3.5 times, and setting aside a quarter 32 times.
WEIGHT_OF_SAMPLES = 12
# Blanks may be most of a run. They are under this size, and under this share of the second largest sample.
BLANK_SIZE = 20
BLANK_SHARE = 1 / 100
# The default depth is lowered where a group's samples are smaller at this p-value, and it loses this much more of them.
SMALLER, EXCESS_AVOIDED = 0.01, 0.15
# Past both of these, what remains of a group cannot stand for it.
CLEARLY_SMALLER, EXCESS_ALLOWED = 1e-3, 0.25
# Among three or more groups, one that would lower the depth by more than this factor is left behind, as blanks are.
MOST_LOWERING = 10
DEPTHS_TRIED = 50


def best_cut(values: Floats) -> float:
    """Of two or more positive values, the one that maximises value × (how many reach it)^12, with two reaching it."""
    falling = np.sort(values)[::-1]
    scores = np.log(falling) + WEIGHT_OF_SAMPLES * np.log(np.arange(1, values.size + 1))
    return float(falling[1 + np.argmax(scores[1:])])


def common_depth(sizes: Floats, least: int) -> int | None:
    """The size of one of the samples, and at least `least`. None where fewer than two samples are that large."""
    usable = np.sort(sizes[sizes >= least])
    if usable.size < 2:
        return None
    return int(best_cut(usable[usable >= min(BLANK_SIZE, BLANK_SHARE * usable[-2])]))


def fair_depth(groups: Integers, sizes: Floats, depth: int, least: int) -> int:
    """The greatest depth, up to this one, that costs no group much more than the others. Else the lowest allowed."""
    floor = least if np.unique(groups).size < 3 else max(least, depth / MOST_LOWERING)
    lower = np.unique(sizes[(sizes >= floor) & (sizes < depth)])[::-1]
    within_reach = (np.bincount(groups, sizes >= floor) > np.bincount(groups) / 2)[groups]
    for tried in [depth, *lower[:: 1 + lower.size // DEPTHS_TRIED], *lower[-1:]]:
        kept = sizes >= tried
        judged = within_reach | np.isin(groups, groups[kept])
        two_remain = np.count_nonzero(np.bincount(groups, kept) > 1) > 1
        if two_remain and not _costly(groups[judged], sizes[judged], kept[judged], SMALLER, EXCESS_AVOIDED).size:
            break
    return int(tried)


def unfairly_cut(groups: Integers, sizes: Floats, kept: Flags) -> tuple[Integers, Integers]:
    """Of the groups that keep any sample: those that the cut leaves unfit to compare, and those that it may.

    A sample's size often goes with what is in it. A cut then leaves a shallow group only its fullest samples, and
    those differ from the other groups' though the groups do not.
    """
    remain = np.isin(groups, groups[kept])
    judged = groups[remain], sizes[remain], kept[remain]
    return _costly(*judged, CLEARLY_SMALLER, EXCESS_ALLOWED), _costly(*judged, SMALLER, EXCESS_AVOIDED)


def _costly(groups: Integers, sizes: Floats, kept: Flags, p_value: float, excess: float) -> Integers:
    """The groups that lose so much more than the rest, and whose samples are smaller by Wilcoxon's test."""
    names, groups, members = np.unique(groups, return_inverse=True, return_counts=True)
    _, place, ties = np.unique(sizes, return_inverse=True, return_counts=True)
    if names.size < 2 or ties.size < 2:
        return names[:0]
    ranks, rest = (np.cumsum(ties) - ties / 2)[place] - sizes.size / 2, sizes.size - members
    z = np.bincount(groups, ranks) / np.sqrt(members * rest * ranks.var() / (sizes.size - 1))
    lost = np.bincount(groups, ~kept)
    return np.asarray(names[(ndtr(z) * names.size < p_value) & (lost / members - (lost.sum() - lost) / rest > excess)])
