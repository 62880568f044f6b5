"""The result of testing groups and gradients of samples."""

from typing import Literal

from pydantic import Field

from unseen.analysis.comparison.result import LeftOut
from unseen.analysis.diversity.result import Curves
from unseen.analysis.forecast.result import Forecast
from unseen.results import Band, Interval, Model

Verdict = Literal["differs", "unclear", "spread", "too_few", "unfair", "constant"]
Scheme = Literal["free", "within_blocks", "whole_blocks"]


class Tested(Model):
    """One term of a study's model, tested after the others. What is undefined is null."""

    name: str = Field(default="", description="Its column, or A:B for an interaction.")
    is_tested: bool = Field(default=True, description="False for a column that is only adjusted for.")
    scheme: Scheme = Field(default="free", description="Blocks are the replicates where each has one value of it.")
    df: int = 1
    freedom: float | None = Field(default=None, description="The denominator's degrees of freedom.")
    r2: float | None = Field(description="The share of the variation between replicates that it adds to the others.")
    adjusted_r2: float | None = Field(default=None, description="The same, less what chance alone would add.")
    p_value: float | None
    verdict: Verdict = Field(
        default="unclear",
        description="Only 'differs' claims an effect. 'spread': unequal spread could account for the p-value. "
        "'unfair': the depth or coverage costs one group too many samples. 'constant': nothing varies.",
    )


class Means(Model):
    """Of Hill numbers 0, 1 and 2, where the other terms are average. Presence data have only `q0`."""

    name: str
    compared: int = Field(description="The samples that are in the means.")
    q0: Interval | None = None
    q1: Interval | None = None
    q2: Interval | None = None


class Group(Means):
    samples: int = Field(description="All the samples of the group, which the rest of its fields describe.")
    mean_n: float | None = Field(default=None, description="Items in a sample, on average.")
    mean_k: float | None = Field(default=None, description="Categories seen in a sample, on average.")
    categories: int | None = Field(default=None, description="Categories seen in any of its samples.")
    curves: Curves | None = Field(default=None, description="Rarefaction over its samples, up to all of them.")
    coverage: Interval | None = Field(
        default=None, description="The share of a further sample's categories that the group has already shown."
    )
    richness: Interval | None = Field(default=None, description="Chao2, a lower bound on its categories in all.")
    forecast: Forecast | None = Field(default=None, description="Of further samples from the group.")


class GroupDifference(Interval):
    """The mean of `group` less that of `reference`. The limits and the p-value allow for the number of pairs."""

    group: str
    reference: str
    p_value: float | None = Field(description="By the t test that gives the interval.")


class Line(Band):
    """The fitted mean along a gradient."""

    x: list[float]


class GroupTest(Tested):
    measure: str = Field(default="q0", description="The Hill number: q0, q1 or q2.")
    f: float | None = None
    welch_f: float | None = Field(description="The same F where it is Welch's: for a lone column of groups.")
    permuted: bool = Field(default=True, description="False where the p-value is that of the interval's t test.")
    differences: list[GroupDifference] = Field(default=[], description="Of each pair, for up to 10 groups.")
    slope: Interval | None = Field(default=None, description="Of a gradient: the change for each of its units.")
    line: Line | None = None


class GroupedSample(Model):
    """A sample's values of the tested columns, and its Hill numbers as they were compared."""

    name: str
    group: str | None
    crossed: str | None = None
    along: float | None = None
    q0: float
    q1: float | None = None
    q2: float | None = None


class Groups(Model):
    by: str = Field(description="The first tested column.")
    within: str | None = Field(description="The column of blocks or subjects, whether it was given or found.")
    scheme: Scheme = Field(description="The first term's.")
    depth: int | None = Field(description="The size that samples were rarefied to, if they were.")
    coverage: float | None = Field(description="The coverage that they were rarefied to instead.")
    permutations: int
    kept_share: float = Field(default=1, description="Below 1 only in old results, whose errors were divided by it.")
    levels: list[Group] = Field(description="The groups of the first column.")
    means: dict[str, list[Means]] = Field(default={}, description="By term: of its groups, or combinations of groups.")
    extrapolated: list[Means] = Field(
        default=[], description="Where many fall short of the coverage: with samples at up to twice their size."
    )
    tests: dict[str, GroupTest] = Field(description="The first term's, by Hill number.")
    terms: list[GroupTest] = Field(default=[], description="Each term's test of each Hill number, tested ones first.")
    samples: list[GroupedSample]
    left_out: list[LeftOut]
