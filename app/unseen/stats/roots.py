"""Roots of rising functions."""

from collections.abc import Callable

from scipy.optimize import brentq


def rising_root(function: Callable[[float], float], low: float, high: float, tolerance: float = 1e-11) -> float:
    """Where a rising function crosses zero between low and high, or the nearer end if it does not.

    Steps that double from `low` bracket the root, since the function may be costly or inexact far out.
    """
    if function(low) >= 0:
        return low
    left, step = low, 1.0
    while function(right := min(left + step, high)) < 0:
        if right == high:
            return high
        left, step = right, 2 * step
    return float(brentq(function, left, right, xtol=tolerance))
