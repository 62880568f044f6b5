"""Arrays of estimates to the result's types."""

from unseen.analysis.context import Band, Interval
from unseen.analysis.diversity.result import HillNumbers, Standardised
from unseen.analysis.rounding import plotted
from unseen.stats.diversity.limits import Limits
from unseen.stats.diversity.standardise import Profile


def interval(limits: Limits, index: int = 0) -> Interval:
    return Interval(estimate=limits.estimate[index], lower=limits.lower[index], upper=limits.upper[index])


def band(limits: Limits) -> Band:
    return Band(estimate=plotted(limits.estimate), lower=plotted(limits.lower), upper=plotted(limits.upper))


def standardised(profile: Profile, index: int = 0) -> Standardised:
    q0, q1, q2 = (interval(limits, index) for limits in (profile.q0, profile.q1, profile.q2))
    return Standardised(
        size=profile.sizes[index], coverage=interval(profile.coverage, index), hill=HillNumbers(q0=q0, q1=q1, q2=q2)
    )
