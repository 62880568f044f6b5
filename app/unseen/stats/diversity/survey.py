"""Samples as the estimators see them, and the standard error of any statistic of them.

Counts of items and incidence in sampling units share their formulas. A category is found j times in T tries (the
`effort`), and the counts add up to U (the `total`). For items T = U = n; for incidence T is the number of units.

Standard errors are those of the bootstrap of Chao et al. (2014), worked out rather than drawn. A statistic is
linearised as a sum over categories of g(count), and each count is binomial in the bootstrap's population.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import xlog1py, xlogy

from unseen.stats.diversity.chao import missing_share, unseen
from unseen.stats.diversity.linearised import Linearised, nonzero
from unseen.stats.table import ROWS_AT_ONCE, Floats, FrequencyTable, NoEstimate

# A category seen at most RARE times is followed through each count that it might have had, up to MAX_OUTCOME.
# For the others only the slope of g matters, and near-equal counts share one slope.
RARE = 12
MAX_OUTCOME = 36
RARE_COUNTS = np.arange(1.0, RARE + 1)
OUTCOMES = np.arange(MAX_OUTCOME + 1.0)
# Counts that share a slope lie within this much on a log scale, and within this share of the range of counts.
GROUP_WIDTH = 0.25
GROUP_SHARE = 1 / 16
# The rows of a batch, with each table padded to the longest. This keeps the working arrays in the cache.
BATCH_ROWS = 12_000


def check_usable(table: FrequencyTable, units: int | None) -> None:
    effort = units or table.n
    if table.n == 0 or effort < 2:
        raise NoEstimate("Diversity cannot be estimated from fewer than two items or sampling units.")
    if table.counts[-1] > effort:
        raise NoEstimate("A category is listed in more sampling units than there are. Check the number of units.")


class Survey:
    """One sample, or a batch of samples of one kind, for which every array has a first axis of samples.

    What a sample has one of is an array with a last axis of length 1, so that it broadcasts against sizes.
    `f1`, `f2`, `k`, `total` and Chao's `f0` carry their gradients, as does whatever is computed from them.
    """

    def __init__(
        self, table: FrequencyTable | Sequence[FrequencyTable], units: int | Sequence[int] | None = None
    ) -> None:
        tables, shape = ([table], (-1,)) if isinstance(table, FrequencyTable) else (table, (len(table), -1))
        efforts = [each.n for each in tables] if units is None else np.ravel(units).tolist()
        for each, effort in zip(tables, efforts, strict=True):
            check_usable(each, effort)
        self.incidence = units is not None
        self.effort = np.reshape(np.array(efforts, dtype=np.float64), shape)
        j = np.ones((len(tables), max(each.j.size for each in tables)))
        f = np.zeros_like(j)
        for row, each in enumerate(tables):
            j[row, : each.j.size], f[row, : each.j.size] = each.j, each.f
        self._j, self._f = j.reshape(shape), f.reshape(shape)
        # The categories seen 1 .. RARE times.
        self.rare = (self._f[..., None, :RARE] * (self._j[..., None, :RARE] == RARE_COUNTS[:, None])).sum(axis=-1)

        self._common_counts, self._common_categories = (x.reshape(shape) for x in _grouped(j, f))
        self._steps = np.ceil(self._common_counts / 1000)
        nodes = [np.minimum(OUTCOMES[1:], self.effort), self._common_counts, self._common_counts - self._steps]
        self._nodes = np.clip(np.concatenate(nodes, axis=-1), 1, self.effort)

        self.k = self.sum(np.ones_like)
        self.total = self.sum(lambda j: j)
        self.f1 = self.sum(lambda j: 1.0 * (j == 1))
        self.f2 = self.sum(lambda j: 1.0 * (j == 2))
        self.f0: Linearised = unseen(self.f1, self.f2, self.effort)
        self._together: Floats | None = None

    def allow_for(self, by_unit: csr_array) -> None:
        """Of one sample: its units by its categories, which need not occur independently."""
        self._together = covariances(by_unit, np.r_[RARE_COUNTS, self._common_counts.ravel().clip(RARE + 1)])

    @classmethod
    def batches(cls, tables: Sequence[FrequencyTable], units: Sequence[int | None]) -> Iterator[tuple[list[int], Self]]:
        """Surveys of tables of about one length, each with the places of its tables."""
        waiting = sorted(range(len(tables)), key=lambda place: tables[place].j.size)
        while waiting:
            count = max(1, BATCH_ROWS // (MAX_OUTCOME + tables[waiting[-1]].j.size))
            places, waiting = waiting[-count:], waiting[:-count]
            yield places, cls([tables[place] for place in places], [n for p in places if (n := units[p])] or None)

    def plain_sum(self, term: Callable[[Floats], Floats]) -> Floats:
        """The sum over categories of term(count). Counts lie on the last axis, and sizes on the one before."""
        blocks = (slice(row, row + ROWS_AT_ONCE) for row in range(0, self._j.shape[-1], ROWS_AT_ONCE))
        return np.asarray(sum((term(self._j[..., None, rows]) @ self._f[..., rows, None])[..., 0] for rows in blocks))

    def sum(self, term: Callable[[Floats], Floats]) -> Linearised:
        """The same, with its gradient."""
        return Linearised(self.plain_sum(term), term(self._nodes[..., None, :]))

    def standard_error(self, statistic: Linearised) -> Floats:
        """Each category's g(count) splits into a straight line in the count and a remainder.

        Items have a fixed total, which cancels the part of the slopes that all categories share.
        """
        categories, pmf, deviations, weights = self._population
        g = statistic.gradient[..., :MAX_OUTCOME]
        at_count, below_count = np.split(statistic.gradient[..., MAX_OUTCOME:], 2, axis=-1)

        # g(0) = 0, so the outcome 0 adds nothing to these moments.
        chances = pmf[..., 1:].mT
        variances = (pmf * deviations**2).sum(axis=-1)[..., None, :]
        rare_slopes = g @ (chances * deviations[..., 1:].mT) / nonzero(variances)
        remainders = np.maximum(g**2 @ chances - (g @ chances) ** 2 - rare_slopes**2 * variances, 0)
        slopes = np.concatenate([rare_slopes, (at_count - below_count) / self._steps[..., None, :]], axis=-1)
        if not self.incidence:
            slopes -= slopes @ (weights / weights.sum(axis=-1, keepdims=True))[..., None]
        variance = (remainders @ categories[..., None] + slopes**2 @ weights[..., None])[..., 0]
        if self._together is not None:
            steps = np.concatenate([np.diff(g[..., :RARE], prepend=0), slopes[..., rare_slopes.shape[-1] :]], axis=-1)
            variance += np.maximum((steps @ self._together * steps).sum(axis=-1), 0)
        return np.asarray(np.sqrt(variance))

    @cached_property
    def _population(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The bootstrap's rare categories: how many of each kind, the law of their counts, and its deviations from
        the mean. Last, the variance of the counts of each kind, the common ones included.

        The rare ones that were seen give up the share due to the f0 unseen.
        """
        effort, f0 = self.effort, self.f0.value
        chances, missing = np.minimum(RARE_COUNTS / effort, 1), missing_share(self.f1.value, f0, effort, effort)
        luck = np.exp(xlog1py(effort, -chances))
        chances *= np.maximum(1 - missing * luck / nonzero((self.rare * chances * luck).sum(axis=-1, keepdims=True)), 0)
        # Few singletons beside many doubletons would make the unseen common. Spread their share until they are rare.
        hidden = np.ceil(np.maximum(f0, missing * effort / RARE))
        chances = np.concatenate([chances, missing / nonzero(hidden)], axis=-1)
        categories = np.concatenate([self.rare, hidden], axis=-1)

        every_chance = np.concatenate([chances, self._common_counts / effort], axis=-1)
        weights = np.concatenate([categories, self._common_categories], axis=-1) * effort * every_chance
        if self.incidence:
            weights *= 1 - every_chance
        deviations = OUTCOMES - (effort * chances)[..., None]
        return categories, _binomial_pmf(effort[..., None], chances[..., None]), deviations, weights


def _grouped(j: Floats, f: Floats) -> tuple[Floats, Floats]:
    """Each table's counts above RARE, with neighbours on a log scale merged at their mean count."""
    f, logs = np.where(j > RARE, f, 0), np.log(j)
    above_least = np.where(f > 0, logs - logs.min(axis=1, where=f > 0, initial=np.inf, keepdims=True), 0)
    width = np.minimum(GROUP_WIDTH, nonzero(above_least.max(axis=1, keepdims=True)) * GROUP_SHARE)
    # Counts ascend, so this numbers the groups that are not empty.
    group = np.cumsum(np.diff(np.floor(above_least / width), axis=1, prepend=0) > 0, axis=1)
    groups = int(group.max()) + 1
    cells = (group + groups * np.arange(len(j))[:, None]).ravel()
    items, categories = (np.bincount(cells, x.ravel(), groups * len(j)).reshape(-1, groups) for x in (j * f, f))
    return np.maximum(np.round(items / nonzero(categories)), 1), categories.astype(np.float64)


def _binomial_pmf(tries: Floats, chances: Floats) -> Floats:
    """Over OUTCOMES."""
    left = np.maximum(tries - OUTCOMES, 0)
    steps = np.log(nonzero(left) / (OUTCOMES + 1))
    log_ways = np.where(tries >= OUTCOMES, np.cumsum(steps, axis=-1) - steps, -np.inf)
    pmf = np.exp(log_ways + xlogy(OUTCOMES, chances) + xlog1py(left, -chances))
    return np.asarray(pmf / pmf.sum(axis=-1, keepdims=True))


def covariances(by_unit: csr_array, counts: Floats) -> Floats:
    """What units of unequal richness add between categories, summed by the nearest of these ascending `counts`.

    Leaving a unit out lowers the count of each of its categories by one. With s the steps that a statistic then takes,
    s' C s is the jackknife's variance less what it would be were the categories independent.
    """
    units, found = by_unit.shape[0], np.bincount(by_unit.indices)
    kind = np.searchsorted(np.sqrt(counts[:-1] * counts[1:]), found)
    cells = np.repeat(np.arange(units) * counts.size, np.diff(by_unit.indptr)) + kind[by_unit.indices]
    held = np.bincount(cells, minlength=units * counts.size).reshape(units, -1).astype(float)
    held -= held.mean(axis=0)
    return np.asarray(held.T @ held - np.diag(np.bincount(kind, found * (1 - found / units), counts.size)))
