"""The tree's side of a result, which needs only n and k."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, get_args

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.shape.result import (
    DepthLaw,
    Histogram,
    ModelName,
    RankCurves,
    Robustness,
    ToleranceCurve,
)
from unseen.results import Band, plotted
from unseen.rounding import whole_if_exact
from unseen.stats.ranks import RankedCounts, rank_grid
from unseen.stats.rivals import canonical_curve
from unseen.stats.table import Floats, Integers
from unseen.stats.tree.depth import depth_moments, leaves_for_each, mean_profile
from unseen.stats.tree.growth import UniformTrees
from unseen.stats.tree.realizations import Realizations, Trees, realize

DRAWN_REALIZATIONS = 100
ROBUSTNESS_TOLERANCES = (0.05, 0.02, 0.01)


def generator(model: ModelName, context: Context, *purpose: int) -> np.random.Generator:
    """Each model and purpose has its own stream, so that asking for another changes none."""
    return np.random.default_rng([context.options.seed, get_args(ModelName).index(model), *purpose])


def simulate(name: ModelName, trees: Trees, n: int, k: int, context: Context) -> Realizations | None:
    """The realizations that the options ask for, with a note where they fall short."""
    options = context.options
    with context.noting("no_realizations", model=name):
        kept = realize(trees, n, k, options.realizations, options.tolerance, generator(name, context))
        if kept.tolerance > options.tolerance:
            context.note("tolerance_widened", model=name, asked=options.tolerance, met=kept.tolerance)
        return kept
    return None


@dataclass
class RandomTree:
    """The main model for n items in k categories. What does not exist is None, and a note says why."""

    n: int
    k: int
    leaves: int | None
    context: Context

    @classmethod
    def for_each(cls, sizes: Sequence[tuple[int, int]], contexts: Sequence[Context]) -> list[Self]:
        """From each sample's n and k."""
        trees = []
        for (n, k), q, context in zip(sizes, leaves_for_each(*np.array(sizes, dtype=float).T), contexts, strict=True):
            if math.isinf(q):
                context.note("no_tree", repeats=n - k)
            trees.append(cls(n, k, None if math.isinf(q) else round(q), context))
        return trees

    @property
    def q(self) -> int | float | None:
        return None if self.leaves is None or self.context.withheld else whole_if_exact(self.leaves)

    @property
    def unseen(self) -> int | float | None:
        return None if self.leaves is None or self.context.withheld else whole_if_exact(self.leaves - self.k)

    @cached_property
    def kept(self) -> Realizations | None:
        if self.leaves is None:
            return None
        return simulate("random_tree", UniformTrees(self.leaves), self.n, self.k, self.context)

    @cached_property
    def ranks(self) -> Integers:
        return rank_grid(self.k)

    @cached_property
    def counts(self) -> Floats | None:
        """Each realization's counts at `ranks`."""
        return self.kept.curves.at(self.ranks) if self.kept else None

    @cached_property
    def band(self) -> Band | None:
        if self.counts is None:
            return None
        tail = (1 - self.context.options.level) / 2
        # These positions leave one more realization outside with the stated chance, however few there are.
        lower, upper = np.quantile(self.counts, [tail, 1 - tail], axis=0, method="weibull")
        return Band.rounded(self.counts.mean(axis=0), lower, upper)

    def depth_law(self) -> DepthLaw | None:
        if self.leaves is None:
            return None
        q = float(self.leaves)
        chances = mean_profile(q) / q
        depths = np.flatnonzero(chances > 1e-7)
        mean, variance = depth_moments(q)
        return DepthLaw(
            depths=depths.tolist(),
            probabilities=plotted(chances[depths]),
            mean=mean,
            variance=variance,
            log_share_variance=variance * math.log(2) ** 2,
        )

    def rank_curves(
        self, data: RankedCounts | None = None, others: dict[ModelName, RankedCounts] | None = None
    ) -> RankCurves:
        drawn = [] if self.counts is None else self.counts[:DRAWN_REALIZATIONS].round().tolist()
        return RankCurves(
            ranks=self.ranks.tolist(),
            data=data.at(self.ranks)[0].astype(np.int64).tolist() if data else None,
            tree=self.band,
            realizations=drawn,
            models={name: plotted(curves.at(self.ranks).mean(axis=0)) for name, curves in (others or {}).items()},
            canonical_lognormal=plotted(canonical_curve(self.n, self.k, self.ranks)) if self.k > 1 else None,
        )

    def histogram(self, data: RankedCounts | None = None) -> Histogram | None:
        """Over the counts that the data and the realizations reach."""
        kept = self.kept.curves if self.kept else None
        shown = [curves.counts for curves in (data, kept) if curves]
        if not shown:
            return None
        least, most = min(counts.min() for counts in shown), max(counts.max() for counts in shown)
        edges = 2 ** np.arange(math.frexp(least)[1] - 1, math.frexp(most)[1] + 1)
        return Histogram(
            edges=edges.tolist(),
            data=data.histograms(edges)[0].astype(np.int64).tolist() if data else None,
            tree=plotted(kept.histograms(edges).mean(axis=0)) if kept else None,
            lognormal=None,
        )

    def robustness(self) -> Robustness | None:
        if "robustness" not in self.context.options.extras or self.leaves is None or self.kept is None:
            return None
        trees, wanted = UniformTrees(self.leaves), self.context.options.realizations
        rng = generator("random_tree", self.context)
        runs = [realize(trees, self.n, self.k, wanted, tolerance, rng) for tolerance in ROBUSTNESS_TOLERANCES]
        means = [run.curves.at(self.ranks).mean(axis=0) for run in runs]
        curves = [
            ToleranceCurve(tolerance=run.tolerance, mean=plotted(mean), ratio=plotted(mean / means[-1]))
            for run, mean in zip(runs, means, strict=True)
        ]
        return Robustness(ranks=self.ranks.tolist(), curves=curves)
