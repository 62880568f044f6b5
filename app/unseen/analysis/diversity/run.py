"""Richness, coverage and Hill numbers of one sample."""

import math

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.diversity.convert import interval, standardised
from unseen.analysis.diversity.result import Curves, Diversity, DiversityPrediction, HillNumbers, Indices, Richness
from unseen.data import Sample
from unseen.results import Band, Interval
from unseen.stats.diversity.coverage import goods_coverage
from unseen.stats.diversity.richness import fisher_alpha, richness
from unseen.stats.diversity.standardise import asymptotic_q1, asymptotic_q2, at_sizes, new_categories
from unseen.stats.diversity.survey import Survey
from unseen.stats.intervals import never_falling
from unseen.stats.table import Floats, NoEstimate

CURVE_REACH = 3
CURVE_POINTS = 16
BRIEF_CURVE_POINTS = 4
# With fewer doubletons than this, the denominator of Chao's estimator is mostly luck.
STEADY_DOUBLETONS = 5


def run(sample: Sample, context: Context) -> Diversity:
    survey, table, level = Survey(sample.table, sample.units), sample.table, context.options.level
    _note_doubts(survey, context)
    totals = {name: Richness(**total._asdict()) for name, total in richness(table, sample.units, level).items()}
    main_total = next(iter(totals.values()))

    additional = context.additional(survey.effort)
    further = at_sizes(survey, [float(survey.effort + more) for more in (0, *additional)], level)
    here, new = standardised(further), new_categories(survey, additional, level)
    asymptotic = HillNumbers(
        q0=Interval.of(main_total.estimate, main_total.lower, main_total.upper),
        q1=interval(asymptotic_q1(survey, level)),
        q2=None,
    )
    alpha = None
    try:
        asymptotic.q2 = interval(asymptotic_q2(survey, level))
        alpha = None if sample.units else fisher_alpha(table)
    except NoEstimate:
        context.note(
            "no_repeats",
            f"None of the {context.categories} was seen twice, so Fisher's alpha and the population's Hill number 2 "
            "have no finite estimate.",
        )

    return Diversity(
        size=survey.effort,
        incidence=sample.units is not None,
        richness=dict(totals),
        fisher_alpha=alpha,
        coverage=here.coverage,
        goods_coverage=goods_coverage(table),
        saturation=(table.n - table.k) / table.n,
        observed=_indices(here.hill),
        asymptotic=_indices(asymptotic),
        curves=curves(survey, level, BRIEF_CURVE_POINTS if context.brief else CURVE_POINTS),
        predictions=[
            DiversityPrediction(**dict(standardised(further, i + 1)), additional=more, new_categories=interval(new, i))
            for i, more in enumerate(additional)
        ],
    )


def curves(survey: Survey, level: float, points: int = CURVE_POINTS) -> Curves:
    profile = at_sizes(survey, _grid(survey.effort, points), level)
    coverage, q0, q1, q2 = (Band.rounded(*never_falling(limits, profile.sizes)) for limits in profile[1:])
    return Curves(sizes=[int(size) for size in profile.sizes], coverage=coverage, q0=q0, q1=q1, q2=q2)


def _grid(effort: int, points: int) -> Floats:
    """Even steps for a plot by size, and geometric ones for the start, where coverage does most of its rising."""
    rising = np.geomspace(1, effort, 2 * points, endpoint=False)
    inside = np.linspace(0, effort, points + 1)[1:]
    beyond = np.linspace(effort, CURVE_REACH * effort, points + 1)
    return np.unique(np.concatenate([rising, inside, beyond]).round().clip(1))


def _indices(hill: HillNumbers) -> Indices:
    entropy = Interval(**{name: math.log(value) for name, value in hill.q1})
    simpson = None
    if hill.q2 and hill.q2.lower and hill.q2.upper:
        simpson = Interval(estimate=1 / hill.q2.estimate, lower=1 / hill.q2.upper, upper=1 / hill.q2.lower)
    return Indices(hill=hill, shannon_entropy=entropy, simpson=simpson)


def _note_doubts(survey: Survey, context: Context) -> None:
    f1, f2, categories = survey.table.seen(1), survey.table.seen(2), context.categories
    chao, once, twice = (
        ("Chao2", "in just one sampling unit", "in just two") if survey.units else ("Chao1", "just once", "twice")
    )
    if f1 == 0:
        context.note(
            "no_singletons",
            f"None of the {categories} was seen {once}, so {chao} and the other totals equal the {survey.table.k:,} "
            f"seen, and the formulas for coverage give 100%. Either few {categories} are unseen, or the rare ones "
            "were filtered out: these estimators cannot tell which.",
        )
    elif f2 < STEADY_DOUBLETONS:
        context.note(
            "unsteady_total",
            f"Too few rare {categories} were seen{' again' if f1 > 2 * STEADY_DOUBLETONS else ''} to bound the total "
            f"({f1:,} {once}, {f2} {twice}). Trust the forecast for a given further effort more than {chao}.",
        )
