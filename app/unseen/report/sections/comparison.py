"""Which of several samples is richer, once they are brought to one size or one coverage."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from unseen.analysis.results import Result
from unseen.analysis.study.result import Comparison, Difference, LeftOut, MatchedSamples, reached
from unseen.figures import samples as figures
from unseen.figures.diversity import HILL_LABELS
from unseen.figures.terms import Terms, called
from unseen.report.page import Block, Fold, KeyFigure, Section, Statement, Wordings, messages
from unseen.report.table import Column, Table
from unseen.results import Interval
from unseen.rounding import Format, about_count, counted, exact, singular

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


def amount(number: str, plural: str) -> str:
    return f"{number} {singular(plural) if number == '1' else plural}"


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


def answers(result: Result, terms: Terms) -> Iterator[Statement]:
    if (comparison := result.comparison) is None:
        return
    matched, categories = _main(result, comparison), terms.categories
    where, doubts, show = _where(comparison, matched, terms), messages(result.notes, "comparison"), _format(matched)
    if len(matched.samples) > 2:
        (low, poorest), (high, richest) = _extremes(matched)
        figure = f"{amount(show(low), categories)} in {called(poorest)} to {show(high)} in {called(richest)}"
        clear, count = sum(_is_clear(each.q0) for each in matched.differences), len(matched.differences)
        after = f". The {terms.interval} shows a difference in {clear:,} of the {count:,} pairs."
        if matched.reference:
            ranked = figures.richest_first(matched)[::-1]
            role = ", the median" if ranked[(len(ranked) - 1) // 2].name == matched.reference else ""
            some = f"{clear:,}" if clear else "none"
            after = f". By the {terms.interval}, {some} of the other {count:,} differ{'s' * (clear < 2)} from "
            after += f"{called(matched.reference)}{role}."
        yield Statement(f"{where}, richness runs from ", figure, after, doubts)
        return
    gap = _richer_first(matched.differences[0])
    richness = {each.name: each.hill.q0.estimate for each in matched.samples if each.hill.q0}
    least = min(sample.n for sample in result.samples if sample.name in richness)
    relation = f"is{'' if least > TOO_SMALL_TO_RANK and _is_clear(gap.q0) else ' not clearly'} richer than"
    after = (
        f": {show(richness[gap.sample])} {categories} against {show(richness[gap.reference])}, "
        f"a difference of {show(gap.q0.estimate)}{terms.limits(gap.q0, show)}."
    )
    yield Statement(f"{where}, ", f"{called(gap.sample)} {relation} {called(gap.reference)}", after, doubts)


def key_figures(result: Result, terms: Terms) -> Iterator[KeyFigure]:
    if (comparison := result.comparison) is None:
        return
    matched, categories = _main(result, comparison), terms.categories
    where, show = _where(comparison, matched, terms), _format(matched)
    doubts = messages(result.notes, "comparison")
    if len(matched.samples) > 2:
        (low, poorest), (high, richest) = _extremes(matched)
        meaning = f"{where}. It is lowest in {called(poorest)}, and highest in {called(richest)}."
        yield KeyFigure("Richness", f"{show(low)} to {show(high)} {categories}", "", meaning, doubts)
        return
    gap = _richer_first(matched.differences[0])
    meaning = f"In {called(gap.sample)} than in {called(gap.reference)}, a{where[1:]}."
    meaning += "" if _is_clear(gap.q0) else " That is no clear difference."
    figure = f"{show(gap.q0.estimate)} more {categories}"
    yield KeyFigure("Difference in richness", figure, terms.range(gap.q0, show), meaning, doubts)


def sections(result: Result, terms: Terms) -> Iterator[Section]:
    blocks: list[Block] = []
    if comparison := result.comparison:
        main = _main(result, comparison)
        blocks += answers(result, terms)
        blocks.append(
            f"A larger sample finds more {terms.categories}, so raw totals mislead. Equal size compares samples "
            "at the same effort, and equal coverage compares them where they are equally complete."
        )
        blocks += _tables(comparison, main, terms)
        if comparison.by_coverage is main:
            blocks.append(
                Fold(_where(comparison, comparison.by_size, terms), [*_tables(comparison, comparison.by_size, terms)])
            )
            blocks += (
                [_hill_table(further, EXTRAPOLATED, "extrapolated", terms)]
                if (further := comparison.extrapolated)
                else []
            )
        elif other := _shown_by_coverage(comparison):
            blocks.append(Fold(_where(comparison, other, terms), [*_tables(comparison, other, terms)]))
    doubts = [] if comparison else messages(result.notes, "comparison")
    yield Section("comparison", "Richness", "Which sample is richer?", blocks, doubts)
    if comparison and not (result.options.factors or result.options.along):
        sizes = {"Samples": [sample.units or sample.n for sample in result.samples]}
        kept = figures.kept_by_depth(sizes, int(comparison.by_size.target), noun(result, terms))
        yield Section("comparison-depth", "Richness", "Choosing a depth", [kept])


def methods(result: Result) -> Iterator[str]:
    """Where there is a test, its methods stand in place of these."""
    if (comparison := result.comparison) is None or result.groups:
        return
    terms, by_coverage = Terms.of(result), _shown_by_coverage(comparison)
    size = f"{exact(comparison.by_size.target)} {noun(result, terms)} (Hurlbert 1971)"
    coverage = (
        f", and to a sample coverage of {reached(by_coverage.target)} (Chao and Jost 2012)" if by_coverage else ""
    )
    extrapolated = any(sample.extrapolated for sample in comparison.by_size.samples)
    yield f"Samples were {'rarefied or extrapolated' if extrapolated else 'rarefied'} to {size}{coverage}."
    if count := len(_main(result, comparison).left_out):
        yield f"{were(count)} set aside for falling short of this."
    yield "Intervals of differences are by the delta method, and take the samples as independent."


def noun(result: Result, terms: Terms) -> str:
    """What a sample's size counts."""
    return "sampling units" if result.samples[0].units else terms.items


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


def _where(comparison: Comparison, matched: MatchedSamples, terms: Terms) -> str:
    if matched is not comparison.by_size:
        return f"At equal sample coverage ({reached(matched.target)})"
    size = counted(int(matched.target), "sampling units" if comparison.incidence else terms.items)
    return f"At equal size ({size})"


def _extremes(matched: MatchedSamples) -> tuple[tuple[float, str], tuple[float, str]]:
    richness = [(sample.hill.q0.estimate, sample.name) for sample in figures.richest_first(matched) if sample.hill.q0]
    return richness[-1], richness[0]


def _tables(comparison: Comparison, matched: MatchedSamples, terms: Terms) -> Iterator[Block]:
    by_size, where = matched is comparison.by_size, _where(comparison, matched, terms)
    name = "equal-size" if by_size else "equal-coverage"
    yield figures.ranking(matched, f"richness-at-{name}", where, terms)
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
