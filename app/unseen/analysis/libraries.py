"""Which samples are sequencing libraries, and how far each is to be taken."""

from typing import Literal, NamedTuple

from unseen.analysis.forecast.run import seen_at_least
from unseen.analysis.results import Result, SampleResult
from unseen.results import Interval

# So many reads in all, so many more, a part of the budget, or as many again.
Aim = Literal["total", "further", "budget", "doubling"]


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


def target(result: Result) -> tuple[Aim, int]:
    """How far each library is to be taken. `depth` comes first because the others have answers elsewhere."""
    options = result.options
    asked: list[tuple[Aim, int | None]] = [("total", options.depth), ("further", options.further)]
    asked += [("total", options.population), ("further", next(iter(options.additional), None))]
    usual: Aim = "budget" if result.budget and have_duplication(result) else "doubling"
    return next(((aim, size) for aim, size in asked if size is not None), (usual, 0))


def budget_parts(result: Result) -> list[int]:
    parts = {each.name: each.additional for each in result.budget.samples} if result.budget else {}
    return [parts.get(sample.name, 0) for sample in result.samples]


def further_reads(result: Result) -> list[int]:
    aim, size = target(result)
    if aim == "budget":
        return budget_parts(result)
    return [{"total": max(size - each.n, 0), "further": size, "doubling": each.n}[aim] for each in result.samples]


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
            forecast.at_least = seen_at_least(forecast, table, options.at_least, sizes, options.level, forecast.effort)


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
