"""Do groups differ in the mean of a value that each sample has? Values are samples by measures.

The statistic is Welch's, which allows each group its own variance. That matters here, since a value rarefied from a
deep sample is steadier than one from a shallow sample. Its p-value is by permutation (Janssen 1997).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from unseen.stats.intervals import Estimates
from unseen.stats.study.permutation import Design
from unseen.stats.table import Floats, Integers

# As a share of the values' size: a spread below this is rounding.
NO_SPREAD = 1e-7


class MeanTest(NamedTuple):
    welch_f: Floats
    # The share of the variance, within blocks if there are any, that lies between groups.
    r2: Floats
    p_value: Floats
    # The denominator's degrees of freedom of Welch's F.
    freedom: Floats


def replicates(values: Floats, design: Design) -> tuple[Floats, Design]:
    """Where each block lies in one group, its mean is one replicate. Otherwise each sample is."""
    if design.scheme != "whole_blocks":
        return values, design
    return _means(values, design.blocks), Design.of(design.block_groups, kept_share=design.kept_share)


def mean_interval(values: Floats, level: float) -> Estimates:
    """Student's interval, of two or more replicates."""
    return _student(values.mean(axis=0), values.std(axis=0, ddof=1) / np.sqrt(len(values)), len(values) - 1, level)


def mean_difference(values: Floats, pair: Design, level: float) -> tuple[Estimates, Floats]:
    """The first group's mean less the second's, with Welch's interval, and the p-value that goes with the interval.

    Within blocks it is the least-squares difference, which for pairs is the paired t test. Where the replicates show
    no spread, there is no error to go by: the limits are NaN, and the p-value is what a permutation could give.
    """
    gap, error, freedom = (_blocked if pair.scheme == "within_blocks" else _unpaired)(values, pair)
    rounding = NO_SPREAD * abs(values).max(axis=0)
    error = np.where(error > rounding, error / pair.kept_share, np.nan)
    at_best = np.where(abs(gap) > rounding, pair.least_p_value, 1)
    p_value = np.where(np.isnan(error), at_best, 2 * stdtr(freedom, -abs(gap) / error))
    return _student(gap, error, freedom, level), p_value


def mean_test(values: Floats, design: Design, rng: np.random.Generator) -> MeanTest:
    """Of groups with at least two replicates each."""
    centred = values - _means(values, design.blocks)[design.blocks]
    spread = centred.std(axis=0)
    scores = centred / np.where(spread > NO_SPREAD * abs(values).max(axis=0), spread, np.inf)
    observed, freedom = (each[0] for each in _welch(scores, design.members()))
    r2 = np.bincount(design.groups) @ _means(scores, design.groups) ** 2 / len(scores)
    return MeanTest(observed, r2, design.p_values(lambda members: _welch(scores, members)[0], rng), freedom)


def _welch(scores: Floats, members: Floats) -> tuple[Floats, Floats]:
    """Welch's (1951) F and its degrees of freedom, by labelling and measure, from scores of variance 1."""
    labellings, groups, samples = members.shape
    terms = np.hstack([scores, scores**2, np.ones((samples, 1))])
    sums = (members.reshape(-1, samples) @ terms).reshape(labellings, groups, -1)
    sizes = sums[..., -1:]
    means, squares = np.split(sums[..., :-1] / sizes, 2, axis=-1)
    # The floor keeps a group whose values are all equal from taking infinite weight.
    weights = (sizes - 1) / np.maximum(squares - means**2, NO_SPREAD)
    shares = weights / weights.sum(axis=1, keepdims=True)
    between = (weights * (means - (shares * means).sum(axis=1, keepdims=True)) ** 2).sum(axis=1) / (groups - 1)
    freedom = (groups**2 - 1) / (3 * ((1 - shares) ** 2 / (sizes - 1)).sum(axis=1))
    return between / (1 + 2 * (groups - 2) / (3 * freedom)), freedom


def _unpaired(values: Floats, pair: Design) -> tuple[Floats, Floats, Floats | int]:
    """The difference, its standard error, and Satterthwaite's degrees of freedom."""
    first, second = values[pair.groups == 0], values[pair.groups == 1]
    variances = np.array([x.var(axis=0, ddof=1) / len(x) for x in (first, second)]) + 1e-100
    shares = variances / variances.sum(axis=0)
    freedom = 1 / (shares[0] ** 2 / (len(first) - 1) + shares[1] ** 2 / (len(second) - 1))
    return first.mean(axis=0) - second.mean(axis=0), np.sqrt(variances.sum(axis=0)), freedom


def _blocked(values: Floats, pair: Design) -> tuple[Floats, Floats, Floats | int]:
    """The same from a regression on the group, once each block's mean is taken out."""
    both = np.column_stack([pair.groups == 0, values])
    centred = both - _means(both, pair.blocks)[pair.blocks]
    x, y = centred[:, 0], centred[:, 1:]
    gap, freedom = x @ y / (x @ x), max(len(values) - int(pair.blocks.max()) - 2, 1)
    return gap, np.sqrt(((y - np.outer(x, gap)) ** 2).sum(axis=0) / freedom / (x @ x)), freedom


def _student(estimate: Floats, error: Floats, freedom: Floats | int, level: float) -> Estimates:
    reach = error * stdtrit(freedom, (1 + level) / 2)
    return Estimates(estimate, estimate - reach, estimate + reach)


def _means(values: Floats, labels: Integers) -> Floats:
    return np.column_stack([np.bincount(labels, column) for column in values.T]) / np.bincount(labels)[:, None]
