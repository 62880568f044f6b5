"""Pitman-Yor prediction, and species sampling in full."""

from collections.abc import Iterator

from unseen.analysis.pitman_yor.result import LargestSample, PitmanYor, PriorName, SpeciesSampling
from unseen.analysis.results import SampleResult
from unseen.analysis.rounding import about, about_count, chance, percent, singular
from unseen.figures import pitman_yor as figures
from unseen.report.page import Block, Fold, Pair, Section, Voice, messages
from unseen.report.table import Column, Table, exact

PRIORS: dict[PriorName, str] = {
    "pitman_yor": "Pitman-Yor",
    "dirichlet": "Dirichlet",
    "negative_sigma": "Negative sigma",
    "gnedin": "Gnedin",
}


def sections(sample: SampleResult, voice: Voice) -> Iterator[Section]:
    blocks: list[Block] = []
    if fit := sample.pitman_yor:
        blocks.append(
            f"The Pitman-Yor model (σ = {about(fit.sigma)}, θ = {about(fit.theta)}) gives the next "
            f"{singular(voice.words.items)} a {chance(fit.discovery_probability)} chance of being new, and Turing's "
            f"rule gives {chance(fit.turing)}. Both ignore the order of arrival. The model's intervals take it as "
            "true and often miss on real data, so where these differ from the forecast, trust the forecast."
        )
        if fit.curves:
            new = figures.new_categories(fit.curves, sample.n, voice.words, voice.level)
            blocks.append(Pair([new, figures.discovery_chance(fit.curves, sample.n, voice.words)]))
        blocks.append(Fold("Pitman-Yor in numbers", [_predictions(fit, voice)]))
        if fit.largest_sample:
            blocks.append(_largest(fit.largest_sample, voice))
        if fit.species_sampling:
            blocks += _in_full(fit.species_sampling, voice)
    title = "What does Pitman-Yor predict?"
    # The figures and the table mark this one where it applies.
    notes = [note for note in sample.notes if note.code != "good_toulmin_inadmissible"]
    yield Section("pitman-yor", "Pitman-Yor", title, blocks, messages(notes, "pitman_yor"))


def _predictions(fit: PitmanYor, voice: Voice) -> Table:
    return Table(
        "pitman-yor",
        "Pitman-Yor and Good-Toulmin",
        [
            Column("additional", f"Further {voice.words.items}", exact),
            Column("new_categories", f"New {voice.words.categories}", about_count),
            Column("discovery_probability", "Chance that the next is new", percent),
            Column("good_toulmin", "Good-Toulmin", about_count),
        ],
        [
            [each.additional, each.new_categories, each.discovery_probability, each.good_toulmin]
            for each in fit.predictions
        ],
        f"Small print is the credible {voice.interval}. A dash marks where Good-Toulmin is inadmissible: "
        f"its sum breaks down. The log-likelihood is {fit.log_likelihood:,.1f}.",
    )


def _largest(largest: LargestSample, voice: Voice) -> str:
    lead = "Under Pitman-Yor, the chance of a new one"
    if largest.additional is None:
        state = "is already below" if largest.status == "already_below" else "never, within reach, falls to"
        return f"{lead} {state} {percent(largest.threshold)}."
    further = f"{about_count(largest.additional)} more {voice.words.items}"
    return f"{lead} stays above {percent(largest.threshold)} for {further}."


def _in_full(full: SpeciesSampling, voice: Voice) -> Iterator[Block]:
    items, categories = voice.words
    further = Column("additional", f"Further {items}", exact)
    laws = [figures.distribution(law, voice.words) for law in full.distributions]
    if full.limit.grid:
        laws.append(figures.limit(full.limit, voice.words))
    yield Pair(laws[:2])
    if laws[2:]:
        yield Fold("Larger further samples, and the limit", [Pair(laws[2:])])
    yield Table(
        "priors",
        f"Gibbs-type priors: {PRIORS[full.best_prior]} suits the data best",
        [
            Column("prior", "Prior", None),
            Column("parameters", "Parameters", None),
            Column("log_likelihood", "Log-likelihood", lambda value: f"{value:,.1f}"),
            Column("delta_aic", "AIC above the best", about_count),
            Column("total_categories", f"All {categories}", about_count),
        ],
        [
            [
                PRIORS[prior.name],
                ", ".join(f"{key} = {value:.4g}" for key, value in prior.parameters.items()),
                prior.log_likelihood,
                prior.delta_aic,
                prior.total_categories,
            ]
            for prior in full.priors
        ],
        "A dash marks an infinite total. A finite one means little unless its prior is near the best.",
    )
    old, new = Column("old", "Already seen", about_count), Column("new", "New", about_count)
    drawn = Column("probability", "Chance of drawing one", percent)
    yield Table(
        "rare-variety",
        f"Rare {categories}: those with a count of {full.rare_threshold} or less",
        [further, old, new, Column("total", "Together", about_count), drawn],
        [[each.additional, each.old, each.new, each.total, each.probability] for each in full.rare_variety],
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
