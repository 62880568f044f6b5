"""The random tree against its rivals."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from unseen.analysis.results import SampleResult
from unseen.analysis.shape.result import MODEL_LABELS, Likeliest, ModelName, NullTest, Shape, TreeSize
from unseen.figures import shape as figures
from unseen.figures.terms import Terms, capital
from unseen.report.page import Block, Pair, Section, Statement, Wordings, joined, messages
from unseen.report.table import Column, Table, Value
from unseen.rounding import about, assignments, counted, exact, p_equals, percent

MOST_RANGES_NAMED = 4

NOTES: Wordings = {
    "no_tree": lambda terms, repeats: (
        "So little was seen twice that no tree of a workable size fits."
        if repeats
        else "Nothing was seen twice, so no tree of finite size fits."
    ),
    "no_shape": lambda terms, one_category: (
        "There is no shape to compare the models with, because "
        + (f"all the {terms.items} are of one kind." if one_category else "every count is 1.")
    ),
    "few_categories": lambda terms, k: (
        f"With only {counted(k, terms.categories)}, the comparison of models says little about which is right."
    ),
    "no_shapiro_w": lambda terms, reason: (
        f"There is no Shapiro-Wilk W, the measure of likeness to a lognormal. {reason}"
    ),
    "model_not_applicable": lambda terms, model, reason: (
        f"The {MODEL_LABELS[model]} is left out of the comparison. {reason}"
    ),
    "no_realizations": lambda terms, model, reason: f"The {MODEL_LABELS[model]} was not simulated. {reason}",
    "tolerance_widened": lambda terms, model, asked, met: (
        f"Too few realizations of the {MODEL_LABELS[model]} had a number of {terms.categories} within "
        f"{about(100 * asked)}% of yours. The nearest were kept, all within {about(100 * met)}%."
    ),
    "no_fits": lambda terms, least: f"Too few counts lie above {least:,} to compare the models by likelihood.",
    "no_tree_fit": lambda terms, reason: f"The random tree is left out of the comparison by likelihood. {reason}",
}
# These cast doubt on the verdict. The other notes only say why something is absent.
DOUBTS = ("few_categories", "part_failed")


def sections(sample: SampleResult, terms: Terms) -> Iterator[Section]:
    doubts, remarks = messages(sample.notes, "shape", only=DOUBTS), messages(sample.notes, "shape", but=DOUBTS)
    overview: list[Block] = []
    blocks: list[Block] = [" ".join(remarks)] if remarks else []
    if shape := sample.shape:
        if shape.rank_curves and shape.histogram and shape.models:
            histogram = figures.histogram(shape.histogram, terms, shape, withheld=sample.withheld)
            first, *others = verdict(shape)
            overview = [
                replace(first, doubts=doubts),
                *others,
                figures.rank_abundance(shape.rank_curves, terms, shape),
                Pair([histogram, figures.divergences(shape, terms)]),
            ]
            doubts = []
            blocks += _fits(shape, terms) if shape.fits else []
            blocks += [" ".join([explanation(terms), *_departures(shape.null_test)]), _models(shape)]
            blocks.append(figures.rank_abundance(shape.rank_curves, terms, shape, log_ranks=False))
        if shape.q is not None or shape.shapiro_w is not None:
            blocks.append(summary(shape, terms))
        details = [figures.depth_law(shape.depth)] if shape.depth else []
        details += [figures.robustness(shape.robustness)] if shape.robustness else []
        blocks += [Pair(details)] if details else []
    yield Section("shape", "Shape", "What shape do the data have?", blocks, doubts, overview)


def verdict(shape: Shape | None) -> Iterator[Statement]:
    """Which models remain plausible, whether the likeliest fits at all, and which is nearest by the paper's measure."""
    if shape is None or not shape.nearest:
        return
    out = [fit.model for fit in shape.fits if fit.ruled_out and not fit.same_as]
    if best := shape.likeliest:
        others = [fit.model for fit in shape.fits[1:] if not fit.ruled_out and not fit.same_as]
        after = f" is the likeliest{_goodness(best)}"
        after += f" Also plausible: the {_listed(others)}." if others else ""
        after += f" Ruled out: the {_listed(out)}." if out else " No model is ruled out."
        lead = f"Of {1 + len(others) + len(out)} models of shape"
        lead += f" for counts of {shape.min_count:,} or more, the " if shape.min_count > 1 else ", the "
        yield Statement(lead, MODEL_LABELS[best.model], after)
    after = f"{' is' if len(shape.nearest) == 1 else ' tie as'} nearest of the paper's models."
    if "random_tree" in out and "random_tree" in shape.nearest:
        after += " Those include no power law and no Poisson-lognormal."
    elif (test := shape.null_test) and "random_tree" not in [*out, *shape.plausible[:1]]:
        after += f" {_tested(test)}"
    yield Statement(f"By the measure of the random tree's paper, KL divergence, the {_listed(shape.nearest)}{after}")


def _goodness(best: Likeliest) -> str:
    if best.p_value is None:
        return ". There are too few counts to test its fit."
    if best.fit == "good":
        return f", and the counts are consistent with it ({p_equals(best.p_value)})."
    how = "even it fits badly" if best.fit == "bad" else "it is not exact"
    return f", but {how}: it misplaces {percent(best.misplaced)} of the counts ({p_equals(best.p_value)})."


def _tested(test: NullTest) -> str:
    how = "differ by more than chance from" if test.rejected else "are consistent with"
    return f"The ranked counts {how} a random tree's ({p_equals(test.p_value)})."


def _listed(names: Sequence[ModelName]) -> str:
    return joined([MODEL_LABELS[names[0]], *(f"the {MODEL_LABELS[name]}" for name in names[1:])])


def methods(sample: SampleResult, terms: Terms) -> Iterator[str]:
    if (shape := sample.shape) is None:
        return
    model = "the random categorization model (D'Amico et al. 2017)"
    if shape.fits:
        yield (
            "The Poisson-lognormal (Bulmer 1974), a power law with and without a cut-off, and the log-series, negative "
            f"binomial and geometric distributions were fitted to counts of {shape.min_count:,} or more by maximum "
            "likelihood, with profile limits, and compared by AIC (Akaike 1974)."
        )
    if any(fit.model == "random_tree" for fit in shape.fits):
        yield "The random tree's deficit in likelihood was judged against those of simulated trees (Cox 1962)."
    if shape.likeliest and shape.likeliest.model != "random_tree" and shape.likeliest.p_value is not None:
        yield "The likeliest model's fit was checked by Pearson's chi-squared test."
    if tree := shape.models.get("random_tree"):
        margin = about(100 * tree.parameters["tolerance"])
        yield (
            f"Ranked counts were compared, by their median Kullback-Leibler divergence, with {len(tree.kl):,} draws of "
            f"{model}, each within {margin}% of the {terms.categories} seen."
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


def explanation(terms: Terms) -> str:
    return (
        f"The random tree (D'Amico, Rabadan and Kleban 2017) makes {terms.categories} by splitting groups in half at "
        f"random, then drops {terms.items} into them. "
        "It is given only how many there are of each, and has nothing to tune."
    )


def summary(tree: TreeSize, terms: Terms) -> Table:
    rows: list[list[Value]] = [
        [f"{capital(terms.categories)} in the tree, q", tree.q],
        ["Of those, empty: q − k", tree.unseen],
        ["Deviation of the canonical lognormal", tree.canonical_sigma],
        ["Variance of a leaf's log share", tree.depth.log_share_variance if tree.depth else None],
    ]
    if isinstance(tree, Shape):
        rows.append(["Shapiro-Wilk W of the log counts (1 is lognormal)", tree.shapiro_w])
    columns = [Column("quantity", "Quantity", None), Column("value", "Value", _parameter)]
    return Table("tree", "The random tree", columns, [row for row in rows if row[1] is not None])


def _fits(shape: Shape, terms: Terms) -> Iterator[Block]:
    columns = [
        Column("model", "Model", None, of=lambda fit: capital(MODEL_LABELS[fit.model])),
        Column("verdict", "Verdict", None, of=lambda fit: "Ruled out" if fit.ruled_out else "Plausible"),
        Column("log_likelihood", "Log-likelihood", "{:,.1f}".format),
        Column("aic", "AIC", "{:,.1f}".format),
    ]
    caption = "Lower AIC is likelier."
    for fit in shape.fits:
        if fit.same_as:
            caption += f" The {MODEL_LABELS[fit.model]} is left out: its best fit is the {MODEL_LABELS[fit.same_as]}."
        if fit.p_value is not None:
            caption += (
                f" Even a true random tree may trail, so it is ruled out only if under {50 - 50 * terms.level:g}% of "
                f"simulated trees trail as far ({p_equals(fit.p_value)})."
            )
    fits = [fit for fit in shape.fits if not fit.same_as]
    yield Table.of("fits", "Models, likeliest first", fits, columns, caption)
    columns = [
        Column("model", "Model", None),
        Column("parameter", "Parameter", None),
        Column("value", "Value", _parameter),
    ]
    rows = [(capital(MODEL_LABELS[fit.model]), *each) for fit in fits for each in fit.parameters.items()]
    yield Table("parameters", "Their parameters", columns, rows, f"With {terms.interval}s.")
    if any(fit.model == "power_law_cutoff" for fit in fits):
        yield (
            "The power law with a cut-off is the shape that the Pitman-Yor model gives to small counts, with σ one "
            "less than the exponent. That model is fitted to the sample as a whole, so its own σ differs somewhat."
        )


def _parameter(value: float) -> str:
    """q is a definition, so it is given whole. A chance near 1 keeps the digits that tell it from 1."""
    nines = int(-math.log10(1 - value)) if 0 < value < 1 else 0
    return exact(value) if 1000 <= value < 1e15 else about(value, min(4 + nines, 12))


def _models(shape: Shape) -> Table:
    fits = {capital(MODEL_LABELS[name]): shape.models[name] for name in figures.by_divergence(shape)}
    return Table(
        "models",
        "The paper's models, nearest first",
        [Column("model", "Model", None), Column("median_kl", "Median KL"), Column("parameters", "Parameters", None)],
        [(name, fit.median_kl, assignments(fit.parameters, _parameter)) for name, fit in fits.items()],
        "KL divergence is the information lost when the model's ranked counts replace the data's. Lower is nearer."
        + " Here the counts are taken as they stand, with no cut-off." * (shape.min_count > 1),
    )


def _departures(test: NullTest | None) -> Iterator[str]:
    yield from [_tested(test)] if test else []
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
