"""Which samples are sequencing libraries, and how far each is to be taken."""

from typing import NamedTuple

from unseen.analysis.forecast.planner import seen_at_least
from unseen.analysis.options import Options
from unseen.analysis.results import Result, SampleResult
from unseen.results import Interval


class Library(NamedTuple):
    """One sample now, and after so many further reads."""

    sample: str
    reads: int
    molecules: int
    duplication: float | None
    further_reads: int
    # None where there is no forecast, or it does not reach so far.
    new_molecules: Interval | None
    duplication_then: Interval | None
    # For each number of times in `at_least`: the molecules seen so often, now and then.
    often: dict[int, int]
    often_then: dict[int, Interval | None]


def are_libraries(result: Result) -> bool:
    return result.input.kind == "libraries" and result.samples[0].units is None


def named_as_libraries(result: Result, separate: bool) -> bool:
    """Where no `kind` is given, the nouns propose one: molecules, or reads in separate samples."""
    return result.categories == "molecules" or (
        separate and (result.items, result.categories) == ("reads", "categories")
    )


def have_duplication(result: Result) -> bool:
    """Libraries, and any several histograms, which may be libraries though nothing says so."""
    are_histograms = len(result.samples) > 1 and result.pooled is None and result.samples[0].units is None
    return are_libraries(result) or are_histograms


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


def budget_parts(result: Result) -> list[int]:
    parts = {each.name: each.additional for each in result.budget.samples} if result.budget else {}
    return [parts.get(sample.name, 0) for sample in result.samples]


def further_reads(result: Result) -> list[int]:
    """For each sample: what was asked, or else its part of the budget, or else as many again."""
    if follow_budget(result):
        return budget_parts(result)
    total, further = target(result.options)
    if total is not None:
        return [max(total - sample.n, 0) for sample in result.samples]
    return [sample.n if further is None else further for sample in result.samples]


def libraries(result: Result, sizes: list[int] | None = None) -> list[Library]:
    """After these further reads, or else after those that were asked about."""
    pairs = zip(result.samples, sizes or further_reads(result), strict=True)
    return [_library(sample, size, result.options.at_least) for sample, size in pairs]


def extend_at_least(result: Result) -> None:
    """After the predicted sizes, `at_least` gets a library's further reads and a sample's part of the budget."""
    options = result.options
    wanted = [further_reads(result)] * have_duplication(result) + [budget_parts(result)] * bool(result.budget)
    for sample, *asked in zip(result.samples, *wanted, strict=True) if options.at_least and wanted else ():
        if (forecast := sample.forecast) is None:
            continue
        sizes = [each.additional for each in forecast.predictions]
        sizes += sorted(size for size in {*asked} - {*sizes} if size <= forecast.fit.additional[-1])
        known = [(each.times, [ahead.additional for ahead in each.predictions]) for each in forecast.at_least]
        if known != [(times, sizes) for times in options.at_least]:
            table = sample.table_behind(forecast)
            forecast.at_least = seen_at_least(forecast, table, options.at_least, sizes, options.level)


def _library(sample: SampleResult, size: int, at_least: list[int]) -> Library:
    forecast, reads = sample.forecast, sample.n + size
    new = forecast.fit.new_after(size) if forecast and size <= forecast.fit.additional[-1] else None
    then = new and Interval.of(
        *(max(0, 1 - (sample.k + (end or 0)) / reads) for end in (new.estimate, new.upper, new.lower))
    )
    often = {times: sum(found for count, found in sample.frequencies if count >= times) for times in at_least}
    ahead: dict[int, Interval | None] = dict.fromkeys(at_least)
    for each in forecast.at_least if forecast else ():
        ahead[each.times] = next((at.categories for at in each.predictions if at.additional == size), None)
    now = 1 - sample.k / sample.n if sample.n else None
    return Library(sample.name, sample.n, sample.k, now, size, new, then, often, ahead)
