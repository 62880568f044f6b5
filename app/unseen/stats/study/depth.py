"""The depth at which samples are compared, and which samples are set aside to reach it."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, xlogy

from unseen.stats.table import Floats, Integers

Mask = NDArray[np.bool_]

# Setting aside a tenth of the samples must raise the depth 3.5 times, and setting aside a quarter 32 times.
WEIGHT_OF_SAMPLES = 12
# Blanks may be most of a run. They are under this size, and under this share of the second largest sample.
BLANK_SIZE = 20
BLANK_SHARE = 1 / 100
# A group that loses more than this share of its samples is too shallow as a whole.
MOST_LOST = 3 / 4
UNEVEN_LOSS = 0.05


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


def uneven_loss(groups: Integers, kept: Mask) -> bool:
    """Whether groups lose more unequal shares of their samples than chance would give, by the G-test."""
    cells = np.array([np.bincount(groups, weights) for weights in (kept, ~kept)])
    cells = cells[:, cells.sum(axis=0) > 0]
    if kept.all() or not kept.any() or cells.shape[1] < 2:
        return False
    expected = np.outer(cells.sum(axis=1), cells.sum(axis=0)) / kept.size
    return bool(chdtrc(cells.shape[1] - 1, max(2 * xlogy(cells, cells / expected).sum(), 0)) < UNEVEN_LOSS)


def evenly_kept(groups: Integers, sizes: Floats, kept: Mask) -> Mask:
    """`kept`, less the shallowest samples of the groups that lost the smallest share.

    A sample's size often goes with what is in it. If one group was sampled less deeply, a cut at one depth leaves
    only its fullest samples, and those differ from the other group's though the groups do not. Cutting the same
    share from each group compares like with like (the trimming of Lee 2009).
    """
    counts = np.bincount(groups)
    lost = np.bincount(groups, ~kept) / np.maximum(counts, 1)
    viable = (lost <= MOST_LOST)[groups]
    result = kept & viable
    if not viable.any() or not uneven_loss(groups[viable], kept[viable]):
        return result if uneven_loss(groups, kept) else kept
    for group in np.unique(groups[viable]):
        members = np.flatnonzero(groups == group)
        cut = int(lost[groups[viable]].max() * members.size + 0.5)
        result[members[np.argsort(sizes[members], kind="stable")[: min(cut, max(members.size - 2, 0))]]] = False
    return result
