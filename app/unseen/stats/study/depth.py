"""The depth at which samples are compared, and which samples are set aside to reach it."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from unseen.stats.table import Floats, Integers

Mask = NDArray[np.bool_]

# Setting aside a tenth of the samples must raise the depth 3.5 times, and setting aside a quarter 32 times.
WEIGHT_OF_SAMPLES = 12
# Blanks may be most of a run. They are under this size, and under this share of the second largest sample.
BLANK_SIZE = 20
BLANK_SHARE = 1 / 100
# A group that loses more than this share of its samples is too shallow as a whole.
MOST_LOST = 3 / 4
# The p-value below which groups count as differing in the size of their samples.
CLEARLY = 0.01
# Of the tests of each group against the rest, however many: the chance that any finds a difference where none is.
ANY_BY_CHANCE = 0.05
# For a test of groups, the depth is lowered by up to this factor to hold each group's loss to this share.
MOST_LOWERING = 5
TOLERABLE_LOSS = 1 / 4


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


def differ_in_size(groups: Integers, sizes: Floats) -> bool:
    """Whether some groups' samples are clearly larger than others', by Kruskal and Wallis's test.

    That test often misses one shallow group among several, so each group is also set against all the rest.
    """
    _, place, ties = np.unique(sizes, return_inverse=True, return_counts=True)
    ranks, counts = (np.cumsum(ties) - ties / 2)[place] - sizes.size / 2, np.bincount(groups)
    if ties.size < 2 or np.count_nonzero(counts) < 2:
        return False
    sums, counts = np.bincount(groups, ranks)[counts > 0], counts[counts > 0]
    terms = (sizes.size - 1) * sums**2 / counts / (ranks @ ranks)
    together, singly = chdtrc(counts.size - 1, terms.sum()), chdtrc(1, terms / (1 - counts / sizes.size))
    return bool(together < CLEARLY or singly.min() < min(CLEARLY, ANY_BY_CHANCE / counts.size))


def depth_for_groups(groups: Integers, sizes: Floats, depth: int) -> int:
    """The common depth, or a lower one where that would cost a shallow group too many of its samples."""
    if not differ_in_size(groups, sizes):
        return depth
    lowest, needs = max(2, depth / MOST_LOWERING), [float(depth)]
    for group in np.unique(groups):
        own = np.sort(sizes[groups == group])
        if (own < depth).mean() <= MOST_LOST:
            needs.append(own[max(int(TOLERABLE_LOSS * own.size), int((own < lowest).sum()))])
    return int(min(needs))


def losses(groups: Integers, kept: Mask) -> Floats:
    """For each sample, the share of its group that is not kept."""
    return np.asarray((np.bincount(groups, ~kept) / np.maximum(np.bincount(groups), 1))[groups])


def evenly_kept(groups: Integers, sizes: Floats, kept: Mask) -> tuple[Mask, float]:
    """`kept`, less enough of each group's smallest samples that all lose one share; and the share that remains.

    A sample's size often goes with what is in it. If one group was sampled less deeply, a cut at one depth leaves
    only its fullest samples, and those differ from the other group's though the groups do not. Cutting the same
    share from each group compares like with like (the trimming of Lee 2009). Groups of like sizes are left alone.
    """
    lost = losses(groups, kept)
    if not kept.any() or not differ_in_size(groups, sizes):
        return kept, 1.0
    viable = lost <= MOST_LOST
    result = kept & viable
    if not differ_in_size(groups[viable], sizes[viable]):
        return result, 1.0
    share = float(lost[viable].max())
    for group in np.unique(groups[viable]):
        members = np.flatnonzero(groups == group)
        cut = min(int(share * members.size + 0.5), max(members.size - 2, 0))
        result[members[np.argsort(sizes[members], kind="stable")[:cut]]] = False
    return result, 1 - share
