"""What becomes of a category's count in a subsample, at a cost that does not grow with the numbers.

X is the number of `marked` things among `drawn`, taken without replacement from `size`. Arguments broadcast.
"""

from itertools import pairwise

import numpy as np
from scipy.special import gammaln

from unseen.stats.special import STIRLING_FROM, STIRLING_TERMS
from unseen.stats.table import Floats, Integers

Numbers = Floats | float

# From this mean up, the series in the moments of X is within 2e-7 of E ln(1 + X).
SERIES_FROM = 64
# Counts whose likely ranges are about as wide are summed together.
WINDOW_WIDTHS = (2, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 512)


def log_chance_of_none(size: Numbers, marked: Numbers, drawn: Numbers) -> Floats:
    """ln P(X = 0) = ln [C(size - marked, drawn) / C(size, drawn)], which is -inf where X cannot be 0.

    It is a sum of four ln Γ, whose large terms are cancelled on paper.
    """
    s, m = np.asarray(marked, dtype=np.float64), np.asarray(drawn, dtype=np.float64)
    # Terms in s or in m alone are worked out before they broadcast.
    every = np.asarray(size) + 1.0
    but_s, but_m, spare = np.maximum(every - s, 1), np.maximum(every - m, 1), size - s - m
    x = np.maximum(spare, 0) + 1
    leading = m * np.log1p(s / but_s) + s * np.log1p(m / but_m) - (x - 0.5) * np.log1p(s / x * m / every)
    rest = (_stirling_error(every) - _stirling_error(but_s)) - (_stirling_error(but_m) - _stirling_error(x))
    return np.where(spare >= 0, -leading - rest, -np.inf)


def moments(size: Numbers, marked: Floats, drawn: Numbers) -> tuple[Floats, Floats]:
    """The mean and the standard deviation of X."""
    size = np.asarray(size)
    mean = marked * drawn / size
    return mean, np.sqrt(mean * (size - marked) / size * (size - drawn) / np.maximum(size - 1, 1))


def likely_range(size: Numbers, marked: Floats, drawn: Numbers) -> tuple[Floats, Floats]:
    """The least and the most that X can be, but for a chance of about 1e-8."""
    mean, deviation = moments(size, marked, drawn)
    reach = 6 * deviation + np.minimum(4, 30 * np.sqrt(deviation))
    least = np.maximum(np.maximum(marked + drawn - size, 0), np.floor(mean - reach))
    return least, np.minimum(np.minimum(marked, drawn), np.ceil(mean + reach))


def mean_log1p(size: Numbers, marked: Floats, drawn: Floats) -> Floats:
    """E ln(1 + X)."""
    size, marked, drawn = np.broadcast_arrays(np.asarray(size, dtype=np.float64), marked, drawn)
    least, most = likely_range(size, marked, drawn)
    result = np.zeros(least.shape)
    large = marked * drawn >= SERIES_FROM * size
    result[large] = _by_moments(size[large], marked[large], drawn[large])
    window = np.where(large, -1, np.searchsorted(WINDOW_WIDTHS, most - least))
    for index in np.unique(window[~large]):
        chosen = window == index
        x, weights = _window(size[chosen], marked[chosen], drawn[chosen], least[chosen], WINDOW_WIDTHS[index])
        result[chosen] = (np.log1p(least[chosen]) + (weights * np.log1p(x)).sum(axis=0)) / (1 + weights.sum(axis=0))
    return result


def survival(size: Floats, marked: Floats, drawn: float, least: Floats, widths: Integers) -> Floats:
    """P(X > t) over each count's likely range, t = least .. least + width - 1, with the ranges end to end."""
    result, starts = np.empty(int(widths.sum())), np.cumsum(widths) - widths
    window = np.searchsorted(WINDOW_WIDTHS, widths)
    for index in np.unique(window):
        chosen, steps = window == index, np.arange(WINDOW_WIDTHS[index])[:, None]
        _, weights = _window(size[chosen], marked[chosen], drawn, least[chosen], steps.size)
        above, wanted = np.cumsum(weights[::-1], axis=0)[::-1], steps < widths[chosen]
        result[(starts[chosen] + steps)[wanted]] = (above / (1 + above[0]))[wanted]
    return result


def _window(size: Floats, marked: Floats, drawn: Numbers, least: Floats, width: int) -> tuple[Floats, Floats]:
    """The values after `least`, and the chance of each relative to its chance. Such ratios need no factorials."""
    x: Floats = least + np.arange(1.0, width + 1)[:, None]
    # In place, since these are the largest arrays of a study.
    ratios = marked + 1 - x
    ratios *= drawn + 1 - x
    ratios /= x * (size - marked - drawn + x)
    # Several times quicker than `cumprod` down the columns of a wide array.
    for before, row in pairwise(ratios):
        row *= before
    return x, ratios


def _by_moments(size: Floats, marked: Floats, drawn: Floats) -> Floats:
    """Taylor's series about the mean: exact moments up to the fourth, and the leading terms of the next two."""
    share, pairs = marked / size, drawn * (size - drawn)
    spread, centre = share * (size - marked) / size, 1 + drawn * share
    second = pairs * spread / (size - 1)
    third = second * (1 - 2 * share) * (size - 2 * drawn) / (size - 2)
    fourth = second * (size * (size + 1) - 6 * pairs + 3 * spread * (pairs * (size + 6) - 2 * size * size))
    fourth /= (size - 2) * (size - 3)
    series = np.zeros_like(centre)
    for order, moment in ((6, 15 * second**3), (5, 10 * second * third), (4, fourth), (3, third), (2, second)):
        series = -(series + moment / order) / centre
    return np.asarray(np.log(centre) + series / centre)


def _stirling_error(z: Floats) -> Floats:
    """ln Γ(z) less Stirling's formula."""
    z = np.asarray(z)
    inverse_square, result = 1 / (z * z), np.zeros_like(z)
    for _, coefficient in reversed(STIRLING_TERMS):
        result *= inverse_square
        result += coefficient
    result /= z
    if (is_small := z < STIRLING_FROM).any():
        small = z[is_small]
        result[is_small] = gammaln(small) - (small - 0.5) * np.log(small) + small - np.log(2 * np.pi) / 2
    return result
