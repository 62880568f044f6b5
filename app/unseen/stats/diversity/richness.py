"""Estimators of the categories in all, seen or not. Each is a lower bound in practice.

Each is written as the number unseen, from the rare frequencies f1..f10. Its variance is the delta method's, with
cov(f_i, f_j) = f_i [i = j] - f_i f_j / S, and its interval is log-normal in the unseen (Chao 1987).
"""

from typing import NamedTuple

import numpy as np

from unseen.stats.diversity.chao import bias_corrected_unseen, classic_unseen, missing_share, unseen
from unseen.stats.diversity.linearised import Linearised, nonzero, where
from unseen.stats.diversity.survey import Survey
from unseen.stats.intervals import normal_quantile
from unseen.stats.table import Floats

ACE_COUNTS = np.arange(1.0, 11)
NEWTON_STEPS = 8


class Total(NamedTuple):
    estimate: Floats
    standard_error: Floats
    lower: Floats
    upper: Floats


def richness(survey: Survey, level: float = 0.95) -> dict[str, Total]:
    """Every estimator by name. Incidence data get Chao2 and ICE."""
    effort, k, rare = survey.effort, survey.k.value, survey.rare[..., : ACE_COUNTS.size]
    f = Linearised(rare, np.broadcast_to(np.eye(ACE_COUNTS.size), (*rare.shape, ACE_COUNTS.size)))
    f1, f2 = f[:1], f[1:2]
    f0, corrected = unseen(f1, f2, effort), bias_corrected_unseen(f1, f2)
    chao, ace = ("chao2", "ice") if survey.incidence else ("chao1", "ace")
    estimators = {
        chao: f0,
        f"{chao}_classic": classic_unseen(f1, f2),
        f"{chao}_bias_corrected": corrected,
        f"{chao}_bias_corrected_spader": (effort - 1) / effort * corrected,
        f"i{chao}": f0 + _ichao_term(f, survey),
        **dict(zip((ace, f"{ace}1"), _ace(f, f0, survey), strict=True)),
        "jackknife1": (effort - 1) / effort * f1,
        "jackknife2": (2 * effort - 3) / effort * f1 - (effort - 2) ** 2 / (effort * (effort - 1)) * f2,
    }
    z = normal_quantile(level)
    results, none_unseen = {}, _none_unseen(survey, z)
    for name, missed in estimators.items():
        some = missed.value > 1e-9
        missed = where(some, missed, 1.0)
        # The published variance of the bias-corrected form leaves out the last, small term where there are doubletons.
        total = np.where(("bias_corrected" in name) & (f2.value > 0), np.inf, k + missed.value)
        found = total_with_limits(k, missed, rare, total, z)
        results[name] = Total(*np.where(some, found, none_unseen))
    return results


def total_with_limits(seen: Floats, missed: Linearised, frequencies: Floats, total: Floats, z: float) -> Total:
    """Of seen + missed, where `missed` is positive and has its gradient in `frequencies`.

    In the variance, the terms in `seen` are cancelled on paper.
    """
    f0, slopes = missed.value, missed.gradient
    first, second = ((frequencies[..., None, :] * slopes**power).sum(axis=-1) for power in (1, 2))
    variance = np.maximum(f0 + second - (first - f0) ** 2 / total, 0)
    factor = np.exp(z * np.sqrt(np.log1p(variance / f0**2)))
    return Total(seen + f0, np.sqrt(variance), seen + f0 / factor, seen + f0 * factor)


def fisher_alpha(survey: Survey) -> Floats:
    """The root of k = α ln(1 + n/α). It is infinite where nothing was seen twice.

    With y = ln(1 + n/α) the equation is (e^y - 1)/y - 1 = (n - k)/k, and the left side's series does not cancel.
    On log scales it is convex, so Newton's steps from above close in on the root.
    """
    k = survey.k.value
    excess, powers = (survey.total.value - k) / k, np.arange(1.0, 160)
    y = 2 * np.log1p(nonzero(excess))
    for _ in range(NEWTON_STEPS):
        terms = np.cumprod(y / (powers + 1), axis=-1)
        series, slope = terms.sum(axis=-1, keepdims=True), (terms * powers).sum(axis=-1, keepdims=True)
        y = y * (nonzero(excess) / series) ** (series / slope)
    return np.where(excess > 0, k / y, np.inf)


def _ichao_term(f: Linearised, survey: Survey) -> Linearised:
    """What Chiu et al. (2014) add to Chao's bound. f4 is taken as 1 where it is 0."""
    units, spare = survey.effort, np.maximum(survey.effort - 3, 0)
    outer, inner = (spare / units, spare / (units - 1)) if survey.incidence else (1.0, 1.0)
    ratio = f[2:3] / nonzero(f[3:4])
    term: Linearised = outer * ratio / 4 * np.maximum(f[:1] - inner * f[1:2] * ratio / 2, 0)
    return term


def _ace(f: Linearised, f0: Linearised, survey: Survey) -> tuple[Linearised, Linearised]:
    """ACE and ACE-1 (Chao and Lee 1992), or ICE and ICE-1. If the rare are all singletons, Chao's bound."""
    f1, units = f[:1], survey.effort
    kinds, finds, pairs = (
        Linearised(f.value @ weights[:, None], weights[None] @ f.gradient)
        for weights in (ACE_COUNTS**0, ACE_COUNTS, ACE_COUNTS**2 - ACE_COUNTS)
    )
    defined = (f1.value > 0) & (pairs.value > 0)
    coverage = nonzero(1 - (missing_share(f1, f0, nonzero(finds), units) if survey.incidence else f1 / nonzero(finds)))
    concentration = (units / (units - 1) if survey.incidence else 1) * pairs / nonzero(finds * (finds - 1)) / coverage
    if_even, if_uneven = kinds / coverage - kinds, f1 / coverage * np.maximum(kinds * concentration - 1, 0)
    return where(defined, if_even + if_uneven, f0), where(defined, if_even + if_uneven * (1 + f1 * concentration), f0)


def _none_unseen(survey: Survey, z: float) -> Total:
    """The observed number. As in iNEXT, the upper limit comes from the chance exp(-j) of missing each category."""
    k, missed = survey.k.value, survey.plain_sum(lambda j: np.exp(-j))
    variance = missed - survey.plain_sum(lambda j: np.exp(-2 * j))
    error = np.sqrt(np.maximum(variance - survey.plain_sum(lambda j: j * np.exp(-j)) ** 2 / survey.effort, 0))
    return Total(k, error, k, (k + z * error) / (1 - missed / k))
