"""Which of several samples is richer, once they are brought to one size or one coverage."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

from unseen.analysis.results import Result
from unseen.analysis.study.result import ComparedSample, Comparison, LeftOut, MatchedSamples, reached
from unseen.figures.figure import PALETTE, Axis, Figure, Series
from unseen.figures.terms import Terms, called, capital
from unseen.report.page import Block, Finding, Fold, KeyFigure, Section, Statement, Wordings, messages
from unseen.report.sections.diversity import HILL_LABELS
from unseen.report.table import Column, Table, Value
from unseen.results import Interval
from unseen.rounding import Format, about_count, amount, counted, exact

MOST_ROWS, ROWS_AT_EACH_END = 80, 20
FEW_DIFFERENCES = 10
SAMPLE, MINUS = Column("sample", "Sample", None, attrgetter("name")), Column("reference", "Minus this one", None)
# A sample this small is called neither richer nor poorer. Only results of the first release hold one.
TOO_SMALL_TO_RANK = 4
EXTRAPOLATED = "With samples extrapolated to up to twice their size, as iNEXT does"


def fixed(values: Iterable[Interval | None]) -> Format:
    """One rounding for values that a reader will subtract, and for their differences."""
    # Close values keep a decimal, and so do small ones.
    ordered = sorted(value.estimate for value in values if value) or [0]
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
    main, *others = (MatchedWords(result, comparison, matched) for matched in _shown(result, comparison))
    statement, key = main.of_many() if len(main.ranked) > 2 else main.of_two()
    blocks: list[Block] = [
        answer := replace(statement, doubts=doubts),
        f"A larger sample finds more {result.categories}, so raw totals mislead. Equal size compares samples "
        "at the same effort, and equal coverage compares them where they are equally complete.",
        *main.exhibits(),
        *(Fold(capital(other.where), [*other.exhibits()]) for other in others),
    ]
    if comparison.extrapolated:
        blocks.append(MatchedWords(result, comparison, comparison.extrapolated).table("extrapolated", EXTRAPOLATED))
    yield from (answer, replace(key, doubts=doubts), Section("comparison", "Richness", title, blocks))


def methods(result: Result) -> Iterator[str]:
    """Where there is a test, its methods stand in place of these."""
    if (comparison := result.comparison) is None or result.groups:
        return
    shown, targets = _shown(result, comparison), f"{exact(comparison.by_size.target)} {noun(result)} (Hurlbert 1971)"
    if comparison.by_coverage and len(shown) > 1:
        targets += f", and to a sample coverage of {reached(comparison.by_coverage.target)} (Chao and Jost 2012)"
    extrapolated = any(sample.extrapolated for sample in comparison.by_size.samples)
    yield f"Samples were {'rarefied or extrapolated' if extrapolated else 'rarefied'} to {targets}."
    if count := len(shown[0].left_out):
        yield f"{were(count)} set aside for falling short of this."
    yield "Intervals of differences are by the delta method, and take the samples as independent."


def _shown(result: Result, comparison: Comparison) -> list[MatchedSamples]:
    """The one that gives the answer comes first."""
    by_size, by_coverage = comparison.by_size, comparison.by_coverage
    if by_coverage and result.options.at_coverage:
        return [by_coverage, by_size]
    # A common coverage of 100% only says that no sample has a singleton, and would read as a claim.
    return [by_size, by_coverage] if by_coverage and by_coverage.target < 1 else [by_size]


class MatchedWords:
    def __init__(self, result: Result, comparison: Comparison, matched: MatchedSamples) -> None:
        self.result, self.matched, self.terms, self.ranked = result, matched, Terms.of(result), richest_first(matched)
        formats = {order: fixed(getattr(each.hill, order) for each in matched.samples) for order in HILL_LABELS}
        self.show, self.orders = formats["q0"], [Column(key, label, formats[key]) for key, label in HILL_LABELS.items()]
        self.high, self.low = (self.show(_richness(self.ranked[end])) for end in (0, -1))
        if matched is comparison.by_size:
            self.name, self.where = "equal-size", f"at equal size ({counted(matched.target, noun(result))})"
        else:
            self.name, self.where = "equal-coverage", f"at equal sample coverage ({reached(matched.target)})"

    def of_many(self) -> tuple[Statement, KeyFigure]:
        matched, terms, ranked, where = self.matched, self.terms, self.ranked, capital(self.where)
        poorest, richest = called(ranked[-1].name), called(ranked[0].name)
        clear, count = sum(_is_clear(each.q0) for each in matched.differences), len(matched.differences)
        after = f". The {terms.interval} shows a difference in {clear:,} of the {count:,} pairs."
        if matched.reference:
            role = ", the median" if ranked[len(ranked) // 2].name == matched.reference else ""
            some = f"{clear:,}" if clear else "none"
            after = f". By the {terms.interval}, {some} of the other {count:,} differ{'s' * (clear < 2)} from "
            after += f"{called(matched.reference)}{role}."
        figure = f"{amount(self.low, terms.categories)} in {poorest} to {self.high} in {richest}"
        meaning = f"{where}. It is lowest in {poorest}, and highest in {richest}."
        key = KeyFigure("Richness", f"{self.low} to {self.high}", terms.categories, "", meaning)
        return Statement(f"{where}, richness runs from ", figure, after), key

    def of_two(self) -> tuple[Statement, KeyFigure]:
        terms, show, (pair,) = self.terms, self.show, self.matched.differences
        names, (gap,) = higher_first(pair.sample, pair.reference, [pair.q0])
        (richer, poorer), more = map(called, names), show(gap.estimate)
        is_clear = _is_clear(gap) and all(one.n > TOO_SMALL_TO_RANK for one in self.result.samples if one.name in names)
        figure = f"{richer} is{'' if is_clear else ' not clearly'} richer than {poorer}"
        after = f": {self.high} {terms.categories} against {self.low}, a difference of {more}{terms.limits(gap, show)}."
        meaning = f"In {richer} than in {poorer}, {self.where}.{'' if is_clear else ' That is no clear difference.'}"
        key = KeyFigure("Difference in richness", more, f"more {terms.categories}", terms.range(gap, show), meaning)
        return Statement(f"{capital(self.where)}, ", figure, after), key

    def exhibits(self) -> Iterator[Block]:
        matched, terms, where = self.matched, self.terms, capital(self.where)
        yield self._ranking()
        rows: list[list[Value]] = []
        for pair in matched.differences:
            names, gaps = (pair.sample, pair.reference), [pair.q0, pair.q1, pair.q2]
            names, gaps = (names, gaps) if matched.reference else higher_first(*names, gaps)
            rows.append([*names, *gaps])
        caption = f"{where}. Small print is the {terms.interval}; where it holds 0, there is no clear difference."
        caption += " Among many pairs, some will differ by chance." if len(rows) > 1 else ""
        title, columns = f"Differences, in effective {terms.categories}", [SAMPLE, MINUS, *self.orders]
        differences = Table(f"differences-at-{self.name}", title, columns, rows, caption, sortable=True)
        yield differences if len(rows) <= FEW_DIFFERENCES else Fold("The differences", [differences])
        yield Fold("Each sample's Hill numbers", [self.table(self.name, where)])
        yield from left_out(matched.left_out, f"left-out-at-{self.name}")

    def table(self, name: str, title: str) -> Table:
        columns = [SAMPLE, Column("size", "Size", about_count)]
        columns += (column._replace(of=attrgetter(f"hill.{column.key}")) for column in self.orders)
        caption = f"Small print is the {self.terms.interval}."
        return Table.of(name, title, self.matched.samples, columns, caption, sortable=True)

    def _ranking(self) -> Figure:
        rows = [(called(each.name), each.hill.q0) for each in self.ranked]
        if len(rows) > MOST_ROWS:
            rows[ROWS_AT_EACH_END:-ROWS_AT_EACH_END] = [(f"… {len(rows) - 2 * ROWS_AT_EACH_END:,} more …", None)]
        shown = [(place, name, richness) for place, (name, richness) in enumerate(rows, 1) if richness]
        points = Series.of_intervals("Richness", shown, PALETTE[0], horizontal=True, marker={"size": 8})
        caption = f"{capital(self.where)}, richest first. Whiskers are {self.terms.interval}s."
        x, y = Axis(capital(self.terms.categories)), Axis.listing([name for name, _ in rows])
        return Figure(f"richness-at-{self.name}", "Richness of each sample", caption, x, y, [points])


def noun(result: Result) -> str:
    """What a sample's size counts."""
    return "sampling units" if result.samples[0].units else result.items


def left_out(samples: Sequence[LeftOut], name: str) -> Iterator[Fold]:
    if samples:
        table = Table.of(name, "Set aside", samples, [SAMPLE, Column("reason", "Why", None)])
        yield Fold(f"Set aside: {counted(len(samples), 'samples')}", [table])


def richest_first(matched: MatchedSamples) -> list[ComparedSample]:
    return sorted(matched.samples, key=_richness, reverse=True)


def higher_first(one: str, other: str, gaps: Sequence[Interval]) -> tuple[tuple[str, str], list[Interval]]:
    """Two names and their differences, turned round if the first difference is negative."""
    if gaps[0].estimate >= 0:
        return (one, other), list(gaps)
    return (other, one), [Interval.of(-x.estimate, x.upper and -x.upper, x.lower and -x.lower) for x in gaps]


def _richness(sample: ComparedSample) -> float:
    return sample.hill.q0.estimate if sample.hill.q0 else 0


def _is_clear(gap: Interval) -> bool:
    return (gap.lower or 0) > 0 or (gap.upper or 0) < 0
