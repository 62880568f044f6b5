"""The random tree against its rivals."""

from collections.abc import Iterator
from dataclasses import replace

from unseen.analysis.results import SampleResult
from unseen.analysis.rounding import about, counted, percent
from unseen.analysis.shape.result import MODEL_LABELS, NullTest, Shape, TreeSize
from unseen.figures import shape as figures
from unseen.figures.figure import Words, capital
from unseen.report.page import Block, Pair, Section, Statement, Terms, Wordings, joined, messages
from unseen.report.table import Column, Table, Value, exact

MOST_RANGES_NAMED = 4

NOTES: Wordings = {
    "no_tree": lambda terms, repeats: (
        "So little was seen twice that no tree of a workable size fits."
        if repeats
        else "Nothing was seen twice, so no tree of finite size fits."
    ),
    "no_shape": lambda terms, one_category: (
        "There is no shape to compare the models with, because "
        + (f"all the {terms.words.items} are of one kind." if one_category else "every count is 1.")
    ),
    "few_categories": lambda terms, k: (
        f"With only {counted(k, terms.words.categories)}, the comparison of models says little about which is right."
    ),
    "no_shapiro_w": lambda terms, reason: (
        f"There is no Shapiro-Wilk W, the measure of likeness to a lognormal. {reason}"
    ),
    "model_not_applicable": lambda terms, model, reason: (
        f"The {MODEL_LABELS[model]} is left out of the comparison. {reason}"
    ),
    "no_realizations": lambda terms, model, reason: f"The {MODEL_LABELS[model]} was not simulated. {reason}",
    "tolerance_widened": lambda terms, model, asked, met: (
        f"Too few realizations of the {MODEL_LABELS[model]} had a number of {terms.words.categories} within "
        f"{about(100 * asked)}% of yours. The nearest were kept, all within {about(100 * met)}%."
    ),
    "no_null_test": lambda terms, level, needed: (
        f"Testing the random tree at a level of {percent(level)} takes at least {needed:,} realizations."
    ),
}
# These cast doubt on the verdict. The other notes only say why something is absent.
DOUBTS = ("few_categories", "part_failed")


def sections(sample: SampleResult, terms: Terms) -> Iterator[Section]:
    doubts = messages([note for note in sample.notes if note.code in DOUBTS], "shape")
    remarks = messages([note for note in sample.notes if note.code not in DOUBTS], "shape")
    overview: list[Block] = []
    blocks: list[Block] = [" ".join(remarks)] if remarks else []
    if shape := sample.shape:
        words = terms.words
        if shape.rank_curves and shape.histogram and shape.models:
            histogram = figures.histogram(shape.histogram, words, shape.nearest, withheld=sample.withheld)
            overview = [
                *(replace(statement, doubts=doubts) for statement in verdict(shape)),
                figures.rank_abundance(shape.rank_curves, words, terms.level, shape.nearest),
                Pair([histogram, figures.divergences(shape, words)]),
            ]
            doubts = []
            blocks += [" ".join([explanation(words), *_departures(shape.null_test)]), _models(shape)]
            blocks.append(figures.rank_abundance(shape.rank_curves, words, terms.level, shape.nearest, log_ranks=False))
        if shape.q is not None or shape.shapiro_w is not None:
            # An earlier release stored the empty leaves even where it withheld the coverage.
            blocks.append(summary(shape.model_copy(update={"unseen": None}) if sample.withheld else shape, words))
        details = [figures.depth_law(shape.depth)] if shape.depth else []
        details += [figures.robustness(shape.robustness)] if shape.robustness else []
        blocks += [Pair(details)] if details else []
    yield Section("shape", "Shape", "What shape do the data have?", blocks, doubts, overview)


def verdict(shape: Shape | None) -> Iterator[Statement]:
    """Which model is nearest the data, and whether the random tree fits at all."""
    if shape is None or not shape.nearest:
        return
    names = [MODEL_LABELS[name] for name in shape.nearest]
    after = " is nearest the data." if len(names) == 1 else " tie as nearest the data."
    if test := shape.null_test:
        p_value = f"p = {about(test.p_value, 2)}"
        if test.rejected:
            lead = "Nearest is not a fit: the" if "random_tree" in shape.nearest else "The"
            after += f" {lead} counts differ from the random tree by more than chance ({p_value})."
        else:
            after += f" The counts are consistent with the random tree ({p_value})."
    yield Statement(
        f"Of {len(shape.models)} models of shape, the ",
        joined([names[0], *(f"the {name}" for name in names[1:])]),
        after,
    )


def methods(sample: SampleResult, terms: Terms) -> Iterator[str]:
    if (shape := sample.shape) is None:
        return
    model = "the random categorization model (D'Amico et al. 2017)"
    if tree := shape.models.get("random_tree"):
        margin = about(100 * tree.parameters["tolerance"])
        yield (
            f"Ranked counts were compared, by their median Kullback-Leibler divergence, with {len(tree.kl):,} draws of "
            f"{model}, each within {margin}% of the {terms.words.categories} seen."
        )
    elif shape.q is not None:
        yield f"The size of {model} was solved from the numbers of {joined(terms.words)}."
    if rivals := [MODEL_LABELS[name] for name in shape.models if not name.endswith("_tree")]:
        way = "in the same way" if tree else "with the ranked counts by median Kullback-Leibler divergence"
        yield f"Maximum-likelihood fits of the {joined(rivals)} distributions were compared {way}."
    if variants := sum(name.endswith("_tree") for name in shape.models if name != "random_tree"):
        yield f"The comparison also took in {counted(variants, 'variants')} of the tree."
    if shape.null_test:
        yield "The tree was tested by a parametric bootstrap, with its size estimated again in each simulation."


def explanation(words: Words) -> str:
    return (
        f"The random tree (D'Amico, Rabadan and Kleban 2017) makes {words.categories} by splitting groups in half at "
        f"random, then drops {words.items} into them. "
        "It is given only how many there are of each, and has nothing to tune."
    )


def pictures(tree: TreeSize, words: Words, level: float = 0.95) -> list[Block]:
    """Of the tree alone, where there are no data."""
    found: list[Block] = []
    if tree.rank_curves and tree.histogram:
        log_log, linear = (
            figures.rank_abundance(tree.rank_curves, words, level, log_ranks=log) for log in (True, False)
        )
        found += [log_log, Pair([figures.histogram(tree.histogram, words), linear])]
    return found + ([figures.robustness(tree.robustness)] if tree.robustness else [])


def summary(tree: TreeSize, words: Words) -> Table:
    rows: list[list[Value]] = [
        [f"{capital(words.categories)} in the tree, q", tree.q],
        ["Of those, empty: q − k", tree.unseen],
        ["Deviation of the canonical lognormal", tree.canonical_sigma],
        ["Variance of a leaf's log share", tree.depth.log_share_variance if tree.depth else None],
    ]
    if isinstance(tree, Shape):
        rows.append(["Shapiro-Wilk W of the log counts (1 is lognormal)", tree.shapiro_w])
    columns = [Column("quantity", "Quantity", None), Column("value", "Value", _value)]
    return Table("tree", "The random tree", columns, [row for row in rows if row[1] is not None])


def _value(value: float) -> str:
    """q is a definition rather than a measurement, so it is given whole."""
    return exact(value) if isinstance(value, int) else about(value)


def _models(shape: Shape) -> Table:
    return Table(
        "models",
        "Models, nearest first",
        [Column("model", "Model", None), Column("median_kl", "Median KL"), Column("parameters", "Parameters", None)],
        [
            [
                capital(MODEL_LABELS[name]),
                fit.median_kl,
                ", ".join(f"{key} = {value:.6g}" for key, value in fit.parameters.items()),
            ]
            for name, fit in sorted(shape.models.items(), key=lambda entry: entry[1].median_kl)
        ],
        "KL divergence is the information lost when the model's ranked counts replace the data's. Lower is nearer.",
    )


def _departures(test: NullTest | None) -> Iterator[str]:
    if test is None or not test.rejected or not test.outside:
        return
    sides = []
    for side in dict.fromkeys(each.side for each in test.outside):
        runs = [each for each in test.outside if each.side == side]
        places = [f"{each.first:,}" + f" to {each.last:,}" * (each.first != each.last) for each in runs]
        if (more := len(places) - MOST_RANGES_NAMED) > 0:
            places[MOST_RANGES_NAMED:] = [f"in {counted(more, 'more places')}"]
        sides.append(f"{side} it at {'rank' if runs[0].first == runs[-1].last else 'ranks'} {joined(places)}")
    yield f"The data leave the trees' band: {'; '.join(sides)}."
