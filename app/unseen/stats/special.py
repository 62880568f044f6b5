"""Rising factorials (x)_m = Gamma(x+m) / Gamma(x) and their relatives, free of cancellation.

A difference of two `gammaln` values near x = 1e15 has no correct digit. Here the large terms cancel on paper.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from unseen.stats.table import Floats

# ln Gamma(z) = (z - 1/2) ln z - z + ln(2 pi) / 2 + sum of coefficient / z^power, to rounding from z = 16 on.
STIRLING_TERMS = ((1, 1 / 12), (3, -1 / 360), (5, 1 / 1260), (7, -1 / 1680), (9, 1 / 1188), (11, -691 / 360360))
STIRLING_FROM = 16
POWERS, COEFFICIENTS = np.array(STIRLING_TERMS).T
# The nodes of `rising_differences`, as values of x t, and the part of their weights that never changes.
LOG_STEP = 0.2
NODES = 60 * np.exp(np.arange(0, -84, -LOG_STEP))
NODE_WEIGHTS = LOG_STEP * np.exp(-NODES)


def log_rising(x: ArrayLike, m: ArrayLike) -> Floats:
    """ln (x)_m, broadcast, for x > 0 and Re(x + m) > 0. m may be fractional, negative or complex."""
    x, m = np.asarray(x, dtype=float), np.asarray(m) * 1.0
    steps = _steps_to_stirling(np.minimum(x, x + m.real))
    skipped = special.log1p(m[..., None] / (x[..., None] + steps)).sum(axis=-1)
    x = x + steps.size
    growth = special.log1p(m / x)
    return np.asarray((x - 0.5) * growth + m * (np.log(x + m) - 1) + _series_change(x, growth) - skipped)


def log_rising_ratio(x: ArrayLike, s: ArrayLike, m: ArrayLike) -> Floats:
    """ln [(x+s)_m / (x)_m], broadcast, for x > 0, x + s > 0 and m >= 0. It is symmetric in s and m."""
    x, s, m = (np.asarray(value, dtype=float) for value in (x, s, m))
    steps = _steps_to_stirling(np.minimum(x, x + s))
    skipped = _log_cross_ratio(x[..., None] + steps, s[..., None], m[..., None]).sum(axis=-1)
    x = x + steps.size
    early, late = np.log1p(s / x), np.log1p(s / (x + m))
    leading = m * late + s * np.log1p(m / (x + s)) - (x - 0.5) * _log_cross_ratio(x, s, m)
    return np.asarray(leading + _series_change(x + m, late) - _series_change(x, early) + skipped)


def rising_differences(x: float, s: float, m: ArrayLike, orders: int) -> Floats:
    """Forward differences of ln (x)_m in x, with step s in [0, 1], each divided by s^order. Row r - 1 is order r.

    At s = 0 they are the derivatives. Order r is (-1)^(r+1) times the integral over t > 0 of
    exp(-x t) ((1 - exp(-s t)) / s)^r (1 - exp(-m t)) / (t (1 - exp(-t))). The integrand is positive, and the
    trapezoid rule in ln t is exact to rounding.
    """
    t = NODES / x
    terms = np.expm1(np.asarray(m, dtype=float)[..., None] * -t) * (NODE_WEIGHTS / -np.expm1(-t))
    slope = -t * special.exprel(-s * t)
    return np.array([(terms := terms * slope).sum(axis=-1) for _ in range(orders)])


def harmonic_sums(x: float, terms: float) -> tuple[float, float]:
    """The sums of 1 / (x + i) and of i / (x + i) over i = 0 .. terms - 1, for x > 0. Scalar, for root finders."""
    if x < STIRLING_FROM:
        plain = float(special.digamma(x + terms) - special.digamma(x))
        return plain, terms - x * plain
    share = terms / x
    growth = math.log1p(share)
    correction = terms / (2 * (x + terms))
    for power, coefficient in STIRLING_TERMS:
        correction -= power * coefficient * x**-power * math.expm1(-(power + 1) * growth)
    # 1 - ln(1 + share) / share, by its series where that would cancel.
    shortfall = 1 - growth / share if share > 0.01 else -sum((-share) ** i / (i + 1) for i in range(1, 9))
    return growth + correction / x, terms * shortfall - correction


def _steps_to_stirling(x: Floats) -> Floats:
    """0, 1, ...: the steps of Gamma(z+1) = z Gamma(z) that take every x to where the series holds."""
    return np.arange(STIRLING_FROM - x.min(initial=STIRLING_FROM), dtype=float)


def _log_cross_ratio(x: Floats, s: Floats, m: Floats) -> Floats:
    """ln [(x+s) (x+m) / (x (x+s+m))], as log1p of a positive number whatever the sign of s."""
    return np.asarray(np.sign(s) * np.log1p(np.abs(s) / (x + np.minimum(s, 0)) * m / (x + np.maximum(s, 0) + m)))


def _series_change(z: Floats, growth: Floats) -> Floats:
    """Stirling's series at z exp(growth), less the same at z."""
    # NumPy's is the quicker, but only SciPy's keeps the digits of a small complex number.
    expm1 = special.expm1 if np.iscomplexobj(growth) else np.expm1
    return np.asarray((COEFFICIENTS * z[..., None] ** -POWERS * expm1(growth[..., None] * -POWERS)).sum(axis=-1))
