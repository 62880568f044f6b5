"""A study's page: its samples side by side, then whatever compares them.

An incidence result is one sample, but its sampling units may still have groups and turnover.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from unseen.analysis.results import Result, SampleResult
from unseen.analysis.study.columns import tested
from unseen.figures import samples as figures
from unseen.figures.figure import Figure
from unseen.figures.terms import Terms, called, capital
from unseen.report.page import Block, Fold, KeyFigure, Pair, Section, Statement, messages
from unseen.report.sections import comparison, groups, next_samples, turnover
from unseen.report.sections.libraries import cautions
from unseen.report.table import Column, Declared, Table, limited, named
from unseen.rounding import about_count, counted, exact, percent

FEW_SAMPLES = 4
MOST_SAMPLES_IN_OVERVIEW = 8


def pages(result: Result) -> dict[str, SampleResult]:
    """Each sample by the name of its page."""
    numbered = {str(number): sample for number, sample in enumerate(result.samples, 1)}
    return numbered | ({"pool": result.pooled} if result.pooled else {})


def answers(result: Result, terms: Terms) -> Iterator[Statement]:
    yield from (groups if tested(result.options) else comparison).answers(result, terms)
    yield from turnover.answers(result, terms)
    yield from next_samples.answers(result, terms)
    if len(result.samples) == 1:
        return
    meaning = f"the share of further {terms.items} that would belong to {terms.categories} already seen"
    if len(result.samples) <= FEW_SAMPLES:
        yield from (_in_a_line(sample, terms) for sample in result.samples)
        if any(sample.headline.coverage for sample in result.samples):
            yield Statement(f"Sample coverage is {meaning}.")
    elif coverage := _coverage_range(result):
        (low, least), (high, most), unknown = coverage
        figure = f"{low} in {least} to {high} in {most}"
        yield Statement(f"Sample coverage, {meaning}, runs from ", figure, f".{unknown}")


def key_figures(result: Result, terms: Terms) -> list[KeyFigure]:
    """Up to three. The pool's follow them."""
    shown = [*(groups if tested(result.options) else comparison).key_figures(result, terms)]
    shown += turnover.key_figures(result, terms)
    if result.pooled is None and len(shown) < 3 and (coverage := _coverage_range(result)):
        (low, least), (high, most), unknown = coverage
        meaning = f"It is lowest in {least}, and highest in {most}.{unknown}"
        shown.append(KeyFigure("Sample coverage", low if low == high else f"{low} to {high}", "", meaning))
    return shown


def sections(result: Result, terms: Terms) -> Iterator[Section]:
    ordinations = list(turnover.figures(result, terms))
    ordination = next(iter(ordinations), None)
    if tested(result.options):
        yield from groups.sections(result, terms, ordination)
        yield from next_samples.sections(result, terms)
        yield from groups.depth_section(result, terms)
    if len(result.samples) > 1:
        yield _side_by_side(result, terms, ordination)
        yield from comparison.sections(result, terms)
    yield from turnover.sections(result, terms, ordinations)


def methods(result: Result) -> Iterator[str]:
    for module in (comparison, groups, turnover):
        yield from module.methods(result)


def _side_by_side(result: Result, terms: Terms, ordination: Figure | None) -> Section:
    drawn, table = [sample for sample in result.samples if sample.diversity], _table(result, terms)
    matched = result.comparison.by_size if result.comparison else None
    by_size = [figures.overlay(drawn, matched, terms)] if drawn else []
    blocks: list[Block] = [*by_size, table]
    if covered := [sample for sample in drawn if not sample.withheld]:
        by_coverage = figures.overlay(covered, None, terms, by_coverage=True)
        blocks.append(Fold("The same curves against sample coverage", [by_coverage]))
    if normality := figures.normality(result.samples, terms):
        blocks.append(Fold("What shapes do they have?", [normality]))

    overview: list[Block] = []
    if not tested(result.options):
        # The key figure carries the cautions on the first tab.
        overview += [replace(answer, doubts=()) for answer in comparison.answers(result, terms)]
        overview += [Pair([*by_size, ordination])] if by_size and ordination and len(ordination.series) > 1 else by_size
        overview += [table] if len(result.samples) <= MOST_SAMPLES_IN_OVERVIEW else []
    return Section("samples", "Samples", "The samples", blocks, overview=overview)


def sample_rows(samples: Iterable[SampleResult]) -> Declared:
    counts, found = ("n", "k", "singletons", "doubletons", "units"), limited("coverage", "new_on_doubling", "chao")
    yield "sample", *counts, *found, "shannon_entropy", "q1", "q2", "notes"
    for sample in samples:
        headline, seen = sample.headline, sample.diversity and sample.diversity.observed
        answers = headline.coverage, headline.doubling, headline.richness
        indices = (seen.shannon_entropy, seen.hill.q1, seen.hill.q2) if seen else (None,) * 3
        observed = (each and each.estimate for each in indices)
        yield sample.name, *(getattr(sample, name) for name in counts), *answers, *observed, cautions(sample)


def _table(result: Result, terms: Terms) -> Table:
    by = next(iter(result.options.factors), "")
    columns = [
        Column("sample", "Sample", None),
        *([Column("group", by, None, lambda row: result.metadata.get(row.sample, {}).get(by))] if by else []),
        Column("n", capital(terms.items), exact),
        Column("k", capital(terms.categories), exact),
        Column("singletons", "Seen once", exact),
        Column("coverage", "Sample coverage", percent, lambda row: row.coverage and row.coverage.estimate),
        Column("new_on_doubling", "New on doubling", about_count),
        Column("chao", "At least (Chao)", exact),
        Column("hill_1", "Common (Hill 1)", of=lambda row: row.q1),
        Column("notes", "Notes", None),
    ]
    caption = f"Open a sample for its forecast, figures and notes. Small print is the {terms.interval}."
    rows, pinned = named(sample_rows(result.all_samples)), int(result.pooled is not None)
    return Table.of(
        "samples", "One row a sample", rows, columns, caption, sortable=True, pages=list(pages(result)), pinned=pinned
    )


def _coverage_range(result: Result) -> tuple[tuple[str, str], tuple[str, str], str] | None:
    """The lowest and the highest, each with its sample, and a sentence on those that have none."""
    known = [(coverage.estimate, each.name) for each in result.samples if (coverage := each.headline.coverage)]
    if len(known) < 2:
        return None
    (low, least), (high, most), withheld = min(known), max(known), sum(each.withheld for each in result.samples)
    unknown = f" It is not known for {counted(withheld, 'other samples')}." if withheld else ""
    return (percent(low), called(least)), (percent(high), called(most)), unknown


def _in_a_line(sample: SampleResult, terms: Terms) -> Statement:
    items, categories = terms.words
    text = f" has {counted(sample.k, categories)} among {counted(sample.n, items)}"
    if coverage := sample.headline.coverage:
        text += f", and a sample coverage of {percent(coverage.estimate)}"
    if new := sample.headline.doubling:
        text += f". Doubling its effort would add about {about_count(new.estimate)}{terms.limits(new)}"
    name = called(sample.name, "Sample")
    return Statement("", name, text + ".", messages(sample.notes, None))
