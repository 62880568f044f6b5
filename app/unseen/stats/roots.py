"""A root finder. Importing scipy.optimize for one would cost more time than a whole analysis."""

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
    while at_right != 0:
        move = at_right * (right - left) / (at_right - at_left)
        if abs(move) <= tolerance:
            return right - move
        at_next = function(right - move)
        left, at_left = (right, at_right) if (at_next < 0) != (at_right < 0) else (left, at_left / 2)
        right, at_right = right - move, at_next
    return right
