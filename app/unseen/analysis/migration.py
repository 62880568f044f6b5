"""A result that any release stored, in today's type. Every step leaves alone what is already up to date."""

from collections.abc import Callable
from typing import Any

from unseen.analysis.libraries import named_as_libraries
from unseen.analysis.pitman_yor import PitmanYor
from unseen.analysis.results import Result, SampleResult, Summary
from unseen.analysis.study.result import Groups, Means, Tested
from unseen.declared import Need
from unseen.results import Band, Interval, Note

Document = dict[str, Any]


def upgrade(stored: Document, compact: Callable[[SampleResult], SampleResult] = lambda sample: sample) -> Result:
    """The samples may be an iterator. Each passes through `compact` before the next is read."""
    version, pool = stored["version"], stored.get("pooled")
    samples = [compact(_sample(sample, version)) for sample in stored["samples"]]
    result = Result.model_validate({**stored, "samples": samples, "pooled": pool and _sample(pool, version)})
    if "kind" not in stored["input"]:
        libraries = named_as_libraries(result, separate=len(samples) > 1 and not pool)
        result.input.kind = "libraries" if libraries else "sequences" if result.sequences else "general"
    if "input_has" not in stored:
        result.input_has = _needs_met(result)
    if version == "0.1.0":
        _withhold_in_study(result)
    if result.groups and "terms" not in stored["groups"]:
        _terms_of_0_2(result, result.groups)
    return result


def _needs_met(result: Result) -> list[Need]:
    """As far as the parts that were made show them."""
    whole, several = result.all_samples[-1], len(result.samples) > 1
    met: dict[Need, object] = {
        "counts": whole.units is None,
        "samples": several,
        "rows": several or whole.units,
        "pool": result.pooled,
        "matched": result.pooled or result.turnover,
        "dates": whole.forecast and whole.forecast.by_time,
        "paths": result.hierarchy,
    }
    return [need for need, is_met in met.items() if is_met]


def _terms_of_0_2(result: Result, groups: Groups) -> None:
    """Release 0.2.0 tested one column of groups, and chose its verdicts when it showed them."""
    alpha, levels = round(1 - result.options.level, 9), [level for level in groups.levels if level.compared]
    groups.terms, groups.means = list(groups.tests.values()), {groups.by: [Means(**dict(each)) for each in levels]}
    tests: list[Tested] = [*groups.terms]
    for order, test in groups.tests.items():
        test.measure, test.f = order, test.welch_f
    if (turnover := result.turnover) and (first := turnover.permanova) and (spread := turnover.dispersion):
        first.freedom, spread.differs = first.samples - first.groups, spread.p_value <= alpha
        turnover.terms = [first]
        tests += [first, *first.pairs]
    for each in tests:
        each.name, each.scheme, each.df = groups.by, groups.scheme, 1 if hasattr(each, "group") else len(levels) - 1
        each.verdict = "differs" if (each.p_value or 1) <= alpha else "unclear"
    if groups.kept_share < 1:
        message = "An earlier version made these p-values too large, to allow for samples set aside. Analyse it again."
        result.notes.append(Note(code="kept_share", part="groups", message=message))


def _sample(stored: Document, version: str) -> SampleResult:
    sample = SampleResult.model_validate(stored)
    if "headline" not in stored:
        sample.withheld = sample.n > 0 and sample.coverage is None
        sample.headline = _summary_of_0_1(sample)
    if sample.withheld and (shape := sample.shape):
        shape.q = shape.unseen = None
        for fit in shape.models.values():
            fit.parameters.pop("q", None)
    if sample.withheld and version == "0.1.0":
        _withhold(sample)
    return sample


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


def _withhold(sample: SampleResult) -> None:
    """Release 0.1.0 stored measures of completeness even where it withheld the coverage."""
    if fit := sample.pitman_yor:
        sample.pitman_yor = PitmanYor(sigma=fit.sigma, theta=fit.theta, log_likelihood=fit.log_likelihood)
        sample.notes = [note for note in sample.notes if note.part != "pitman_yor"]
        sample.notes.append(Note(code="predictions_withheld", part="pitman_yor"))
    if forecast := sample.forecast:
        forecast.coverage = None
        for ahead in (*forecast.predictions, *forecast.filtering.trusting_all):
            ahead.coverage = None
    if diversity := sample.diversity:
        diversity.coverage = diversity.goods_coverage = diversity.asymptotic.hill.q0 = None
        diversity.richness, diversity.predictions = {}, []
        drawn = diversity.curves
        seen = sum(size <= diversity.size for size in drawn.sizes)
        drawn.sizes, drawn.coverage = drawn.sizes[:seen], None
        drawn.q0, drawn.q1, drawn.q2 = (
            band and Band.of(band.rows()[:, :seen]) for band in (drawn.q0, drawn.q1, drawn.q2)
        )


def _withhold_in_study(result: Result) -> None:
    withheld = {sample.name for sample in result.samples if sample.withheld}
    if (tree := result.hierarchy) and result.all_samples[-1].withheld:
        for row in (*tree.levels, *tree.branches, *tree.discoveries):
            row.coverage = None
        for node in tree.nodes:
            node.incompleteness = None
    if comparison := result.comparison:
        for each in comparison.by_size.samples:
            each.coverage = None if each.name in withheld else each.coverage
        if comparison.by_coverage and any(each.name in withheld for each in comparison.by_coverage.samples):
            comparison.by_coverage = None
