"""The results of the comparison, groups and turnover parts. For incidence data, read "sampling units" for sizes."""

import base64
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from unseen.analysis.diversity import Curves, Standardised
from unseen.analysis.forecast.result import Forecast
from unseen.analysis.options import Dissimilarity
from unseen.results import Band, Interval, Model
from unseen.stats.table import Floats

Verdict = Literal["differs", "unclear", "spread", "too_few", "unfair", "constant"]
Scheme = Literal["free", "within_blocks", "whole_blocks"]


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


class PackedMatrix(Model):
    """A symmetric matrix with a zero diagonal. As numbers, that of a large study would dwarf the rest of a result."""

    size: int
    upper_triangle: str = Field(
        repr=False, description="Row by row, as SciPy's squareform takes it: little-endian 32-bit floats in base 64."
    )

    @classmethod
    def of(cls, square: Floats) -> Self:
        packed = b"".join(row[place + 1 :].astype("<f4").tobytes() for place, row in enumerate(square))
        return cls(size=len(square), upper_triangle=base64.b64encode(packed).decode())

    def square(self) -> NDArray[np.float32]:
        values = np.frombuffer(base64.b64decode(self.upper_triangle), "<f4")
        result = np.zeros((self.size, self.size), dtype=np.float32)
        for place, row in enumerate(np.split(values, np.cumsum(np.arange(self.size - 1, 0, -1)))):
            result[place, place + 1 :] = result[place + 1 :, place] = row
        return result


class Ordination(Model):
    """Principal coordinates: up to three axes."""

    axes: list[list[float]] = Field(description="For each axis, a coordinate for each of `samples`.")
    eigenvalues: list[float]
    explained: list[float] = Field(description="Each eigenvalue as a share of the sum of all, negative ones included.")
    of_positive: bool = Field(default=False, description="Those shares would pass 1, so the positive ones are summed.")


class Term(Tested):
    """Whether composition goes with one term of the model, by PERMANOVA."""

    pseudo_f: float | None
    robust_p_value: float | None = Field(default=None, description="Of F2, which allows for unequal spread.")


class PermanovaPair(Term):
    """Its p-values allow for the number of pairs."""

    group: str
    reference: str


class Permanova(Term):
    """The first term."""

    permutations: int
    samples: int
    groups: int = Field(description="0 for a gradient.")
    pairs: list[PermanovaPair] = Field(description="For three to ten groups.")


class Dispersion(Model):
    """Whether the first column's groups differ in how much their samples vary, which PERMANOVA also responds to."""

    spreads: dict[str, float] = Field(description="By group: the mean distance to its centroid.")
    f: float
    p_value: float
    differs: bool = False
    unadjusted_f: float | None = Field(description="Without the allowance for small groups, vegan's bias.adjust.")


class Similarity(Model):
    """From 0 to 1. Order 0 counts categories, order 1 weighs them by abundance, and order 2 heeds the dominant."""

    q0: float = Field(description="Sørensen's index.")
    q1: float = Field(description="Horn's index.")
    q2: float | None = Field(description="Morisita-Horn, or as an estimate Morisita's index.")


class Sharing(Model):
    """The categories in both of a pair, and in only one."""

    shared: Interval
    only_first: float
    only_second: float
    similarity: Similarity


class Overlap(Model):
    """Of two samples with all their counts, or of two groups as presences in their samples."""

    first: str
    second: str
    seen: Sharing
    estimated: Sharing | None = Field(description="With the unseen allowed for. Null where low counts look unrecorded.")


class Turnover(Model):
    dissimilarity: Dissimilarity
    depth: int | None = Field(description="Dissimilarities are means over subsamples of this size, if there is one.")
    samples: list[str] = Field(description="The rows of the matrix.")
    matrix: PackedMatrix
    mean: float = Field(description="The mean dissimilarity of two samples.")
    ordination: Ordination
    terms: list[Term] = Field(default=[], description="The tested terms, then those adjusted for.")
    permanova: Permanova | None = None
    dispersion: Dispersion | None = None
    overlaps: list[Overlap] = Field(description="Of each pair of groups, or else of a few samples.")
    overlap_of_groups: bool
    left_out: list[LeftOut] = Field(description="The samples that are not in the matrix.")


def reached(coverage: float) -> str:
    """As a percentage that is rounded down, so that a sample of this coverage reaches it when it is typed."""
    scale = 10.0 ** max(1, np.ceil(-np.log10(max(1 - coverage, 1e-9))) - 1)
    return f"{np.floor(coverage * 100 * scale + 1e-6) / scale:.12g}%"
