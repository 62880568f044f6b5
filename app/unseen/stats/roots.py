"""Roots of rising functions. Importing scipy.optimize for these would take longer than a whole analysis."""

import math
from collections.abc import Callable, Generator

import numpy as np

from unseen.stats.table import Floats, Integers


def rising_root(function: Callable[[float], float], low: float, high: float, tolerance: float = 1e-11) -> float:
    """Where a rising function crosses zero between low and high, or the nearer end if it does not."""
    search = _search(low, high, tolerance)
    try:
        point = next(search)
        while True:
            point = search.send(float(function(point)))
    except StopIteration as found:
        return float(found.value)


def rising_roots(function: Callable[[Floats, Integers], Floats], low: Floats, high: float) -> Floats:
    """The same for many functions at once. `function` takes a point for each of some of them, and their numbers."""
    searches = [_search(start, high, 1e-11) for start in low.tolist()]
    points, waiting = np.array([next(search) for search in searches]), np.ones(low.size, dtype=bool)
    while (rows := np.flatnonzero(waiting)).size:
        for row, value in zip(rows.tolist(), function(points[rows], rows).tolist(), strict=True):
            try:
                points[row] = searches[row].send(value)
            except StopIteration as found:
                points[row], waiting[row] = found.value, False
    return points


def _search(low: float, high: float, tolerance: float) -> Generator[float, float, float]:
    """Yields points and is sent the values there, by Chandrupatla's (1997) method.

    Steps that double from `low` bracket the root, since the function may be costly or inexact far out.
    """
    b, at_b, step = low, (yield low), 1.0
    if at_b >= 0:
        return low
    while (at_a := (yield (a := min(b + step, high)))) < 0:
        if a == high:
            return high
        b, at_b, step = a, at_a, 2 * step
    # The root lies between a, the newest point, and b. The point last dropped is c.
    share = 0.5
    while at_a != 0 and (least := (tolerance + 4 * math.ulp(a)) / abs(b - a)) < 0.5:
        point = a + min(max(share, least), 1 - least) * (b - a)
        value = yield point
        (c, at_c), (b, at_b) = ((a, at_a), (b, at_b)) if (value < 0) == (at_a < 0) else ((b, at_b), (a, at_a))
        a, at_a, share = point, value, 0.5
        along, up = (a - b) / (c - b), (at_a - at_b) / (at_c - at_b)
        # Inverse quadratic interpolation, where the three points show that it is safe.
        if up * up < along and (1 - up) * (1 - up) < 1 - along:
            share = at_a / (at_b - at_a) * at_c / (at_b - at_c)
            share += (c - a) / (b - a) * at_a / (at_c - at_a) * at_b / (at_c - at_b)
    return a if abs(at_a) < abs(at_b) else b
