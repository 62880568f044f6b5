"""Estimators that assume no model: Turing's, and Good and Toulmin's. Throughout, t = m / n."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from unseen.stats.table import Flags, Floats, FrequencyTable


def turing(table: FrequencyTable, times: int = 0) -> float:
    """The chance that the next item is of a category seen j = `times` times: (j + 1) f_(j+1) / n (Good 1953)."""
    return (times + 1) * table.seen(times + 1) / table.n


def sums(table: FrequencyTable, m: ArrayLike) -> Floats:
    """Two rows (Good and Toulmin 1956). New categories in m more items: -sum_j (-t)^j f_j. And the chance that the item
    after those is new: sum_j (-t)^(j-1) j f_j / n.

    They diverge past t = 1, and are NaN where they overflow. See `admissible`.
    """
    t = np.asarray(m, dtype=float)[..., None] / table.n

    def terms(j: Floats) -> Floats:
        # Ten times faster than t**power. The floor keeps 0^0 at 1.
        powers = np.where(j % 2, 1.0, -1.0) * np.exp(np.maximum(np.log(t), -1e4) * (j - 1))
        return np.array([powers * t, powers * (j / table.n)])

    with np.errstate(all="ignore"):
        totals = table.sum(terms)
    return np.where(np.isfinite(totals), totals, np.nan)


def expected_new(table: FrequencyTable, m: ArrayLike) -> Floats:
    return np.asarray(sums(table, m)[0])


def admissible(table: FrequencyTable, m: ArrayLike, values: Floats, *, most: ArrayLike) -> Flags:
    """Whether these values of either sum can be used: m is at most n, and they lie between 0 and `most`.

    That is m for new categories, and 1 for a chance.
    """
    return np.asarray(
        (np.asarray(m, dtype=float) <= table.n) & (values >= 0) & (values / (1 + 1e-12) <= np.asarray(most))
    )


def smoothed_new(table: FrequencyTable, m: ArrayLike) -> Floats:
    """-sum_j (-t)^j P(L >= j) f_j, held between 0 and m (Orlitsky, Suresh and Wu 2016).

    L is binomial, with ceil(log_3(n t^2 / (t - 1)) / 2) trials of chance 2 / (t + 2). Up to t = 1 nothing is smoothed.
    """
    m = np.asarray(m, dtype=float)
    beyond = m > table.n
    t = np.where(beyond, m / table.n, 2)[..., None]
    trials = np.ceil(np.log(table.n * t**2 / (t - 1)) / np.log(9))
    kept = table.j <= trials.max(initial=0)
    j, f = table.j[kept], table.f[kept]
    at_least = special.betainc(j, np.maximum(trials - j + 1, 1), 2 / (t + 2)) * (j <= trials)
    smoothed = -((-t) ** np.minimum(j, trials) * at_least * f).sum(axis=-1)
    return np.clip(np.where(beyond, smoothed, expected_new(table, m)), 0, m)
