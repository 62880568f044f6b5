"""Estimators of the categories in all, seen or not. Each is a lower bound in practice.

Each is written as the number unseen, from the rare frequencies f1..f10. Its variance is the delta method's, with
cov(f_i, f_j) = f_i [i = j] - f_i f_j / S, and its interval is log-normal in the unseen (Chao 1987).
"""

import math
from typing import NamedTuple

import numpy as np

from unseen.stats.diversity.chao import bias_corrected_unseen, classic_unseen, unseen
from unseen.stats.diversity.coverage import missing_share
from unseen.stats.diversity.linearised import Linearised
from unseen.stats.intervals import normal_quantile
from unseen.stats.roots import rising_root
from unseen.stats.table import Floats, FrequencyTable, NoEstimate

RARE_COUNTS = np.arange(1.0, 11)
INCIDENCE_NAMES = {"chao1": "chao2", "ace": "ice"}


class Richness(NamedTuple):
    estimate: float
    standard_error: float
    lower: float
    upper: float


def richness(table: FrequencyTable, units: int | None = None, level: float = 0.95) -> dict[str, Richness]:
    """Every estimator by name, for a sample of at least two items or units. Incidence data get Chao2 and ICE."""
    effort = units or table.n
    rare = np.array([table.seen(int(times)) for times in RARE_COUNTS], dtype=np.float64)
    f = Linearised(rare, np.eye(rare.size))
    f1, f2 = f[0], f[1]
    f0, corrected = unseen(f1, f2, effort), bias_corrected_unseen(f1, f2)
    ace, ace1 = _ace(f, f0, units)
    estimators = {
        "chao1": f0,
        "chao1_classic": classic_unseen(f1, f2),
        "chao1_bias_corrected": corrected,
        "chao1_bias_corrected_spader": (effort - 1) / effort * corrected,
        "ichao1": f0 + _ichao_term(f, units),
        "ace": ace,
        "ace1": ace1,
        "jackknife1": (effort - 1) / effort * f1,
        "jackknife2": (2 * effort - 3) / effort * f1 - (effort - 2) ** 2 / (effort * (effort - 1)) * f2,
    }
    z = normal_quantile(level)
    results, none_unseen = {}, _none_unseen(table, effort, z)
    for name, missed in estimators.items():
        # The published variance of the bias-corrected form leaves out the last, small term where there are doubletons.
        total = math.inf if "bias_corrected" in name and float(f2) else table.k + float(missed)
        found = (
            _with_interval(table.k, float(missed), _variance(missed, rare, total), z) if float(missed) > 1e-9 else None
        )
        results[_name(name, units)] = found or none_unseen
    return results


def _name(name: str, units: int | None) -> str:
    for abundance, incidence in INCIDENCE_NAMES.items() if units else ():
        name = name.replace(abundance, incidence)
    return name


def _ichao_term(f: Linearised, units: int | None) -> Linearised:
    """What Chiu et al. (2014) add to Chao's bound. f4 is taken as 1 where it is 0."""
    outer, inner = (max(units - 3, 0) / units, max(units - 3, 0) / (units - 1)) if units else (1.0, 1.0)
    ratio = f[2] / f[3] if float(f[3]) else f[2]
    term: Linearised = outer * ratio / 4 * np.maximum(f[0] - inner * f[1] * ratio / 2, 0)
    return term


def _ace(f: Linearised, f0: Linearised, units: int | None) -> tuple[Linearised, Linearised]:
    """ACE and ACE-1 (Chao and Lee 1992), or ICE and ICE-1. If the rare are all singletons, Chao's bound."""
    f1 = f[0]
    if float(f1) == 0 or not f.value[1:].any():
        return f0, f0
    kinds, finds, pairs = (
        Linearised(f.value @ weights, weights)
        for weights in (RARE_COUNTS**0, RARE_COUNTS, RARE_COUNTS**2 - RARE_COUNTS)
    )
    coverage = 1 - (missing_share(f1, f0, finds, units) if units else f1 / finds)
    concentration = (units / (units - 1) if units else 1) * pairs / (finds * (finds - 1)) / coverage
    unevenness = np.maximum(kinds * concentration - 1, 0)
    if_even = kinds / coverage - kinds
    return if_even + f1 / coverage * unevenness, if_even + f1 / coverage * unevenness * (1 + f1 * concentration)


def _variance(missed: Linearised, rare: Floats, total: float) -> float:
    """Of k + missed, with the terms in k cancelled on paper."""
    f0, slopes = float(missed), missed.gradient
    return max(float(f0 + rare @ slopes**2 - (rare @ slopes - f0) ** 2 / total), 0.0)


def _with_interval(k: int, f0: float, variance: float, z: float) -> Richness:
    factor = math.exp(z * math.sqrt(math.log1p(variance / f0**2)))
    return Richness(k + f0, math.sqrt(variance), k + f0 / factor, k + f0 * factor)


def _none_unseen(table: FrequencyTable, effort: int, z: float) -> Richness:
    """The observed number. As in iNEXT, the upper limit comes from the chance exp(-j) of missing each category."""
    missed = np.exp(-table.j)
    variance = table.f @ (missed - missed**2) - (table.f @ (table.j * missed)) ** 2 / effort
    error, found = math.sqrt(max(variance, 0.0)), 1 - float(table.f @ missed) / table.k
    return Richness(float(table.k), error, float(table.k), (table.k + z * error) / found)


def fisher_alpha(table: FrequencyTable) -> float:
    """The root of k = α ln(1 + n/α)."""
    if table.k == table.n:
        raise NoEstimate("Nothing was seen twice, so Fisher's alpha is infinite.")
    # With y = ln(1 + n/α) the equation is (e^y - 1)/y - 1 = (n - k)/k. The left side's series does not cancel.
    excess, divisors = (table.n - table.k) / table.k, np.arange(2.0, 200)

    def overshoot(log_y: float) -> float:
        return math.log(np.cumprod(math.exp(log_y) / divisors).sum() / excess)

    least = math.log(math.log1p(excess))
    return table.k / math.exp(rising_root(overshoot, least, least + 1))
