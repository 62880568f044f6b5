"""Notes on the data themselves, written whichever parts were asked for. An ordinary sample gets none."""

from dataclasses import replace

from pydantic import Field

from unseen.analysis.context import Context
from unseen.analysis.forecast.forecaster import Forecaster, detected_cutoff
from unseen.analysis.forecast.prediction import ForecastPrediction, count_interval
from unseen.data import Sample
from unseen.results import Interval, Model
from unseen.stats.forecast.cutoff import Verdict, singletons_in_excess
from unseen.stats.forecast.posterior import posterior
from unseen.stats.table import FrequencyTable

SMALL_SAMPLE = 50
NEARLY_ALL = 0.98


class Filtering(Model):
    """Whether low counts were recorded."""

    verdict: Verdict = Field(
        description="From the data alone: low counts are present; were removed; are absent because every category"
        " is common; or are scarce, by a filter or by chance."
    )
    min_count: int = Field(description="Lower counts were treated as not recorded. 1 means that all were trusted.")
    given: bool = Field(description="Whether `min_count` came from the options.")
    weight: float | None = Field(
        default=None,
        description="Where `min_count` is above 1: how far the estimate allows for that, from 0 to 1. The rest of the"
        " weight is on `trusting_all`.",
    )
    unrecorded: Interval | None = Field(
        default=None,
        description="Categories drawn fewer than `min_count` times. They are not counted among the new ones.",
    )
    trusting_all: list[ForecastPrediction] = Field(
        default=[], description="Where `min_count` is above 1: the forecast with every count taken as it stands."
    )


def filtering_of(fitted: Forecaster, table: FrequencyTable, context: Context) -> Filtering:
    cutoff, given = fitted.cutoff, context.options.min_count is not None
    filtering = Filtering(verdict=cutoff.verdict, min_count=cutoff.min_count, given=given)
    if cutoff.min_count > 1:
        filtering.unrecorded = count_interval(fitted.unrecorded())
        filtering.weight = float(sum(weights[0] for fit, weights in fitted.parts if fit.kernel.min_count > 1))
        if given or not context.brief:
            trusting = replace(fitted, posterior=posterior(table), mixed=())
            filtering.trusting_all = trusting.predictions(context.additional(table.n))
    return filtering


def caution(sample: Sample, context: Context) -> bool:
    """Write one note for each doubt, and say whether low counts look unrecorded, so that coverage would mislead."""
    table, given = sample.table, context.options.min_count
    cutoff, least = detected_cutoff(sample, context.sequences), int(table.counts[0])
    if table.k == 1:
        context.note("one_category")
    elif given and given > 1:
        context.note("min_count", given=given, detected=cutoff.min_count if cutoff.verdict == "filtered" else 1)
    elif cutoff.suspect:
        code = "filtered" if cutoff.verdict == "filtered" else "no_singletons" if least > 1 else "few_singletons"
        context.note(code, least=least, edge=cutoff.min_count, sequences=context.sequences, overruled=given == 1)
    elif table.seen(1) >= NEARLY_ALL * table.n:
        context.note("nearly_all_singletons", every=table.k == table.n)
    elif singletons_in_excess(table):
        context.note("many_singletons", sequences=context.sequences)
    if table.n < SMALL_SAMPLE:
        context.note("small_sample", n=table.n, share=1 - 0.05 ** (1 / table.n), no_rare=cutoff.verdict == "census")
    return given > 1 if given else cutoff.suspect or table.k == 1
