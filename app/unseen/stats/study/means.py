"""A term's effect on values that each sample has, by least squares. Values are samples by measures.

A lone factor gives each group its own variance (Welch 1951), since a value rarefied from a deep sample is steadier
than one from a shallow sample. Blocks that hold several groups are fitted, which for pairs is the paired t test.
"""

import numpy as np
from scipy.special import fdtrc, stdtr, stdtrit

from unseen.stats.intervals import Estimates
from unseen.stats.study.design import ROUNDING, Term, Test, averaging, residuals
from unseen.stats.table import Floats, Integers


class Fit:
    """Its coefficients are each group's mean, or a line's height and slope, where the other terms are average."""

    def __init__(self, values: Floats, term: Term) -> None:
        values = term.levelled(values if term.averaged is None else term.averaged(values))
        self.term = term = term.after_blocks()
        self.is_welch = (
            term.is_factor and not (term.reduced.size or term.absorbed) and min(np.bincount(term.labels)) > 1
        )
        own = term.own if term.is_factor else np.column_stack([np.ones(len(values)), term.own])
        columns = np.hstack([own, term.others - term.others.mean(axis=0)])
        inverse = np.linalg.pinv(columns, rtol=ROUNDING)
        self._weights, self._values = inverse[: own.shape[1]], values
        # A contrast that the data can tell is left as it is by this.
        self._estimable = self._weights @ columns

        self._sets = term.labels if self.is_welch else np.zeros_like(term.labels)
        self._freedoms = np.bincount(self._sets) - 1.0 if self.is_welch else np.array([max(term.freedom, 1.0)])
        squares = averaging(self._sets) @ (values - columns @ (inverse @ values)) ** 2
        squares[squares <= (ROUNDING * abs(values).max(axis=0)) ** 2] = 0
        self._variances = squares * (np.bincount(self._sets) / self._freedoms)[:, None]

    def estimates(self, contrasts: Floats, level: float) -> tuple[Estimates, Floats]:
        """Student's intervals with their p-values, as contrasts by measures. NaN where the data cannot tell."""
        weights, unchanged = contrasts @ self._weights, contrasts @ self._estimable
        unchanged[:, : contrasts.shape[1]] -= contrasts
        estimate = np.where(abs(unchanged).max(axis=1, keepdims=True) < 1e-6, weights @ self._values, np.nan)
        shares = np.array([np.bincount(self._sets, row**2) for row in weights])
        parts = np.where(shares > ROUNDING * shares.max(axis=1, keepdims=True), shares, 0)[..., None] * self._variances
        variance = np.where(parts.sum(axis=1) > 0, parts.sum(axis=1), np.nan)
        # Satterthwaite's degrees of freedom, which for one variance are its own.
        freedom = 1 / ((parts / variance[:, None]) ** 2 / self._freedoms[:, None]).sum(axis=1)
        reach = np.sqrt(variance) * stdtrit(freedom, (1 + level) / 2)
        p_values = 2 * stdtr(freedom, -abs(estimate) / np.sqrt(variance))
        return Estimates(estimate, estimate - reach, estimate + reach), p_values

    def tests(self, rng: np.random.Generator, *, permute: bool) -> list[Test]:
        """For each measure. Permutes what the other terms leave (Freedman and Lane 1983), or looks F up."""
        term, spread = self.term, self._values.std(axis=0)
        scaled = self._values / np.where(spread > ROUNDING * abs(self._values).max(axis=0), spread, np.inf)
        scores, whole = residuals(scaled, term.reduced).T, np.hstack([term.gain, term.reduced])
        before, totals = (scores**2).sum(axis=1), scaled.var(axis=0) * len(scaled)

        def statistic(orders: Integers) -> Floats:
            if self.is_welch:
                return _welch(scores[:, orders], term.own)[0]
            squares = (scores[:, orders] @ whole) ** 2
            left = np.maximum(before[:, None] - squares.sum(axis=-1), ROUNDING)
            return np.asarray(squares[..., : term.df].sum(axis=-1) / left)

        observed, explained = statistic(np.arange(len(scaled))[None]), ((scores @ term.gain) ** 2).sum(axis=1)
        # Without residuals there is no F to look up, and the p-value is what a permutation would give.
        p_values = term.p_values(observed, statistic, rng, 3) if permute else np.full(len(scores), term.least_p_value)
        tests = list(map(term.test, explained, before - explained, totals, p_values))
        if self.is_welch:
            # Welch's F needs a variance in every group, or for two groups in either.
            defined = (self._variances == 0).sum(axis=0) < (2 if term.df == 1 else 1)
            f, freedom = np.where(defined, _welch(scores, term.own), np.nan)
            tests = [test._replace(f=own, freedom=df) for test, own, df in zip(tests, f, freedom, strict=True)]
        return [
            test if permute or np.isnan(test.f) else test._replace(p_value=fdtrc(term.df, test.freedom, test.f))
            for test in tests
        ]


def _welch(scores: Floats, members: Floats) -> tuple[Floats, Floats]:
    """Welch's F and its degrees of freedom, from scores of variance 1 with the replicates on their last axis."""
    sizes, groups = members.sum(axis=0), members.shape[1]
    means = scores @ members / sizes
    # The floor keeps a group whose values are all equal from taking infinite weight.
    weights = (sizes - 1) / np.maximum(scores**2 @ members / sizes - means**2, ROUNDING)
    shares = weights / weights.sum(axis=-1, keepdims=True)
    between = (weights * (means - (shares * means).sum(axis=-1, keepdims=True)) ** 2).sum(axis=-1) / (groups - 1)
    freedom = (groups**2 - 1) / (3 * ((1 - shares) ** 2 / (sizes - 1)).sum(axis=-1))
    return between / (1 + 2 * (groups - 2) / (3 * freedom)), freedom
