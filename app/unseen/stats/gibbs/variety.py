"""How often categories will have been seen after m more items, under Pitman-Yor (equations 37, 38 and 43)."""

from dataclasses import dataclass

import numpy as np

from unseen.stats.gibbs.pitman_yor import PitmanYorPrior
from unseen.stats.special import log_rising_ratio
from unseen.stats.table import Floats


@dataclass(frozen=True)
class Variety:
    """Entry j is for categories seen j times in all. Entry 0 has only the chance of a new category."""

    old: Floats
    new: Floats
    probability: Floats


def variety(prior: PitmanYorPrior, m: int, most: int) -> Variety:
    """Expected categories at counts up to `most`, and the chance that the next item is of one of them.

    With x = theta + n and BB(d; m, a) the beta-binomial law with parameters a and x - a:
    old O_j = sum_r f_r BB(j - r; m, r - sigma), and the chance is (j - sigma) (O_j + N_j) / (x + m). New N_j is
    (m / j) (theta + k sigma) / x times BB(j - 1; m - 1, 1 - sigma) with x + 1 for x.
    """
    table, sigma = prior.table, prior.sigma
    j = np.arange(most + 1.0)
    old, new = np.zeros(most + 1), np.zeros(most + 1)
    rare = table.counts <= most
    counts = table.j[rare]
    gains = _beta_binomial(m, counts - sigma, table.n - counts + (prior.theta + sigma), most)
    for count, categories, gain in zip(table.counts[rare], table.f[rare], gains, strict=True):
        old[count:] += categories * gain[: most + 1 - count]
    if m > 0:
        (gain,) = _beta_binomial(m - 1, np.array([1 - sigma]), np.array([prior.total_mass + sigma]), most)
        new[1:] = prior.next_is_new * m / j[1:] * gain
    probability = (j - sigma) * (old + new) / (prior.total_mass + m)
    probability[0] = prior.discovery_probability(m)
    return Variety(old, new, probability)


def _beta_binomial(trials: int, a: Floats, b: Floats, outcomes: int) -> Floats:
    """P(0), ..., P(outcomes - 1), a row for each (a, b): from P(0) = (b)_m / (a+b)_m and the ratios of neighbours."""
    m = float(trials)
    d = np.arange(min(outcomes - 1, trials), dtype=float)
    ratios = (m - d) / (d + 1) * (a[:, None] + d) / (b[:, None] + (m - d - 1))
    logs = np.column_stack([-log_rising_ratio(b, a, m), np.log(ratios)]).cumsum(axis=1)
    return np.pad(np.exp(logs), ((0, 0), (0, outcomes - 1 - d.size)))
