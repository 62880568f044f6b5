"""Dissimilarities between samples at one depth, as exact means over subsamples. Nothing is drawn at random.

X and Y are a category's counts in subsamples of d items from two samples. They are independent and hypergeometric,
so E min(X, Y) is the sum over t >= 1 of P(X >= t) P(Y >= t): a product of two sparse rows. Each function takes
samples by categories and the rows to compare, none smaller than d, and returns a square matrix whose diagonal is
zero. It works through the categories in blocks, and never copies the table.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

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
CELLS_AT_ONCE = 500_000
# Each batch of terms ends in a pass over the whole result, so a larger study takes more at once.
TERMS_PER_SAMPLE = 500
LEAST_TERMS_AT_ONCE = 1_000_000
ROWS_AT_ONCE = 256
# A column with more than this share of its cells filled is multiplied faster as a dense one.
DENSE_FILL = 0.08
# The columns that are multiplied at once, of a category that is taken alone.
PANEL = 512

Rows = Integers | slice
EVERY_ROW = slice(None)


class Steps(NamedTuple):
    """P(X > t) of each filled cell, over its category's stretches of t: 1, then `doubtful` chances, then 0."""

    samples: Integers
    # The column at which the cell's category starts, and the number of columns until its chances are 0.
    start: Integers
    filled: Integers
    doubtful: Integers
    # Where the cell's chances end in `chances`.
    ends: Integers
    chances: Floats
    # For each column, the square root of its stretch's length.
    scale: Floats


def bray_curtis(counts: sparse.csr_array, depth: int, rows: Rows = EVERY_ROW) -> Floats:
    """1 - the sum over categories of E min(X, Y) / d."""
    totals, grid = _totals(counts)[rows], _grid(depth)
    shared, at_once = np.zeros((totals.size, totals.size)), max(TERMS_PER_SAMPLE * totals.size, LEAST_TERMS_AT_ONCE)
    for block in _shared_blocks(counts, rows):
        low, high = _places(block, totals, depth, grid)
        for first, last in _stretches(np.add.reduceat(high, block.indptr[:-1]), at_once):
            batch, own = block[:, first:last], slice(block.indptr[first], block.indptr[last])
            steps = _steps(batch, totals, np.float64(depth), grid, low[own], high[own])
            alone = np.less(*_costs(steps.filled, batch.indptr, totals.size))
            for category in np.flatnonzero(alone):
                _add_category(shared, steps, np.arange(*batch.indptr[category : category + 2]))
            if not alone.all():
                cells = np.flatnonzero(np.repeat(~alone, np.diff(batch.indptr)))
                _add_products(shared, _as_rows(steps, cells, totals.size))
    return _complement(shared, np.full(totals.size, float(depth)))


def bray_curtis_seconds(counts: sparse.csr_array, depth: int, rows: Rows = EVERY_ROW) -> float:
    """About how long `bray_curtis` takes on one core, from the terms that it would make and multiply."""
    totals, grid, nanoseconds = _totals(counts)[rows], _grid(depth), 0.0
    for block in _shared_blocks(counts, rows):
        low, high = _places(block, totals, depth, grid)
        cells, doubtful = np.diff(block.indptr), np.add.reduceat(high - low, block.indptr[:-1])
        # Steps that lie in no cell's likely range merge.
        filled = np.minimum(high, np.repeat(doubtful + cells, cells))
        nanoseconds += (25 * doubtful + np.minimum(*_costs(filled, block.indptr, totals.size))).sum()
    return float(nanoseconds / 1e9)


def plain_bray_curtis(counts: sparse.csr_array, rows: Rows = EVERY_ROW) -> Floats:
    """Of the samples as they are: the sum of |x - y| over the sum of x + y."""
    from scipy.spatial.distance import cdist

    totals = _totals(counts)[rows]
    shared = np.zeros((totals.size, totals.size))
    for block in _shared_blocks(counts, rows):
        crowded = np.diff(block.indptr) > 3 * DENSE_FILL * totals.size
        dense, thin = block[:, crowded].toarray(order="C").astype(np.float64), block[:, ~crowded]
        sums, by_row = dense.sum(axis=1), thin.tocsr()
        for row, (start, stop) in enumerate(pairwise(by_row.indptr)):
            shared[row, row:] += (sums[row] + sums[row:] - cdist(dense[row, None], dense[row:], "cityblock")[0]) / 2
            lengths = thin.indptr[by_row.indices[start:stop] + 1] - (first := thin.indptr[by_row.indices[start:stop]])
            cells, own = _ranges(first, lengths), np.repeat(by_row.data[start:stop], lengths)
            shared[row] += np.bincount(thin.indices[cells], np.minimum(thin.data[cells], own), totals.size)
    return _complement(shared, totals)


def proportions(counts: sparse.csr_array) -> sparse.csr_array:
    return _like(counts, counts.data / np.repeat(_totals(counts), np.diff(counts.indptr)))


def jaccard(counts: sparse.csr_array, depth: int | None, rows: Rows = EVERY_ROW) -> Floats:
    """1 - E shared / E in either, of the categories present. With no depth, of the samples as they are."""
    matrix = sorensen(counts, depth, rows)
    for row in matrix:
        row *= 2 / (1 + row)
    return matrix


def sorensen(counts: sparse.csr_array, depth: int | None, rows: Rows = EVERY_ROW) -> Floats:
    """1 - 2 E shared / (E in one + E in the other): Bray-Curtis on presences."""
    totals = _totals(counts)[rows]
    shared, present = np.zeros((totals.size, totals.size)), np.zeros(totals.size)
    for block in _blocks(counts, rows):
        size, chances = np.repeat(totals, np.diff(block.indptr)), np.ones(block.nnz)
        if depth is not None:
            chances = -np.expm1(log_chance_of_none(size, block.data.astype(np.float64), np.float64(depth)))
        present += _like(block, chances).sum(axis=1)
        _add_products(shared, _like(block, chances))
    return _complement(shared, present)


def morisita(counts: sparse.csr_array, rows: Rows = EVERY_ROW) -> Floats:
    """1 - 2 Σ p q / (Σ p² + Σ q²), with each sum estimated without bias (Morisita 1959), which needs no one depth."""
    totals = _totals(counts)[rows]
    shared, concentration = np.zeros((totals.size, totals.size)), np.zeros(totals.size)
    for block in _blocks(counts, rows):
        size = np.repeat(totals, np.diff(block.indptr))
        shares = block.data / size
        concentration += _like(block, shares * (block.data - 1) / np.maximum(size - 1, 1)).sum(axis=1)
        _add_products(shared, _like(block, shares))
    # Two samples without a repeat have no concentration. They are then alike if they share anything at all.
    return _complement(shared, concentration + 1e-200)


def _totals(counts: sparse.csr_array) -> Floats:
    return np.array([counts.data[start:stop].sum() for start, stop in pairwise(counts.indptr)], dtype=np.float64)


def _like(counts: sparse.csr_array, values: Floats) -> sparse.csr_array:
    return sparse.csr_array((values, counts.indices, counts.indptr), shape=counts.shape)


def _blocks(counts: sparse.csr_array, rows: Rows) -> Iterator[sparse.csr_array]:
    cells = np.zeros(counts.shape[1], dtype=np.int64)
    np.add.at(cells, counts.indices, 1)
    return (counts[:, first:last][rows] for first, last in _stretches(cells, CELLS_AT_ONCE))


def _shared_blocks(counts: sparse.csr_array, rows: Rows) -> Iterator[sparse.csc_array]:
    """Blocks of the categories that are in more than one sample."""
    for block in map(sparse.csc_array, _blocks(counts, rows)):
        if (is_shared := np.diff(block.indptr) > 1).any():
            yield block[:, is_shared]


def _stretches(sizes: Integers, at_once: int) -> Iterator[tuple[int, int]]:
    """Ranges of neighbouring categories, whose sizes add up to about `at_once`."""
    cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // at_once)) + 1
    return pairwise([0, *cuts.tolist(), sizes.size])


def _costs(filled: Integers, bounds: Integers, samples: int) -> tuple[Floats, Floats]:
    """Each category's measured nanoseconds if multiplied alone, and if with others. `filled` are its cells' terms."""
    cells, starts = np.diff(bounds).astype(np.float64), bounds[:-1]
    terms, columns = np.add.reduceat(filled, starts), np.maximum.reduceat(filled, starts)
    # A pair of cells has as many products as the shorter has terms, which is at most their geometric mean.
    products = np.add.reduceat(np.sqrt(filled), starts) ** 2
    alone = 70_000 + 8 * terms + 12 * cells**2 + 0.025 * products
    return alone, 30 * terms + np.minimum(products, 0.025 * samples**2 * columns)


def _complement(shared: Floats, own: Floats) -> Floats:
    """1 - 2 shared / (own + own), in place, from the upper triangle of `shared`."""
    for place, row in enumerate(shared):
        row[:place] = shared[:place, place]
        row[place:] = np.clip(1 - 2 * row[place:] / (own[place] + own[place:]), 0, 1)
    np.fill_diagonal(shared, 0)
    return shared


def _add_products(shared: Floats, part: sparse.csr_array) -> None:
    """Adds A Aᵀ above the diagonal."""
    fill = np.bincount(part.indices, minlength=part.shape[1])
    crowded = fill > DENSE_FILL * len(shared)
    dense, thin = part[:, crowded & (fill > 1)].toarray(), part[:, ~crowded & (fill > 1)]
    for start in range(0, len(shared), ROWS_AT_ONCE):
        stop = min(start + ROWS_AT_ONCE, len(shared))
        shared[:stop, start:stop] += dense[:stop] @ dense[start:stop].T
        shared[:stop, start:stop] += (thin[:stop] @ thin[start:stop].T).toarray()


def _add_category(shared: Floats, steps: Steps, cells: Integers) -> None:
    """Adds one category's products. They are dense among its samples, and fewer of those reach each later column."""
    cells = cells[np.argsort(-steps.filled[cells])]
    filled, doubtful, ends = (each[cells, None] for each in (steps.filled, steps.doubtful, steps.ends))
    products, first, longest = np.zeros((cells.size, cells.size)), 0, steps.filled[cells[1]]
    while first < longest:
        columns, rows = np.arange(first, min(first + PANEL, longest)), np.count_nonzero(filled > first)
        from_end = columns - filled[:rows]
        panel = steps.chances.take(ends[:rows] + from_end, mode="clip")
        panel[from_end < -doubtful[:rows]] = 1
        panel[from_end >= 0] = 0
        panel *= steps.scale[steps.start[cells[0]] + columns]
        products[:rows, :rows] += panel @ panel.T
        first += PANEL
    samples, order = steps.samples[cells].astype(np.int64), np.argsort(steps.samples[cells])
    for start in range(0, cells.size, ROWS_AT_ONCE):
        some, later = order[start : start + ROWS_AT_ONCE], order[start:]
        places = samples[some, None] * len(shared) + samples[later]
        np.add.at(shared.ravel(), places.ravel(), products[some].take(later, axis=1).ravel())


def _as_rows(steps: Steps, cells: Integers, samples: int) -> sparse.csr_array:
    """A row for each sample and a column for each category and stretch of t, holding sqrt(length) · mean P(X > t)."""
    cells = cells[np.argsort(steps.samples[cells], kind="stable")]
    filled, doubtful = steps.filled[cells], steps.doubtful[cells]
    indices, ends = _ranges(steps.start[cells], filled), np.cumsum(filled)
    values = steps.scale[indices]
    values[_ranges(ends - doubtful, doubtful)] *= steps.chances[_ranges(steps.ends[cells] - doubtful, doubtful)]
    rows = np.append(0, ends)[np.searchsorted(steps.samples[cells], np.arange(samples + 1))]
    return sparse.csr_array((values, indices, rows), shape=(samples, steps.scale.size))


def _grid(depth: int) -> Floats:
    growth = np.log1p(1 / SINGLE_STEPS)
    far = SINGLE_STEPS * np.exp(growth * np.arange(max(np.log(depth / SINGLE_STEPS), 0) / growth + 2))
    return np.concatenate([np.arange(SINGLE_STEPS), np.round(far)], dtype=np.float64)


def _places(counts: sparse.csc_array, totals: Floats, depth: float, grid: Floats) -> tuple[Integers, Integers]:
    """Where each filled cell's likely range starts and ends on the grid."""
    least, most = likely_range(totals[counts.indices], counts.data.astype(np.float64), np.float64(depth))
    low, high, far = least.astype(np.int64), most.astype(np.int64), most > SINGLE_STEPS
    low[far], high[far] = np.searchsorted(grid, least[far], side="right") - 1, np.searchsorted(grid, most[far])
    return low, high


def _steps(
    counts: sparse.csc_array, totals: Floats, depth: np.float64, grid: Floats, low: Integers, high: Integers
) -> Steps:
    """P(X > t) is 1 below a count's likely range and 0 above it. Steps that lie in no range merge into one column."""
    size, marked = totals[counts.indices], counts.data.astype(np.float64)

    # Lay the categories' grids end to end, and keep each point that is a category's zero or lies in a range.
    lengths = np.maximum.reduceat(high, counts.indptr[:-1]) + 1
    zeros, points = np.cumsum(lengths) - lengths, int(lengths.sum())
    zero = np.repeat(zeros, np.diff(counts.indptr))
    opened = np.bincount(zero + low, minlength=points + 1) - np.bincount(zero + high + 1, minlength=points + 1)
    kept = np.cumsum(opened[:-1]) > 0
    kept[zeros] = True
    column = np.cumsum(kept) - 1
    edges = grid[_ranges(np.zeros_like(lengths), lengths)[kept]]
    scale = np.sqrt(np.maximum(np.diff(edges, append=0), 0))

    doubtful, is_normal = high - low, marked * depth / size >= NORMAL_FROM
    small, large = (np.flatnonzero((doubtful > 0) & chosen) for chosen in (~is_normal, is_normal))
    mean, deviation = (np.repeat(x, doubtful[large]) for x in moments(size[large], marked[large], depth))
    places = _ranges(low[large], doubtful[large])
    chances = [
        survival(size[small], marked[small], depth, grid[low[small]], doubtful[small]),
        _normal_survival(mean, deviation, grid[places], grid[places + 1]),
        # Something to read even where no count is in doubt.
        np.zeros(1),
    ]
    ends, order = np.zeros_like(doubtful), np.append(small, large)
    ends[order] = np.cumsum(doubtful[order])
    start = column[zero]
    return Steps(counts.indices, start, column[zero + high] - start, doubtful, ends, np.concatenate(chances), scale)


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
