"""The `shape` part: which model's rank curves come nearest the sample's, and whether the tree's fit at all."""

from itertools import groupby

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.rounding import percent
from unseen.analysis.shape.models import Candidate, rivals, variants
from unseen.analysis.shape.result import ModelFit, ModelName, NullTest, RankRange, Shape
from unseen.analysis.shape.tree import RandomTree
from unseen.data import Sample
from unseen.results import Band, plotted
from unseen.stats.ranks import Curves, divergences
from unseen.stats.rivals import canonical_sigma, fit_lognormal
from unseen.stats.shapiro import shapiro_w
from unseen.stats.table import Floats, FrequencyTable, Integers, NoEstimate
from unseen.stats.tree.null_test import departure

# A model is close to the best if one of its realizations beats one of the best's at least this often,
CLOSE_CHANCE = 1 / 3
# or if its median KL is at most this many times the best's.
CLOSE_RATIO = 1.1
FEW_CATEGORIES = 10


def run(sample: Sample, context: Context) -> Shape:
    table = sample.table
    tree = RandomTree(table.n, table.k, context)
    shape = Shape(q=tree.q, unseen=tree.unseen, shapiro_w=_lognormality(table, context))
    if context.brief:
        return shape

    data, candidates = Curves.from_table(table), _candidates(table, tree, context)
    shape.models = {name: _score(table, candidate) for name, candidate in candidates.items()}
    if shape.models:
        shape.best, shape.close_to = verdict(shape.models)
        shape.close = bool(shape.close_to)
        shape.null_test = _null_test(data, tree, context)
    shape.depth, shape.canonical_sigma = tree.depth_law(), canonical_sigma(table.k)
    others = {name: candidate.curves for name, candidate in candidates.items()}
    others.pop("random_tree", None)
    shape.rank_curves, shape.histogram = tree.rank_curves(data, others), tree.histogram(data)
    if shape.histogram and "lognormal" in candidates:
        above = fit_lognormal(table).above(np.array(shape.histogram.edges) - 0.5)
        shape.histogram.lognormal = plotted(table.k * (above[:-1] - above[1:]))
    shape.robustness = tree.robustness()
    return shape


def verdict(models: dict[ModelName, ModelFit]) -> tuple[ModelName, list[ModelName]]:
    """The model with the lowest median KL, and those that are close to it, nearest first."""
    best, *others = sorted(models, key=lambda name: models[name].median_kl)

    def is_close(fit: ModelFit) -> bool:
        wins = np.less_equal.outer(fit.kl, models[best].kl).mean()
        return bool(wins >= CLOSE_CHANCE or fit.median_kl <= CLOSE_RATIO * models[best].median_kl)

    return best, [name for name in others if is_close(models[name])]


def _lognormality(table: FrequencyTable, context: Context) -> float | None:
    try:
        return shapiro_w(table)
    except NoEstimate as reason:
        context.note("no_shapiro_w", f"There is no Shapiro-Wilk W, the measure of likeness to a lognormal. {reason}")
        return None


def _candidates(table: FrequencyTable, tree: RandomTree, context: Context) -> dict[ModelName, Candidate]:
    if table.k in (1, table.n):
        cause = f"all the {context.items} are of one kind" if table.k == 1 else "every count is 1"
        context.note("no_shape", f"There is no shape to compare the models with, because {cause}.")
        return {}
    if table.k < FEW_CATEGORIES:
        context.note(
            "few_categories",
            f"With only {table.k} {context.categories}, the comparison of models says little about which is right.",
        )
    candidates: dict[ModelName, Candidate] = {}
    if tree.kept and tree.q:
        candidates["random_tree"] = Candidate({"q": tree.q, "tolerance": tree.kept.tolerance}, tree.kept.curves)
    candidates.update(rivals(table, context))
    if "variants" in context.options.extras:
        candidates.update(variants(table, context))
    return candidates


def _score(table: FrequencyTable, candidate: Candidate) -> ModelFit:
    kl = plotted(divergences(table, candidate.curves))
    return ModelFit(parameters=candidate.parameters, median_kl=float(np.median(kl)), kl=kl)


def _null_test(data: Curves, tree: RandomTree, context: Context) -> NullTest | None:
    if tree.counts is None or tree.band is None:
        return None
    level = context.options.level
    # Rounded, since 1 - 0.9 falls short of 0.1 in floating point.
    size = round(1 - level, 12)
    if 1 / (len(tree.counts) + 1) > size:
        context.note(
            "no_null_test",
            f"Testing the random tree at a level of {percent(level)} takes at least {int(np.ceil(1 / size)) - 1} "
            "realizations.",
        )
        return None
    counts = data.at(tree.ranks)[0]
    found = departure(counts, tree.counts)
    return NullTest(
        p_value=found.p_value,
        rejected=found.p_value <= size,
        distance=found.distance,
        typical_distance=found.typical_distance,
        outside=outside_band(tree.ranks, counts, tree.band),
    )


def outside_band(ranks: Integers, counts: Floats, band: Band) -> list[RankRange]:
    """The stretches of `ranks` at which the counts lie above or below the band, as it is drawn."""
    drawn = np.array(plotted(counts))
    sides = (drawn > band.upper).astype(int) - (drawn < band.lower)
    ranges = []
    for side, points in groupby(range(ranks.size), key=lambda point: sides[point]):
        if side:
            stretch = ranks[list(points)].tolist()
            ranges.append(RankRange(first=stretch[0], last=stretch[-1], side="above" if side > 0 else "below"))
    return ranges
