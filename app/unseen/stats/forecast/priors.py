"""The tuned constants of the forecast. `python -m benchmarks.forecasts.tune_forecast` chooses and cross-validates them.

A category's rate is its expected count in the sample, u is the log of that rate, and exp(g(u)) is the density of
categories over u. Zipf's law is a straight g, and a lognormal population is a parabola.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Regime:
    """One belief about how g bends."""

    # Prior weight against the other regimes.
    weight: float
    # The mean of g''.
    bend: float
    # The deviation of the change in g' over one unit of u.
    roughness: float


@dataclass(frozen=True)
class Slope:
    """What all regimes believe about g'."""

    # Its mean and deviation at u = 0.
    mean: float
    deviation: float
    # Towards rarer categories it drifts to 1, the slope of a broken stick, by this share of the gap a unit of u.
    relaxation: float
    # Roughness is e^tilt times as great among common categories, and e^-tilt times among rare ones.
    tilt: float


@dataclass(frozen=True)
class Priors:
    straight: Regime = Regime(weight=1, bend=-0.038, roughness=0.16)
    curved: Regime = Regime(weight=0.54, bend=-0.23, roughness=0.31)
    rough: Regime = Regime(weight=0.069, bend=-0.18, roughness=0.64)
    lumpy: Regime = Regime(weight=0.0059, bend=-0.2, roughness=4.1)
    slope: Slope = Slope(mean=-0.45, deviation=1.2, relaxation=0.031, tilt=0.72)
    # The weight of the straight regime with a least rate.
    floored_weight: float = 0.016
    # The same for a population that keeps close to Zipf's law of 1 / rank.
    zipf_weight: float = 0.003
    # The weight of each kind of even population. Three groups get a fifth of it.
    even_weight: float = 0.0017
    # No sample shows a least rate until it gets near. So for the limits, families that have one weigh this much more.
    abrupt_caution: float = 8
    # Posterior deviations are multiplied by this, for what no model here describes.
    widening: float = 1.12


@dataclass(frozen=True)
class UnitPriors(Priors):
    """For sampling units, whose lists close sooner than those of items. See `benchmarks.forecasts.tune_units`."""

    straight: Regime = Regime(weight=0.1, bend=-0.04, roughness=0.15)
    curved: Regime = Regime(weight=1, bend=-0.2, roughness=0.3)
    rough: Regime = Regime(weight=1, bend=-0.2, roughness=0.6)
    lumpy: Regime = Regime(weight=0.003, bend=-0.2, roughness=4)
    slope: Slope = Slope(mean=-0.5, deviation=1.2, relaxation=0.1, tilt=1.5)
    floored_weight: float = 0.03
    even_weight: float = 0.003
    widening: float = 1.15
    # The most that rich units add to every bend, and poor ones take from it.
    richness_bend: float = 0.2
    # What is added to every bend for each share of uniques that are lone items, beyond the share of all presences.
    stray_bend: float = 0.4
    # The log of the forecast falls by this much for each relative error in the number of uniques.
    discount: float = 0.3
    # Where the units are not given: the squared relative spread of uniques between them, beyond Poisson's.
    usual_unevenness: float = 1.0
    # A few units may be alike by luck, so this over the square of their number is added to the unevenness.
    few_units: float = 2.0


PRIORS = Priors()
UNIT_PRIORS = UnitPriors()
