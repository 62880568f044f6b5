"""A sample as the estimators see it, and the standard error of any statistic of it.

Counts of items and incidence in sampling units share their formulas. A category is found j times in T tries (the
`effort`), and the counts add up to U (the `total`). For items T = U = n; for incidence T is the number of units.

Standard errors are those of the bootstrap of Chao et al. (2014), worked out rather than drawn. A statistic is
linearised as a sum over categories of g(count), and each count is binomial in the bootstrap's population.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import xlog1py, xlogy

from unseen.stats.diversity.chao import unseen
from unseen.stats.diversity.coverage import missing_share
from unseen.stats.diversity.linearised import Linearised
from unseen.stats.table import ROWS_AT_ONCE, Floats, FrequencyTable, NoEstimate

# A category seen at most RARE times is followed through each count that it might have had, up to MAX_OUTCOME.
# For the others only the slope of g matters, and near-equal counts share one slope.
RARE = 12
MAX_OUTCOME = 36
COMMON_GROUPS = 128


class Survey:
    """`f1`, `f2`, `k`, `total` and Chao's `f0` carry their gradients, as does whatever is computed from them."""

    def __init__(self, table: FrequencyTable, units: int | None = None) -> None:
        self.table = table
        self.units = units
        self.effort = units or table.n
        if table.n == 0 or self.effort < 2:
            raise NoEstimate("Diversity cannot be estimated from fewer than two items or sampling units.")
        if table.counts[-1] > self.effort:
            raise NoEstimate("A category is listed in more sampling units than there are. Check the number of units.")

        rare = table.counts <= RARE
        common_counts, common_categories = _grouped(table.j[~rare], table.f[~rare])
        self._outcomes = np.arange(1.0, min(MAX_OUTCOME, self.effort) + 1)
        self._steps = np.ceil(common_counts / 1000)
        self._nodes = np.concatenate([self._outcomes, common_counts, common_counts - self._steps])

        self.k = self.sum(np.ones_like)
        self.total = self.sum(lambda j: j)
        self.f1 = self.sum(lambda j: 1.0 * (j == 1))
        self.f2 = self.sum(lambda j: 1.0 * (j == 2))
        self.f0 = unseen(self.f1, self.f2, self.effort)

        chances, self._rare_categories = self._rare_population(table.j[rare], table.f[rare])
        self._pmf = _binomial_pmf(self.effort, chances, self._outcomes.size)
        self._deviations = np.arange(self._outcomes.size + 1) - self.effort * chances[:, None]
        self._rare_variances = (self._pmf * self._deviations**2).sum(axis=1)
        chances = np.concatenate([chances, common_counts / self.effort])
        self._weights = np.concatenate([self._rare_categories, common_categories]) * self.effort * chances
        if units:
            self._weights *= 1 - chances

    def sum(self, term: Callable[[Floats], Floats]) -> Linearised:
        """`FrequencyTable.sum`, with its gradient. The nodes and the first rows share one call of `term`."""
        j, f = self.table.j, self.table.f
        at_nodes, first = np.split(term(np.concatenate([self._nodes, j[:ROWS_AT_ONCE]])), [self._nodes.size], axis=-1)
        return Linearised(first @ f[:ROWS_AT_ONCE] + self.table.sum(term, first_row=ROWS_AT_ONCE), at_nodes)

    def standard_error(self, statistic: Linearised) -> Floats:
        """Of a vector of statistics.

        Each category's g(count) splits into a straight line in the count and a remainder. Items have a fixed total,
        which cancels the part of the slopes that all categories share.
        """
        rare_end, groups = self._outcomes.size, self._steps.size
        g = np.zeros((statistic.value.size, rare_end + 1))
        g[:, 1:] = statistic.gradient[:, :rare_end]
        common = statistic.gradient[:, rare_end:]

        covariances = g @ (self._pmf * self._deviations).T
        rare_slopes = covariances / np.where(self._rare_variances > 0, self._rare_variances, 1)
        remainders = g[:, None, :] - (g @ self._pmf.T)[..., None] - rare_slopes[..., None] * self._deviations
        slopes = np.hstack([rare_slopes, (common[:, :groups] - common[:, groups:]) / self._steps])
        if not self.units:
            slopes -= (slopes @ self._weights / self._weights.sum())[:, None]
        variance = (remainders**2 * self._pmf).sum(axis=-1) @ self._rare_categories + slopes**2 @ self._weights
        return np.asarray(np.sqrt(variance))

    def _rare_population(self, j: Floats, f: Floats) -> tuple[Floats, Floats]:
        """Chances, and categories with each. The rare ones that were seen give up the share due to the f0 unseen."""
        chances, f0 = j / self.effort, float(self.f0)
        if f0 == 0:
            return chances, f
        missing = missing_share(float(self.f1), f0, float(self.effort), self.effort)
        luck = np.exp(xlog1py(self.effort, -chances))
        chances = chances * np.maximum(1 - missing * luck / (f @ (chances * luck)), 0)
        # Few singletons beside many doubletons would make the unseen common. Spread their share until they are rare.
        hidden = np.ceil(max(f0, missing * self.effort / RARE))
        return np.append(chances, missing / hidden), np.append(f, hidden)


def _grouped(j: Floats, f: Floats) -> tuple[Floats, Floats]:
    """At most COMMON_GROUPS rows: neighbours on a log scale are merged at their mean count."""
    if j.size <= COMMON_GROUPS:
        return j, f
    starts = np.unique(np.searchsorted(j, np.geomspace(j[0], j[-1], COMMON_GROUPS, endpoint=False)).clip(0, j.size - 1))
    categories = np.add.reduceat(f, starts)
    return np.round(np.add.reduceat(j * f, starts) / categories), categories


def _binomial_pmf(tries: int, chances: Floats, largest: int) -> Floats:
    """A row for each chance, over 0..largest."""
    outcomes = np.arange(largest + 1.0)
    log_ways = np.append(0, np.cumsum(np.log((tries - outcomes[:-1]) / outcomes[1:])))
    pmf = np.exp(log_ways + xlogy(outcomes, chances[:, None]) + xlog1py(tries - outcomes, -chances[:, None]))
    return np.asarray(pmf / pmf.sum(axis=1, keepdims=True))
