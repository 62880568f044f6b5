"""The result of the `shape` part, and the tree's prediction from n and k alone."""

from typing import Literal

from pydantic import Field, computed_field

from unseen.results import Band, Interval, Model

ModelName = Literal[
    "random_tree",
    "lognormal",
    "log_series",
    "geometric",
    "negative_binomial",
    "beta_tree",
    "multiway_tree",
    "biased_tree",
    "poisson_lognormal",
    "power_law",
    "power_law_cutoff",
]

MODEL_LABELS: dict[ModelName, str] = {
    "random_tree": "random tree",
    "lognormal": "lognormal",
    "log_series": "log-series",
    "geometric": "geometric",
    "negative_binomial": "negative binomial",
    "beta_tree": "tree with unequal splits",
    "multiway_tree": "tree with j-way splits",
    "biased_tree": "tree that splits large categories more",
    "poisson_lognormal": "Poisson-lognormal",
    "power_law": "power law",
    "power_law_cutoff": "power law with a cut-off",
}


class ModelFit(Model):
    parameters: dict[str, int | float] = Field(
        description="Trees: q, the tolerance met, and a variant's beta, ways or bias. Lognormal: mu and sigma of "
        "ln(count). Log-series: p and alpha. Geometric: p. Negative binomial: r (0 at its log-series limit) and p."
    )
    median_kl: float = Field(description="The median of `kl`. Lower is nearer the data.")
    kl: list[float] = Field(description="KL(data || realization) by rank, in nats, for each realization.")


class LikelihoodFit(Model):
    model: ModelName
    parameters: dict[str, Interval] = Field(description="With profile limits. An open limit is null. q has none.")
    log_likelihood: float
    aic: float
    ruled_out: bool = False
    same_as: ModelName | None = Field(default=None, description="The simpler model that this fit only repeats.")
    p_value: float | None = Field(default=None, description="The tree's: the share of true trees that trail as far.")


class Likeliest(Model):
    """The model of lowest AIC: whether it fits at all, and its curves."""

    model: ModelName
    misplaced: float = Field(description="The share of categories that it puts in the wrong bin of counts.")
    p_value: float | None = Field(description="Of Pearson's test on those bins or, for the tree, of its null test.")
    fit: Literal["good", "inexact", "bad", "untested"] = Field(description="Bad: rejected, and 2% or more misplaced.")
    counts: list[float] = Field(description="The median of its realizations at the first of `rank_curves.ranks`.")
    histogram: list[float] = Field(description="Their mean in the bins of `histogram`.")
    kl: list[float] = Field(description="Their divergences, as in `models`.")


class RankRange(Model):
    first: int
    last: int
    side: Literal["above", "below"] = Field(description="Where the data lie, seen from the band.")


class NullTest(Model):
    """Could the random tree have produced these counts? Being the best of five does not say so."""

    p_value: float = Field(
        description="The share of curves, the data's and simulated trees', that are at least as far."
    )
    rejected: bool = Field(description="Whether `p_value` is at most 1 - level.")
    distance: float = Field(description="The data's distance from the curve that their q expects.")
    typical_distance: float = Field(description="The median of that distance for simulated trees.")
    outside: list[RankRange] = Field(description="Ranks at which the data leave the realizations' band.")


class DepthLaw(Model):
    """How many splits lie between the root and a leaf taken at random (equations 2-5)."""

    depths: list[int]
    probabilities: list[float]
    mean: float
    variance: float
    log_share_variance: float = Field(description="The variance of ln p, where p = 2^-depth.")


class RankCurves(Model):
    """Counts by rank, largest first. Every curve has one positive value for each of `ranks`."""

    ranks: list[int] = Field(description="From 1 to k, dense enough for a logarithmic or a linear axis.")
    data: list[int] | None = Field(description="Null in a prediction from n and k alone.")
    tree: Band | None = Field(description="The mean of the tree's realizations, and their band at each rank.")
    realizations: list[list[float]] = Field(description="Up to 100 of the tree's realizations.")
    models: dict[ModelName, list[float]] = Field(description="The mean curve of each other model.")
    canonical_lognormal: list[float] | None = Field(description="Equation 1's lognormal, scaled to n items.")


class Histogram(Model):
    """Categories in bins that double: bin i holds counts from edges[i] up to, but without, edges[i + 1]."""

    edges: list[int]
    data: list[int] | None = Field(description="Null in a prediction from n and k alone.")
    tree: list[float] | None = Field(description="The mean over the tree's realizations.")
    lognormal: list[float] | None = Field(description="Expected under the fitted lognormal, rounded to whole counts.")
    others: dict[ModelName, list[float]] = Field(default={}, description="The mean under each of the other models.")


class ToleranceCurve(Model):
    tolerance: float
    mean: list[float] = Field(description="The mean count at each rank.")
    ratio: list[float] = Field(description="`mean` over that of the strictest tolerance.")


class Robustness(Model):
    """The paper's figure 8: the tree's mean rank curve at tolerances of 5%, 2% and 1%."""

    ranks: list[int]
    curves: list[ToleranceCurve]


class TreeSize(Model):
    """What the random tree says from n and k."""

    q: int | float | None = Field(description="The tree's categories, empty ones included. Null where withheld.")
    unseen: int | float | None = Field(description="The tree's empty categories, q - k. Null where withheld.")
    depth: DepthLaw | None = None
    canonical_sigma: float | None = Field(default=None, description="Equation 1's deviation of ln(count), from k.")
    rank_curves: RankCurves | None = None
    histogram: Histogram | None = None
    robustness: Robustness | None = Field(default=None, description="With the extra `robustness`.")


class Shape(TreeSize):
    shapiro_w: float | None = Field(description="Shapiro-Wilk W of the log counts: 1 is lognormal.")
    best: ModelName | None = Field(default=None, description="The model with the lowest median KL.")
    close: bool = Field(default=False, description="Whether the realizations cannot tell another model from the best.")
    close_to: list[ModelName] = Field(default=[], description="Those models, nearest first.")
    models: dict[ModelName, ModelFit] = Field(default={}, description="A model that does not apply is left out.")
    null_test: NullTest | None = None
    fits: list[LikelihoodFit] = Field(default=[], description="The comparison by likelihood, lowest AIC first.")
    min_count: int = Field(default=1, description="`fits` and `null_test` use the counts from this one upwards.")
    likeliest: Likeliest | None = None

    @computed_field(description="The verdict: the models that are not ruled out, likeliest first.")  # type: ignore[prop-decorator]
    @property
    def plausible(self) -> list[ModelName]:
        return [fit.model for fit in self.fits if not fit.ruled_out]

    @computed_field(description="The paper's verdict: the nearest of `models` by KL, or those that tie for it.")  # type: ignore[prop-decorator]
    @property
    def nearest(self) -> list[ModelName]:
        return verdict(self.models, [self.best, *self.close_to] if self.best else [])


def verdict(models: dict[ModelName, ModelFit], close: list[ModelName]) -> list[ModelName]:
    """Of the models that tie, those worth naming."""
    tied = [name for name in models if name in close]
    if "negative_binomial" not in tied:
        return tied
    # At its limit the negative binomial is the log-series, and no rival to it.
    if models["negative_binomial"].parameters["r"] == 0 and "log_series" in tied:
        return [name for name in tied if name != "negative_binomial"]
    # In a tie with another family, it stands for its own special cases.
    families: list[ModelName] = [name for name in tied if name not in ("log_series", "geometric")]
    return families if len(families) > 1 else tied


class TreePrediction(TreeSize):
    """The random tree for n items in k categories, with no data."""

    n: int
    k: int
    notes: list[str] = Field(default=[], description="Why a value is missing.")
