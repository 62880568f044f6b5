"""A result that an earlier release stored, in today's type. Its numbers stay as they were computed."""

from unseen.analysis.results import Result, SampleResult, Summary
from unseen.declared import Need
from unseen.results import Interval


def upgrade(stored: bytes) -> Result:
    result = Result.model_validate_json(stored)
    for sample in result.all_samples:
        if "headline" not in sample.model_fields_set:
            sample.withheld = sample.n > 0 and sample.coverage is None
            sample.headline = _summary_of_0_1(sample)
    if "input_has" not in result.model_fields_set:
        result.input_has = _input_had(result)
    return result


def _input_had(result: Result) -> list[Need]:
    """As far as the parts that were made show it."""
    counts, several, last = result.samples[0].units is None, len(result.samples) > 1, result.all_samples[-1]
    had: dict[Need, object] = {
        "counts": counts,
        "samples": several,
        "rows": several or not counts,
        "pool": result.pooled,
        "matched": result.turnover,
        "dates": last.forecast and last.forecast.by_time,
        "paths": result.hierarchy,
    }
    return [need for need, is_met in had.items() if is_met]


def _summary_of_0_1(sample: SampleResult) -> Summary:
    """Release 0.1.0 chose its answers when it showed them. These are the ones that it showed."""
    forecast, diversity, summary = sample.forecast, sample.diversity, Summary()
    if forecast:
        summary.doubling = forecast.doubling
    elif diversity and sample.units:
        summary.effort = "samples"
        doubled = (each.new_categories for each in diversity.predictions if each.additional == sample.units)
        summary.doubling = next(doubled, None)
    if sample.coverage is None:
        return summary
    summary.coverage = diversity.coverage if diversity else Interval.of(sample.coverage, None, None)
    if forecast and (sample.coverage == 1 or forecast.filtering.min_count > 1 or forecast.uses_order):
        summary.coverage = forecast.coverage
    if diversity and (chao := next(iter(diversity.richness.values()))) and not (forecast and forecast.uses_order):
        summary.richness = Interval.of(chao.estimate, chao.lower, chao.upper)
    return summary
