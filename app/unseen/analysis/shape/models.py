"""The models that a sample is compared with, each with its parameters and its realizations."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from unseen.analysis.context import Context
from unseen.analysis.rounding import whole_if_exact
from unseen.analysis.shape.result import MODEL_LABELS, ModelName
from unseen.analysis.shape.simulate import generator, simulate
from unseen.stats.ranks import Curves
from unseen.stats.rivals import Lognormal, Rival, draw, fit_given_r, fit_lognormal, fit_negative_binomial
from unseen.stats.table import FrequencyTable, NoEstimate
from unseen.stats.tree.biased import BiasedTrees, biased_leaves_for
from unseen.stats.tree.depth import leaves_for
from unseen.stats.tree.growth import UniformTrees
from unseen.stats.tree.realizations import Trees
from unseen.stats.tree.splitting import Splitting

RIVALS: dict[ModelName, Callable[[FrequencyTable], Rival]] = {
    "lognormal": fit_lognormal,
    "log_series": lambda table: fit_given_r(table, 0),
    "geometric": lambda table: fit_given_r(table, 1),
    "negative_binomial": fit_negative_binomial,
}


@dataclass(frozen=True, eq=False)
class Candidate:
    parameters: dict[str, int | float]
    curves: Curves


def rivals(table: FrequencyTable, context: Context) -> Iterator[tuple[ModelName, Candidate]]:
    # A negative binomial at its limit is the log-series: with the same draws, chance cannot rank one above the other.
    drawn: dict[Rival, Curves] = {}
    for name, fit in RIVALS.items():
        try:
            rival = fit(table)
        except NoEstimate as reason:
            _note_absence(name, reason, context)
            continue
        if rival not in drawn:
            drawn[rival] = draw(rival, table.k, context.options.realizations, generator(name, context))
        yield name, Candidate(_parameters(name, rival, table.k), drawn[rival])


def variants(table: FrequencyTable, context: Context) -> Iterator[tuple[ModelName, Candidate]]:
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
            _note_absence(name, reason, context)
            continue
        if kept := simulate(name, trees, n, k, context):
            yield name, Candidate({"q": whole_if_exact(trees.q), "tolerance": kept.tolerance, **setting}, kept.curves)


def _note_absence(name: ModelName, reason: NoEstimate, context: Context) -> None:
    context.note("model_not_applicable", f"The {MODEL_LABELS[name]} is left out of the comparison. {reason}")


def _parameters(name: ModelName, rival: Rival, k: int) -> dict[str, int | float]:
    """As SciPy's distributions of the same names take them; alpha is Fisher's."""
    if isinstance(rival, Lognormal):
        return {"mu": rival.mu, "sigma": rival.sigma}
    if name == "log_series":
        return {"p": rival.odds / (1 + rival.odds), "alpha": k / math.log1p(rival.odds)}
    p = 1 / (1 + rival.odds)
    return {"p": p} if name == "geometric" else {"r": rival.r, "p": p}
