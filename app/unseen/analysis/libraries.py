"""Which samples are sequencing libraries, and how far each is to be taken."""

from unseen.analysis.forecast.at_least import seen_at_least
from unseen.analysis.options import Options
from unseen.analysis.results import Result


def are_libraries(result: Result) -> bool:
    """Whether the categories are molecules, as in preseq's histograms, or are unnamed in histograms of reads."""
    unnamed = _are_histograms(result) and (result.items, result.categories) == ("reads", "categories")
    return result.samples[0].units is None and (result.categories == "molecules" or unnamed)


def have_duplication(result: Result) -> bool:
    """Libraries, and any several histograms, which may be libraries though nothing says so."""
    return are_libraries(result) or _are_histograms(result)


def target(options: Options) -> tuple[int | None, int | None]:
    """The items that each sample is to have in all, or else its further items.

    `depth` comes first because the others have answers elsewhere, in the plan or the forecast.
    """
    if options.depth is None and options.further is not None:
        return None, options.further
    return options.depth or options.population, next(iter(options.additional), None)


def follow_budget(result: Result) -> bool:
    """Whether the libraries' further reads are their parts of the budget."""
    return result.budget is not None and have_duplication(result) and target(result.options) == (None, None)


def budget_parts(result: Result) -> dict[str, int]:
    return {each.name: each.additional for each in result.budget.samples} if result.budget else {}


def further_reads(result: Result) -> list[int]:
    """For each sample: what was asked, or else its part of the budget, or else as many again."""
    if follow_budget(result):
        parts = budget_parts(result)
        return [parts.get(sample.name, 0) for sample in result.samples]
    total, further = target(result.options)
    if total is not None:
        return [max(total - sample.n, 0) for sample in result.samples]
    return [sample.n if further is None else further for sample in result.samples]


def extend_at_least(result: Result) -> None:
    """After the predicted sizes, `at_least` gets a library's further reads and a sample's part of the budget."""
    options, parts, are_asked = result.options, budget_parts(result), have_duplication(result)
    if not options.at_least or not (parts or are_asked):
        return
    for sample, further in zip(result.samples, further_reads(result), strict=True):
        if (forecast := sample.forecast) is None:
            continue
        sizes = [each.additional for each in forecast.predictions]
        asked = {further if are_asked else None, parts.get(sample.name)}
        sizes += sorted(size for size in asked - {*sizes} if size is not None and size <= forecast.fit.additional[-1])
        known = [(each.times, [ahead.additional for ahead in each.predictions]) for each in forecast.at_least]
        if known != [(times, sizes) for times in options.at_least]:
            table = sample.table_behind(forecast)
            forecast.at_least = seen_at_least(forecast, table, options.at_least, sizes, options.level)


def _are_histograms(result: Result) -> bool:
    return len(result.samples) > 1 and result.pooled is None and result.samples[0].units is None
