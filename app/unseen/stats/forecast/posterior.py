"""The forecast: every family of populations fitted, then averaged by how well each explains the sample."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from unseen.stats.forecast.even import PARAMETERS, Even
from unseen.stats.forecast.laplace import Family, Fit, Projection, fit
from unseen.stats.forecast.outlook import HORIZON, Outlook
from unseen.stats.forecast.priors import PRIORS, Priors
from unseen.stats.forecast.smooth import Floored, Smooth
from unseen.stats.forecast.window import MAX_MIN_COUNT, Window
from unseen.stats.intervals import enclosing, normal_quantile, with_counting_noise
from unseen.stats.table import Floats, FrequencyTable, NoEstimate

NEGLIGIBLE = 1e-4
# Families are averaged on the scale x^POWER: near enough the log to act as a median, but not ruled by one zero.
POWER = 0.25
# Carrying a curve across unrecorded counts leans harder on the priors, so intervals need this much more room.
GAP_WIDENING = 1.25


def families(window: Window, priors: Priors) -> list[tuple[float, Family]]:
    """Each family with its prior weight, the likeliest to fit first."""
    regimes = (priors.curved, priors.rough, priors.straight, priors.lumpy)
    smooth: list[tuple[float, Family]] = [(regime.weight, Smooth(window, regime, priors.slope)) for regime in regimes]
    smooth.append((priors.floored_weight, Floored(window, priors.straight, priors.slope)))
    return smooth + [(priors.even_weight, Even(window, kind)) for kind in PARAMETERS]


@dataclass(frozen=True, eq=False)
class Posterior:
    fits: list[Fit]
    weights: Floats
    n: int
    widening: float

    def outlook(self, additional: Floats, level: float) -> Outlook:
        """Past the horizon the upper limit goes on in a straight line, which no discovery curve can outrun."""
        projections = Projection(*np.stack([each.project(additional) for each in self.fits], axis=1))
        outlook = blend(additional, self.weights[:, None], projections, self.widening, level)
        outlook.new[2] *= np.maximum(1, additional / (HORIZON * self.n))
        return outlook

    def unrecorded(self, level: float) -> Floats:
        """The band, of one column, for the categories that were drawn too seldom to be recorded."""
        values, variances = np.stack([each.unrecorded() for each in self.fits], axis=1)
        weights = self.weights[:, None]
        limits = _limits(weights, values, variances * self.widening**2, level)
        return with_counting_noise(enclosing(np.vstack([_average(weights, values), limits])), 1.0, level)


def posterior(table: FrequencyTable, min_count: int = 1, priors: Priors = PRIORS) -> Posterior:
    """Fit the table, taking counts below `min_count` as not recorded."""
    if min_count > MAX_MIN_COUNT:
        raise NoEstimate(
            f"Counts below {min_count:,} are missing, which leaves nothing to judge the rare ones by. "
            f"The forecast needs the counts from {MAX_MIN_COUNT} up, or lower."
        )
    if min_count > table.counts[-1]:
        raise NoEstimate(f"No count reaches the minimum of {min_count:,}, so there is nothing to forecast from.")
    window = Window.of(table, min_count)
    fits, scores = [], [-np.inf]
    for weight, family in families(window, priors):
        fits.append(fit(family, window, to_beat=max(scores) - np.log(weight)))
        scores.append(fits[-1].log_evidence + np.log(weight))
    weights = special.softmax(scores[1:])
    kept = np.flatnonzero(weights > NEGLIGIBLE)
    widening = priors.widening * (GAP_WIDENING if min_count > 1 else 1)
    return Posterior([fits[i] for i in kept], weights[kept] / weights[kept].sum(), table.n, widening)


def blend(additional: Floats, weights: Floats, each: Projection, widening: float, level: float) -> Outlook:
    """Average the families' projections, one a row.

    A power mean of rising, concave curves below m is rising, concave and below m. The chance is its derivative.
    """
    new = _average(weights, each.new)
    chance = (weights * each.chance * (new / each.new) ** (1 - POWER)).sum(axis=0)
    chance = np.where(additional > 0, chance, _average(weights, each.chance))
    new_limits = _limits(weights, each.new, each.new_variance * widening**2, level)
    # As odds, so that the limits of a chance stay below 1.
    coverage = np.maximum(1 - each.chance, 1e-15)
    odds = _limits(weights, each.chance / coverage, each.chance_variance * (widening / coverage) ** 2, level)
    chance_limits = odds / (1 + odds)
    # With the number of items fixed, a count of discoveries varies less than a Poisson count.
    dispersion = np.clip(1 - additional * chance**2 / new, 0, 1)
    realised = with_counting_noise(enclosing(np.vstack([new, new_limits]), additional), dispersion, level)
    return Outlook(additional, enclosing(realised, additional), enclosing(np.vstack([chance, chance_limits]), 1))


def _average(weights: Floats, values: Floats) -> Floats:
    return np.asarray((weights * values**POWER).sum(axis=0) ** (1 / POWER))


def _limits(weights: Floats, values: Floats, variances: Floats, level: float) -> Floats:
    """Both limits of a mixture of lognormals, by bisection."""
    # The delta method's variance is a squared relative error, and overstates that of the log where it is large.
    centre, deviation = np.log(values), np.sqrt(np.log1p(variances)) + 1e-9
    sides = np.array([[-1.0], [1.0]])
    own = centre[:, None] + sides * normal_quantile(level) * deviation[:, None]
    limits, reach = (own.max(axis=0) + own.min(axis=0)) / 2, np.ptp(own, axis=0) / 2
    for _ in range(22):
        reach /= 2
        below = (weights * special.ndtr((limits[:, None] - centre) / deviation)).sum(axis=1)
        limits += np.copysign(reach, (1 + sides * level) / 2 - below)
    return np.asarray(np.exp(limits))
