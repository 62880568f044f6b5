"""Arrays of estimates to the result's types."""

from unseen.analysis.diversity.result import HillNumbers, Standardised
from unseen.results import Interval
from unseen.stats.diversity.standardise import Profile
from unseen.stats.intervals import Estimates


def interval(limits: Estimates, index: int = 0) -> Interval:
    return Interval.of(*(row[index] for row in limits))


def standardised(profile: Profile, index: int = 0) -> Standardised:
    q0, q1, q2 = (interval(limits, index) for limits in (profile.q0, profile.q1, profile.q2))
    return Standardised(
        size=profile.sizes[index], coverage=interval(profile.coverage, index), hill=HillNumbers(q0=q0, q1=q1, q2=q2)
    )
