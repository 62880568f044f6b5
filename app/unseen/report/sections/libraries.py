"""Sequencing libraries side by side, and a budget shared among samples."""

from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from unseen.analysis.forecast.budget import Budget
from unseen.analysis.forecast.run import TESTED_MULTIPLE
from unseen.analysis.options import Options
from unseen.analysis.results import Result, SampleResult
from unseen.analysis.rounding import about, about_count, about_counted, counted, percent
from unseen.figures.figure import capital
from unseen.figures.libraries import forecasts
from unseen.report.page import Block, KeyFigure, Section, Statement, Terms, joined
from unseen.report.table import Column, Table, Value, exact
from unseen.results import Interval

MOST_NAMED = 3


class Library(NamedTuple):
    """One sample now, and after the further reads that were asked about."""

    sample: str
    reads: int
    molecules: int
    duplication: float | None
    further_reads: int
    # None where there is no forecast, or it does not reach so far.
    new_molecules: Interval | None
    duplication_then: Interval | None


def are_libraries(result: Result) -> bool:
    """Whether the categories are molecules, as in preseq's histograms, or are unnamed in histograms of reads."""
    unnamed = _are_histograms(result) and (result.items, result.categories) == ("reads", "categories")
    return result.samples[0].units is None and (result.categories == "molecules" or unnamed)


def have_duplication(result: Result) -> bool:
    """Libraries, and any several histograms, which may be libraries though nothing says so."""
    return are_libraries(result) or _are_histograms(result)


def libraries(result: Result) -> list[Library]:
    return [_library(sample, result.options) for sample in result.samples]


def asked_depth(result: Result) -> str:
    """Such as 'at 50 million reads each'."""
    total, further = _target(result.options)
    each = " each" if len(result.samples) > 1 else ""
    if total is not None:
        return f"at {about(total, 4)} {result.items}{each}"
    return f"at twice the {result.items}" if further is None else f"with {about(further, 4)} more {result.items}{each}"


def answers(result: Result, terms: Terms) -> Iterator[Statement]:
    if len(result.samples) == 1 and are_libraries(result):
        yield from _of_one(result, terms)
    if rows := _of_a_run(result):
        items, categories = terms.words
        now = _range({row.sample: row.duplication for row in rows if row.duplication is not None})
        before = f"In {len(rows):,} {_noun(result)}, duplication (the share of {items} that were repeats) is "
        gaps = _gaps(result, rows)
        new = sorted((row.new_molecules.estimate, row.sample) for row in rows if row.new_molecules)
        yield Statement(before, now, ".", [] if new else gaps)
        ahead = {row.sample: row.duplication_then.estimate for row in rows if row.duplication_then}
        if new:
            (fewest, poorest), (most, richest) = new[0], new[-1]
            yield Statement(
                f"{capital(asked_depth(result))}, they would gain ",
                f"from about {about_count(fewest)} new {categories} ({poorest}) to {about_count(most)} ({richest})",
                f", and duplication would be {_range(ahead)}.",
                gaps,
            )
    if result.budget:
        yield _budget_answer(result, result.budget, terms)


def key_figures(result: Result, terms: Terms) -> Iterator[KeyFigure]:
    rows = _of_a_run(result)
    for label, values, show in (
        ("Duplication now", [row.duplication for row in rows if row.duplication is not None], percent),
        (
            f"Duplication {asked_depth(result)}",
            [row.duplication_then.estimate for row in rows if row.duplication_then],
            percent,
        ),
        (
            f"New {terms.words.categories} by then",
            [row.new_molecules.estimate for row in rows if row.new_molecules],
            about_count,
        ),
    ):
        if values:
            meaning = f"The median of {len(values):,} {_noun(result)}, from {show(min(values))} to {show(max(values))}."
            yield KeyFigure(label, show(median(values)), "", meaning)


def sections(result: Result, terms: Terms) -> Iterator[Section]:
    if len(result.samples) > 1 and have_duplication(result):
        rows, leads = libraries(result), are_libraries(result)
        figure = forecasts(result.samples, terms.words, terms.level, [row.further_reads for row in rows])
        name, title = "libraries" if leads else "forecasts", f"What would more {terms.words.items} find?"
        blocks: list[Block] = [figure, _table(result, rows, terms)]
        yield Section(name, capital(name), title, blocks, overview=blocks[:1] if leads else ())
    if result.budget:
        blocks = [_budget_answer(result, result.budget, terms), _budget_table(result, result.budget, terms)]
        yield Section("budget", "Budget", "Where should further effort go?", blocks)


def _table(result: Result, rows: list[Library], terms: Terms) -> Table:
    items, categories = terms.words
    columns = [
        Column("sample", "Library" if are_libraries(result) else "Sample", None),
        Column("reads", capital(items), exact),
        Column("molecules", capital(categories), exact),
        Column("duplication", "Duplication", percent),
        Column("further_reads", f"Further {items}", exact),
        Column("new_molecules", f"New {categories}", about_count),
        Column("duplication_then", "Duplication then", percent),
        Column("notes", "Notes", None),
    ]
    return Table(
        "libraries" if are_libraries(result) else "further",
        f"Now, and {asked_depth(result)}",
        columns,
        [[*row, cautions(sample)] for row, sample in zip(rows, result.samples, strict=True)],
        f"Duplication is 1 − {categories} / {items}. Small print is the {terms.interval}.",
        sortable=True,
        pages=[str(number) for number in range(1, len(rows) + 1)],
    )


def cautions(sample: SampleResult) -> str:
    """The notes on a sample's data, in a few words."""
    return ", ".join(dict.fromkeys(note.code.replace("_", " ") for note in sample.notes if note.part is None))


def duplication(reads: int, seen: int, new: Interval) -> Interval | None:
    """Among so many reads in all, if they hold `new` molecules beside those seen."""
    if not reads:
        return None
    estimate, lower, upper = (max(0, 1 - (seen + (end or 0)) / reads) for end in (new.estimate, new.upper, new.lower))
    return Interval.of(estimate, lower, upper)


def _are_histograms(result: Result) -> bool:
    return len(result.samples) > 1 and result.pooled is None and result.samples[0].units is None


def _of_one(result: Result, terms: Terms) -> Iterator[Statement]:
    (row,) = libraries(result)
    if row.duplication is None:
        return
    after = "."
    if (new := row.new_molecules) and (then := row.duplication_then) and row.further_reads:
        found = about_counted(new.estimate, f"new {terms.words.categories}")
        after += f" {capital(asked_depth(result))} it would be {percent(then.estimate)}{terms.limits(then, percent)},"
        after += f" for a gain of about {found}{terms.limits(new)}."
    before = f"Duplication, the share of {terms.words.items} that were repeats, is "
    yield Statement(before, percent(row.duplication), after, _gaps(result, [row]))


def _of_a_run(result: Result) -> list[Library]:
    return libraries(result) if len(result.samples) > 1 and are_libraries(result) else []


def _target(options: Options) -> tuple[int | None, int | None]:
    """The items that each sample is to have in all, or else its further items. Neither means a doubling."""
    if options.further is not None:
        return None, options.further
    return options.depth or options.population, next(iter(options.additional), None)


def _library(sample: SampleResult, options: Options) -> Library:
    total, further = _target(options)
    size = max(total - sample.n, 0) if total is not None else sample.n if further is None else further
    new = None
    if sample.forecast and size <= sample.forecast.fit.additional[-1]:
        new = sample.forecast.fit.new_after(size)
    now = 1 - sample.k / sample.n if sample.n else None
    return Library(sample.name, sample.n, sample.k, now, size, new, new and duplication(sample.n + size, sample.k, new))


def _noun(result: Result) -> str:
    return "libraries" if are_libraries(result) else "samples"


def _range(shares: dict[str, float]) -> str:
    (low, least), (high, most) = (pick((share, name) for name, share in shares.items()) for pick in (min, max))
    same = percent(low) == percent(high)
    return f"{percent(low)} in all" if same else f"from {percent(low)} ({least}) to {percent(high)} ({most})"


def _gaps(result: Result, rows: list[Library]) -> list[str]:
    total, asked = _target(result.options)[0], "forecast" in result.options.parts
    tested = TESTED_MULTIPLE["items"]
    found = {
        "Already that deep, so nothing is added": [row.sample for row in rows if total and row.reads >= total],
        "No forecast reaches that far": [row.sample for row in rows if row.new_molecules is None and asked],
        f"Over {tested} times the effort so far, so only a rough guide": [
            row.sample for row in rows if row.new_molecules and row.further_reads > tested * row.reads
        ],
    }
    return [f"{gap}: {_some(names)}." for gap, names in found.items() if names]


def _some(names: list[str]) -> str:
    others = len(names) - MOST_NAMED
    return joined(names if others < 2 else [*names[:MOST_NAMED], f"{others:,} others"])


def _budget_answer(result: Result, budget: Budget, terms: Terms) -> Statement:
    effort = result.units if result.samples[0].units else terms.words.items
    funded = sorted((each for each in budget.samples if each.additional), key=lambda each: -each.additional)
    found, equal = about_count(budget.new_categories.estimate), about_count(budget.if_equal.estimate)
    after = f"{terms.limits(budget.new_categories)}, " + (
        "as would equal parts." if found == equal else f"against {equal} in equal parts."
    )
    if funded:
        among = f"{len(funded):,} of the {len(result.samples):,} {_noun(result)}"
        after += f" They go to {among}; {funded[0].name} gets most, {about_count(funded[0].additional)}."
    short = budget.additional < (result.options.budget or 0)
    return Statement(
        f"Shared for the most discoveries, {counted(budget.additional, f'more {effort}')} would find ",
        f"about {about_counted(budget.new_categories.estimate, f'new {terms.words.categories}')}",
        after + (" Each is new to its own sample, though another may have it." if result.pooled else ""),
        ["The rest of the budget lies beyond what can be forecast."] * short,
    )


def _budget_table(result: Result, budget: Budget, terms: Terms) -> Table:
    effort = result.units if result.samples[0].units else terms.words.items
    rows: list[list[Value]] = [
        [each.name, each.additional, each.additional / (budget.additional or 1), each.new_categories]
        for each in budget.samples
    ]
    columns = [
        Column("sample", "Sample", None),
        Column("additional", f"Further {effort}", exact),
        Column("share", "Share of the budget", percent),
        Column("new_categories", f"New {terms.words.categories}", about_count),
    ]
    caption = (
        "Effort goes wherever a discovery is likeliest, until that chance is the same in every sample that gets any. "
        f"Small print is the {terms.interval}."
    )
    return Table("budget", "The budget, sample by sample", columns, rows, caption, sortable=True)
