"""Pitman-Yor prediction, and species sampling in full."""

from collections.abc import Iterator

from unseen.analysis.pitman_yor import DiscoveryCurves, LargestSample, PitmanYor, PriorName, SpeciesSampling
from unseen.analysis.results import SampleResult
from unseen.figures.figure import GREY, INK, PALETTE, Axis, Figure, Series, Values, between
from unseen.figures.terms import Terms, capital
from unseen.report.page import Block, Fold, Pair, Section, Wordings, messages
from unseen.report.table import Column, Table
from unseen.rounding import about, about_count, assignments, chance, counted, exact, percent, singular

PRIORS: dict[PriorName, str] = {
    "pitman_yor": "Pitman-Yor",
    "dirichlet": "Dirichlet",
    "negative_sigma": "Negative sigma",
    "gnedin": "Gnedin",
}

NOTES: Wordings = {
    "predictions_withheld": lambda terms: (
        f"Pitman-Yor, Turing and Good-Toulmin rest on the rare {terms.categories}, and cannot allow for their "
        "removal. So their predictions are left out."
    ),
    "good_toulmin_inadmissible": lambda terms: (
        f"Good-Toulmin is left out where it is inadmissible: for more further {terms.items} than the sample "
        "holds, and wherever its sum is not a possible count."
    ),
    "no_finite_total": lambda terms, least: (
        f"With negative sigma, the more {terms.categories} there are in all the better the fit, so that prior "
        f"becomes the Dirichlet process and gives no total. It needs at least {about(least)}."
    ),
}
# These explain a gap and cast no doubt on a number, so they are said plainly. The figures mark Good-Toulmin's.
EXPLANATIONS = ("not_applicable", "no_finite_total", "predictions_withheld")
COLOUR = PALETTE[1]
SHOWN_MULTIPLE = 3


def sections(sample: SampleResult, terms: Terms) -> Iterator[Section]:
    blocks: list[Block] = []
    if fit := sample.pitman_yor:
        blocks.append(_summary(fit, terms))
        if fit.curves:
            blocks.append(Pair([*_beside_good_toulmin(fit.curves, sample.n, terms)]))
        if fit.predictions:
            blocks.append(_predictions(fit, terms))
        if fit.largest_sample:
            blocks.append(_largest(fit.largest_sample, terms))
        if fit.species_sampling:
            blocks += _in_full(fit.species_sampling, terms)
    blocks += messages(sample.notes, "pitman_yor", only=EXPLANATIONS)
    doubts = messages(sample.notes, "pitman_yor", but=(*EXPLANATIONS, "good_toulmin_inadmissible"))
    yield Section("pitman-yor", "Pitman-Yor", "What does Pitman-Yor predict?", blocks, doubts)


def methods(sample: SampleResult, terms: Terms) -> Iterator[str]:
    if (fit := sample.pitman_yor) is None:
        return
    beside = ", and set beside the estimator of Good and Toulmin 1956"
    shown = fit.curves or any(each.good_toulmin_admissible for each in fit.predictions)
    yield f"A Pitman-Yor process was fitted by empirical Bayes (De Blasi et al. 2015){beside if shown else ''}."
    if fit.species_sampling:
        yield "It was compared with three other Gibbs-type priors by Akaike's criterion."


def _summary(fit: PitmanYor, terms: Terms) -> str:
    parameters = f"σ = {about(fit.sigma)} and θ = {about(fit.theta)}"
    if fit.discovery_probability is None or fit.turing is None:
        return f"Fitted to the counts as they stand, the Pitman-Yor model has {parameters}."
    return (
        f"The Pitman-Yor model, with {parameters}, puts the chance that the next {singular(terms.items)} is new "
        f"at {chance(fit.discovery_probability)}, and Turing's rule puts it at {chance(fit.turing)}. The model's "
        "intervals take it as true and often miss on real data, so where these differ from the forecast, trust the "
        "forecast."
    )


def _predictions(fit: PitmanYor, terms: Terms) -> Table:
    beside = any(each.good_toulmin is not None for each in fit.predictions)
    dashes = " A dash marks where Good-Toulmin is inadmissible: its sum breaks down." if beside else ""
    return Table.of(
        "pitman-yor",
        "Pitman-Yor and Good-Toulmin" if beside else "Pitman-Yor",
        fit.predictions,
        [
            Column("additional", f"Further {terms.items}", exact),
            Column("new_categories", f"New {terms.categories}", about_count),
            Column("discovery_probability", "Chance that the next is new", percent),
            Column("good_toulmin", "Good-Toulmin", about_count),
        ],
        f"Small print is the credible {terms.interval}.{dashes} The log-likelihood is {fit.log_likelihood:,.1f}.",
    )


def _largest(largest: LargestSample, terms: Terms) -> str:
    lead = "Under Pitman-Yor, the chance of a new one"
    if largest.additional is None:
        state = "is already below" if largest.status == "already_below" else "never, within reach, falls to"
        return f"{lead} {state} {percent(largest.threshold)}."
    further = counted(largest.additional, f"more {terms.items}")
    return f"{lead} stays above {percent(largest.threshold)} for {further}."


def _in_full(full: SpeciesSampling, terms: Terms) -> Iterator[Block]:
    items, categories = terms.words
    further = Column("additional", f"Further {items}", exact)
    laws = list(_laws(full, terms))
    yield Pair(laws[:2])
    if laws[2:]:
        yield Fold("Larger further samples, and the limit", [Pair(laws[2:])])
    yield Table.of(
        "priors",
        f"Gibbs-type priors: {PRIORS[full.best_prior]} suits the data best",
        full.priors,
        [
            Column("prior", "Prior", None, lambda prior: PRIORS[prior.name]),
            Column("parameters", "Parameters", None, lambda prior: assignments(prior.parameters, "{:.4g}".format)),
            Column("log_likelihood", "Log-likelihood", lambda value: f"{value:,.1f}"),
            Column("delta_aic", "AIC above the best", about_count),
            Column("total_categories", f"All {categories}", about_count),
        ],
        "A dash marks an infinite total. A finite one means little unless its prior is near the best.",
    )
    old, new = Column("old", "Already seen", about_count), Column("new", "New", about_count)
    drawn = Column("probability", "Chance of drawing one", percent)
    title = f"Rare {categories}: those with a count of {full.rare_threshold} or less"
    yield Table.of(
        "rare-variety", title, full.rare_variety, [further, old, new, Column("total", "Together", about_count), drawn]
    )
    by_count = Table(
        "by-count",
        "The chance of drawing one seen j times",
        [further, Column("times", "j", exact), old, new, drawn, Column("turing", "Turing", percent)],
        [
            [each.additional, row.times, row.old, row.new, row.probability, row.turing]
            for each in full.rare_variety
            for row in each.by_count
        ],
    )
    yield Fold("Count by count", [by_count])


def _beside_good_toulmin(curves: DiscoveryCurves, n: int, terms: Terms) -> Iterator[Figure]:
    rival = curves.good_toulmin

    def good_toulmin(values: Values, until: int) -> Iterator[Series]:
        x, sound = rival.additional, sum(additional <= until for additional in rival.additional)
        yield Series("Good-Toulmin", x[:sound], values[:sound], INK)
        yield Series("Inadmissible", x[sound - 1 :], values[sound - 1 :], GREY, "dotted", in_legend=False)

    further, band = between(curves.additional, curves.new_categories, 0, SHOWN_MULTIPLE * n)
    effort = Axis(f"Further {terms.items}", more={"range": [0, further[-1]]})
    yield Figure(
        "pitman-yor-new",
        f"New {terms.categories}: Pitman-Yor and Good-Toulmin",
        f"The band is Pitman-Yor's {terms.percent} credible interval, which takes that model as true. Good-Toulmin "
        "assumes no model, but its sum breaks down (dotted) near the size of the sample.",
        effort,
        Axis(f"New {terms.categories}", more={"range": [0, 1.3 * max(*band.upper, 1)]}),
        [
            Series.of_band("Pitman-Yor", further, band, COLOUR),
            *good_toulmin(rival.new_categories, rival.new_admissible_until),
        ],
        direct_labels="right",
    )
    chances = curves.discovery_probability[: len(further)]
    top = min(1.3 * max(chances[0], rival.discovery_probability[0] or 0) or 1, 1.02)
    yield Figure(
        "pitman-yor-chance",
        "The chance that the next one is new",
        f"It falls as more {terms.items} are drawn. Good-Toulmin starts at Turing's estimate, and is dotted "
        "where its sum breaks down.",
        effort,
        Axis("Chance", more={"range": [0, top], "tickformat": ".3~p"}),
        [
            Series("Pitman-Yor", further, chances, COLOUR),
            *good_toulmin(rival.discovery_probability, rival.probability_admissible_until),
        ],
        direct_labels="right",
    )


def _laws(full: SpeciesSampling, terms: Terms) -> Iterator[Figure]:
    """Of the number of new categories: at each further size, and in the limit."""
    items, categories = terms.words
    for law in full.distributions:
        name, new = "Exact" if law.exact else "From exact moments", law.new_categories
        series = [Series(name, new, law.probability, COLOUR, "bars")]
        if law.limit_probability:
            series.append(Series("Large-sample limit", new, law.limit_probability, INK, "dashed"))
        yield Figure(
            f"new-in-{law.additional}",
            f"New {categories} in {counted(law.additional, f'more {items}')}",
            "Every outcome's chance under Pitman-Yor. The limit is poor until the further sample is far larger than "
            "yours.",
            Axis(f"New {categories}"),
            Axis("Probability"),
            series,
        )
    if (limit := full.limit).grid:
        yield Figure(
            "large-sample-limit",
            "The large-sample limit",
            f"For very many further {items} m, the new {categories} over {limit.scale} follow this law.",
            Axis(f"{capital(categories)} / {limit.scale}"),
            Axis("Density"),
            [Series("Limit", limit.grid, limit.density, COLOUR, in_legend=False)],
        )
