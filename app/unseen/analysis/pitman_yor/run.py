"""Fit Pitman-Yor to a sample and predict from it."""

from unseen.analysis.context import Context
from unseen.analysis.pitman_yor.curves import curve_sizes, discovery_curves
from unseen.analysis.pitman_yor.in_full import species_sampling
from unseen.analysis.pitman_yor.predictions import largest_sample, predictions
from unseen.analysis.pitman_yor.result import PitmanYor
from unseen.data import Sample
from unseen.stats.gibbs.new_categories import laws
from unseen.stats.gibbs.pitman_yor import fit
from unseen.stats.good_toulmin import turing
from unseen.stats.table import FrequencyTable, NoEstimate


def run(sample: Sample, context: Context) -> PitmanYor:
    table, options = sample.table, context.options
    _refuse_extremes(table, context)
    prior = fit(table)
    sizes = context.additional(table.n)
    drawn = [] if context.brief else curve_sizes(table.n, sizes)
    found = laws(prior, sizes + drawn)
    asked, along_curve = found[: len(sizes)], found[len(sizes) :]
    in_full = "species_sampling" in options.extras and not context.brief

    result = PitmanYor(
        sigma=prior.sigma,
        theta=prior.theta,
        log_likelihood=prior.log_likelihood,
        discovery_probability=prior.next_is_new,
        turing=turing(table),
        predictions=predictions(prior, asked, options.level),
        curves=discovery_curves(prior, along_curve, options.level) if drawn else None,
        largest_sample=largest_sample(prior, context) if in_full or options.discovery_threshold else None,
        species_sampling=species_sampling(prior, asked, context) if in_full else None,
    )
    if not all(prediction.good_toulmin_admissible for prediction in result.predictions):
        context.note(
            "good_toulmin_inadmissible",
            f"Good-Toulmin is left out where it is inadmissible: for more further {context.items} than the sample"
            " holds, and wherever its sum is not a possible count.",
        )
    if (options.min_count or 1) > 1:
        context.note(
            "min_count_not_used",
            "Pitman-Yor and Good-Toulmin take the low counts as they stand. The forecast allows for the cut-off.",
        )
    return result


def _refuse_extremes(table: FrequencyTable, context: Context) -> None:
    """The likelihood has no maximum here, so say what Turing's estimate can."""
    items, categories = context.items, context.categories
    if table.k == table.n:
        raise NoEstimate(
            f"Pitman-Yor has no best fit, because none of the {categories} was seen twice. By Turing's estimate all"
            f" further {items} would be new; only a repeat can show how soon that will stop."
        )
    if table.k == 1:
        raise NoEstimate(
            f"Pitman-Yor has no best fit, because all the {items} are of one kind. Turing's estimate of the chance"
            f" of another kind is 0, which says only that any other {categories} are too rare to have turned up."
        )
