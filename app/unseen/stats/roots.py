"""A root finder. Importing scipy.optimize for one would cost more time than a whole analysis."""

import math
from collections.abc import Callable


def rising_root(function: Callable[[float], float], low: float, high: float, tolerance: float = 1e-11) -> float:
    """Where a rising function crosses zero between low and high, or the nearer end if it does not.

    Steps that double from `low` bracket the root, and false position with the Illinois rule closes in on it.
    """
    left, at_left = low, function(low)
    if at_left >= 0:
        return low
    step = 1.0
    while (at_right := function(right := min(left + step, high))) < 0:
        if right == high:
            return high
        left, at_left, step = right, at_right, 2 * step
    same_side = 0
    while at_right != 0 and abs(width := right - left) > 2 * (least := max(tolerance, math.ulp(right))):
        # False position crawls where the ends differ vastly in size, so halve the bracket when one end is stuck.
        share = at_right / (at_right - at_left) if same_side < 3 else 0.5
        point = right - math.copysign(max(share * abs(width), least), width)
        at_point = function(point)
        if (at_point < 0) == (at_right < 0):
            at_left, same_side = at_left / 2, same_side + 1
        else:
            left, at_left, same_side = right, at_right, 0
        right, at_right = point, at_point
    return right
