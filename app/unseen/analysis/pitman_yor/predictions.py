"""What further samples of given sizes would find, and how large one is worth drawing."""

import math

from unseen.analysis.context import Context
from unseen.analysis.pitman_yor.result import LargestSample, PitmanYorPrediction
from unseen.analysis.rounding import about, percent
from unseen.limits import MAX_ADDITIONAL
from unseen.results import Interval
from unseen.stats import good_toulmin
from unseen.stats.gibbs.new_categories import Law, laws
from unseen.stats.gibbs.pitman_yor import PitmanYorPrior


def predictions(prior: PitmanYorPrior, asked: list[Law], level: float) -> list[PitmanYorPrediction]:
    table, sizes = prior.table, [law.additional for law in asked]
    chances = prior.discovery_probability(sizes)
    sums, admissible = good_toulmin.expected_new(table, sizes), good_toulmin.admissible(table, sizes)
    plain_chances = good_toulmin.discovery_probability(table, sizes)
    chance_admissible = good_toulmin.probability_admissible(table, sizes)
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


def largest_sample(prior: PitmanYorPrior, context: Context) -> LargestSample:
    """Without a threshold, ask how long the chance of a new category takes to fall by about half."""
    threshold = context.options.discovery_threshold or float(f"{prior.next_is_new / 2:.1g}")
    size = prior.largest_sample(threshold, MAX_ADDITIONAL)
    start = "By Pitman-Yor, the chance of finding something new"
    if size is None:
        context.note("already_below_threshold", f"{start} is below {percent(threshold)} already.")
        return LargestSample(threshold=threshold, additional=None, status="already_below", new_categories=None)
    if size == MAX_ADDITIONAL:
        context.note(
            "threshold_out_of_reach",
            f"{start} is still above {percent(threshold)} after {about(MAX_ADDITIONAL)} more {context.items}.",
        )
        return LargestSample(threshold=threshold, additional=None, status="out_of_reach", new_categories=None)
    (law,) = laws(prior, [size])
    new = Interval.of(law.mean, *law.interval(context.options.level))
    return LargestSample(threshold=threshold, additional=size, status="found", new_categories=new)
