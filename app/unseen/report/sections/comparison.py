"""Which of several samples is richer, once they are brought to one size or one coverage."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from unseen.analysis.results import Result
from unseen.analysis.study.result import ComparedSample, Comparison, Difference, LeftOut, MatchedSamples, reached
from unseen.figures.figure import PALETTE, Axis, Figure, Series
from unseen.figures.terms import Terms, called, capital
from unseen.report.page import Block, Finding, Fold, KeyFigure, Section, Statement, Wordings, messages
from unseen.report.sections.diversity import HILL_LABELS
from unseen.report.table import Column, Table
from unseen.results import Interval
from unseen.rounding import Format, about_count, amount, counted, exact

MOST_ROWS, ROWS_AT_EACH_END = 80, 20
FEW_DIFFERENCES = 10
SAMPLE = Column("sample", "Sample", None, attrgetter("name"))
# A sample this small is called neither richer nor poorer. Only results of the first release hold one.
TOO_SMALL_TO_RANK = 4
EXTRAPOLATED = "With samples extrapolated to up to twice their size, as iNEXT does"


def fixed(values: Iterable[float]) -> Format:
    """One rounding for values that a reader will subtract, and for their differences."""
    # Close values keep a decimal, and so do small ones.
    ordered = sorted(values) or [0]
    decimals = int(ordered[-1] - ordered[0] < 10 or (ordered[0] < 100 and ordered[-1] < 1000))
    return lambda value: f"{round(value, decimals) + 0.0:,.{decimals}f}".replace("-", "−")


def were(count: int) -> str:
    return f"{counted(count, 'samples')} {'was' if count == 1 else 'were'}"


NOTES: Wordings = {
    "left_out": lambda terms, count, by_size: (
        f"{were(count)} set aside as too {'small' if by_size else 'small or incomplete'} to compare."
    ),
    "reference_left_out": lambda terms, name: f"The others are not compared with {called(name)}, which was set aside.",
    "filtered_samples": lambda terms: (
        f"Rare {terms.categories} may have been removed from these samples. Rarefying does not undo that, "
        "and does not make such samples comparable in richness. Trust Hill numbers 1 and 2 more."
    ),
}


def findings(result: Result) -> Iterator[Finding]:
    title, doubts = "Which sample is richer?", messages(result.notes, "comparison")
    if (comparison := result.comparison) is None:
        yield Section("comparison", "Richness", title, [], doubts)
        return
    main, terms = _main(result, comparison), Terms.of(result)
    answer, key = (_of_many if len(main.samples) > 2 else _of_two)(result, main, doubts)
    blocks: list[Block] = [
        answer,
        f"A larger sample finds more {terms.categories}, so raw totals mislead. Equal size compares samples "
        "at the same effort, and equal coverage compares them where they are equally complete.",
        *_exhibits(result, main),
    ]
    if other := _shown_by_coverage(comparison) if main is comparison.by_size else comparison.by_size:
        blocks.append(Fold(capital(_where(result, other)), [*_exhibits(result, other)]))
    if comparison.extrapolated and main is comparison.by_coverage:
        blocks.append(_hill_table(comparison.extrapolated, EXTRAPOLATED, "extrapolated", terms))
    yield from (answer, key, Section("comparison", "Richness", title, blocks))


def _of_many(result: Result, matched: MatchedSamples, doubts: list[str]) -> tuple[Statement, KeyFigure]:
    terms, where, show = Terms.of(result), capital(_where(result, matched)), _format(matched)
    ranked = richest_first(matched)
    low, high = (show(_richness(each)) for each in (ranked[-1], ranked[0]))
    poorest, richest = called(ranked[-1].name), called(ranked[0].name)
    clear, count = sum(_is_clear(each.q0) for each in matched.differences), len(matched.differences)
    after = f". The {terms.interval} shows a difference in {clear:,} of the {count:,} pairs."
    if matched.reference:
        role = ", the median" if ranked[len(ranked) // 2].name == matched.reference else ""
        some = f"{clear:,}" if clear else "none"
        after = f". By the {terms.interval}, {some} of the other {count:,} differ{'s' * (clear < 2)} from "
        after += f"{called(matched.reference)}{role}."
    figure = f"{amount(low, terms.categories)} in {poorest} to {high} in {richest}"
    meaning = f"{where}. It is lowest in {poorest}, and highest in {richest}."
    key = KeyFigure("Richness", f"{low} to {high}", terms.categories, "", meaning, doubts)
    return Statement(f"{where}, richness runs from ", figure, after, doubts), key


def _of_two(result: Result, matched: MatchedSamples, doubts: list[str]) -> tuple[Statement, KeyFigure]:
    terms, where, show = Terms.of(result), _where(result, matched), _format(matched)
    gap, (high, low) = _richer_first(matched.differences[0]), map(_richness, richest_first(matched))
    richer, poorer, more = called(gap.sample), called(gap.reference), show(gap.q0.estimate)
    least = min(sample.n for sample in result.samples if sample.name in (gap.sample, gap.reference))
    is_clear = least > TOO_SMALL_TO_RANK and _is_clear(gap.q0)
    figure = f"{richer} is{'' if is_clear else ' not clearly'} richer than {poorer}"
    after = (
        f": {show(high)} {terms.categories} against {show(low)}, a difference of {more}{terms.limits(gap.q0, show)}."
    )
    meaning = f"In {richer} than in {poorer}, {where}.{'' if is_clear else ' That is no clear difference.'}"
    limits = terms.range(gap.q0, show)
    key = KeyFigure("Difference in richness", more, f"more {terms.categories}", limits, meaning, doubts)
    return Statement(f"{capital(where)}, ", figure, after, doubts), key


def methods(result: Result) -> Iterator[str]:
    """Where there is a test, its methods stand in place of these."""
    if (comparison := result.comparison) is None or result.groups:
        return
    by_coverage = _shown_by_coverage(comparison)
    size = f"{exact(comparison.by_size.target)} {noun(result)} (Hurlbert 1971)"
    coverage = (
        f", and to a sample coverage of {reached(by_coverage.target)} (Chao and Jost 2012)" if by_coverage else ""
    )
    extrapolated = any(sample.extrapolated for sample in comparison.by_size.samples)
    yield f"Samples were {'rarefied or extrapolated' if extrapolated else 'rarefied'} to {size}{coverage}."
    if count := len(_main(result, comparison).left_out):
        yield f"{were(count)} set aside for falling short of this."
    yield "Intervals of differences are by the delta method, and take the samples as independent."


def noun(result: Result) -> str:
    """What a sample's size counts."""
    return "sampling units" if result.samples[0].units else result.items


def left_out(samples: Sequence[LeftOut], name: str) -> Iterator[Fold]:
    if samples:
        table = Table.of(name, "Set aside", samples, [SAMPLE, Column("reason", "Why", None)])
        yield Fold(f"Set aside: {counted(len(samples), 'samples')}", [table])


def _format(matched: MatchedSamples, order: str = "q0") -> Format:
    return fixed(value.estimate for sample in matched.samples if (value := getattr(sample.hill, order)))


def _main(result: Result, comparison: Comparison) -> MatchedSamples:
    return (result.options.at_coverage and comparison.by_coverage) or comparison.by_size


def _shown_by_coverage(comparison: Comparison) -> MatchedSamples | None:
    """A common coverage of 100% only says that no sample has a singleton, and would read as a claim."""
    return comparison.by_coverage if comparison.by_coverage and comparison.by_coverage.target < 1 else None


def richest_first(matched: MatchedSamples) -> list[ComparedSample]:
    return sorted(matched.samples, key=_richness, reverse=True)


def _richness(sample: ComparedSample) -> float:
    return sample.hill.q0.estimate if sample.hill.q0 else 0


def _is_by_size(result: Result, matched: MatchedSamples) -> bool:
    return result.comparison is not None and matched is result.comparison.by_size


def _where(result: Result, matched: MatchedSamples) -> str:
    if _is_by_size(result, matched):
        return f"at equal size ({counted(int(matched.target), noun(result))})"
    return f"at equal sample coverage ({reached(matched.target)})"


def _exhibits(result: Result, matched: MatchedSamples) -> Iterator[Block]:
    terms, where = Terms.of(result), capital(_where(result, matched))
    name = "equal-size" if _is_by_size(result, matched) else "equal-coverage"
    yield _ranking(matched, f"richness-at-{name}", where, terms)
    gaps = matched.differences if matched.reference else list(map(_richer_first, matched.differences))
    columns = [Column(order, label, _format(matched, order)) for order, label in HILL_LABELS.items()]
    differences = Table.of(
        f"differences-at-{name}",
        f"Differences, in effective {terms.categories}",
        gaps,
        [Column("sample", "Sample", None), Column("reference", "Minus this one", None), *columns],
        f"{where}. Small print is the {terms.interval}; where it holds 0, there is no clear difference."
        + (" Among many pairs, some will differ by chance." if len(gaps) > 1 else ""),
        sortable=True,
    )
    yield differences if len(gaps) <= FEW_DIFFERENCES else Fold("The differences", [differences])
    yield Fold("Each sample's Hill numbers", [_hill_table(matched, where, name, terms)])
    yield from left_out(matched.left_out, f"left-out-at-{name}")


def _ranking(matched: MatchedSamples, name: str, where: str, terms: Terms) -> Figure:
    ordered, hidden = richest_first(matched), len(matched.samples) - 2 * ROWS_AT_EACH_END
    rows: list[ComparedSample | None] = [*ordered]
    if len(ordered) > MOST_ROWS:
        rows[ROWS_AT_EACH_END:-ROWS_AT_EACH_END] = [None]
    shown = [(place, called(row.name), row.hill.q0) for place, row in enumerate(rows, 1) if row and row.hill.q0]
    points = Series.of_intervals("Richness", shown, PALETTE[0], horizontal=True, marker={"size": 8})
    return Figure(
        name,
        "Richness of each sample",
        f"{where}, richest first. Whiskers are {terms.interval}s.",
        Axis(capital(terms.categories)),
        Axis.listing([called(row.name) if row else f"… {hidden:,} more …" for row in rows]),
        [points],
    )


def _hill_table(matched: MatchedSamples, title: str, name: str, terms: Terms) -> Table:
    orders = [
        Column(key, label, _format(matched, key), attrgetter(f"hill.{key}")) for key, label in HILL_LABELS.items()
    ]
    columns = [SAMPLE, Column("size", "Size", about_count), *orders]
    return Table.of(name, title, matched.samples, columns, f"Small print is the {terms.interval}.", sortable=True)


def negative(value: Interval) -> Interval:
    return Interval(estimate=-value.estimate, lower=value.upper and -value.upper, upper=value.lower and -value.lower)


def _richer_first(gap: Difference) -> Difference:
    if gap.q0.estimate >= 0:
        return gap
    q0, q1, q2 = map(negative, (gap.q0, gap.q1, gap.q2))
    return Difference(sample=gap.reference, reference=gap.sample, q0=q0, q1=q1, q2=q2)


def _is_clear(gap: Interval) -> bool:
    return (gap.lower or 0) > 0 or (gap.upper or 0) < 0
