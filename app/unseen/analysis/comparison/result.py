"""The result of comparing samples. For incidence data, read "sampling units" for sizes."""

from pydantic import Field

from unseen.analysis.diversity.result import Standardised
from unseen.results import Interval, Model


class ComparedSample(Standardised):
    name: str
    extrapolated: bool = Field(description="Whether `size` is more than the sample has.")


class Difference(Model):
    """Hill numbers of `sample` minus those of `reference`. An interval that holds 0 shows no clear difference."""

    sample: str
    reference: str
    q0: Interval
    q1: Interval
    q2: Interval


class LeftOut(Model):
    name: str
    reason: str = Field(description="A whole sentence.")


class MatchedSamples(Model):
    """Samples brought to one size, or to one coverage."""

    target: float = Field(description="The common size, or the common coverage.")
    samples: list[ComparedSample]
    reference: str | None = Field(description="The sample that each other is set against. None: every pair is given.")
    differences: list[Difference] = Field(description="Each interval holds singly; none allows for the others.")
    left_out: list[LeftOut]


class Comparison(Model):
    incidence: bool = Field(description="Whether sizes are sampling units.")
    by_size: MatchedSamples = Field(description="At the depth asked for, or at one that keeps most samples.")
    by_coverage: MatchedSamples | None = Field(
        description="At the coverage asked for, or at one that most samples have, by Chao and Jost's estimator."
    )
    extrapolated: MatchedSamples | None = Field(
        default=None, description="Where many fall short of the coverage asked for: at up to twice their size."
    )
