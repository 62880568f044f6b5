"""The result of comparing groups of samples."""

from typing import Literal

from pydantic import Field

from unseen.analysis.comparison.result import LeftOut
from unseen.analysis.diversity.result import Curves
from unseen.analysis.forecast.result import Forecast
from unseen.results import Interval, Model


class Group(Model):
    """`q0`, `q1` and `q2` are means over the samples compared. Presence data have only `q0`."""

    name: str
    samples: int = Field(description="All the samples of the group.")
    compared: int = Field(description="Those that are in the means and the tests.")
    q0: Interval | None = None
    q1: Interval | None = None
    q2: Interval | None = None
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
    p_value: float = Field(description="By the t test that gives the interval. For two groups, the permutation test's.")


class GroupTest(Model):
    p_value: float = Field(description="By permutation of Welch's F.")
    welch_f: float = Field(description="For two groups, the square of Welch's t.")
    freedom: float | None = Field(default=None, description="The denominator's degrees of freedom of Welch's F.")
    r2: float = Field(description="The share of the variance between samples that lies between groups.")
    differences: list[GroupDifference] = Field(description="Of each pair, for up to 10 groups.")


class GroupedSample(Model):
    """A sample's Hill numbers at the common depth or coverage."""

    name: str
    group: str
    q0: float
    q1: float | None = None
    q2: float | None = None


class Groups(Model):
    by: str = Field(description="The metadata column.")
    within: str | None = Field(description="The metadata column of blocks or subjects.")
    scheme: Literal["free", "within_blocks", "whole_blocks"] = Field(
        description="How labels were permuted. Blocks move whole where each lies in one group."
    )
    depth: int | None = Field(description="The size that samples were rarefied to. Null for a coverage or presences.")
    coverage: float | None = Field(description="The coverage that they were rarefied to instead.")
    permutations: int
    kept_share: float = Field(
        description="Below 1 where groups differ in depth, and each kept only this share of its samples. "
        "The standard errors of differences, and of the tests, were divided by it."
    )
    levels: list[Group]
    tests: dict[str, GroupTest] = Field(description="By Hill number: q0, q1 and q2.")
    samples: list[GroupedSample]
    left_out: list[LeftOut]
