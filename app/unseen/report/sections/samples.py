"""Several samples side by side."""

from collections.abc import Iterator
from dataclasses import replace

from unseen.analysis.comparison.result import Comparison, Difference, Footing
from unseen.analysis.results import Result, SampleResult
from unseen.analysis.rounding import about_count, counted, percent
from unseen.figures import samples as figures
from unseen.figures.diversity import ORDERS
from unseen.figures.figure import capital
from unseen.report.page import Block, Fold, Pair, Section, Statement, Voice, messages
from unseen.report.table import Column, Table, Value, exact
from unseen.results import Interval

FEW_SAMPLES = 4
FEW_DIFFERENCES = 10
# These need not stand among the answers.
ROUTINE_NOTES = ("default_reference", "full_coverage", "no_common_coverage")
HILL_COLUMNS = [Column(order, label, about_count) for order, label in ORDERS.items()]


def pages(result: Result) -> dict[str, SampleResult]:
    """Each sample by the name of its page."""
    numbered = {str(number): sample for number, sample in enumerate(result.samples, 1)}
    return numbered | ({"pool": result.pooled} if result.pooled else {})


def answers(result: Result, voice: Voice) -> Iterator[Statement]:
    if result.comparison:
        doubts = messages([note for note in result.notes if note.code not in ROUTINE_NOTES], "comparison")
        yield replace(_richest(result, result.comparison, voice), doubts=doubts)
    covered = [(coverage.estimate, sample.name) for sample in result.samples if (coverage := sample.headline.coverage)]
    meaning = f"the share of further {voice.words.items} that would belong to {voice.words.categories} already seen"
    if len(result.samples) <= FEW_SAMPLES:
        yield from (_in_a_line(sample, voice) for sample in result.samples)
        if covered:
            yield Statement(f"Sample coverage is {meaning}.")
    elif len(covered) > 1:
        (low, least), (high, most) = min(covered), max(covered)
        yield Statement(
            f"Sample coverage, {meaning}, runs from ", f"{percent(low)} ({least}) to {percent(high)} ({most})", "."
        )


def sections(result: Result, voice: Voice) -> Iterator[Section]:
    curves = [(sample.name, sample.diversity) for sample in result.samples if sample.diversity]
    blocks: list[Block] = []
    if curves:
        blocks.append(Pair([figures.overlay(curves, voice.words, voice.level, by_coverage=by) for by in (False, True)]))
    yield Section("samples", "Samples", "The samples", [*blocks, _overview(result, voice)])

    blocks, comparison = [], result.comparison
    if comparison:
        first, *others = _footings(result, comparison)
        reach = "The common point is the furthest that every sample reaches with at most twice its effort."
        advice = "Equal size compares them at the same effort."
        if first is comparison.by_coverage:
            advice = "Equal coverage compares samples that are equally complete: trust it where equal size disagrees."
        blocks.append(f"A larger sample finds more {voice.words.categories}, so raw totals mislead. {advice} {reach}")
        blocks += _footing(comparison, first, voice)
        blocks += [Fold(_where(comparison, other, voice), list(_footing(comparison, other, voice))) for other in others]
    doubts = messages([note for note in result.notes if not comparison or note.code in ROUTINE_NOTES], "comparison")
    yield Section("comparison", "Comparison", "Which is richer?", blocks, doubts)

    if normality := figures.normality(result.samples, voice.words):
        yield Section("shapes", "Shapes", "What shapes do they have?", [normality])


def _overview(result: Result, voice: Voice) -> Table:
    def row(sample: SampleResult) -> list[Value]:
        coverage = sample.headline.coverage
        hill = sample.diversity.observed.hill if sample.diversity else None
        return [
            sample.name,
            sample.n,
            sample.k,
            sample.singletons,
            coverage.estimate if coverage else None,
            sample.headline.doubling,
            sample.headline.richness,
            hill.q1.estimate if hill else None,
            ", ".join(dict.fromkeys(note.code.replace("_", " ") for note in sample.notes if note.part is None)),
        ]

    return Table(
        "samples",
        "One row a sample",
        [
            Column("sample", "Sample", None),
            Column("n", capital(voice.words.items), exact),
            Column("k", capital(voice.words.categories), exact),
            Column("singletons", "Seen once", exact),
            Column("coverage", "Coverage", percent),
            Column("new_on_doubling", "New on doubling", about_count),
            Column("chao", "At least (Chao)", exact),
            Column("hill_1", "Common (Hill 1)"),
            Column("notes", "Notes", None),
        ],
        [row(sample) for sample in result.all_samples],
        f"Open a sample for its forecast, figures and notes. Small print is the {voice.interval}.",
        sortable=True,
        pages=list(pages(result)),
    )


def _footings(result: Result, comparison: Comparison) -> list[Footing]:
    """The one to trust comes first: equal coverage, unless low counts are missing, which makes coverage false."""
    if comparison.by_coverage is None:
        return [comparison.by_size]
    if comparison.by_coverage.target == 1 or any(sample.n and sample.coverage is None for sample in result.samples):
        return [comparison.by_size, comparison.by_coverage]
    return [comparison.by_coverage, comparison.by_size]


def _where(comparison: Comparison, footing: Footing, voice: Voice) -> str:
    if footing is comparison.by_size:
        return (
            f"At equal size ({exact(footing.target)} {'sampling units' if comparison.incidence else voice.words.items})"
        )
    return f"At equal coverage ({percent(footing.target)})"


def _footing(comparison: Comparison, footing: Footing, voice: Voice) -> Iterator[Block]:
    name, where = (
        "equal-size" if footing is comparison.by_size else "equal-coverage",
        _where(comparison, footing, voice),
    )
    yield figures.ranking(footing, f"richness-at-{name}", where, voice.words, voice.level)
    differences = Table(
        f"differences-at-{name}",
        f"Differences, in effective {voice.words.categories}",
        [Column("sample", "Sample", None), Column("reference", "Minus this one", None), *HILL_COLUMNS],
        [[each.sample, each.reference, each.q0, each.q1, each.q2] for each in _differences(footing)],
        f"Small print is the {voice.interval}; where it holds 0, there is no clear difference. "
        "Among many pairs, some will differ by chance.",
        sortable=True,
    )
    yield differences if len(footing.differences) <= FEW_DIFFERENCES else Fold("The differences", [differences])
    values = Table(
        name,
        where,
        [
            Column("sample", "Sample", None),
            Column("size", "Size", about_count),
            Column("coverage", "Coverage", percent),
            *HILL_COLUMNS,
        ],
        [[each.name, each.size, each.coverage, each.hill.q0, each.hill.q1, each.hill.q2] for each in footing.samples],
        "A size above the sample's own is extrapolated.",
        sortable=True,
    )
    yield Fold("Each sample's Hill numbers", [values])
    if footing.left_out:
        columns = [Column("sample", "Sample", None), Column("reason", "Why", None)]
        rows: list[list[Value]] = [[each.name, each.reason] for each in footing.left_out]
        yield Fold(
            f"Left out of this comparison: {len(rows):,}", [Table(f"left-out-at-{name}", "Left out", columns, rows)]
        )


def _in_a_line(sample: SampleResult, voice: Voice) -> Statement:
    items, categories = voice.words
    text = f" has {counted(sample.k, categories)} among {counted(sample.n, items)}"
    if coverage := sample.headline.coverage:
        text += f", and a sample coverage of {percent(coverage.estimate)}"
    if new := sample.headline.doubling:
        text += f". Doubling its effort would add about {about_count(new.estimate)}{voice.limits(new)}"
    return Statement("", sample.name, text + ".", messages(sample.notes, None))


def _richest(result: Result, comparison: Comparison, voice: Voice) -> Statement:
    footing, categories = _footings(result, comparison)[0], voice.words.categories
    ordered = sorted(footing.samples, key=lambda sample: -sample.hill.q0.estimate)
    first, last, where = ordered[0], ordered[-1], _where(comparison, footing, voice)
    if any(sample.extrapolated for sample in ordered):
        where = where.replace("At", "Extrapolated to", 1)
    most, fewest = about_count(first.hill.q0.estimate), about_count(last.hill.q0.estimate)
    if len(ordered) > 2:
        clear = sum(map(_is_clear, footing.differences))
        pairs = f"comparisons with {footing.reference}" if footing.reference else "pairs"
        after = f". The {voice.interval} shows a difference in {clear:,} of the {len(footing.differences):,} {pairs}."
        return Statement(
            f"{where}, richness runs from ", f"{fewest} {categories} ({last.name}) to {most} ({first.name})", after
        )
    (difference,) = _differences(footing)
    gap = about_count(difference.q0.estimate) + voice.limits(difference.q0)
    relation = "is richer than" if _is_clear(difference) else "is not clearly richer than"
    after = f": an estimated {most} {categories} against {fewest}, a difference of {gap}."
    return Statement(f"{where}, ", f"{first.name} {relation} {last.name}", after)


def _differences(footing: Footing) -> list[Difference]:
    """Where every pair is given, the richer of each comes first."""

    def negative(value: Interval) -> Interval:
        return Interval(
            estimate=-value.estimate, lower=value.upper and -value.upper, upper=value.lower and -value.lower
        )

    return [
        each
        if footing.reference or each.q0.estimate >= 0
        else Difference(
            sample=each.reference,
            reference=each.sample,
            q0=negative(each.q0),
            q1=negative(each.q1),
            q2=negative(each.q2),
        )
        for each in footing.differences
    ]


def _is_clear(difference: Difference) -> bool:
    return (difference.q0.lower or 0) > 0 or (difference.q0.upper or 0) < 0
