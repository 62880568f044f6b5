"""The classical figures that reviewers ask for."""

from collections.abc import Iterator

from unseen.analysis.diversity.result import ESTIMATORS, Diversity, Indices
from unseen.analysis.results import SampleResult
from unseen.analysis.rounding import about_count, about_total, percent
from unseen.figures.diversity import hill_curves
from unseen.figures.figure import capital
from unseen.report.page import Block, Fold, Pair, Section, Voice, messages
from unseen.report.table import Column, Table, Value, exact

INDICES = (
    "Hill number 0 (richness)",
    "Hill number 1 (exp of Shannon entropy)",
    "Hill number 2 (inverse Simpson)",
    "Shannon entropy, in nats",
    "Simpson concentration",
)


def sections(sample: SampleResult, voice: Voice) -> Iterator[Section]:
    blocks: list[Block] = []
    if diversity := sample.diversity:
        categories = voice.words.categories
        blocks = [
            f"A Hill number is how many equally common {categories} would be as diverse as yours. Order 0 counts "
            "them all, order 1 weighs them by abundance, and order 2 heeds mainly the dominant ones.",
            Pair([hill_curves(diversity, voice.words, voice.level, by_coverage=by) for by in (False, True)]),
            *([_extrapolation(diversity, voice)] if diversity.incidence else []),
            Fold(
                f"How many {categories} in all: {'Chao2, ICE' if diversity.incidence else 'Chao1, ACE'}, jackknife",
                [_richness(sample, diversity, voice)],
            ),
            Fold("Hill numbers, Shannon, Simpson, Fisher's alpha", [_indices(diversity, voice)]),
            Fold("Coverage and sequencing saturation", [_coverage(diversity, voice)]),
        ]
    yield Section("diversity", "Diversity", "How diverse is it?", blocks, messages(sample.notes, "diversity"))


def _richness(sample: SampleResult, diversity: Diversity, voice: Voice) -> Table:
    rows: list[list[Value]] = [["Seen", sample.k, "k"]]
    rows += [[ESTIMATORS[key].label, value, ESTIMATORS[key].formula] for key, value in diversity.richness.items()]
    if sample.shape and sample.shape.q:
        rows.append(["Random tree's q", sample.shape.q, "a model's total, not a bound"])
    return Table(
        "richness",
        "Lower bounds on the total",
        [
            Column("estimator", "Estimator", None),
            Column("categories", capital(voice.words.categories), lambda total: about_total(total, sample.k)),
            Column("formula", "Formula", None),
        ],
        rows,
        f"Quote the first estimator unless asked for another. f1 and f2 are the {voice.words.categories} seen once and "
        f"twice. Small print is the {voice.interval}, which is log-normal and never below the number seen.",
    )


def _indices(diversity: Diversity, voice: Voice) -> Table:
    def values(of: Indices) -> list[Value]:
        return [of.hill.q0, of.hill.q1, of.hill.q2, of.shannon_entropy, of.simpson]

    rows: list[list[Value]] = [
        [*row] for row in zip(INDICES, values(diversity.observed), values(diversity.asymptotic), strict=True)
    ]
    return Table(
        "indices",
        "Diversity indices",
        [
            Column("index", "Index", None),
            Column("observed", "In the sample"),
            Column("asymptotic", "In the population"),
        ],
        [*rows, ["Fisher's alpha", diversity.fisher_alpha, None]],
        f"Hill numbers are effective numbers of {voice.words.categories}. Small print is the {voice.interval}.",
    )


def _coverage(diversity: Diversity, voice: Voice) -> Table:
    items, categories = voice.words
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
        f"Saturation is the share of {items} so far that were repeats.",
    )


def _extrapolation(diversity: Diversity, voice: Voice) -> Table:
    return Table(
        "predictions",
        "What more sampling units would find",
        [
            Column("additional", "Further units", exact),
            Column("new_categories", f"New {voice.words.categories}", about_count),
            Column("coverage", "Coverage then", percent),
        ],
        [[each.additional, each.new_categories, each.coverage] for each in diversity.predictions],
        f"Chao's extrapolation, with its {voice.interval}. Past twice the units it tends to run low.",
    )
