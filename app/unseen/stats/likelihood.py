"""Maximum likelihood for the laws of a count, on many samples at once, with profile limits and a check of the fit."""

import math
from collections.abc import Callable
from functools import cache
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from unseen.stats.intervals import normal_quantile
from unseen.stats.rivals import TINY, Law, NegativeBinomial, PoissonLognormal, PowerLaw
from unseen.stats.roots import rising_roots
from unseen.stats.table import Floats, FrequencyTable, Integers

# Newton's method takes its derivatives over SPACING, and moves at most LONGEST_STEP at a time.
SPACING, LONGEST_STEP, MOST_STEPS = 5e-4, 2, 200
# Keeps the working arrays in the cache.
SAMPLES_AT_ONCE = 60
# The edge of a confidence region is found in so many directions, which leaves a limit at most 1% short.
RAYS = 24
# The check of a fit uses up to so many bins, joined until each expects LEAST_EXPECTED categories.
CHECKED_BINS, LEAST_EXPECTED = 20, 5


class Counts(NamedTuple):
    """Samples recorded from `least` upwards, one a row: `weights[i, s]` categories were seen `nodes[i, s]` times."""

    nodes: Floats
    weights: Floats
    least: int

    @classmethod
    def condensed(cls, j: Floats, f: Floats, least: int, per_doubling: int) -> Self:
        """The counts of each narrow bin give way to the two that keep their first three moments (Gauss's rule)."""
        _, starts, bin_of = np.unique(np.floor(per_doubling * np.log2(j)), return_index=True, return_inverse=True)
        total = np.add.reduceat(f, starts, axis=1)

        def mean(values: Floats) -> Floats:
            return np.asarray(np.add.reduceat(f * values, starts, axis=1) / np.maximum(total, TINY))

        middle = j[starts] + mean(j - j[starts][bin_of])
        gaps = j - middle[:, bin_of]
        variance, third = mean(gaps * gaps), mean(gaps * gaps * gaps)
        lean = third / np.maximum(2 * variance, TINY)
        reach = np.sqrt(variance + lean**2)
        upper = total * np.where(reach > 0, 1 - lean / np.maximum(reach, TINY), 0) / 2
        nodes, weights = np.hstack([middle + lean - reach, middle + lean + reach]), np.hstack([total - upper, upper])
        used = np.argsort(weights == 0, axis=1, kind="stable")[:, : np.count_nonzero(weights, axis=1).max()]
        return cls(np.maximum(np.take_along_axis(nodes, used, 1), 1), np.take_along_axis(weights, used, 1), least)

    def mean(self, values: Floats) -> Floats:
        return np.asarray((values * self.weights).sum(axis=1) / self.weights.sum(axis=1))


class Family(NamedTuple):
    """Laws by one or two coordinates, chosen so that the likelihood is nearly quadratic in them."""

    law: Callable[..., Law]
    start: Callable[[Counts], list[Floats]]
    # Beyond these the law is one of its limits, in all but name.
    low: tuple[float, ...]
    high: tuple[float, ...]

    def log_likelihoods(self, counts: Counts, rows: Integers, points: Floats) -> Floats:
        """Of each row's sample at its own list of points."""
        if rows.size > SAMPLES_AT_ONCE:
            halves = zip(np.array_split(rows, 2), np.array_split(points, 2), strict=True)
            return np.vstack([self.log_likelihoods(counts, *half) for half in halves])
        law = self.law(*points.transpose(2, 0, 1)[..., None])
        return np.asarray((law.log_chance(counts.nodes[rows, None], counts.least) * counts.weights[rows, None]).sum(-1))

    def maximise(self, counts: Counts, tolerance: float, start: Floats | None = None) -> tuple[Floats, Floats, Floats]:
        """Each row's best point, log-likelihood and curvature. A step is kept only if the likelihood did rise."""
        point = np.clip(np.column_stack(self.start(counts)) if start is None else start, self.low, self.high)
        (size, axes), rows = point.shape, np.arange(len(point))
        best, curvature = np.full(size, -np.inf), np.zeros((size, axes, axes))
        step, gain = np.zeros_like(point), np.zeros(size)
        for _ in range(MOST_STEPS):
            trial = np.clip(point[rows] + step[rows], self.low, self.high)
            values = self.log_likelihoods(counts, rows, trial[:, None] + _stencil(axes)[0])
            rose = values[:, 0] > best[rows]
            step[rows], gain[rows] = step[rows] / 4, gain[rows] / 4
            moved = rows[rose]
            point[moved], best[moved] = trial[rose], values[rose, 0]
            step[moved], gain[moved], curvature[moved] = self._newton(trial[rose], values[rose])
            if not (rows := rows[gain[rows] > tolerance]).size:
                break
        return point, best, curvature

    def stepped(self, point: Floats, j: Floats, f: Floats, least: int) -> Floats:
        """A Newton step from one point for each row of frequencies. They share the counts j, so one law serves all."""
        law = self.law(*(point + _stencil(point.size)[0]).T[..., None])
        return np.asarray(point + self._newton(point, f @ law.log_chance(j, least).T)[0])

    def _newton(self, point: Floats, values: Floats) -> tuple[Floats, Floats, Floats]:
        """From each row's log-likelihoods on the stencil about its point: its step, the gain, and the curvature."""
        axes = point.shape[-1]
        terms = (values[:, 1:] - values[:, :1]) @ _stencil(axes)[1]
        slope, curvature = terms[:, :axes], -terms[:, axes:].reshape(-1, axes, axes)
        free = np.where(slope < 0, point > self.low, point < self.high)
        sizes, directions = np.linalg.eigh(curvature * free[:, None] * free[..., None])
        along = np.einsum("ri,rij->rj", slope * free, directions)
        lengths = along / np.maximum(np.abs(sizes), np.abs(along) / LONGEST_STEP + TINY)
        return np.einsum("rij,rj->ri", directions, lengths), (along * lengths).sum(axis=1), curvature


@cache
def _stencil(axes: int) -> tuple[Floats, Floats]:
    """Offsets, the first of them zero, and the matrix that turns the others' rises into a gradient and a Hessian."""
    signs = np.array([each for each in product((0, 1, -1), repeat=axes) if not {1, -1} <= set(each)])
    offsets = SPACING * signs[1:]
    design = np.hstack([offsets, (offsets[:, None] * offsets[..., None]).reshape(len(offsets), -1) / 2])
    return SPACING * signs, np.linalg.pinv(design, rcond=1e-9).T


def _log_mean(counts: Counts) -> Floats:
    return np.log(counts.mean(counts.nodes) - counts.least + 1e-15)


def _spread(counts: Counts) -> Floats:
    logs = np.log(counts.nodes)
    return np.sqrt(counts.mean((logs - counts.mean(logs)[:, None]) ** 2)) + 1e-9


def given_r(r: float) -> Family:
    return Family(lambda at: NegativeBinomial(np.array(r), np.exp(at)), lambda of: [_log_mean(of)], (-40,), (60,))


LOG_SERIES, GEOMETRIC = given_r(0.0), given_r(1.0)
POWER_LAW = Family(
    lambda at: PowerLaw(1 + np.exp(at)),
    lambda of: [-np.log(of.mean(np.log(of.nodes / (of.least - 0.5))))],
    (-10,),
    (4,),
)
# By ln (r + 1) and ln ((r + 1) odds), which for large r is that of the mean.
ANY_R = Family(
    lambda shape, scale: NegativeBinomial(np.expm1(shape), np.exp(scale - shape)),
    lambda of: [np.log(0.5 + np.minimum(_spread(of) ** -2, np.exp(_log_mean(of)))), _log_mean(of) + _spread(of)],
    (-16, -40),
    (24, 60),
)


def poisson_lognormal(counts: Counts, nodes: int = 32) -> Family:
    """As sigma grows, mu falls with its square, towards a power law. On that ridge the first coordinate stays put."""
    centre = counts.mean(np.log(counts.nodes)).mean()

    def law(slope: Floats, log_sigma: Floats) -> Law:
        return PoissonLognormal(centre + slope * (1 + np.exp(2 * log_sigma)), np.exp(log_sigma), nodes)

    def start(of: Counts) -> list[Floats]:
        nearness = np.exp(-of.mean(np.log(of.nodes / of.least)))
        return [-nearness, np.log(_spread(of) + 2 * nearness)]

    return Family(law, start, (-40, -18), (40, math.log(50)))


class Fit:
    """A family's likeliest law for a table whose counts are all `least` or more."""

    def __init__(self, family: Family, table: FrequencyTable, counts: Counts) -> None:
        self.family, self.counts = family, counts
        (self.point,), (self._best,), (self._curvature,) = family.maximise(counts, 1e-10)
        self.law = family.law(*self.point[:, None])
        self.log_likelihood = float(table.sum(lambda j: self.law.log_chance(j, counts.least)))

    def contour(self, level: float) -> Floats:
        """Points around the region of likely coordinates. A parameter's extremes on it are its profile limits."""
        point, z, (sizes, directions) = self.point, normal_quantile(level), np.linalg.eigh(self._curvature)
        angles = np.linspace(0, 2 * np.pi, RAYS if point.size > 1 else 2, endpoint=False)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])[:, : point.size]
        rays = z * (circle / np.sqrt(np.maximum(sizes, 0.1))) @ directions.T

        def place(lengths: Floats, rows: Integers) -> Floats:
            return np.asarray(np.clip(point + lengths[:, None] * rays[rows], self.family.low, self.family.high))

        def excess(lengths: Floats, rows: Integers) -> Floats:
            if not lengths.any():
                return lengths - 1
            values = self.family.log_likelihoods(self.counts, np.array([0]), place(lengths, rows)[None])[0]
            # Rounded, so that the search ends once it is near enough.
            return np.asarray(np.round(np.sqrt(2 * np.clip(self._best - values, 0, 8 * z * z)) / z - 1, 2))

        return place(rising_roots(excess, np.zeros(len(rays)), 60.0), np.arange(len(rays)))


def misfit(table: FrequencyTable, at_least: Callable[[Floats], Floats], parameters: int) -> tuple[float, float | None]:
    """The share of categories that a law puts in the wrong bin, and the p-value of Pearson's test on those bins."""
    edges = np.unique(np.geomspace(table.j[0], table.j[-1] + 1, CHECKED_BINS + 1).round())[1:]
    kept, above = list[float](), [float(table.k)]
    for edge, expected in zip(edges, table.k * at_least(edges), strict=True):
        if LEAST_EXPECTED <= expected <= above[-1] - LEAST_EXPECTED:
            kept, above = [*kept, edge], [*above, expected]
    expected = -np.diff(above, append=0)
    gaps = np.diff(table.fewer_than(kept), prepend=0, append=table.k) - expected
    freedom = len(kept) - parameters
    p_value = float(special.chdtrc(freedom, gaps**2 @ (1 / expected))) if freedom > 0 else None
    return float(np.abs(gaps).sum() / 2 / table.k), p_value
