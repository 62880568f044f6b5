"""Dissimilarities between samples at one depth, as exact means over subsamples. Nothing is drawn at random.

X and Y are a category's counts in subsamples of d items from two samples. They are independent and hypergeometric,
so E min(X, Y) is the sum over t >= 1 of P(X >= t) P(Y >= t): a product of two sparse rows. Each function takes
samples by categories, with no sample smaller than d, and returns a square matrix whose diagonal is zero.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.special import ndtr

from unseen.stats.hypergeometric import likely_range, log_chance_of_none, moments, survival
from unseen.stats.table import Floats, Integers

# The sum over t takes single steps this far, and then steps of this share of t, so that its cost does not follow d.
# That moves a dissimilarity by less than 1 / (4 SINGLE_STEPS).
SINGLE_STEPS = 1280
# From this mean up, a count is taken as normal. Below it, its whole range lies within the single steps.
NORMAL_FROM = 1024
# Each batch of terms ends in a pass over the whole result, so a larger study takes more at once.
TERMS_PER_SAMPLE = 500
LEAST_TERMS_AT_ONCE = 200_000
ROWS_AT_ONCE = 256
# A column with more than this share of its cells filled is multiplied faster as a dense one.
DENSE_FILL = 0.08


def bray_curtis(counts: sparse.csr_array, depth: int) -> Floats:
    """1 - the sum over categories of E min(X, Y) / d."""
    totals = np.asarray(counts.sum(axis=1), dtype=np.float64)
    shared = _products(_survival_rows(sparse.csc_array(counts), totals, depth), totals.size)
    return _complement(shared, np.full(totals.size, float(depth)))


def jaccard(counts: sparse.csr_array, depth: int | None) -> Floats:
    """1 - E shared / E in either, of the categories present. With no depth, of the samples as they are."""
    matrix = sorensen(counts, depth)
    for row in matrix:
        row *= 2 / (1 + row)
    return matrix


def sorensen(counts: sparse.csr_array, depth: int | None) -> Floats:
    """1 - 2 E shared / (E in one + E in the other): Bray-Curtis on presences."""
    present = np.ones(counts.nnz)
    if depth is not None:
        present = -np.expm1(log_chance_of_none(_row_totals(counts), counts.data.astype(np.float64), np.float64(depth)))
    chances = _like(counts, present)
    return _complement(_products(_in_columns(chances), counts.shape[0]), chances.sum(axis=1))


def morisita(counts: sparse.csr_array) -> Floats:
    """1 - 2 Σ p q / (Σ p² + Σ q²), with each sum estimated without bias (Morisita 1959), which needs no one depth."""
    totals = _row_totals(counts)
    shares = counts.data / totals
    concentration = _like(counts, shares * (counts.data - 1) / np.maximum(totals - 1, 1)).sum(axis=1)
    # Two samples without a repeat have no concentration. They are then alike if they share anything at all.
    return _complement(_products(_in_columns(_like(counts, shares)), counts.shape[0]), concentration + 1e-200)


def _row_totals(counts: sparse.csr_array) -> Floats:
    """For each filled cell, the total of its row."""
    return np.repeat(np.asarray(counts.sum(axis=1), dtype=np.float64), np.diff(counts.indptr))


def _like(counts: sparse.csr_array, values: Floats) -> sparse.csr_array:
    return sparse.csr_array((values, counts.indices, counts.indptr), shape=counts.shape)


def _complement(shared: Floats, own: Floats) -> Floats:
    """1 - 2 shared / (own + own), in place."""
    for row, size in zip(shared, own, strict=True):
        np.clip(1 - 2 * row / (size + own), 0, 1, out=row)
    np.fill_diagonal(shared, 0)
    return shared


def _products(parts: Iterator[sparse.csr_array], samples: int) -> Floats:
    """A Aᵀ, for a matrix A that comes a few columns at a time. One triangle is computed, and then mirrored."""
    result = np.zeros((samples, samples))
    starts = range(0, samples, ROWS_AT_ONCE)
    for part in parts:
        fill = np.bincount(part.indices, minlength=part.shape[1])
        crowded = fill > DENSE_FILL * samples
        dense, thin = part[:, crowded & (fill > 1)].toarray(), part[:, ~crowded & (fill > 1)]
        for start in starts:
            stop = min(start + ROWS_AT_ONCE, samples)
            result[:stop, start:stop] += dense[:stop] @ dense[start:stop].T
            result[:stop, start:stop] += (thin[:stop] @ thin[start:stop].T).toarray()
    for row in range(samples):
        result[row, :row] = result[:row, row]
    return result


def _in_columns(matrix: sparse.csr_array) -> Iterator[sparse.csr_array]:
    columns = sparse.csc_array(matrix)
    for first, last in _stretches(np.diff(columns.indptr), matrix.shape[0]):
        yield columns[:, first:last].tocsr()


def _stretches(terms: Integers, samples: int) -> Iterator[tuple[int, int]]:
    """Ranges of neighbouring categories, each with about one batch of terms."""
    cuts = np.flatnonzero(np.diff(np.cumsum(terms) // max(TERMS_PER_SAMPLE * samples, LEAST_TERMS_AT_ONCE))) + 1
    return pairwise([0, *cuts.tolist(), terms.size])


def _survival_rows(counts: sparse.csc_array, totals: Floats, depth: int) -> Iterator[sparse.csr_array]:
    """A row for each sample and a column for each category and stretch of t, holding sqrt(length) · mean P(X > t)."""
    counts = counts[:, np.diff(counts.indptr) > 1]
    if counts.nnz == 0:
        return
    growth = np.log1p(1 / SINGLE_STEPS)
    far = SINGLE_STEPS * np.exp(growth * np.arange(max(np.log(depth / SINGLE_STEPS), 0) / growth + 2))
    grid = np.concatenate([np.arange(SINGLE_STEPS), np.round(far)], dtype=np.float64)
    _, most = likely_range(totals[counts.indices], counts.data.astype(np.float64), np.float64(depth))
    for first, last in _stretches(np.add.reduceat(np.searchsorted(grid, most), counts.indptr[:-1]), totals.size):
        yield _survival_columns(counts[:, first:last].tocsr(), totals, np.float64(depth), grid)


def _survival_columns(counts: sparse.csr_array, totals: Floats, depth: np.float64, grid: Floats) -> sparse.csr_array:
    """P(X > t) is 1 below a count's likely range and 0 above it. Steps that lie in no range merge into one column."""
    size, marked = np.repeat(totals, np.diff(counts.indptr)), counts.data.astype(np.float64)
    least, most = likely_range(size, marked, depth)
    low, high = np.searchsorted(grid, least, side="right") - 1, np.searchsorted(grid, most)

    # Lay the categories' grids end to end, and keep each point that is a category's zero or lies in a range.
    lengths = np.zeros(counts.shape[1], dtype=np.int64)
    np.maximum.at(lengths, counts.indices, high + 1)
    zeros, points = np.cumsum(lengths) - lengths, int(lengths.sum())
    zero = zeros[counts.indices]
    opened = np.bincount(zero + low, minlength=points + 1) - np.bincount(zero + high + 1, minlength=points + 1)
    kept = np.cumsum(opened[:-1]) > 0
    kept[zeros] = True
    column = np.cumsum(kept) - 1
    edges = grid[_ranges(np.zeros_like(lengths), lengths)[kept]]
    scale = np.sqrt(np.maximum(np.diff(edges, append=0), 0))

    filled, doubtful = column[zero + high] - column[zero], high - low
    indices, ends = _ranges(column[zero], filled), np.cumsum(filled)
    values = scale[indices]
    for normal in (False, True):
        cells = np.flatnonzero((doubtful > 0) & ((marked * depth / size >= NORMAL_FROM) == normal))
        widths = doubtful[cells]
        if normal:
            mean, deviation = (np.repeat(x, widths) for x in moments(size[cells], marked[cells], depth))
            steps = _ranges(low[cells], widths)
            chances = _normal_survival(mean, deviation, grid[steps], grid[steps + 1])
        else:
            chances = survival(size[cells], marked[cells], depth, least[cells], widths)
        values[_ranges(ends[cells] - widths, widths)] *= chances
    return sparse.csr_array((values, indices, np.append(0, ends)[counts.indptr]), shape=(totals.size, edges.size))


def _normal_survival(mean: Floats, deviation: Floats, start: Floats, stop: Floats) -> Floats:
    """The mean of P(X > t) from t = start to stop, as a difference of E max(X - t, 0)."""
    deviation = np.maximum(deviation, 1e-6)

    def excess(t: Floats) -> Floats:
        z = (mean - t) / deviation
        return np.asarray(deviation * (z * ndtr(z) + np.exp(-z * z / 2) / np.sqrt(2 * np.pi)))

    return (excess(start) - excess(stop)) / (stop - start)


def _ranges(starts: Integers, lengths: Integers) -> Integers:
    """The ranges of these starts and lengths, end to end."""
    result = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    result += np.arange(result.size)
    return result
