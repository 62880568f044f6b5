"""A study's page: its samples side by side, then whatever compares them.

An incidence result is one sample, but its sampling units may still have groups and turnover.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import cycle

import numpy as np

from unseen.analysis.results import Result, SampleResult
from unseen.analysis.study.columns import tested
from unseen.figures.curves import rarefactions
from unseen.figures.figure import FROM_ZERO, GREY, PALETTE, Axis, Figure, Series, spaced
from unseen.figures.shape import normality
from unseen.figures.terms import Terms, called, capital
from unseen.readers.levels import in_order
from unseen.report.page import Block, Finding, Fold, KeyFigure, Pair, Section, Statement, all_of, messages
from unseen.report.sections import comparison, groups, next_samples, turnover
from unseen.report.sections.libraries import cautions
from unseen.report.table import Column, Declared, Table, limited, named
from unseen.rounding import about_count, counted, exact, percent

MOST_STEPS = 200
FEW_SAMPLES = 4
MOST_SAMPLES_IN_OVERVIEW = 8


def pages(result: Result) -> dict[str, SampleResult]:
    """Each sample by the name of its page."""
    numbered = {str(number): sample for number, sample in enumerate(result.samples, 1)}
    return numbered | ({"pool": result.pooled} if result.pooled else {})


def findings(result: Result) -> list[Finding]:
    """The answers come in order of their weight, and the sections in that of their tabs."""
    drawn = list(turnover.ordinations(result))
    ordination, turned = next(iter(drawn), None), list(turnover.findings(result, drawn))
    compared = list(comparison.findings(result)) if len(result.samples) > 1 else []
    if tested(result.options):
        grouped, ahead = list(groups.findings(result, ordination)), list(next_samples.findings(result))
        said = [*grouped, *turned, *ahead, *_completeness(result)]
        shown = [*grouped, *ahead, *_depth(result), *_side_by_side(result, ordination, None), *compared, *turned]
    else:
        said = [*compared, *turned, *_completeness(result)]
        shown = [*_side_by_side(result, ordination, all_of(Statement, compared)), *compared, *_depth(result), *turned]
    return [*all_of(Statement, said), *all_of(KeyFigure, said), *all_of(Section, shown)]


def _completeness(result: Result) -> Iterator[Finding]:
    if len(result.samples) == 1:
        return
    meaning = f"the share of further {result.items} that would belong to {result.categories} already seen"
    known = [(coverage.estimate, each.name) for each in result.samples if (coverage := each.headline.coverage)]
    if are_few := len(result.samples) <= FEW_SAMPLES:
        yield from (_in_a_line(sample, Terms.of(result)) for sample in result.samples)
        if known:
            yield Statement(f"Sample coverage is {meaning}.")
    if len(known) < 2:
        return
    (low, least), (high, most) = ((percent(share), called(name)) for share, name in (min(known), max(known)))
    withheld = sum(each.withheld for each in result.samples)
    unknown = f" It is not known for {counted(withheld, 'other samples')}." if withheld else ""
    if not are_few:
        yield Statement(
            f"Sample coverage, {meaning}, runs from ", f"{low} in {least} to {high} in {most}", f".{unknown}"
        )
    if result.pooled is None:
        where = f"It is lowest in {least}, and highest in {most}.{unknown}"
        yield KeyFigure("Sample coverage", low if low == high else f"{low} to {high}", meaning=where)


def _depth(result: Result) -> Iterator[Section]:
    """What each depth would cost each group, or the samples as a whole."""
    depth, tab = result.comparison and int(result.comparison.by_size.target), ("comparison-depth", "Richness")
    if tested(result.options):
        depth, tab = (
            (result.groups and result.groups.depth) or result.options.depth or depth,
            ("groups-depth", "Groups"),
        )
    if not depth:
        return
    by, noun, found = [*result.options.factors, ""][0], comparison.noun(result), defaultdict(list)
    for sample in result.samples:
        found[result.metadata.get(sample.name, {}).get(by) if by else "Samples"].append(sample.units or sample.n)
    sizes = {called(name, by): np.sort(found[name]) for name in in_order(found)}
    series, least = [], max(1, 0.8 * min(size for own in sizes.values() for size in own if size) // 1)
    for (name, own), colour in zip(sizes.items(), cycle(PALETTE)):
        steps = np.union1d(spaced(np.unique(own.clip(least)).tolist(), MOST_STEPS), [least, depth])
        reaching, beyond = (own.size - np.searchsorted(own, steps, side) for side in ("left", "right"))
        kept = np.column_stack([reaching, beyond]).ravel().tolist()
        series.append(Series(name, np.repeat(steps, 2).tolist(), kept, colour, in_legend=len(sizes) > 1))
    most, deepest = max(map(len, sizes.values())), max(own[-1] for own in sizes.values())
    figure = Figure(
        "samples-kept",
        "Samples kept at each depth",
        f"A sample is kept if it has at least that many {noun}. A greater depth uses more of each, and keeps fewer.",
        Axis(f"Depth, in {noun}", log=bool(deepest > 10 * least)),
        Axis("Samples kept", more={**FROM_ZERO, **({"dtick": 1} if most < 10 else {})}),
        [*series, Series(f"Depth used: {depth:,}", [depth, depth], [0, most], GREY, "dotted")],
    )
    yield Section(*tab, "Choosing a depth", [figure])


def _side_by_side(result: Result, ordination: Figure | None, lead: list[Statement] | None) -> Iterator[Section]:
    """`lead` opens its part of the first tab, where it has one."""
    if len(result.samples) == 1:
        return
    terms, matched = Terms.of(result), result.comparison and result.comparison.by_size
    drawn, table = [sample for sample in result.samples if sample.diversity], _table(result, terms)
    ranked = [sample.name for sample in comparison.richest_first(matched)] if matched else []
    by_size = [rarefactions(drawn, terms, matched.target if matched else 0, ranked)] if drawn else []
    blocks: list[Block] = [*by_size, table]
    if covered := [sample for sample in drawn if not sample.withheld]:
        blocks.append(Fold("The same curves against sample coverage", [rarefactions(covered, terms, by_coverage=True)]))
    if shapes := normality(result.samples, terms):
        blocks.append(Fold("What shapes do they have?", [shapes]))

    overview: list[Block] = []
    if lead is not None:
        # The key figure carries the cautions on the first tab.
        overview += [replace(answer, doubts=()) for answer in lead]
        overview += [Pair([*by_size, ordination])] if by_size and ordination and len(ordination.series) > 1 else by_size
        overview += [table] if len(result.samples) <= MOST_SAMPLES_IN_OVERVIEW else []
    yield Section("samples", "Samples", "The samples", blocks, overview=overview)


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


def _in_a_line(sample: SampleResult, terms: Terms) -> Statement:
    items, categories = terms.words
    text = f" has {counted(sample.k, categories)} among {counted(sample.n, items)}"
    if coverage := sample.headline.coverage:
        text += f", and a sample coverage of {percent(coverage.estimate)}"
    if new := sample.headline.doubling:
        text += f". Doubling its effort would add about {about_count(new.estimate)}{terms.limits(new)}"
    name = called(sample.name, "Sample")
    return Statement("", name, text + ".", messages(sample.notes, None))
