"""The tree's side of a result, which needs only n and k."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Self, get_args

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.shape.result import DepthLaw, Histogram, ModelName, RankCurves, Robustness, ToleranceCurve
from unseen.results import Band, plotted
from unseen.rounding import whole_if_exact
from unseen.stats.ranks import RankedCounts, rank_grid
from unseen.stats.rivals import canonical_curve
from unseen.stats.tree.depth import depth_moments, leaves_for_each, mean_profile
from unseen.stats.tree.realizations import Realizations, Trees, UniformTrees, realize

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


class RandomTree:
    """The main model for n items in k categories. What does not exist is None, and a note says why."""

    def __init__(self, n: int, k: int, leaves: float, context: Context) -> None:
        self.n, self.k, self.context = n, k, context
        self.leaves = None if math.isinf(leaves) else round(leaves)
        self.q = self.unseen = None
        if self.leaves is None:
            context.note("no_tree", repeats=n - k)
        elif not context.withheld:
            self.q, self.unseen = whole_if_exact(self.leaves), whole_if_exact(self.leaves - k)

    @classmethod
    def for_each(cls, sizes: Sequence[tuple[int, int]], contexts: Sequence[Context]) -> list[Self]:
        """From each sample's n and k."""
        leaves = leaves_for_each(*np.array(sizes, dtype=float).T)
        return [cls(n, k, q, context) for (n, k), q, context in zip(sizes, leaves, contexts, strict=True)]

    @cached_property
    def kept(self) -> Realizations | None:
        if self.leaves is None:
            return None
        return simulate("random_tree", UniformTrees(self.leaves), self.n, self.k, self.context)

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

    def rank_curves(self, data: RankedCounts | None = None) -> RankCurves:
        ranks, band, drawn = rank_grid(self.k), None, []
        if self.kept:
            counts, tail = self.kept.curves.at(ranks), (1 - self.context.options.level) / 2
            # These positions leave one more realization outside with the stated chance, however few there are.
            lower, upper = np.quantile(counts, [tail, 1 - tail], axis=0, method="weibull")
            band, drawn = Band.rounded(counts.mean(axis=0), lower, upper), counts[:DRAWN_REALIZATIONS].round().tolist()
        return RankCurves(
            ranks=ranks.tolist(),
            data=data.at(ranks)[0].astype(np.int64).tolist() if data else None,
            tree=band,
            realizations=drawn,
            models={},
            canonical_lognormal=plotted(canonical_curve(self.n, self.k, ranks)) if self.k > 1 else None,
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
        if "robustness" not in self.context.options.extras or self.kept is None:
            return None
        trees, wanted, ranks = self.kept.trees, self.context.options.realizations, rank_grid(self.k)
        rng = generator("random_tree", self.context)
        runs = [realize(trees, self.n, self.k, wanted, tolerance, rng) for tolerance in ROBUSTNESS_TOLERANCES]
        means = [run.curves.at(ranks).mean(axis=0) for run in runs]
        curves = [
            ToleranceCurve(tolerance=run.tolerance, mean=plotted(mean), ratio=plotted(mean / means[-1]))
            for run, mean in zip(runs, means, strict=True)
        ]
        return Robustness(ranks=ranks.tolist(), curves=curves)
