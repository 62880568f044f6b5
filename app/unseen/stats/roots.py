"""Roots of rising functions. Importing `scipy.optimize` for them would take longer than most whole analyses."""

import math
from collections.abc import Callable, Generator

import numpy as np

from unseen.stats.table import Floats, Integers

TOLERANCE = 1e-11
# It yields each point that it wants tried, is sent the function's value there, and returns the root.
Search = Generator[float, float, float]


def rising_root(function: Callable[[float], float], low: float, high: float, tolerance: float = TOLERANCE) -> float:
    """Where a rising function crosses zero between low and high, or the nearer end if it does not."""
    search = _search(low, high, tolerance)
    point = next(search)
    try:
        while True:
            point = search.send(float(function(point)))
    except StopIteration as end:
        return float(end.value)


def rising_roots(function: Callable[[Floats, Integers], Floats], lows: Floats, high: float) -> Floats:
    """The same for many at once. `function` is given a point for each that is still unsolved, and their positions."""
    searches = {row: _search(low, high, TOLERANCE) for row, low in enumerate(lows.tolist())}
    points = np.array([next(search) for search in searches.values()])
    while searches:
        rows = np.array(list(searches))
        for row, value in zip(rows.tolist(), function(points[rows], rows).tolist(), strict=True):
            try:
                points[row] = searches[row].send(value)
            except StopIteration as end:
                points[row] = end.value
                del searches[row]
    return points


def _search(low: float, high: float, tolerance: float) -> Search:
    """Steps that double from `low` bracket the root, since the function may be costly or inexact far out."""
    left, at_left, step = low, (yield low), 1.0
    if at_left >= 0:
        return low
    while (at_right := (yield (right := min(left + step, high)))) < 0:
        if right == high:
            return high
        left, at_left, step = right, at_right, 2 * step
    return (yield from _narrow(left, at_left, right, at_right, tolerance))


def _narrow(a: float, fa: float, b: float, fb: float, tolerance: float) -> Search:
    """Chandrupatla's method: inverse quadratic interpolation where that is monotone, and bisection elsewhere.

    The root lies between a, the latest point, and b; c is the point last dropped. The next is this share from a to b.
    """
    share = fa / (fa - fb) if math.isfinite(fa - fb) else 0.5
    while fa and fb and (least := (tolerance / 2 + 2 * math.ulp(a)) / abs(b - a)) < 0.5:
        point = a + min(max(share, least), 1 - least) * (b - a)
        value = yield point
        if (value < 0) == (fa < 0):
            c, fc = a, fa
        else:
            c, fc, b, fb = b, fb, a, fa
        a, fa, share = point, value, 0.5
        along, risen = (a - b) / (c - b), (fa - fb) / (fc - fb)
        if risen * risen < along and (1 - risen) * (1 - risen) < 1 - along:
            share = fa / (fb - fa) * fc / (fb - fc) + (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb)
    return a if abs(fa) < abs(fb) else b
