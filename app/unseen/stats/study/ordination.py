"""What a matrix of dissimilarities says: its principal coordinates, and whether groups differ in place or in spread.

Every function takes the squares of the dissimilarities, and none copies them.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from unseen.stats.study.permutation import Design
from unseen.stats.table import Floats

AXES = 3
# As a share of the total: a sum of squares below this is rounding.
NEGLIGIBLE = 1e-12


class Coordinates(NamedTuple):
    # Samples by axes. Axes with no positive eigenvalue are left out.
    points: Floats
    eigenvalues: Floats
    # The sum of all eigenvalues, which is PERMANOVA's total sum of squares.
    total: float


class Partition(NamedTuple):
    pseudo_f: float
    r2: float
    p_value: float
    # Each group's mean distance to its centroid, and the test of whether those differ.
    spreads: Floats
    spread_f: float
    spread_p_value: float
    # The same F without the allowance for small groups.
    unadjusted_spread_f: float


def principal_coordinates(squares: Floats) -> Coordinates:
    """Gower's (1966) first axes, by Lanczos iteration. Each is turned so that its furthest sample is positive."""
    samples = len(squares)
    total = float(squares.sum()) / (2 * samples)
    if total < NEGLIGIBLE:
        return Coordinates(np.zeros((samples, 0)), np.zeros(0), 0.0)

    def centred(vector: Floats) -> Floats:
        product = squares @ (vector - vector.mean())
        # Adding a multiple of the vector keeps the iteration from stalling on a matrix of low rank.
        return np.asarray((product.mean() - product) / 2 + total / samples * vector)

    operator = LinearOperator(squares.shape, centred, dtype=np.float64)
    values, vectors = eigsh(operator, min(AXES, samples - 1), which="LA", tol=1e-12, rng=0)
    values, vectors = values[::-1] - total / samples, vectors[:, ::-1]
    positive = values > 1e-9 * total
    points = vectors[:, positive] * np.sqrt(values[positive])
    signs = np.sign(points[abs(points).argmax(axis=0), np.arange(points.shape[1])])
    return Coordinates(points * signs, values[positive], total)


def partition(squares: Floats, design: Design, rng: np.random.Generator) -> Partition:
    """PERMANOVA (Anderson 2001) and the test of dispersion (Anderson 2006), for groups of two or more samples.

    Distances to a group's own centroid are too short in a small group, so they are multiplied by sqrt(n / (n - 1))
    (Stier et al. 2013). The centroids are found again for every relabelling, which makes that test exact too.
    """
    total = max(float(squares.sum()) / (2 * len(squares)), NEGLIGIBLE)

    def statistics(members: Floats) -> Floats:
        within, distances = _to_centroids(squares, members)
        spread = _anova(distances * _small_group_factor(members), members)
        return np.column_stack([_f_ratio(total - within, within, members), spread])

    real = design.members()
    observed = statistics(real)[0]
    p = design.p_values(statistics, rng)
    within, distances = _to_centroids(squares, real)
    spreads = real[0] @ (distances * _small_group_factor(real))[0] / real[0].sum(axis=1)
    r2 = 1 - float(within[0]) / total if total > NEGLIGIBLE else 0.0
    pseudo_f = float(observed[0]) if total > NEGLIGIBLE else 0.0
    return Partition(pseudo_f, r2, p[0], spreads, observed[1], p[1], float(_anova(distances, real)[0]))


def _to_centroids(squares: Floats, members: Floats) -> tuple[Floats, Floats]:
    """For each labelling, the sum of squares within groups, and each sample's distance to its group's centroid."""
    sizes = members.sum(axis=2, keepdims=True)
    to_own = (members.reshape(-1, len(squares)) @ squares).reshape(members.shape) * members / sizes
    within = to_own.sum(axis=2, keepdims=True) / 2
    # A dissimilarity that is not Euclidean can give a negative square, which counts as zero, as in vegan.
    distances = np.sqrt(np.maximum((to_own - members * (within / sizes)).sum(axis=1), 0))
    return within.sum(axis=(1, 2)), distances


def _small_group_factor(members: Floats) -> Floats:
    sizes = members.sum(axis=2)
    return np.asarray(np.einsum("lg,lgs->ls", np.sqrt(sizes / (sizes - 1)), members))


def _anova(values: Floats, members: Floats) -> Floats:
    centred = values - values.mean(axis=1, keepdims=True)
    between = (np.einsum("lgs,ls->lg", members, centred) ** 2 / members.sum(axis=2)).sum(axis=1)
    return _f_ratio(between, (centred**2).sum(axis=1) - between, members)


def _f_ratio(between: Floats, within: Floats, members: Floats) -> Floats:
    _, groups, samples = members.shape
    return np.asarray(between / (groups - 1) / (np.maximum(within, NEGLIGIBLE) / (samples - groups)))
