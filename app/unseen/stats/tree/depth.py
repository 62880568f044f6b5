"""The depth law (equations 2-8), and the number of leaves q that leaves k occupied."""

import math
from functools import lru_cache

import numpy as np
from scipy import special

from unseen.stats.roots import rising_root
from unseen.stats.table import Floats, NoEstimate
from unseen.stats.tree.splitting import EQUAL_HALVES, Splitting

MAX_LEAVES = 1e70


@lru_cache(maxsize=16)
def mean_profile(q: float, rule: Splitting = EQUAL_HALVES) -> Floats:
    """Expected leaves in each cell, q P(b, q) by equation 2. Linear in q between the sizes that a tree can have."""
    whole, part = divmod((q - 1) / (rule.ways - 1), 1)
    profile: Floats = np.array([1 - part, part]) @ rule.mean_profiles(np.array([whole, whole + 1], dtype=np.float64))
    return profile


def depth_moments(q: float, ways: int = 2) -> tuple[float, float]:
    """The mean and variance of a random leaf's depth (equations 7 and 8)."""
    last, first = 1 + q / (ways - 1), 1 + 1 / (ways - 1)
    mean = first * (special.digamma(last) - special.digamma(first))
    variance = mean + first**2 * (special.zeta(2, last) - special.zeta(2, first))
    return float(mean), max(0.0, float(variance))


def log_share_variance(q: float, rule: Splitting = EQUAL_HALVES) -> float:
    """Var(ln p) of a random leaf before smearing: E[b] Var(ln x) + Var(b) E[ln x]^2, x being one split's share."""
    mean, variance = depth_moments(q, rule.ways)
    if rule.beta is None:
        return variance * math.log(rule.ways) ** 2
    step_mean = special.digamma(rule.beta) - special.digamma(2 * rule.beta)
    step_variance = special.zeta(2, rule.beta) - special.zeta(2, 2 * rule.beta)
    return float(mean * step_variance + variance * step_mean**2)


def expected_occupied(q: float, n: float) -> float:
    """Leaves expected to hold at least one of n items: q (1 - f_e) of equation 6."""
    occupied, repeats = _occupied_and_repeats(q, n, EQUAL_HALVES)
    return occupied if repeats > n / 2 else n - repeats


def leaves_for(n: int, k: int, rule: Splitting = EQUAL_HALVES) -> float:
    """The root q of equation 6, for n items in k categories. There is none when k = n."""
    if k >= n:
        raise NoEstimate("Nothing was seen twice, so no tree of finite size fits.")

    def excess(log_q: float) -> float:
        # As odds against repeats, which keep their digits when k is near n.
        occupied, repeats = _occupied_and_repeats(math.exp(log_q), n, rule)
        seen, repeated = np.log(np.maximum([occupied / k, repeats / (n - k)], 1e-300))
        return float(seen - repeated)

    log_q = rising_root(excess, math.log(k), math.log(MAX_LEAVES))
    if log_q >= math.log(MAX_LEAVES):
        raise NoEstimate("So little was seen twice that no tree of a workable size fits.")
    return max(float(k), math.exp(log_q))


def _occupied_and_repeats(q: float, n: float, rule: Splitting) -> tuple[float, float]:
    """Of n items, those expected to be the first in their leaf, and the others. Each keeps its digits when small."""
    profile = mean_profile(q, rule)
    share = np.exp2(-rule.bits(profile.size))
    occupied, rate = -np.expm1(special.xlog1py(n, -share)), n * share
    repeats = np.where(rate < 1e-4, rate * (rate - share) / 2 * (1 - (rate - 2 * share) / 3), rate - occupied)
    return float(profile @ occupied), float(profile @ repeats)
