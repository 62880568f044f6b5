"""One family fitted to a batch of samples by Laplace's approximation, and what such a fit expects of further effort.

Every product of matrices is taken sample by sample, so a sample's numbers do not depend on its batch.
"""

from typing import NamedTuple

import numpy as np

from unseen.stats.forecast.families import Family
from unseen.stats.forecast.window import LOG_RATES, Kernel, Window
from unseen.stats.table import Floats, FrequencyTable, Integers

# Bins are negative binomial with this size: Poisson, but no model is held to better than 0.3% of a huge bin.
BIN_SIZE = 1e5
TINY = 1e-100
MAX_STEPS = 60
CONVERGED = 1e-3
# A family that trails by this much log evidence, even after ten more steps like its next, is given up.
HOPELESS = 25
NUDGE = 1e-5


class Fit(NamedTuple):
    """One family's population for one sample.

    The first row of `categories` is the mode. Each other row is an independent deviation from it, so any sum over the
    population comes with its variance: the sum of those rows' squares.
    """

    rates: Floats
    categories: Floats
    # The sample's size under the model, and the categories that it left unrecorded, in the same rows.
    items: Floats
    unrecorded: Floats
    # That of its family.
    doubt: Floats


class Modes(NamedTuple):
    z: Floats
    precision: Floats
    log_evidence: Floats


def climb(family: Family, window: Window, to_beat: Floats | float = -np.inf) -> Modes:
    """Fisher scoring, backing off from steps that lose.

    A sample stops early where its evidence is sure to fall far short of `to_beat`.
    """
    kernel, modes = window.kernel, family.start(window)
    samples, parameters = modes.shape
    identity, least = np.eye(parameters), np.zeros(samples) + to_beat - HOPELESS
    heights, steps = np.full(samples, -np.inf), np.zeros_like(modes)
    precisions = np.tile(identity, (samples, 1, 1))
    active = np.arange(samples)
    for _ in range(MAX_STEPS):
        z, observed = modes[active] + steps[active], window.observed[active]
        rates, categories = family.population(z, window.log_categories[active])
        expected = categories @ kernel.recorded(kernel.binned(rates))
        mean, jacobian = expected[:, 0] + TINY, expected[:, 1:]
        likelihood = observed * np.log(mean) - (observed + BIN_SIZE) * np.log1p(mean / BIN_SIZE)
        height = likelihood.sum(axis=1) - (z * z).sum(axis=1) / 2
        weighted = jacobian / (mean * (1 + mean / BIN_SIZE))[:, None]
        gradient = (weighted @ (observed - mean)[..., None])[..., 0] - z

        rose = height >= heights[active]
        steps[active] /= 3
        moved, height, gradient = active[rose], height[rose], gradient[rose]
        precision = (weighted @ jacobian.mT)[rose] + identity
        step = np.linalg.solve(precision, gradient[..., None])[..., 0]
        modes[moved], heights[moved], precisions[moved] = z[rose], height, precision
        steps[moved] = step / np.abs(step).max(axis=1, keepdims=True, initial=1)

        gain, going = (step * gradient).sum(axis=1) / 2, ~rose
        going[rose] = (gain >= CONVERGED) & (height + 10 * gain >= least[moved])
        active = active[going]
        if not active.size:
            break
    return Modes(modes, precisions, heights - np.linalg.slogdet(precisions)[1] / 2)


def fits(family: Family, window: Window, modes: Modes, samples: Integers) -> list[Fit]:
    """The fits of these rows of the window."""
    kernel = window.kernel
    rates, categories = family.population(modes.z[samples], window.log_categories[samples])
    categories[:, 1:] = np.linalg.inv(np.linalg.cholesky(modes.precision[samples])) @ categories[:, 1:]
    binned = categories @ kernel.binned(rates)
    items = kernel.rare_items(binned)
    items[:, 0] += window.common_items[samples] + TINY
    rates, doubts = np.broadcast_to(rates, categories[:, 0].shape), np.tile(family.doubt, (samples.size, 1))
    return list(map(Fit, rates, categories, items, binned[..., : kernel.min_count - 1].sum(axis=-1), doubts))


def spread(sums: Floats) -> tuple[Floats, Floats]:
    """The delta method: from sums over the rows of a fit, their value at the mode and its squared relative error."""
    values, deviations = sums[..., 0, :] + TINY, sums[..., 1:, :]
    return values, np.einsum("...ij,...ij->...j", deviations, deviations) / values**2


def project(fit: Fit, kernel: Kernel, additional: Floats) -> Floats:
    """For stacked fits: new categories, their squared relative error, and the same for the chance of one next."""
    items, size_errors = fit.items[:, :1, None], fit.items[:, 1:, None] / fit.items[:, :1, None]
    t = additional[:, None] / (kernel.units or items)
    hazard, mean = kernel.hazard(fit.rates)[:, None], kernel.mean(fit.rates)[:, None]
    missed = fit.categories * np.exp(-hazard.clip(max=200))
    exposure = np.maximum(hazard.mT * -t, -200)
    new, still_missed = -missed @ np.expm1(exposure), np.exp(exposure)
    rate = (missed * mean) @ still_missed
    if not kernel.units:
        # A deviation also changes the size of the sample, and so t.
        new[:, 1:] -= rate[:, :1] * t * size_errors
    rate[:, 1:] -= rate[:, :1] * size_errors
    total_rate, rate_variance = spread(rate)
    # Which categories happen to be missed varies too.
    luck = ((missed[:, :1] * mean**2) @ still_missed)[:, 0] / total_rate**2
    return np.array([*spread(new), total_rate / items[:, 0], rate_variance + luck])


def reaching(fit: Fit, kernel: Kernel, table: FrequencyTable, times: int, additional: Floats) -> Floats:
    """By size: the categories that will reach `times`, their squared relative error, and the variance of counting.

    One seen j < r times needs r - j more. Its chance of them is an average over the rates, each weighted by how many of
    the population's categories would have been seen j times at that rate. The recorded categories are counted as they
    are, and only the rest are taken from the model.
    """
    rates, categories = _refined(fit, times)
    t = additional / (kernel.units or fit.items[0])
    if not kernel.units:
        t = np.r_[t, t * (1 + NUDGE)]
    short = (kernel.min_count <= table.counts) & (table.counts < times)
    unrecorded = [(count, 0) for count in range(kernel.min_count)]
    sums, noise = np.zeros((len(categories), t.size)), np.zeros(t.size)
    for count, known in [*unrecorded, *zip(table.counts[short], table.f[short], strict=True)]:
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
