"""Richness, coverage and Hill numbers of each sample. Samples are worked on in batches."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.diversity.result import Curves, Diversity, DiversityPrediction, HillNumbers, Indices, Richness
from unseen.data import Sample
from unseen.results import Band, Interval, significant
from unseen.stats.diversity.richness import fisher_alpha, richness
from unseen.stats.diversity.standardise import asymptotic_q1, asymptotic_q2, at_sizes, new_categories, rising
from unseen.stats.diversity.survey import Survey, check_usable
from unseen.stats.intervals import Estimates
from unseen.stats.table import Floats

CURVE_REACH = 3
CURVE_STEPS = 24
# As multiples of the sample.
BRIEF_CURVE = np.array([0, 1 / 16, 1 / 4, 1, CURVE_REACH])
# With fewer doubletons than this, the denominator of Chao's estimator is mostly luck.
STEADY_DOUBLETONS = 5


def run_batch(samples: Sequence[Sample], contexts: Sequence[Context]) -> list[Diversity | None]:
    """The contexts share their options."""
    results: list[Diversity | None] = [None] * len(samples)
    alike = defaultdict(list)
    for place, (sample, context) in enumerate(zip(samples, contexts, strict=True)):
        with context.noting():
            check_usable(sample.table, sample.units)
            alike[context.brief, sample.units is None].append(place)
    for places in alike.values():
        for chosen, survey in Survey.batches([samples[p].table for p in places], [samples[p].units for p in places]):
            own = [places[index] for index in chosen]
            analysed = _analysed(survey, [samples[p] for p in own], [contexts[p] for p in own])
            for place, result in zip(own, analysed, strict=True):
                results[place] = result
    return results


def curves(survey: Survey, level: float, withheld: Sequence[bool], *, brief: bool = False) -> list[Curves]:
    """Of each sample of a batch."""
    sizes = (survey.effort * BRIEF_CURVE if brief else curve_sizes(survey.effort, CURVE_REACH)).round().clip(1)
    profile = at_sizes(survey, sizes, level)
    bands = significant([rising(limits, sizes) for limits in profile[1:]])
    results = []
    for row, hidden in enumerate(withheld):
        shown = (np.diff(sizes[row], prepend=0) > 0) & (sizes[row] <= (survey.effort[row] if hidden else np.inf))
        coverage, q0, q1, q2 = map(Band.of, bands[:, :, row, shown])
        whole = sizes[row, shown].astype(np.int64).tolist()
        results.append(Curves(sizes=whole, coverage=None if hidden else coverage, q0=q0, q1=q1, q2=q2))
    return results


def curve_sizes(effort: Floats, reach: float = 1) -> Floats:
    """Steps that are short where a curve bends, whether it is drawn against size or against coverage."""
    steps = np.arange(CURVE_STEPS + 1) / CURVE_STEPS
    inside = np.sort(np.concatenate([effort ** steps[:-1], effort * steps[1:] ** 2], axis=-1)).round().clip(1)
    return np.concatenate([inside, effort * (1 + (reach - 1) * steps[2::2])], axis=-1) if reach > 1 else inside


def intervals(limits: Estimates) -> list[list[Interval]]:
    """By sample, and then by size."""
    return [
        [Interval(estimate=estimate, lower=lower, upper=upper) for estimate, lower, upper in row]
        for row in np.stack(limits, axis=-1).tolist()
    ]


def _analysed(survey: Survey, samples: Sequence[Sample], contexts: Sequence[Context]) -> Iterator[Diversity]:
    first = contexts[0]
    if survey.incidence and samples[0].by_unit is not None:
        survey.allow_for(samples[0].by_unit)
    level = first.options.level
    additional = [
        first.options.additional if first.brief else first.additional(sample.units or sample.table.n)
        for sample in samples
    ]
    more = np.array([[0, *sizes] for sizes in additional], dtype=np.float64)
    further = at_sizes(survey, survey.effort + more, level)
    coverage, q0, q1, q2 = map(intervals, further[1:])
    new = intervals(new_categories(survey, more[:, 1:], level)) if additional[0] else []
    totals = {name: np.concatenate(total, axis=-1).tolist() for name, total in richness(survey, level).items()}
    whole_q1 = intervals(asymptotic_q1(survey, level))
    whole_q2, alpha = (
        np.concatenate(asymptotic_q2(survey, level), axis=-1).tolist(),
        fisher_alpha(survey)[:, 0].tolist(),
    )
    drawn = curves(survey, level, [context.withheld for context in contexts], brief=first.brief)

    for row, (sample, context) in enumerate(zip(samples, contexts, strict=True)):
        table, shown = sample.table, not context.withheld
        _note_doubts(sample, context)
        bounds = {name: _richness(*values[row]) if shown else None for name, values in totals.items()}
        main, repeats = next(iter(bounds.values())), table.k < table.n
        hills = [HillNumbers(q0=a, q1=b, q2=c) for a, b, c in zip(q0[row], q1[row], q2[row], strict=True)]
        whole = HillNumbers(
            q0=Interval.of(main.estimate, main.lower, main.upper) if main else None,
            q1=whole_q1[row][0],
            q2=Interval.of(*whole_q2[row]) if repeats else None,
        )
        predictions = [
            DiversityPrediction(
                size=further.sizes[row, i],
                coverage=coverage[row][i],
                hill=hills[i],
                additional=size,
                new_categories=gain,
            )
            for i, (size, gain) in enumerate(zip(additional[row], new[row] if new else [], strict=True), 1)
        ]
        yield Diversity(
            size=sample.units or table.n,
            incidence=survey.incidence,
            richness=bounds,
            fisher_alpha=alpha[row] if repeats and not survey.incidence else None,
            coverage=coverage[row][0] if shown else None,
            goods_coverage=1 - table.seen(1) / table.n if shown else None,
            saturation=(table.n - table.k) / table.n,
            observed=_indices(hills[0]),
            asymptotic=_indices(whole),
            curves=drawn[row],
            predictions=predictions if shown else [],
        )


def _richness(estimate: float, standard_error: float, lower: float, upper: float) -> Richness:
    return Richness(estimate=estimate, standard_error=standard_error, lower=lower, upper=upper)


def _indices(hill: HillNumbers) -> Indices:
    entropy = Interval(**{name: math.log(value) for name, value in hill.q1})
    simpson = None
    if hill.q2 and hill.q2.lower and hill.q2.upper:
        simpson = Interval(estimate=1 / hill.q2.estimate, lower=1 / hill.q2.upper, upper=1 / hill.q2.lower)
    return Indices(hill=hill, shannon_entropy=entropy, simpson=simpson)


def _note_doubts(sample: Sample, context: Context) -> None:
    table, incidence = sample.table, sample.units is not None
    f1, f2 = table.seen(1), table.seen(2)
    if table.k == table.n:
        context.note("no_repeats")
    if context.withheld:
        return
    if f1 == 0:
        context.note("no_singletons", seen=table.k, incidence=incidence)
    elif f2 < STEADY_DOUBLETONS:
        context.note("unsteady_total", once=f1, twice=f2, incidence=incidence)
