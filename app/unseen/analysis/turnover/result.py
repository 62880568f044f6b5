"""The result of comparing what samples hold."""

import base64
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from unseen.analysis.comparison.result import LeftOut
from unseen.analysis.groups.result import Tested
from unseen.analysis.options import Dissimilarity
from unseen.results import Interval, Model
from unseen.stats.table import Floats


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
