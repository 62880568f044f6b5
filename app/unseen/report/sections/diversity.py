"""The classical figures that reviewers ask for."""

from collections.abc import Iterator

from unseen.analysis.diversity import ESTIMATORS, Curves, Diversity, Richness, curves
from unseen.analysis.results import SampleResult
from unseen.figures.curves import COVERAGE_AXIS, forecast_line, rarefaction, size_axis
from unseen.figures.figure import FROM_ZERO, PALETTE, Axis, Figure, Series, between
from unseen.figures.terms import Terms, capital
from unseen.report.page import Block, Fold, Pair, Section, Wordings, messages
from unseen.report.table import Column, Table, Value
from unseen.results import Band
from unseen.rounding import about_total, percent
from unseen.stats.diversity.survey import Survey
from unseen.stats.table import FrequencyTable

HILL_LABELS = {"q0": "All (Hill 0)", "q1": "Common (Hill 1)", "q2": "Dominant (Hill 2)"}
INDICES = (
    "Hill number 0 (richness)",
    "Hill number 1 (exp of Shannon entropy)",
    "Hill number 2 (inverse Simpson)",
    "Shannon entropy, in nats",
    "Simpson concentration",
)


NOTES: Wordings = {
    "no_repeats": lambda terms: (
        f"None of the {terms.categories} was seen twice, so Fisher's alpha and the population's Hill number 2 "
        "have no finite estimate."
    ),
    "no_singletons": lambda terms, seen, incidence: (
        f"None of the {terms.categories} was seen {'in just one sampling unit' if incidence else 'just once'}, "
        f"so {'Chao2' if incidence else 'Chao1'} and the other totals only repeat the {seen:,} seen, and the classical "
        "formulas for coverage find nothing missing. They cannot see past such counts."
    ),
    "unsteady_total": lambda terms, once, twice, incidence: (
        f"{'Chao2' if incidence else 'Chao1'} is unsteady here: it rests on the {terms.categories} seen "
        f"{'in one sampling unit' if incidence else 'once'} ({once:,}) and {'in two' if incidence else 'twice'} "
        f"({twice}). Trust the forecast more."
    ),
}


def sections(sample: SampleResult, terms: Terms) -> Iterator[Section]:
    blocks: list[Block] = []
    if diversity := sample.diversity:
        categories, drawn = terms.categories, diversity.curves
        if sample.brief:
            # It keeps too few points of its curves to draw them.
            survey = Survey([FrequencyTable.from_pairs(sample.frequencies)], [sample.units] if sample.units else None)
            (drawn,) = curves(survey, terms.level, [sample.withheld])
        by_size, by_coverage = (_hill_curves(sample, drawn, terms, by_coverage=by) for by in (False, True))
        blocks = [
            f"A Hill number is how many equally common {categories} would be as diverse as yours. Order 0 counts "
            "them all, order 1 weighs them by abundance, and order 2 heeds mainly the dominant ones.",
            by_size if sample.withheld else Pair([by_size, by_coverage]),
            _indices(diversity, terms),
        ]
        if sample.withheld:
            blocks.append(
                "The lowest counts look unrecorded, so coverage and the totals that rest on them are left out."
            )
        else:
            estimators = "Chao2, ICE" if diversity.incidence else "Chao1, ACE"
            totals = _richness(sample, diversity.richness, terms)
            blocks += [
                Fold(f"How many {categories} in all: {estimators}, jackknife", [totals]),
                Fold("Classical coverage, and sequencing saturation", [_coverage(diversity, terms)]),
            ]
    yield Section("diversity", "Diversity", "How diverse is it?", blocks, messages(sample.notes, "diversity"))


def _hill_curves(sample: SampleResult, curves: Curves, terms: Terms, *, by_coverage: bool) -> Figure:
    """Against coverage the curves end at the sample. Against size, further richness is the forecast's."""
    size, forecast, series = sample.units or sample.n, sample.forecast, list[Series]()
    for (order, name), colour in zip(HILL_LABELS.items(), PALETTE, strict=False):
        band: Band = getattr(curves, order)
        series += rarefaction(name, curves, band, size, colour, by_coverage=by_coverage)
        if by_coverage or curves.sizes[-1] == size:
            continue
        if order != "q0":
            sizes, part = between(curves.sizes, band, size, float("inf"))
            series.append(Series.of_band(name, sizes, part, colour, style="dashed", in_legend=False))
        elif forecast:
            series.append(forecast_line(name, forecast, size, sample.k, curves.sizes[-1], colour))
    caption = f"Dots are the sample, and solid lines its rarefaction. Bands are {terms.interval}s."
    if any(piece.style == "dashed" for piece in series):
        caption += f" Dashed is {'the forecast for order 0, and ' if forecast else ''}Chao's extrapolation for 1 and 2."
    basis = "coverage" if by_coverage else "size"
    x = COVERAGE_AXIS if by_coverage else size_axis(sample.units is not None, terms)
    y = Axis(f"Effective number of {terms.categories}", more=FROM_ZERO)
    return Figure(f"hill-by-{basis}", f"Diversity by sample {basis}", caption, x, y, series, "right")


def _richness(sample: SampleResult, totals: dict[str, Richness | None], terms: Terms) -> Table:
    rows: list[list[Value]] = [["Seen", sample.k, "k"]]
    rows += [[label, totals[key], formula] for key, (label, formula) in ESTIMATORS.items() if key in totals]
    if sample.shape and sample.shape.q:
        rows.append(["Random tree's q", sample.shape.q, "a model's total, not a bound"])
    return Table(
        "richness",
        "Lower bounds on the total",
        [
            Column("estimator", "Estimator", None),
            Column("categories", capital(terms.categories), lambda total: about_total(total, sample.k)),
            Column("formula", "Formula", None),
        ],
        rows,
        f"Quote the first estimator unless asked for another. f1 and f2 are the {terms.categories} seen once and "
        f"twice. Small print is the {terms.interval}, which is log-normal and never below the number seen.",
    )


def _indices(diversity: Diversity, terms: Terms) -> Table:
    seen, whole = (
        [of.hill.q0, of.hill.q1, of.hill.q2, of.shannon_entropy, of.simpson]
        for of in (diversity.observed, diversity.asymptotic)
    )
    return Table(
        "indices",
        "Diversity indices",
        [
            Column("index", "Index", None),
            Column("observed", "In the sample"),
            Column("asymptotic", "In the population"),
        ],
        [*zip(INDICES, seen, whole, strict=True), ("Fisher's alpha", diversity.fisher_alpha, None)],
        f"Hill numbers are effective numbers of {terms.categories}. Small print is the {terms.interval}.",
    )


def _coverage(diversity: Diversity, terms: Terms) -> Table:
    items, categories = terms.words
    effort = "T" if diversity.incidence else "n"
    formula = f"1 − f1/n · ({effort}−1) f1 / (({effort}−1) f1 + 2 f2)"
    return Table(
        "coverage",
        "Three measures that are often confused",
        [Column("measure", "Measure", None), Column("value", "Value", percent), Column("formula", "Formula", None)],
        [
            ["Coverage (Chao and Jost, as in iNEXT)", diversity.coverage, formula],
            ["Good's coverage", diversity.goods_coverage, "1 − f1/n"],
            ["Sequencing saturation", diversity.saturation, "1 − k/n"],
        ],
        f"Coverage is the share of further {items} that would fall in {categories} already seen. "
        f"Saturation is the share of {items} so far that were repeats. "
        "Elsewhere, coverage is the forecast's, which is the more accurate.",
    )
