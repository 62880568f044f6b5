"""The `diversity` part: richness, coverage and Hill numbers. For incidence data, read "sampling units" for sizes."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import Field

from unseen.analysis.context import Context
from unseen.data import Sample
from unseen.results import Band, Interval, Model, significant
from unseen.stats.diversity.richness import Total, fisher_alpha, richness
from unseen.stats.diversity.standardise import asymptotic_q1, asymptotic_q2, at_sizes, new_categories, rising
from unseen.stats.diversity.survey import Survey, check_usable
from unseen.stats.intervals import Estimates
from unseen.stats.table import Floats

ORDERS = ("q0", "q1", "q2")
CURVE_REACH = 3
CURVE_STEPS = 24
# As multiples of the sample.
BRIEF_CURVE = np.array([0, 1 / 16, 1 / 4, 1, CURVE_REACH])
# With fewer doubletons than this, the denominator of Chao's estimator is mostly luck.
STEADY_DOUBLETONS = 5
# Each estimator's label and formula. f1, f2, ... categories were seen once, twice, ...; T is the sampling units.
ESTIMATORS = {
    "chao1": ("Chao1 (iNEXT's form)", "k + (n−1)/n · f1²/(2 f2)"),
    "chao1_classic": ("Chao1, classic", "k + f1²/(2 f2)"),
    "chao1_bias_corrected": ("Chao1, bias-corrected (vegan, scikit-bio)", "k + f1(f1−1)/(2(f2+1))"),
    "chao1_bias_corrected_spader": ("Chao1, bias-corrected (SpadeR)", "k + (n−1)/n · f1(f1−1)/(2(f2+1))"),
    "ichao1": ("iChao1", "Chao1 + f3/(4 f4) · max(f1 − f2 f3/(2 f4), 0)"),
    "ace": ("ACE", "from the coverage and unevenness of counts up to 10"),
    "ace1": ("ACE-1", "ACE for very uneven counts"),
    "chao2": ("Chao2 (iNEXT's form)", "k + (T−1)/T · f1²/(2 f2)"),
    "chao2_classic": ("Chao2, classic", "k + f1²/(2 f2)"),
    "chao2_bias_corrected": ("Chao2, bias-corrected", "k + f1(f1−1)/(2(f2+1))"),
    "chao2_bias_corrected_spader": ("Chao2, bias-corrected (SpadeR)", "k + (T−1)/T · f1(f1−1)/(2(f2+1))"),
    "ichao2": ("iChao2", "Chao2 with a term from f3 and f4"),
    "ice": ("ICE", "from the coverage and unevenness of incidences up to 10"),
    "ice1": ("ICE-1", "ICE for very uneven incidences"),
    "jackknife1": ("Jackknife 1", "about k + f1"),
    "jackknife2": ("Jackknife 2", "about k + 2 f1 − f2"),
}


class Richness(Interval):
    """Categories in all, seen or not: a lower bound. The interval is log-normal in the unseen, so never below k."""

    standard_error: float


class HillNumbers(Model):
    """Effective numbers of categories."""

    q0: Interval | None = Field(description="Richness: every category counts alike. Null only for a population.")
    q1: Interval = Field(description="exp(Shannon entropy): the number of common categories.")
    q2: Interval | None = Field(description="1 / Simpson concentration: the number of dominant categories.")


class Indices(Model):
    """One diversity on its several scales."""

    hill: HillNumbers
    shannon_entropy: Interval = Field(description="In nats: ln of Hill number 1.")
    simpson: Interval | None = Field(description="Simpson concentration, the sum of squared shares: 1 / Hill number 2.")


class Curves(Model):
    """Rarefaction and extrapolation. Plot against `sizes`, or against `coverage.estimate`."""

    sizes: list[int] = Field(
        description="From 1 to three times the sample, whose own size is among them. "
        "Where completeness is withheld, they end at the sample."
    )
    coverage: Band | None = Field(description="By Chao and Jost's estimator. Null where it is withheld.")
    q0: Band
    q1: Band
    q2: Band


class Standardised(Model):
    """What a sample of a given size is expected to show."""

    size: float
    coverage: Interval | None = Field(description="By Chao and Jost's estimator. Null where it is withheld.")
    hill: HillNumbers


class DiversityPrediction(Standardised):
    """Chao's extrapolation. Far past the sample its estimate tends to be low, which the upper limit allows for."""

    additional: int
    new_categories: Interval


class Diversity(Model):
    """Where low counts look unrecorded, whatever would say how complete the sample is stays null or empty."""

    size: int = Field(description="The sample's items, or its sampling units: where rarefaction ends.")
    incidence: bool = Field(description="Whether sizes are sampling units.")
    richness: dict[str, Richness | None] = Field(
        description=f"By estimator, the main one first. Of {', '.join(ESTIMATORS)}, those that suit the kind of data. "
        "Each is null where completeness is withheld."
    )
    fisher_alpha: float | None = Field(description="The root of k = α ln(1 + n/α). None for incidence data.")
    coverage: Interval | None = Field(
        description="The share of the population in categories seen, by Chao and Jost's estimator, as in iNEXT."
    )
    goods_coverage: float | None = Field(description="Good's estimator of the same, 1 − f1/n.")
    saturation: float = Field(description="1 − k/n, the share of items that were repeats. It is not coverage.")
    observed: Indices = Field(description="Of the sample. Intervals are for the mean over samples of this size.")
    asymptotic: Indices = Field(description="Estimates for the whole population.")
    curves: Curves
    predictions: list[DiversityPrediction] = Field(
        description="At each further size. A brief sample has only those that were asked for."
    )


def run_batch(samples: Sequence[Sample], contexts: Sequence[Context]) -> list[Diversity | None]:
    """The contexts share their options."""
    alike, results = defaultdict(list), dict[int, Diversity]()
    for place, (sample, context) in enumerate(zip(samples, contexts, strict=True)):
        with context.noting():
            check_usable(sample.table, sample.units)
            alike[context.brief, sample.units is None].append(place)
    for places in alike.values():
        for chosen, survey in Survey.batches([samples[p].table for p in places], [samples[p].units for p in places]):
            own = [places[index] for index in chosen]
            analysed = _analysed(survey, [samples[p] for p in own], [contexts[p] for p in own])
            results.update(zip(own, analysed, strict=True))
    return [results.get(place) for place in range(len(samples))]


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
    return [[Interval.of(*each) for each in row] for row in np.stack(limits, axis=-1).tolist()]


def _analysed(survey: Survey, samples: Sequence[Sample], contexts: Sequence[Context]) -> Iterator[Diversity]:
    first = contexts[0]
    if survey.incidence and samples[0].by_unit is not None:
        survey.allow_for(samples[0].by_unit)
    level, further = first.options.level, _further(survey, first)
    totals = {name: np.hstack(total).tolist() for name, total in richness(survey, level).items()}
    whole_q1, whole_q2 = (np.hstack(of(survey, level)).tolist() for of in (asymptotic_q1, asymptotic_q2))
    alpha = fisher_alpha(survey)[:, 0].tolist()
    drawn = curves(survey, level, [context.withheld for context in contexts], brief=first.brief)

    for row, (sample, context, (now, *predictions)) in enumerate(zip(samples, contexts, further, strict=True)):
        table, shown, repeats = sample.table, not context.withheld, sample.table.k < sample.table.n
        _note_doubts(sample, context)
        found = {name: dict(zip(Total._fields, values[row], strict=True)) for name, values in totals.items()}
        bounds = {name: Richness(**fields) if shown else None for name, fields in found.items()}
        main = next(iter(bounds.values()))
        whole = HillNumbers(
            q0=Interval.of(main.estimate, main.lower, main.upper) if main else None,
            q1=Interval.of(*whole_q1[row]),
            q2=Interval.of(*whole_q2[row]) if repeats else None,
        )
        yield Diversity(
            size=sample.units or table.n,
            incidence=survey.incidence,
            richness=bounds,
            fisher_alpha=alpha[row] if repeats and not survey.incidence else None,
            coverage=now.coverage if shown else None,
            goods_coverage=1 - table.seen(1) / table.n if shown else None,
            saturation=(table.n - table.k) / table.n,
            observed=_indices(now.hill),
            asymptotic=_indices(whole),
            curves=drawn[row],
            predictions=predictions if shown else [],
        )


def _further(survey: Survey, context: Context) -> Iterator[list[DiversityPrediction]]:
    """For each sample: as it stands, and then at each further size."""
    level, asked = context.options.level, context.options.additional
    additional = [[0, *(asked if context.brief else context.additional(int(size)))] for (size,) in survey.effort]
    more = np.array(additional, dtype=np.float64)
    profile = at_sizes(survey, survey.effort + more, level)
    coverage, q0, q1, q2, new = map(intervals, (*profile[1:], new_categories(survey, more, level)))
    for row, sizes in enumerate(profile.sizes):
        hills = [HillNumbers(q0=a, q1=b, q2=c) for a, b, c in zip(q0[row], q1[row], q2[row], strict=True)]
        yield [
            DiversityPrediction(size=size, coverage=covered, hill=hill, additional=m, new_categories=gain)
            for size, covered, hill, m, gain in zip(sizes, coverage[row], hills, additional[row], new[row], strict=True)
        ]


def _indices(hill: HillNumbers) -> Indices:
    entropy, q2 = Interval(**{name: math.log(value) for name, value in hill.q1}), hill.q2
    simpson = Interval.of(1 / q2.estimate, 1 / q2.upper, 1 / q2.lower) if q2 and q2.lower and q2.upper else None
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
