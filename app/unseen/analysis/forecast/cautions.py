"""Notes on the data themselves, written whichever parts were asked for. An ordinary sample gets none."""

from dataclasses import replace

from pydantic import Field

from unseen.analysis.context import Context, Verdict
from unseen.analysis.forecast.forecaster import Forecaster
from unseen.analysis.forecast.prediction import ForecastPrediction, count_interval
from unseen.data import Sample
from unseen.results import Interval, Model
from unseen.stats.forecast.cutoff import singletons_in_excess
from unseen.stats.forecast.posterior import posterior
from unseen.stats.table import FrequencyTable

SMALL_SAMPLE = 50
NEARLY_ALL = 0.98


class Filtering(Model):
    """Whether low counts were recorded."""

    verdict: Verdict = Field(
        description="Of the whole table. `unfiltered` has singletons enough. The others lack them: by a filter, "
        "though nothing was removed, or with the question still open."
    )
    min_count: int = Field(description="Lower counts were treated as not recorded. 1 means that all were trusted.")
    given: bool = Field(description="Whether `min_count` came from the options.")
    weight: float | None = Field(
        default=None, description="Where `min_count` is above 1: how far the estimate allows for that, from 0 to 1."
    )
    unrecorded: Interval | None = Field(
        default=None,
        description="Categories drawn fewer than `min_count` times. They are not counted among the new ones.",
    )
    trusting_all: list[ForecastPrediction] = Field(
        default=[], description="Where singletons are there but distrusted: the forecast that trusts them."
    )


def filtering_of(fitted: Forecaster, table: FrequencyTable, context: Context) -> Filtering:
    least = fitted.posterior.kernel.min_count
    filtering = Filtering(verdict=context.verdict, min_count=least, given=context.options.min_count is not None)
    if least > 1:
        filtering.weight, filtering.unrecorded = 1, count_interval(fitted.posterior.unrecorded(fitted.level)[:, 0])
        if context.verdict == "unfiltered":
            trusting = replace(fitted, posterior=posterior(table))
            filtering.trusting_all = trusting.predictions(context.additional(table.n))
    return filtering


def caution(sample: Sample, context: Context) -> None:
    """Write one note for each doubt."""
    table = sample.table
    if table.k == 1 and not sample.units:
        context.note("one_category")
    if context.withheld and context.options.min_count:
        context.note("min_count", least=context.min_count)
    elif context.withheld:
        context.note("maybe_filtered" if table.seen(1) else "no_singletons", sequences=context.sequences)
    if sample.units:
        return
    if table.k > 1 and table.seen(1) >= NEARLY_ALL * table.n:
        context.note("nearly_all_singletons", every=table.k == table.n)
    elif not context.withheld and singletons_in_excess(table):
        context.note("many_singletons", sequences=context.sequences)
    if table.n < SMALL_SAMPLE:
        context.note("small_sample", n=table.n, share=1 - 0.05 ** (1 / table.n), no_rare=context.verdict == "census")
