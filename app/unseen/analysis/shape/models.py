"""The models that a sample is compared with, and which of them come nearest."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.rounding import whole_if_exact
from unseen.analysis.shape.result import ModelFit, ModelName
from unseen.analysis.shape.tree import RandomTree, generator, simulate
from unseen.stats.ranks import RankedCounts, divergences, log_median
from unseen.stats.rivals import Lognormal, Rival, draw, fit_given_r, fit_lognormal, fit_negative_binomial
from unseen.stats.table import Floats, FrequencyTable, NoEstimate
from unseen.stats.tree.biased import BiasedTrees, biased_leaves_for
from unseen.stats.tree.depth import leaves_for
from unseen.stats.tree.growth import UniformTrees
from unseen.stats.tree.realizations import Realizations, Trees, realize
from unseen.stats.tree.splitting import Splitting

# Two models tie if their medians are within this many standard errors: another seed would reverse them 1 time in 20.
TIE_ERRORS = 1.645
# Within this many, the realizations in hand cannot say whether they tie, so more are drawn, up to a total.
DOUBT_ERRORS, MORE_IN_DOUBT, MOST_IN_DOUBT = 4.5, 6, 1000
# Those further trees are kept at this tolerance, which is far quicker and gives the same curves (the paper's figure 8).
LOOSE_TOLERANCE = 0.05

RIVALS: dict[ModelName, Callable[[FrequencyTable], Rival]] = {
    "lognormal": fit_lognormal,
    "log_series": lambda table: fit_given_r(table, 0),
    "geometric": lambda table: fit_given_r(table, 1),
    "negative_binomial": fit_negative_binomial,
}


@dataclass(frozen=True, eq=False)
class Contender:
    parameters: dict[str, int | float]
    curves: RankedCounts
    # Draws this many further realizations.
    more: Callable[[int, np.random.Generator], RankedCounts]


def contenders(table: FrequencyTable, tree: RandomTree, context: Context) -> dict[ModelName, Contender]:
    found: dict[ModelName, Contender] = {}
    if tree.kept and tree.leaves:
        found["random_tree"] = _of_trees(UniformTrees(tree.leaves), tree.kept, table)
    found.update(_rivals(table, context))
    if "variants" in context.options.extras:
        found.update(_variants(table, context))
    return found


def contest(
    table: FrequencyTable, models: dict[ModelName, Contender], fits: dict[ModelName, ModelFit], context: Context
) -> list[ModelName]:
    """The model of lowest median KL, then those that so many realizations cannot tell from the nearest.

    Whether two models tie should depend on the data and not on the seed, so a doubtful gap is measured on more draws.
    """
    best, *others = sorted(fits, key=lambda name: fits[name].median_kl)
    count = context.options.realizations
    kl = {name: np.array(fit.kl) for name, fit in fits.items()}
    others = [name for name in others if _errors_behind(kl[name], kl[best], count) <= DOUBT_ERRORS]
    # A negative binomial at its limit shares the log-series' curves, and so its further draws too.
    distinct = {models[name].curves: name for name in [*others[::-1], best]}
    if len(distinct) > 1 and (further := min(MORE_IN_DOUBT * count, MOST_IN_DOUBT - count)) > 0:
        drawn = {
            curves: divergences(table, models[name].more(further, generator(name, context, 1)))
            for curves, name in distinct.items()
        }
        kl = {name: np.append(kl[name], drawn[models[name].curves]) for name in [best, *others]}
    behind = {name: max(_errors_behind(kl[name], kl[rival], count) for rival in [best, *others]) for name in others}
    return [best, *(name for name in others if behind[name] <= TIE_ERRORS)]


def _errors_behind(kl: Floats, rival: Floats, realizations: int) -> float:
    """The gap between the two medians, in the standard errors that it has in a run of so many realizations."""
    (own, own_error), (other, other_error) = log_median(kl), log_median(rival)
    return (own - other) * math.sqrt(realizations) / max(math.hypot(own_error, other_error), 1e-9)


def _of_trees(trees: Trees, kept: Realizations, table: FrequencyTable, **settings: float) -> Contender:
    def more(count: int, rng: np.random.Generator) -> RankedCounts:
        try:
            return realize(trees, table.n, table.k, count, max(kept.tolerance, LOOSE_TOLERANCE), rng).curves
        except NoEstimate:
            # Trees that fit are so rare that those in hand must do.
            return kept.curves

    return Contender({"q": whole_if_exact(trees.q), "tolerance": kept.tolerance, **settings}, kept.curves, more)


def _rivals(table: FrequencyTable, context: Context) -> Iterator[tuple[ModelName, Contender]]:
    # A negative binomial at its limit is the log-series: with the same draws, chance cannot rank one above the other.
    drawn: dict[Rival, RankedCounts] = {}
    for name, fit in RIVALS.items():
        try:
            rival = fit(table)
        except NoEstimate as reason:
            context.note("model_not_applicable", model=name, reason=str(reason))
            continue
        if rival not in drawn:
            drawn[rival] = draw(rival, table.k, context.options.realizations, generator(name, context))
        yield name, Contender(_parameters(name, rival, table.k), drawn[rival], partial(draw, rival, table.k))


def _variants(table: FrequencyTable, context: Context) -> Iterator[tuple[ModelName, Contender]]:
    """The paper's three generalisations, each at its own q."""
    n, k, options = table.n, table.k, context.options

    def uniform(rule: Splitting) -> UniformTrees:
        # Each split adds ways - 1 leaves, and there must be k at least.
        step = rule.ways - 1
        return UniformTrees(1 + step * max(round((leaves_for(n, k, rule) - 1) / step), -((1 - k) // step)), rule)

    def biased(bias: float) -> BiasedTrees:
        return BiasedTrees(max(k, round(biased_leaves_for(n, k, bias))), bias)

    plans: dict[ModelName, tuple[dict[str, int | float], Callable[[], Trees]]] = {
        "beta_tree": ({"beta": options.split_beta}, lambda: uniform(Splitting(beta=options.split_beta))),
        "multiway_tree": ({"ways": options.split_ways}, lambda: uniform(Splitting(ways=options.split_ways))),
        "biased_tree": ({"bias": options.split_bias}, lambda: biased(options.split_bias)),
    }
    for name, (setting, solve) in plans.items():
        try:
            trees = solve()
        except NoEstimate as reason:
            context.note("model_not_applicable", model=name, reason=str(reason))
            continue
        if kept := simulate(name, trees, n, k, context):
            yield name, _of_trees(trees, kept, table, **setting)


def _parameters(name: ModelName, rival: Rival, k: int) -> dict[str, int | float]:
    """As SciPy's distributions of the same names take them; alpha is Fisher's."""
    if isinstance(rival, Lognormal):
        return {"mu": rival.mu, "sigma": rival.sigma}
    if name == "log_series":
        return {"p": rival.odds / (1 + rival.odds), "alpha": k / math.log1p(rival.odds)}
    p = 1 / (1 + rival.odds)
    return {"p": p} if name == "geometric" else {"r": rival.r, "p": p}
