"""What a matrix of dissimilarities says: its principal coordinates, and whether groups differ in place or in spread.

Every function takes the squares of the dissimilarities.
"""

from typing import NamedTuple

import numpy as np

from unseen.stats.study.design import ROUNDING, Term, Test, averaging, basis, numbered, residuals
from unseen.stats.table import Floats, Integers

AXES = 3


class Coordinates(NamedTuple):
    # Samples by axes. Axes with no positive eigenvalue are left out.
    points: Floats
    eigenvalues: Floats
    # The sum of all eigenvalues, which is PERMANOVA's total sum of squares.
    total: float


class Spread(NamedTuple):
    # By label, each group's mean distance to its centroid. A group of one is not in the test.
    distances: dict[int, float]
    f: float
    p_value: float
    # The same F without the allowance for small groups.
    unadjusted_f: float


def principal_coordinates(squares: Floats) -> Coordinates:
    """Gower's (1966) first axes, by Lanczos iteration. Each is turned so that its furthest sample is positive."""
    samples = len(squares)
    total = float(squares.sum()) / (2 * samples)
    if total < ROUNDING:
        return Coordinates(np.zeros((samples, 0)), np.zeros(0), 0.0)

    def centred(vector: Floats) -> Floats:
        product = squares @ (vector - vector.mean())
        # Adding a multiple of the vector keeps the iteration from stalling on a matrix of low rank.
        return np.asarray((product.mean() - product) / 2 + total / samples * vector)

    # One sample needs no ordination, and should not wait for this.
    from scipy.sparse.linalg import LinearOperator, eigsh

    operator = LinearOperator(squares.shape, centred, dtype=np.float64)
    values, vectors = eigsh(operator, min(AXES, samples - 1), which="LA", tol=1e-12, rng=0)
    values, vectors = values[::-1] - total / samples, vectors[:, ::-1]
    positive = values > 1e-9 * total
    points = vectors[:, positive] * np.sqrt(values[positive])
    signs = np.sign(points[abs(points).argmax(axis=0), np.arange(points.shape[1])])
    return Coordinates(points * signs, values[positive], total)


def sum_of_positive_eigenvalues(squares: Floats) -> float:
    """Its time grows as the cube of the samples."""
    means = squares.mean(axis=0)
    return float(np.linalg.eigvalsh((means + means[:, None] - means.mean() - squares) / 2).clip(0).sum())


def ellipse(points: Floats, level: float) -> Floats:
    """The outline that holds this share of a normal law fitted to three or more points, as x and y."""
    variances, axes = np.linalg.eigh(np.cov(points))
    turn, radii = np.linspace(0, 2 * np.pi, 49), np.sqrt(-2 * np.log1p(-level) * variances.clip(0))
    return np.asarray(points.mean(axis=1, keepdims=True) + axes * radii @ [np.cos(turn), np.sin(turn)])


def permanova(squares: Floats, term: Term, rng: np.random.Generator) -> tuple[Test, float]:
    """The test of McArdle and Anderson (2001), and the p-value of F2, which allows for unequal spread.

    The first permutes the replicates, as vegan's adonis2 does. F2 (Anderson et al. 2017) weighs each replicate's
    squared residual by its part in the term, and permutes what the other terms leave. Neither copies the matrix,
    since the model's columns are shuffled instead.
    """
    squares, reduced = _between_replicates(squares, term), term.reduced
    whole, size, total = np.hstack([term.gain, reduced]), len(squares), squares.sum() / (2 * len(squares))
    before, of_reduced = _squared_residuals(squares, reduced), squares @ reduced / -2
    part, unfitted = (term.gain**2).sum(axis=1), 1 - 1 / size - (whole**2).sum(axis=1)
    # A group of one has no residual, so it takes the mean of all.
    alone = unfitted < ROUNDING
    weights = part / np.where(alone, np.inf, unfitted) + part[alone].sum() / max(term.freedom, 1)

    def sums(orders: Integers) -> Floats:
        """For each of the two statistics, its numerator and its denominator."""
        shuffled = whole[orders.T]
        columns = shuffled.reshape(size, -1)
        images = squares @ columns / -2
        plain = np.einsum("sc,sc->c", columns, images).reshape(len(orders), -1)
        images = residuals(images - of_reduced @ (reduced.T @ columns), reduced).reshape(shuffled.shape).swapaxes(0, 1)
        shuffled = shuffled.swapaxes(0, 1)
        fitted = shuffled.mT @ images
        left = before + np.einsum("osc,osc->os", shuffled, shuffled @ fitted - 2 * images)
        robust = np.trace(fitted[:, : term.df, : term.df], axis1=1, axis2=2), (left * weights[orders]).sum(axis=1)
        return np.array([(plain[:, : term.df].sum(axis=1), total - plain.sum(axis=1)), robust])

    def ratios(found: Floats) -> Floats:
        return np.asarray(found[:, 0] / np.maximum(found[:, 1], ROUNDING))

    real = sums(np.arange(size)[None])
    plain, robust = term.p_values(ratios(real), lambda orders: ratios(sums(orders)), rng, whole.shape[1])
    return term.test(real[0, 0, 0], real[0, 1, 0], total, plain), robust


def spread(squares: Floats, term: Term, rng: np.random.Generator) -> Spread | None:
    """Do a factor's groups differ in their distances to their centroids (Anderson 2006)? As in vegan, those are
    multiplied by sqrt(n / (n - 1)), since a small group's are too short, and their residuals are permuted.
    """
    # A dissimilarity that is not Euclidean can give a negative square, which counts as zero.
    lengths = np.sqrt(_squared_residuals(_between_replicates(squares, term), basis(term.own)).clip(0))
    sizes = np.bincount(term.labels)[term.labels]
    kept, groups = sizes > 1, np.unique(term.labels[sizes > 1])
    if groups.size < 2:
        return None
    none, blocks = np.zeros((kept.sum(), 0)), None if term.blocks is None else term.blocks[kept]
    lone = Term(numbered(term.labels[kept]), True, term.own[kept], none, none, term.permutations, blocks)
    plain, adjusted = lengths[kept], lengths[kept] * np.sqrt(sizes[kept] / (sizes[kept] - 1))

    def f(values: Floats) -> Floats:
        explained = ((values @ lone.gain) ** 2).sum(axis=-1)
        left = values.var(axis=-1) * values.shape[-1] - explained
        return np.asarray(explained / lone.df * lone.freedom / np.where(left > ROUNDING, left, np.nan))

    observed, noise = f(np.array([adjusted, plain])), residuals(adjusted, lone.gain)
    if np.isnan(observed[0]):
        return None
    p_value = lone.p_values(observed[:1, None], lambda orders: f(noise[orders])[None], rng)[0]
    return Spread(dict(zip(groups, averaging(lone.labels) @ adjusted, strict=True)), observed[0], p_value, observed[1])


def _between_replicates(squares: Floats, term: Term) -> Floats:
    """Where the replicates are blocks, the squared distances between their centroids."""
    if term.averaged is None:
        return squares
    means = term.averaged(term.averaged(squares).T)
    return np.asarray(means - np.add.outer(means.diagonal(), means.diagonal()) / 2)


def _squared_residuals(squares: Floats, fitted: Floats) -> Floats:
    """Each replicate's squared distance from where the mean and the basis `fitted` put it."""
    fitted = np.column_stack([np.full(len(squares), len(squares) ** -0.5), fitted])
    images = squares @ fitted
    return np.asarray((fitted * (images - fitted @ (fitted.T @ images) / 2)).sum(axis=1))
