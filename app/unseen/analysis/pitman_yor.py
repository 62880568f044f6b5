"""The `pitman_yor` part: the fit, its predictions beside Turing's and Good and Toulmin's, and species sampling."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from unseen.analysis.context import Context
from unseen.data import Sample
from unseen.limits import MAX_ADDITIONAL
from unseen.results import Band, Interval, Model, plotted
from unseen.stats import good_toulmin
from unseen.stats.gibbs.new_categories import LimitLaw, NewLaw, laws_for_each, variety
from unseen.stats.gibbs.pitman_yor import GibbsPrior, PitmanYorPrior, fit, fit_dirichlet, fit_gnedin, fit_negative_sigma
from unseen.stats.good_toulmin import turing
from unseen.stats.table import Flags, Floats, FrequencyTable

PriorName = Literal["pitman_yor", "dirichlet", "negative_sigma", "gnedin"]
STEPS_PER_SAMPLE = 20
FAR_STEPS = 24
# Good-Toulmin is drawn up to twice the sample, and until it is this many times the largest plausible value.
OFF_SCALE = 2
BARS = 120
# A drawn law leaves out no more than this at either end.
TAIL = 1e-6
LISTED_COUNTS = 10


class PitmanYorPrediction(Model):
    additional: int
    new_categories: Interval = Field(
        description="The mean and a credible interval, which takes the model and its fitted parameters as true."
    )
    standard_deviation: float
    exact: bool = Field(description="Whether the interval is from the exact law, or matches its first three moments.")
    discovery_probability: float = Field(description="The chance that the item after these is new.")
    good_toulmin: float | None = Field(description="Good-Toulmin's new categories; null where inadmissible.")
    good_toulmin_admissible: bool = Field(
        description="False past the size of the sample, and where the sum is negative or more than `additional`."
    )
    good_toulmin_sum: float | None = Field(description="Its alternating sum, admissible or not; null on overflow.")
    good_toulmin_discovery_probability: float | None = Field(description="Null where inadmissible.")


class GoodToulminCurve(Model):
    """It runs on past where it is admissible, to show it diverge: each list is null once it is far off the scale."""

    additional: list[int]
    new_categories: list[float | None]
    discovery_probability: list[float | None]
    new_admissible_until: int = Field(description="The last of `additional` before its new categories fail.")
    probability_admissible_until: int = Field(description="Likewise for its chance of a new category.")


class DiscoveryCurves(Model):
    additional: list[int] = Field(description="From zero to the largest size asked for: even steps, then a log grid.")
    new_categories: Band
    discovery_probability: list[float]
    good_toulmin: GoodToulminCurve


class LargestSample(Model):
    """The largest further sample after which the chance of a new category is still at least the threshold."""

    threshold: float
    additional: int | None = Field(description="Null if the chance is below it already, or never falls to it.")
    status: Literal["found", "already_below", "out_of_reach"]
    new_categories: Interval | None = Field(description="What that sample would find.")


class NewDistribution(Model):
    """The law of the number of new categories. Bar i covers `width` whole numbers, centred on `new_categories[i]`."""

    additional: int
    exact: bool
    width: int
    new_categories: list[float]
    probability: list[float] = Field(description="Of the whole bar.")
    limit_probability: list[float] | None = Field(
        description="Of the same bars under the large-sample limit, which is poor until `additional` is far above n."
    )


class LargeSampleLimit(Model):
    """New categories in m more items, divided by `scale`, tend to a variable with this law."""

    scale: Literal["m^sigma", "ln m"]
    value: Interval = Field(description="Its mean and limits. With sigma = 0 it is the constant theta.")
    grid: list[float] = Field(description="Empty where the limit is a constant.")
    density: list[float]


class SeenTimes(Model):
    times: int = Field(description="Zero stands for a category not seen at all.")
    old: float = Field(description="Categories of the sample expected to have been seen this often by then.")
    new: float = Field(description="Likewise for categories that the further items bring.")
    probability: float = Field(description="The chance that the next item is of a category seen this often.")
    turing: float | None = Field(description="Turing's estimate of that chance; only with no further items.")


class RareVariety(Model):
    """Categories expected to have been seen at most `rare_threshold` times, after further items."""

    additional: int
    old: float
    new: float
    total: float
    probability: float = Field(description="The chance that the next item is of one of them.")
    by_count: list[SeenTimes] = Field(description="For counts 0 to 10, and some up to the threshold if that is more.")


class PriorFit(Model):
    name: PriorName
    parameters: dict[str, float]
    log_likelihood: float
    behind_best: float = Field(description="Log-likelihood units below the best of the four.")
    delta_aic: float = Field(description="Akaike's criterion, less the lowest. It charges for each parameter.")
    discovery_probability: float = Field(description="The chance that the next item is new.")
    total_categories: Interval | None = Field(
        description="Seen and unseen together. Null where infinite; `upper` is null where the data set no bound."
    )


class SpeciesSampling(Model):
    distributions: list[NewDistribution] = Field(description="One for each further size.")
    limit: LargeSampleLimit
    rare_threshold: int
    rare_variety: list[RareVariety] = Field(description="Now (`additional` is 0), then for each further size.")
    priors: list[PriorFit]
    best_prior: PriorName = Field(description="By Akaike's criterion.")


class PitmanYor(Model):
    sigma: float = Field(description="The discount. Zero is the Dirichlet process; near one, most categories are rare.")
    theta: float = Field(description="The concentration.")
    log_likelihood: float = Field(description="The log probability of the partition.")
    discovery_probability: float | None = Field(
        default=None, description="The chance that the next item is new. Null where completeness is withheld."
    )
    turing: float | None = Field(default=None, description="Turing's estimate of that chance: singletons / n.")
    predictions: list[PitmanYorPrediction] = Field(default=[], description="Empty where completeness is withheld.")
    curves: DiscoveryCurves | None = Field(default=None, description="Left out for each of many samples.")
    largest_sample: LargestSample | None = Field(
        default=None, description="With `discovery_threshold`, or the extra `species_sampling`."
    )
    species_sampling: SpeciesSampling | None = Field(
        default=None, description="With the extra `species_sampling`; left out for each of many samples."
    )


def run_batch(samples: Sequence[Sample], contexts: Sequence[Context]) -> list[PitmanYor | None]:
    priors = {}
    for place, (sample, context) in enumerate(zip(samples, contexts, strict=True)):
        if context.withheld:
            context.note("predictions_withheld")
            continue
        with context.noting():
            priors[place] = fit(sample.table)
    sizes = [_sizes(prior.table.n, contexts[place]) for place, prior in priors.items()]
    laws = zip(priors, laws_for_each(list(priors.values()), sizes), strict=True)
    found = {place: _describe(priors[place], own, contexts[place]) for place, own in laws}
    return [found.get(place) for place in range(len(samples))]


def _describe(prior: PitmanYorPrior, laws: list[NewLaw], context: Context) -> PitmanYor:
    table, options, count = prior.table, context.options, len(context.additional(prior.table.n))
    asked, along_curve = laws[:count], laws[count:]
    result = PitmanYor(sigma=prior.sigma, theta=prior.theta, log_likelihood=prior.log_likelihood)
    result.discovery_probability, result.turing = prior.next_is_new, turing(table)
    result.predictions = _predictions(prior, asked, options.level)
    if along_curve:
        result.curves = _discovery_curves(prior, along_curve, options.level)
    if in_full := "species_sampling" in options.extras and not context.brief:
        result.species_sampling = _species_sampling(prior, asked, context)
    if in_full or options.discovery_threshold:
        result.largest_sample = _largest_sample(prior, context)
    if not (context.brief or all(prediction.good_toulmin_admissible for prediction in result.predictions)):
        context.note("good_toulmin_inadmissible")
    return result


def _predictions(prior: PitmanYorPrior, asked: list[NewLaw], level: float) -> list[PitmanYorPrediction]:
    table, sizes = prior.table, np.array([law.additional for law in asked], dtype=float)
    chances = prior.discovery_probability(sizes)
    (sums, plain_chances), (admissible, chance_admissible) = _good_toulmin(table, sizes)
    return [
        PitmanYorPrediction(
            additional=law.additional,
            new_categories=Interval.of(law.mean, *law.interval(level)),
            standard_deviation=law.deviation,
            exact=law.exact,
            discovery_probability=chances[i],
            good_toulmin=sums[i] if admissible[i] else None,
            good_toulmin_admissible=bool(admissible[i]),
            good_toulmin_sum=sums[i] if math.isfinite(sums[i]) else None,
            good_toulmin_discovery_probability=plain_chances[i] if chance_admissible[i] else None,
        )
        for i, law in enumerate(asked)
    ]


def _largest_sample(prior: PitmanYorPrior, context: Context) -> LargestSample:
    """Without a threshold, ask how long the chance of a new category takes to fall by about half."""
    threshold = context.options.discovery_threshold or float(f"{prior.next_is_new / 2:.1g}")
    size = bisect_right(range(MAX_ADDITIONAL + 1), -threshold, key=lambda m: -float(prior.discovery_probability(m))) - 1
    if size in (-1, MAX_ADDITIONAL):
        status: Literal["already_below", "out_of_reach"] = "out_of_reach" if size > 0 else "already_below"
        return LargestSample(threshold=threshold, additional=None, status=status, new_categories=None)
    law = laws_for_each([prior], [[size]])[0][0]
    new = Interval.of(law.mean, *law.interval(context.options.level))
    return LargestSample(threshold=threshold, additional=size, status="found", new_categories=new)


def _sizes(n: int, context: Context) -> list[int]:
    """Those asked for, then the curve's: even steps to twice the sample, where Good-Toulmin fails, and a log grid."""
    asked = context.additional(n)
    if context.brief:
        return asked
    near = [step * n // STEPS_PER_SAMPLE for step in range(2 * STEPS_PER_SAMPLE + 1)]
    far = np.geomspace(2.0 * n, float(max(*asked, 2 * n)), FAR_STEPS)[1:-1]
    return asked + sorted({*near, *asked, *(round(size) for size in far.tolist())})


def _good_toulmin(table: FrequencyTable, sizes: Floats) -> tuple[Floats, Flags]:
    """A row of new categories and one of the chance of a new one, and where each is admissible."""
    sums = good_toulmin.sums(table, sizes)
    return sums, good_toulmin.admissible(table, sizes, sums, most=[sizes, np.ones_like(sizes)])


def _discovery_curves(prior: PitmanYorPrior, along: list[NewLaw], level: float) -> DiscoveryCurves:
    table, sizes = prior.table, [law.additional for law in along]
    lower, upper = zip(*(law.interval(level) for law in along), strict=True)
    near = [size for size in sizes if size <= 2 * table.n]
    (new, chances), admissible = _good_toulmin(table, np.array(near, dtype=float))
    new_until, chance_until = np.logical_and.accumulate(admissible, axis=1).sum(axis=1) - 1
    return DiscoveryCurves(
        additional=sizes,
        new_categories=Band.rounded([law.mean for law in along], lower, upper),
        discovery_probability=plotted(prior.discovery_probability(sizes)),
        good_toulmin=GoodToulminCurve(
            additional=near,
            new_categories=_while_on_scale(new, max(upper[len(near) - 1], table.seen(1))),
            discovery_probability=_while_on_scale(chances, max(prior.next_is_new, turing(table))),
            new_admissible_until=near[new_until],
            probability_admissible_until=near[chance_until],
        ),
    )


def _while_on_scale(values: Floats, scale: float) -> list[float | None]:
    shown = np.logical_and.accumulate(np.abs(values) <= OFF_SCALE * scale)
    return [*plotted(values[shown]), *[None] * int((~shown).sum())]


def _species_sampling(prior: PitmanYorPrior, asked: list[NewLaw], context: Context) -> SpeciesSampling:
    threshold, large = context.options.rare_threshold, LimitLaw(prior)
    priors = _compare_priors(prior, context)
    return SpeciesSampling(
        distributions=[_distribution(law, large) for law in asked],
        limit=_limit(large, context.options.level),
        rare_threshold=threshold,
        rare_variety=[_rare_variety(prior, m, threshold) for m in [0, *(law.additional for law in asked)]],
        priors=priors,
        best_prior=min(priors, key=lambda fitted: fitted.delta_aic).name,
    )


def _distribution(law: NewLaw, large: LimitLaw) -> NewDistribution:
    lower, upper = law.interval(1 - 2 * TAIL)
    first, outcomes = math.floor(lower), math.ceil(upper) - math.floor(lower) + 1
    # Past 2^53 floats skip whole numbers, and a bar cannot be narrower than that gap.
    width = max(math.ceil(outcomes / BARS), math.ceil(math.ulp(upper)))
    below = float(first - 1) + float(width) * np.arange(math.ceil(outcomes / width) + 1)
    limiting = None
    if large.values.size > 1 and law.additional > 0:
        limiting = plotted(np.diff(large.cdf((below + 0.5) / large.scale(law.additional))).round(12))
    return NewDistribution(
        additional=law.additional,
        exact=law.exact,
        width=width,
        new_categories=(below[:-1] + (width + 1) / 2).tolist(),
        probability=plotted(np.diff(law.cdf(below))),
        limit_probability=limiting,
    )


def _limit(large: LimitLaw, level: float) -> LargeSampleLimit:
    least, lower, upper, most = large.quantile([TAIL, (1 - level) / 2, (1 + level) / 2, 1 - TAIL])
    edges = np.linspace(least, most, BARS + 1 if most > least else 1)
    return LargeSampleLimit(
        scale="m^sigma" if large.sigma else "ln m",
        value=Interval(estimate=large.mean, lower=min(lower, large.mean), upper=max(upper, large.mean)),
        grid=((edges[1:] + edges[:-1]) / 2).tolist(),
        density=plotted(np.diff(large.cdf(edges)) / np.diff(edges)),
    )


def _rare_variety(prior: PitmanYorPrior, m: int, threshold: int) -> RareVariety:
    most = max(threshold, LISTED_COUNTS)
    expected = variety(prior, m, most)
    listed = sorted({*range(LISTED_COUNTS), *(round(times) for times in np.geomspace(LISTED_COUNTS, most, 10))})
    by_count = [
        SeenTimes(times=j, old=old, new=new, probability=chance, turing=None if m else turing(prior.table, j))
        for j, (old, new, chance) in zip(listed, expected.T[listed], strict=True)
    ]
    old, new, chance = expected[:, 1 : threshold + 1].sum(axis=1)
    return RareVariety(additional=m, old=old, new=new, total=old + new, probability=min(chance, 1), by_count=by_count)


def _compare_priors(pitman_yor: PitmanYorPrior, context: Context) -> list[PriorFit]:
    table, level = pitman_yor.table, context.options.level
    dirichlet, finite, gnedin = fit_dirichlet(table), fit_negative_sigma(table, level), fit_gnedin(table)
    shares = np.array([1, 1 - level, 1 + level]) / 2
    totals = {"gnedin": Interval.of(*gnedin.total_quantiles(shares, np.random.default_rng(context.options.seed)))}
    if finite.total is None:
        context.note("no_finite_total", least=finite.lower)
    else:
        totals["negative_sigma"] = Interval.of(finite.total, finite.lower, finite.upper)
    fits: dict[PriorName, tuple[GibbsPrior, dict[str, float]]] = {
        "pitman_yor": (pitman_yor, {"sigma": pitman_yor.sigma, "theta": pitman_yor.theta}),
        "dirichlet": (dirichlet, {"theta": dirichlet.theta}),
        "negative_sigma": (finite.prior, {"sigma": finite.prior.sigma, "theta": finite.prior.theta}),
        "gnedin": (gnedin, {"gamma": gnedin.gamma}),
    }
    best = max(prior.support for prior, _ in fits.values())
    aic = {name: 2 * (len(parameters) - prior.support) for name, (prior, parameters) in fits.items()}
    return [
        PriorFit(
            name=name,
            parameters=parameters,
            log_likelihood=prior.log_likelihood,
            behind_best=best - prior.support,
            delta_aic=aic[name] - min(aic.values()),
            discovery_probability=prior.next_is_new,
            total_categories=totals.get(name),
        )
        for name, (prior, parameters) in fits.items()
    ]
