"""The linear model of a study: what each term is tested after, what its replicates are, and how they may be shuffled.

A term is tested after every other that does not contain it. Diversity and composition are both tested on a `Term`.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from unseen.stats.table import Flags, Floats, Integers

Scheme = Literal["free", "within_blocks", "whole_blocks"]

PERMUTATIONS = 9999
# Past this many samples, a tenth as many permutations are drawn.
MANY_SAMPLES = 300
CELLS_AT_ONCE = 500_000
# Of quantities scaled to about 1: a difference below this is rounding.
ROUNDING = 1e-9


class Variable(NamedTuple):
    # A factor's groups, numbered in their order, or a gradient's values.
    values: Floats
    is_factor: bool


class Test(NamedTuple):
    """Each is NaN where it is undefined. R² is the share of the total that the term adds to the others.

    Adjusted, it is less what chance would add (Kelley 1935), which for a lone term is the usual adjusted R².
    """

    f: float
    freedom: float
    r2: float
    adjusted_r2: float
    p_value: float


@dataclass(frozen=True, eq=False)
class Design:
    variables: Sequence[Variable]
    # Each is the places of its variables: one, or two for an interaction.
    terms: Sequence[tuple[int, ...]]
    blocks: Integers | None = None

    def take(self, rows: Flags | Integers) -> Self:
        variables = [each._replace(values=each.values[rows]) for each in self.variables]
        return replace(self, variables=variables, blocks=None if self.blocks is None else self.blocks[rows])

    def labels(self, term: Sequence[int]) -> Integers:
        """Numbers each sample's combination of these variables' values."""
        labels = np.zeros(self.variables[0].values.size, dtype=np.int64)
        for place in term:
            labels = numbered(labels * labels.size + numbered(self.variables[place].values))
        return labels

    def columns(self, terms: Sequence[tuple[int, ...]]) -> Floats:
        """An indicator of each group, and each gradient in standard deviations from its mean."""
        parts = [np.zeros((self.variables[0].values.size, 0))]
        for term in terms:
            (values, is_factor), labels = self.variables[term[0]], self.labels(term)
            scaled = (values - values.mean()) / (values.std() if labels.any() else np.inf)
            parts.append(np.eye(labels.max() + 1)[labels] if is_factor else scaled[:, None])
        return np.hstack(parts)

    def term(self, own: tuple[int, ...]) -> "Term":
        """Where the term has one value in each block, as a subject has one diet, the block is its replicate."""
        inner = [term for term in self.terms if set(term) < set(own)]
        others = [term for term in self.terms if term not in inner and not set(own) <= set(term)]
        labels, columns = self.labels(own), [self.columns(terms) for terms in ([own], inner, others)]
        is_factor, blocks = self.variables[own[0]].is_factor, None if self.blocks is None else numbered(self.blocks)
        count = PERMUTATIONS if labels.size <= MANY_SAMPLES else PERMUTATIONS // 10
        if blocks is None or not lie_within(blocks, labels):
            return Term(labels, is_factor, columns[0], columns[1], columns[2], count, blocks)
        # Factors that vary within blocks, such as visits, are fitted there, so a missed visit costs no replicate.
        means, factors = averaging(blocks), self.columns([term for term in others if self.variables[term[0]].is_factor])
        inverse = np.linalg.pinv((factors - (means @ factors)[blocks]).round(12), rtol=ROUNDING)

        def averaged(values: Floats) -> Floats:
            return np.asarray(means @ values - means @ factors @ (inverse @ values))

        columns = list(map(averaged, columns))
        return Term(labels[firsts(blocks)], is_factor, columns[0], columns[1], columns[2], count, averaged=averaged)


@dataclass(frozen=True, eq=False)
class Term:
    """Every array has a row for each replicate."""

    labels: Integers
    is_factor: bool
    # The columns of the term, of the main effects within an interaction, and of the other terms.
    own: Floats
    inner: Floats
    others: Floats
    permutations: int
    # Replicates are shuffled only within these.
    blocks: Integers | None = None
    # Where the replicates are blocks: takes their means of the samples' rows.
    averaged: Callable[[Floats], Floats] | None = None
    # The degrees of freedom that went to the means of blocks.
    absorbed: int = 0

    @property
    def scheme(self) -> Scheme:
        return "within_blocks" if self.blocks is not None else "free" if self.averaged is None else "whole_blocks"

    @cached_property
    def reduced(self) -> Floats:
        """An orthonormal basis of what the term is tested after, less the mean."""
        return basis(np.hstack([self.inner, self.others]))

    @cached_property
    def gain(self) -> Floats:
        """The same of what it adds to that."""
        return basis(residuals(self.own, self.reduced))

    @property
    def df(self) -> int:
        return int(self.gain.shape[1])

    @property
    def freedom(self) -> int:
        """Of the residuals."""
        return int(self.labels.size - 1 - self.absorbed - self.reduced.shape[1] - self.df)

    @cached_property
    def least_p_value(self) -> float:
        """The share of shuffles that split the replicates as the real labels do, or run a gradient backwards."""
        blocks = np.zeros_like(self.labels) if self.blocks is None else self.blocks
        cells = np.bincount(numbered(blocks * blocks.size + self.labels))
        arrangements = gammaln(np.bincount(blocks) + 1).sum() - gammaln(cells + 1).sum()
        if not self.is_factor:
            return min(2 * math.exp(-arrangements), 1)
        spread = sparse.csr_array((np.ones(blocks.size), (self.labels, blocks))).toarray()
        interchangeable = np.unique(spread, axis=0, return_counts=True)[1]
        return math.exp(gammaln(interchangeable + 1).sum() - arrangements)

    def levelled(self, values: Floats) -> Floats:
        """With every block moved to the overall mean, which is what fitting the blocks does."""
        if self.blocks is None:
            return values
        return np.asarray(values - (averaging(self.blocks) @ values)[self.blocks] + values.mean(axis=0))

    def after_blocks(self) -> Self:
        if self.blocks is None:
            return self
        own, inner, others = map(self.levelled, (self.own, self.inner, self.others))
        return replace(self, own=own, inner=inner, others=others, absorbed=int(self.blocks.max()))

    def test(self, explained: float, left: float, total: float, p_value: float) -> Test:
        """From the term's sum of squares, that of the residuals, and the total."""
        if total <= ROUNDING or not (self.df and self.freedom > 0) or explained + left <= ROUNDING * total:
            return Test(np.nan, self.freedom, explained / total if total > ROUNDING else np.nan, np.nan, np.nan)
        by_chance = self.df * left / self.freedom
        f = explained / by_chance if left > ROUNDING * total else np.nan
        return Test(f, self.freedom, explained / total, (explained - by_chance) / total, p_value)

    def p_values(
        self, observed: Floats, shuffled: Callable[[Integers], Floats], rng: np.random.Generator, width: int = 1
    ) -> Floats:
        """The share of orders with a statistic as large. The real one counts too (Phipson and Smyth 2010).

        `shuffled` takes orders by replicates, works on `width` numbers for each, and gives statistics by orders.
        """
        size, as_large = self.labels.size, np.ones(len(observed))
        batch = max(1, CELLS_AT_ONCE // (size * max(width, 1)))
        for done in range(0, self.permutations, batch):
            values = shuffled(shuffles(size, min(batch, self.permutations - done), self.blocks, rng))
            as_large += (values >= observed - ROUNDING * (1 + abs(observed))).sum(axis=1)
        # Chance may draw too few of the orders that tie with the real one.
        return np.asarray(np.maximum(as_large / (1 + self.permutations), self.least_p_value))


def shuffles(size: int, count: int, blocks: Integers | None, rng: np.random.Generator) -> Integers:
    orders = np.tile(np.arange(size), (count, 1))
    if blocks is None:
        return rng.permuted(orders, axis=1, out=orders)
    # Sorting by block and then by chance puts each block's members in a random order, in the block's own places.
    orders[:, np.argsort(blocks, kind="stable")] = np.argsort(blocks + rng.random(orders.shape), axis=1)
    return orders


def basis(columns: Floats) -> Floats:
    """Orthonormal, of columns whose entries are about 1, once they are centred."""
    vectors, lengths, _ = np.linalg.svd(columns - columns.mean(axis=0), full_matrices=False)
    return np.asarray(vectors[:, lengths > math.sqrt(ROUNDING)])


def residuals(values: Floats, fitted: Floats) -> Floats:
    """What is left of these columns, after their means and the basis `fitted`."""
    return np.asarray(values - values.mean(axis=0) - fitted @ (fitted.T @ values))


def averaging(labels: Integers) -> sparse.csr_array:
    """The matrix that takes each label's mean."""
    return sparse.csr_array((1 / np.bincount(labels)[labels], (labels, np.arange(labels.size))))


def numbered(values: Floats | Integers) -> Integers:
    """From 0, in order and without gaps."""
    return np.unique(values, return_inverse=True)[1]


def firsts(labels: Integers) -> Integers:
    """Where each label first stands."""
    return np.unique(labels, return_index=True)[1]


def lie_within(inner: Integers, outer: Integers) -> bool:
    """Whether all that share an inner label share an outer one."""
    return bool((outer[firsts(inner)][inner] == outer).all())


def holm(p_values: Floats) -> Floats:
    """P-values that allow for their number (Holm 1979)."""
    order = np.argsort(p_values)
    rising = np.maximum.accumulate(p_values[order] * np.arange(order.size, 0, -1))
    return np.asarray(rising[np.argsort(order)].clip(max=1))
