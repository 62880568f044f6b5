"""The depth law (equations 2-8), and the number of leaves q that leaves k occupied."""

import math
from functools import lru_cache

import numpy as np
from scipy import special

from unseen.stats.roots import rising_roots
from unseen.stats.table import Floats, Integers, NoEstimate
from unseen.stats.tree.splitting import EQUAL_HALVES, Splitting

LOG_MOST_LEAVES = math.log(1e70)


@lru_cache(maxsize=16)
def mean_profile(q: float, rule: Splitting = EQUAL_HALVES) -> Floats:
    """Expected leaves in each cell, q P(b, q) by equation 2. Linear in q between the sizes that a tree can have."""
    profile: Floats = rule.mean_profiles(np.array([(q - 1) / (rule.ways - 1)]))[0]
    return profile


def depth_moments(q: float, ways: int = 2) -> tuple[float, float]:
    """The mean and variance of a random leaf's depth (equations 7 and 8)."""
    last, first = 1 + q / (ways - 1), 1 + 1 / (ways - 1)
    mean = first * (special.digamma(last) - special.digamma(first))
    variance = mean + first**2 * (special.zeta(2, last) - special.zeta(2, first))
    return float(mean), max(0.0, float(variance))


def expected_occupied(q: float, n: float) -> float:
    """Leaves expected to hold at least one of n items: q (1 - f_e) of equation 6."""
    occupied, repeats = _occupied_and_repeats(mean_profile(q)[None], np.array([float(n)]), EQUAL_HALVES)[:, 0].tolist()
    return float(occupied if repeats > n / 2 else n - repeats)


def leaves_for_each(n: Floats, k: Floats, rule: Splitting = EQUAL_HALVES) -> Floats:
    """The root q of equation 6 for each sample of n items in k categories. It is infinite where k is n, or too near."""

    repeating = np.flatnonzero(k < n)

    def excess(log_q: Floats, rows: Integers) -> Floats:
        # As odds against repeats, which keep their digits when k is near n.
        items, seen = n[repeating[rows]], k[repeating[rows]]
        found = _occupied_and_repeats(rule.mean_profiles(np.expm1(log_q) / (rule.ways - 1)), items, rule)
        occupied, repeated = np.log(np.maximum(found / [seen, items - seen], 1e-300))
        return np.asarray(occupied - repeated)

    least, q = np.log(k[repeating]), np.full(k.size, np.inf)
    roots = rising_roots(excess, least, LOG_MOST_LEAVES)
    q[repeating] = np.where(roots < LOG_MOST_LEAVES, k[repeating] * np.exp(roots - least), np.inf)
    return q


def leaves_for(n: int, k: int, rule: Splitting = EQUAL_HALVES) -> float:
    """The same for one sample."""
    (q,) = leaves_for_each(np.array([float(n)]), np.array([float(k)]), rule).tolist()
    if math.isinf(q):
        raise NoEstimate(f"{'Nothing' if k >= n else 'Next to nothing'} was seen twice, so no finite tree fits.")
    return float(q)


def _occupied_and_repeats(profiles: Floats, n: Floats, rule: Splitting) -> Floats:
    """Of n items, those expected to be the first in their leaf, and the others. Each keeps its digits when small."""
    share = np.exp2(-rule.bits(profiles.shape[1]))
    occupied, rate = -np.expm1(special.xlog1py(n[:, None], -share)), n[:, None] * share
    repeats = np.where(rate < 1e-4, rate * (rate - share) / 2 * (1 - (rate - 2 * share) / 3), rate - occupied)
    # Summed in order, so that the zeros which pad a row in a batch cannot change its rounding.
    return np.asarray((profiles * [occupied, repeats]).cumsum(axis=-1)[..., -1])
