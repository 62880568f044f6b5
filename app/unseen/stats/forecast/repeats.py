"""Categories that further effort brings up to r sightings.

One seen j < r times needs r - j more. Its chance of them is an average over the rates, each weighted by how many of
the population's categories would have been seen j times at that rate. The recorded categories are counted as they
are, and only the rest are taken from the model.
"""

import numpy as np

from unseen.stats.forecast.laplace import TINY, Fit, spread
from unseen.stats.forecast.window import LOG_RATES, Kernel
from unseen.stats.table import Floats, FrequencyTable

NUDGE = 1e-5


def reaching(fit: Fit, kernel: Kernel, table: FrequencyTable, times: int, additional: Floats) -> Floats:
    """By size: the categories that will reach `times`, their squared relative error, and the variance of counting."""
    rates, categories = _refined(fit, times)
    t = additional / (kernel.units or fit.items[0])
    if not kernel.units:
        t = np.r_[t, t * (1 + NUDGE)]
    short = (kernel.min_count <= table.counts) & (table.counts < times)
    sums, noise = np.zeros((len(categories), t.size)), np.zeros(t.size)
    for count, known in [
        *((j, 0) for j in range(kernel.min_count)),
        *zip(table.counts[short], table.f[short], strict=True),
    ]:
        alike = categories * kernel.exactly(count, rates)
        reached = alike @ kernel.at_least(times - count, rates[:, None], t)
        if known:
            total = alike.sum(axis=1, keepdims=True) + TINY
            share = reached[0] / total[0]
            reached[1:] -= share * total[1:]
            sums += known / total[0] * reached
            noise += known * share * (1 - share)
        else:
            sums += reached
            noise += reached[0]
    if not kernel.units:
        # A deviation also changes the size of the sample, and so t.
        sums, later = np.split(sums, 2, axis=1)
        sums[1:] -= np.outer(fit.items[1:] / fit.items[0], (later[0] - sums[0]) / NUDGE)
    return np.array([*spread(sums), noise[: additional.size]])


def _refined(fit: Fit, times: int) -> tuple[Floats, Floats]:
    """The chance of r sightings rises over 1 / sqrt(r) in the log rate, so a high r needs rates between the grid's."""
    pieces = int(np.ceil(0.4 * np.sqrt(times)))
    if pieces == 1 or fit.rates.size != LOG_RATES.size:
        return fit.rates, fit.categories
    mode, nodes = fit.categories[0] + TINY, np.arange(LOG_RATES.size)
    between = np.arange(nodes[-1] * pieces + 1) / pieces
    log_rates, log_mode, *relative = (
        np.interp(between, nodes, row) for row in (LOG_RATES, np.log(mode), *(fit.categories / mode))
    )
    return np.exp(log_rates), np.exp(log_mode) / pieces * np.array(relative)
