"""The methods paragraph. Each section says what it did, so nothing is named that was not done."""

from unseen.analysis.results import Result, SampleResult
from unseen.report.page import Terms, joined
from unseen.report.sections import days, forecast, hierarchy, order, pitman_yor, samples, shape


def methods(result: Result, sample: SampleResult | None) -> str:
    """Of one sample's page, or with None of a study's. A study's tests come first."""
    options, terms, shown = result.options, Terms.of(result), sample or result.all_samples[-1]
    said = [f"Data were analysed in Unseen {result.version} (seed {options.seed}, {terms.interval}s)."]
    said += [f"Only data with {joined(options.where)} were used."] if options.where else []
    said += [f"Counts that agreed in {joined(options.pool_by)} were added into one sample."] if options.pool_by else []
    is_whole = sample is None or len(result.samples) == 1
    said += samples.methods(result) if is_whole else []
    if sample or result.pooled:
        said += [*forecast.methods(shown), *order.methods(shown), *days.methods(shown)]
    elif shown.forecast:
        said.append(forecast.model(shown.forecast))
    if shown.diversity and (sample or not result.groups):
        said.append("Lower bounds on richness, and Hill numbers (Chao et al. 2014), use the estimators of iNEXT.")
    said += hierarchy.methods(result.hierarchy, terms) if is_whole else []
    if sample:
        said += [*shape.methods(sample, terms), *pitman_yor.methods(sample, terms)]
    return " ".join(said)
