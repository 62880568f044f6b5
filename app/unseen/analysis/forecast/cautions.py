"""Notes on the data themselves, written whichever parts were asked for. An ordinary sample gets none."""

from dataclasses import replace

from pydantic import Field

from unseen.analysis.context import Context
from unseen.analysis.forecast.headline import Headline, chosen_cutoff
from unseen.analysis.forecast.prediction import ForecastPrediction, count_interval
from unseen.analysis.rounding import percent, singular
from unseen.data import Sample
from unseen.results import Interval, Model
from unseen.stats.forecast.cutoff import USUAL_CUTOFF, Cutoff, Verdict, singletons_in_excess
from unseen.stats.forecast.posterior import posterior
from unseen.stats.table import FrequencyTable

SMALL_SAMPLE = 50
NEARLY_ALL = 0.98
SATURATED = 0.001
PLATEAU = (
    "A flat curve may then come from that processing and not from complete sampling, "
    "and rarefying afterwards does not make such samples comparable."
)


class Filtering(Model):
    """Whether low counts were recorded."""

    verdict: Verdict = Field(
        description="From the data alone: low counts are present; were cut off; are absent because every category"
        " is common; or are absent for either reason."
    )
    min_count: int = Field(description="Lower counts were treated as not recorded. 1 means that all were trusted.")
    given: bool = Field(description="Whether `min_count` came from the options.")
    unrecorded: Interval | None = Field(
        default=None,
        description="Categories drawn fewer than `min_count` times. They are not counted among the new ones.",
    )
    trusting_all: list[ForecastPrediction] = Field(
        default=[], description="Where `min_count` is above 1: the forecast with every count taken as it stands."
    )


def filtering_of(fitted: Headline, table: FrequencyTable, context: Context) -> Filtering:
    verdict, min_count = fitted.cutoff
    filtering = Filtering(verdict=verdict, min_count=min_count, given=context.options.min_count is not None)
    if min_count > 1:
        filtering.unrecorded = count_interval(fitted.posterior.unrecorded(fitted.level)[:, 0])
        if filtering.given or not context.brief:
            trusting = replace(fitted, posterior=posterior(table))
            filtering.trusting_all = trusting.predictions(context.additional(table.n))
    return filtering


def caution(sample: Sample, context: Context) -> bool:
    """Write the notes, and say whether low counts look unrecorded, so that classical coverage would mislead."""
    table = sample.table
    cutoff = chosen_cutoff(sample, context.options)
    if table.k == 1:
        context.note(
            "one_category", f"All the {context.items} are of one kind, which says little of other {context.categories}."
        )
    elif cutoff.verdict != "unfiltered":
        _missing_low_counts(table, cutoff, context)
    elif cutoff.min_count == 1:
        _singletons(table, context)
    if cutoff.min_count > 1 and context.options.min_count:
        context.note(
            "min_count",
            f"As asked, the forecast treats counts below {cutoff.min_count:,} as not recorded. "
            "The other figures take the counts as they stand.",
        )
    if table.n < SMALL_SAMPLE:
        _small_sample(table, context)
    return cutoff.min_count > 1 if context.options.min_count else cutoff.suspect


def _missing_low_counts(table: FrequencyTable, cutoff: Cutoff, context: Context) -> None:
    categories, least = context.categories, int(table.counts[0])
    missing = f"No {categories} were seen " + ("just once" if least == 2 else f"fewer than {least:,} times")
    allowed = cutoff.min_count > 1 and not context.options.min_count
    allowance = f" The forecast treats counts below {cutoff.min_count:,} as not recorded." if allowed else ""
    if cutoff.verdict == "census":
        context.note(
            "no_singletons",
            f"{missing}, and the counts thin out towards that. This looks like a complete census rather than "
            "filtered data. If low counts were removed, set the minimum count.",
        )
    elif cutoff.verdict == "cannot_tell":
        context.note(
            "no_singletons",
            f"{missing}, so there are no singletons. Either few {categories} are unseen, or low counts were filtered "
            f"out by denoising or a cut-off: the data cannot tell which. {PLATEAU}{allowance}",
        )
    else:
        found = (
            f"Far fewer {categories} were seen once than the other counts imply"
            if least == 1
            else f"{missing}, though many lie just above that"
        )
        cause = "denoising (as by DADA2 or Deblur) or a cut-off" if least <= USUAL_CUTOFF else "a cut-off"
        context.note("filtered", f"{found}. Singletons were likely filtered out by {cause}. {PLATEAU}{allowance}")


def _singletons(table: FrequencyTable, context: Context) -> None:
    items, categories, singletons = context.items, context.categories, table.seen(1)
    if singletons >= NEARLY_ALL * table.n:
        context.note(
            "nearly_all_singletons",
            f"{'All' if singletons == table.n else 'Nearly all'} {categories} were seen only once, so nearly every "
            f"further {singular(items)} will be new and only a short-range forecast is firm. "
            "Were duplicates already removed? If so, use the counts from before that step.",
        )
    elif singletons_in_excess(table):
        context.note(
            "many_singletons",
            f"Far more {categories} were seen once than the other counts imply. If these may be errors, such as "
            "misreads or typing slips, set the minimum count to 2 to see the forecast with and without them.",
        )
    elif singletons < SATURATED * table.n and singletons <= max(3, table.k / 50):
        context.note(
            "saturated",
            f"Good news: coverage is above {1 - SATURATED:.1%}. Any {categories} still unseen are very rare.",
        )


def _small_sample(table: FrequencyTable, context: Context) -> None:
    share = 1 - 0.05 ** (1 / table.n)
    no_rare = "" if table.seen(1) else f" No rare {context.categories} were seen, but that proves little."
    context.note(
        "small_sample",
        f"The sample is small (n = {table.n}).{no_rare} Any one {singular(context.categories)} that makes up "
        f"{percent(share)} of all {context.items} would be missed 1 time in 20.",
    )
