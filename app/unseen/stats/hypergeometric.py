"""What becomes of a category's count in a subsample, at a cost that does not grow with the numbers.

X is the number of `marked` things among `drawn`, taken without replacement from `size`.
"""

import numpy as np

from unseen.stats.special import log_rising_ratio
from unseen.stats.table import Floats

# From this mean up, the series in the moments of X is within 2e-7 of E ln(1 + X).
SERIES_FROM = 64
WINDOW_WIDTHS = (4, 8, 16, 32, 64, 128)


def log_chance_of_none(size: int, marked: Floats, drawn: Floats) -> Floats:
    """ln P(X = 0) = ln [C(size - marked, drawn) / C(size, drawn)], which is -inf where X cannot be 0."""
    spare = size - marked - drawn
    # Where the answer is not used, a large stand-in saves the steps that small arguments take.
    return np.where(spare >= 0, -log_rising_ratio(np.where(spare >= 0, spare + 1, size), marked, drawn), -np.inf)


def mean_log1p(size: int, marked: Floats, drawn: Floats) -> Floats:
    """E ln(1 + X)."""
    marked, drawn = np.broadcast_arrays(marked, drawn)
    mean = marked * drawn / size
    deviation = np.sqrt(mean * (1 - marked / size) * (1 - drawn / size))
    reach = 6 * deviation + np.minimum(4, 30 * np.sqrt(deviation))
    first = np.maximum(np.maximum(marked + drawn - size, 0), np.floor(mean - reach))
    last = np.minimum(np.minimum(marked, drawn), np.ceil(mean + reach))

    result = np.zeros(mean.shape)
    large = mean >= SERIES_FROM
    result[large] = _by_moments(float(size), marked[large], drawn[large])
    window = np.where(large, -1, np.searchsorted(WINDOW_WIDTHS, last - first))
    for index, width in enumerate(WINDOW_WIDTHS):
        chosen = window == index
        if chosen.any():
            result[chosen] = _by_summing(size, marked[chosen], drawn[chosen], first[chosen], width)
    return result


def _by_summing(size: int, marked: Floats, drawn: Floats, first: Floats, width: int) -> Floats:
    """Over X = first..first + width. Ratios of neighbouring chances need no factorials."""
    x = first + np.arange(1.0, width + 1)[:, None]
    weights = np.cumprod((marked + 1 - x) * (drawn + 1 - x) / (x * (size - marked - drawn + x)), axis=0)
    return np.asarray((np.log1p(first) + (weights * np.log1p(x)).sum(axis=0)) / (1 + weights.sum(axis=0)))


def _by_moments(size: float, marked: Floats, drawn: Floats) -> Floats:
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
