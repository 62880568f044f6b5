"""The `pitman_yor` part: the fit, and its predictions beside those of Turing and of Good and Toulmin."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.pitman_yor.result import (
    DiscoveryCurves,
    GoodToulminCurve,
    LargestSample,
    PitmanYor,
    PitmanYorPrediction,
)
from unseen.analysis.pitman_yor.species_sampling import species_sampling
from unseen.data import Sample
from unseen.limits import MAX_ADDITIONAL
from unseen.results import Band, Interval, plotted
from unseen.stats import good_toulmin
from unseen.stats.gibbs.new_categories import NewLaw, laws_for_each
from unseen.stats.gibbs.pitman_yor import PitmanYorPrior, fit
from unseen.stats.table import Flags, Floats, FrequencyTable

STEPS_PER_SAMPLE = 20
FAR_STEPS = 24
# Good-Toulmin is drawn up to twice the sample, and until it is this many times the largest plausible value.
OFF_SCALE = 2


def run_batch(samples: Sequence[Sample], contexts: Sequence[Context]) -> list[PitmanYor | None]:
    priors = {}
    for place, (sample, context) in enumerate(zip(samples, contexts, strict=True)):
        if context.withheld:
            context.note("predictions_withheld")
            continue
        with context.noting():
            priors[place] = fit(sample.table)
    sizes = [_sizes(prior.table.n, contexts[place]) for place, prior in priors.items()]
    laws = dict(zip(priors, laws_for_each(list(priors.values()), sizes), strict=True))
    return [
        _describe(priors[place], laws[place], context) if place in priors else None
        for place, context in enumerate(contexts)
    ]


def _sizes(n: int, context: Context) -> list[int]:
    """The further sizes that were asked for, then those of the curve."""
    asked = context.additional(n)
    return asked if context.brief else asked + _curve_sizes(n, asked)


def _describe(prior: PitmanYorPrior, laws: list[NewLaw], context: Context) -> PitmanYor:
    table, options = prior.table, context.options
    result = PitmanYor(sigma=prior.sigma, theta=prior.theta, log_likelihood=prior.log_likelihood)
    count = len(context.additional(table.n))
    asked, along_curve = laws[:count], laws[count:]
    result.discovery_probability, result.turing = prior.next_is_new, good_toulmin.turing(table)
    result.predictions = _predictions(prior, asked, options.level)
    if along_curve:
        result.curves = _discovery_curves(prior, along_curve, options.level)
    if in_full := "species_sampling" in options.extras and not context.brief:
        result.species_sampling = species_sampling(prior, asked, context)
    if in_full or options.discovery_threshold:
        result.largest_sample = _largest_sample(prior, context)
    if not (context.brief or all(prediction.good_toulmin_admissible for prediction in result.predictions)):
        context.note("good_toulmin_inadmissible")
    return result


def _predictions(prior: PitmanYorPrior, asked: list[NewLaw], level: float) -> list[PitmanYorPrediction]:
    table, sizes = prior.table, np.array([law.additional for law in asked], dtype=float)
    chances = prior.discovery_probability(sizes)
    sums, plain_chances = good_toulmin.sums(table, sizes)
    admissible = good_toulmin.admissible(table, sizes, sums, most=sizes)
    chance_admissible = good_toulmin.admissible(table, sizes, plain_chances, most=1)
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
    size = prior.largest_sample(threshold, MAX_ADDITIONAL)
    if size is None or size == MAX_ADDITIONAL:
        status: Literal["already_below", "out_of_reach"] = "out_of_reach" if size else "already_below"
        return LargestSample(threshold=threshold, additional=None, status=status, new_categories=None)
    law = laws_for_each([prior], [[size]])[0][0]
    new = Interval.of(law.mean, *law.interval(context.options.level))
    return LargestSample(threshold=threshold, additional=size, status="found", new_categories=new)


def _curve_sizes(n: int, asked: list[int]) -> list[int]:
    """Even steps to twice the sample, where Good-Toulmin fails, and a log grid from there."""
    near = [step * n // STEPS_PER_SAMPLE for step in range(2 * STEPS_PER_SAMPLE + 1)]
    far = np.geomspace(2.0 * n, float(max(*asked, 2 * n)), FAR_STEPS)[1:-1]
    return sorted({*near, *asked, *(round(size) for size in far.tolist())})


def _discovery_curves(prior: PitmanYorPrior, along: list[NewLaw], level: float) -> DiscoveryCurves:
    table, sizes = prior.table, [law.additional for law in along]
    lower, upper = zip(*(law.interval(level) for law in along), strict=True)
    near = [size for size in sizes if size <= 2 * table.n]
    return DiscoveryCurves(
        additional=sizes,
        new_categories=Band.rounded([law.mean for law in along], lower, upper),
        discovery_probability=plotted(prior.discovery_probability(sizes)),
        good_toulmin=_good_toulmin(table, near, max(upper[len(near) - 1], table.seen(1)), prior.next_is_new),
    )


def _good_toulmin(table: FrequencyTable, sizes: list[int], most_new: float, chance: float) -> GoodToulminCurve:
    def until(admissible: Flags) -> int:
        return sizes[int(np.logical_and.accumulate(admissible).sum()) - 1]

    new, chances = good_toulmin.sums(table, sizes)
    return GoodToulminCurve(
        additional=sizes,
        new_categories=_while_on_scale(new, most_new),
        discovery_probability=_while_on_scale(chances, max(chance, good_toulmin.turing(table))),
        new_admissible_until=until(good_toulmin.admissible(table, sizes, new, most=sizes)),
        probability_admissible_until=until(good_toulmin.admissible(table, sizes, chances, most=1)),
    )


def _while_on_scale(values: Floats, scale: float) -> list[float | None]:
    shown = np.logical_and.accumulate(np.abs(values) <= OFF_SCALE * scale)
    return [*plotted(values[shown]), *[None] * int((~shown).sum())]
