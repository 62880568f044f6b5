"""Every tuned constant of the forecast. `python -m benchmarks.tune_forecast` chooses and cross-validates them.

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
    # Roughness is e^tilt times as great among common categories, and e^-tilt times among rare ones.
    tilt: float


@dataclass(frozen=True)
class Slope:
    """What all regimes believe about g'."""

    # Its mean and deviation at u = 0.
    mean: float
    deviation: float
    # Towards rarer categories it drifts to 1, the slope of a broken stick, by this share of the gap a unit of u.
    relaxation: float


@dataclass(frozen=True)
class Priors:
    straight: Regime = Regime(weight=1.0, bend=-0.02, roughness=0.14, tilt=0.8)
    curved: Regime = Regime(weight=0.25, bend=-0.24, roughness=0.3, tilt=0.8)
    rough: Regime = Regime(weight=0.06, bend=-0.15, roughness=0.9, tilt=0.8)
    lumpy: Regime = Regime(weight=0.005, bend=-0.15, roughness=5.0, tilt=0.0)
    slope: Slope = Slope(mean=-0.5, deviation=1.2, relaxation=0.046)
    # The weight of each kind of even population.
    even_weight: float = 0.002
    # Posterior deviations are multiplied by this, for what no model here describes.
    widening: float = 1.18


PRIORS = Priors()
