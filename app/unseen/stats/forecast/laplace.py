"""Fitting one family to a batch of samples: posterior mode, spread and evidence, by Laplace's approximation.

Every product of matrices is taken sample by sample, so a sample's numbers do not depend on its batch.
"""

from typing import NamedTuple

import numpy as np

from unseen.stats.forecast.families import Family
from unseen.stats.forecast.window import Window
from unseen.stats.table import Floats, Integers

# Bins are negative binomial with this size: Poisson, but no model is held to better than 0.3% of a huge bin.
BIN_SIZE = 1e5
TINY = 1e-100
MAX_STEPS = 60
CONVERGED = 1e-3
# A family that trails by this much log evidence, even after ten more steps like its next, is given up.
HOPELESS = 25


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
    return list(map(Fit, rates, categories, items, kernel.unrecorded(binned), doubts))


def spread(sums: Floats) -> tuple[Floats, Floats]:
    """The delta method: from sums over the rows of a fit, their value at the mode and its squared relative error."""
    values, deviations = sums[..., 0, :] + TINY, sums[..., 1:, :]
    return values, np.einsum("...ij,...ij->...j", deviations, deviations) / values**2
