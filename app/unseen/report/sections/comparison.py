"""Which of several samples is richer, once they are brought to one size or one coverage."""

from collections.abc import Iterable, Iterator, Sequence

from unseen.analysis.comparison.result import Comparison, Difference, LeftOut, MatchedSamples
from unseen.analysis.results import Result
from unseen.analysis.rounding import about_count, counted, percent, singular
from unseen.figures import samples as figures
from unseen.figures.diversity import ORDERS
from unseen.figures.samples import called
from unseen.report.page import Block, Fold, KeyFigure, Section, Statement, Terms, Wordings, joined, messages
from unseen.report.table import Column, Format, Table, Value, exact, span
from unseen.results import Interval

FEW_DIFFERENCES = 10
# A sample this small is called neither richer nor poorer. Only results of the first release hold one.
TOO_SMALL_TO_RANK = 4


def fixed(values: Iterable[float]) -> Format:
    """One rounding for values that a reader will subtract, and for their differences."""
    # Close values keep a decimal, and so do small ones.
    ordered = sorted(values) or [0]
    decimals = int(ordered[-1] - ordered[0] < 10 or (ordered[0] < 100 and ordered[-1] < 1000))
    return lambda value: f"{round(value, decimals) + 0.0:,.{decimals}f}".replace("-", "−")


def amount(number: str, plural: str) -> str:
    return f"{number} {singular(plural) if number == '1' else plural}"


def named(names: Sequence[str], count: int) -> str:
    """The first few of `count` samples."""
    return joined([*map(called, names), *([f"{count - len(names):,} more"] if count > len(names) else [])])


NOTES: Wordings = {
    "left_out": lambda terms, names, count, by_size: (
        f"{counted(count, 'samples')} {'was' if count == 1 else 'were'} set aside as too "
        f"{'small' if by_size else 'small or incomplete'} to compare: {named(names, count)}."
    ),
    "reference_left_out": lambda terms, name: f"The others are not compared with {called(name)}, which was set aside.",
    "filtered_samples": lambda terms, names, count: (
        f"Rare {terms.words.categories} may have been removed from "
        f"{named(names, count) if count == len(names) else counted(count, 'samples')}. Rarefying does not undo that, "
        "and does not make such samples comparable in richness. Trust Hill numbers 1 and 2 more."
    ),
}


def answers(result: Result, terms: Terms) -> Iterator[Statement]:
    if (comparison := result.comparison) is None:
        return
    matched, categories = _main(result, comparison), terms.words.categories
    where, doubts, show = _where(comparison, matched, terms), messages(result.notes, "comparison"), _format(matched)
    if len(matched.samples) > 2:
        (low, poorest), (high, richest) = _extremes(matched)
        figure = f"{amount(show(low), categories)} in {called(poorest)} to {show(high)} in {called(richest)}"
        clear, count = sum(_is_clear(each.q0) for each in matched.differences), len(matched.differences)
        after = f". The {terms.interval} shows a difference in {clear:,} of the {count:,} pairs."
        if matched.reference:
            role = "" if matched.reference == result.options.compare_to else ", the median"
            some = f"{clear:,}" if clear else "none"
            after = f". By the {terms.interval}, {some} of the other {count:,} differ{'s' * (clear < 2)} from "
            after += f"{called(matched.reference)}{role}."
        yield Statement(f"{where}, richness runs from ", figure, after, doubts)
        return
    gap = _richer_first(matched.differences[0])
    richness = {each.name: each.hill.q0.estimate for each in matched.samples if each.hill.q0}
    ranked = (
        comparison.incidence
        or min(sample.n for sample in result.samples if sample.name in richness) > TOO_SMALL_TO_RANK
    )
    relation = "is richer than" if ranked and _is_clear(gap.q0) else "is not clearly richer than"
    after = (
        f": {show(richness[gap.sample])} {categories} against {show(richness[gap.reference])}, "
        f"a difference of {show(gap.q0.estimate)}{terms.limits(gap.q0, show)}."
    )
    yield Statement(f"{where}, ", f"{called(gap.sample)} {relation} {called(gap.reference)}", after, doubts)


def key_figures(result: Result, terms: Terms) -> Iterator[KeyFigure]:
    if (comparison := result.comparison) is None:
        return
    matched, categories = _main(result, comparison), terms.words.categories
    where, show = _where(comparison, matched, terms), _format(matched)
    doubts = beside_the_pool(result, messages(result.notes, "comparison"))
    if len(matched.samples) > 2:
        (low, poorest), (high, richest) = _extremes(matched)
        meaning = f"{where}. It is lowest in {called(poorest)}, and highest in {called(richest)}."
        yield KeyFigure("Richness", f"{show(low)} to {show(high)} {categories}", "", meaning, doubts)
        return
    gap = _richer_first(matched.differences[0])
    meaning = f"In {called(gap.sample)} than in {called(gap.reference)}, a{where[1:]}."
    meaning += "" if _is_clear(gap.q0) else " That is no clear difference."
    figure = f"{show(gap.q0.estimate)} more {categories}"
    yield KeyFigure("Difference in richness", figure, limits(gap.q0, terms, show), meaning, doubts)


def limits(interval: Interval, terms: Terms, show: Format) -> str:
    text = span(interval, show)
    return text and f"{terms.interval} {text}"


def sections(result: Result, terms: Terms) -> Iterator[Section]:
    blocks: list[Block] = []
    if comparison := result.comparison:
        main = _main(result, comparison)
        blocks += answers(result, terms)
        blocks.append(
            f"A larger sample finds more {terms.words.categories}, so raw totals mislead. Equal size compares samples "
            "at the same effort, and equal coverage compares them where they are equally complete."
        )
        blocks += _tables(comparison, main, terms)
        if comparison.by_coverage is main:
            blocks.append(
                Fold(_where(comparison, comparison.by_size, terms), [*_tables(comparison, comparison.by_size, terms)])
            )
        elif other := _shown_by_coverage(result, comparison):
            blocks.append(Fold(_where(comparison, other, terms), [*_tables(comparison, other, terms)]))
    doubts = [] if comparison else messages(result.notes, "comparison")
    yield Section("comparison", "Richness", "Which sample is richer?", blocks, doubts)
    if comparison and not result.options.group_by:
        sizes = {"Samples": [sample.units or sample.n for sample in result.samples]}
        kept = figures.kept_by_depth(sizes, int(comparison.by_size.target), noun(result, terms))
        yield Section("comparison-depth", "Richness", "Choosing a depth", [kept])


def methods(result: Result) -> Iterator[str]:
    """Where there are groups, their methods stand in place of these."""
    if (comparison := result.comparison) is None or result.groups:
        return
    terms, by_coverage = Terms.of(result), _shown_by_coverage(result, comparison)
    size = f"{exact(comparison.by_size.target)} {noun(result, terms)} (Hurlbert 1971)"
    coverage = (
        f", and to a sample coverage of {percent(by_coverage.target)} (Chao and Jost 2012)" if by_coverage else ""
    )
    extrapolated = any(sample.extrapolated for sample in comparison.by_size.samples)
    yield f"Samples were {'rarefied or extrapolated' if extrapolated else 'rarefied'} to {size}{coverage}."
    if count := len(_main(result, comparison).left_out):
        yield f"{counted(count, 'samples')} that could not reach this {'was' if count == 1 else 'were'} set aside."
    yield "Intervals of differences are by the delta method, and take the samples as independent."


def noun(result: Result, terms: Terms) -> str:
    """What a sample's size counts."""
    return "sampling units" if result.samples[0].units else terms.words.items


def left_out(samples: Sequence[LeftOut], name: str) -> Iterator[Fold]:
    if samples:
        columns = [Column("sample", "Sample", None), Column("reason", "Why", None)]
        rows: list[list[Value]] = [[each.name, each.reason] for each in samples]
        yield Fold(f"Set aside: {counted(len(rows), 'samples')}", [Table(name, "Set aside", columns, rows)])


def beside_the_pool(result: Result, doubts: list[str]) -> list[str]:
    """For the first tab, less the caution on rarefying where the pool's own caution there already gives it."""
    pool = result.pooled.notes if result.pooled else []
    given = any(
        note.code == "filtered" and note.values.get("sequences") and not note.values["overruled"] for note in pool
    )
    said = [note.message for note in result.notes if given and note.code == "filtered_samples"]
    return [doubt for doubt in doubts if doubt not in said]


def _format(matched: MatchedSamples, order: str = "q0") -> Format:
    return fixed(value.estimate for sample in matched.samples if (value := getattr(sample.hill, order)))


def _main(result: Result, comparison: Comparison) -> MatchedSamples:
    return (result.options.at_coverage and comparison.by_coverage) or comparison.by_size


def _shown_by_coverage(result: Result, comparison: Comparison) -> MatchedSamples | None:
    """A common coverage of 100% only says that no sample has a singleton, and would read as a claim."""
    withheld, matched = {sample.name for sample in result.samples if sample.withheld}, comparison.by_coverage
    return matched if matched and matched.target < 1 and withheld.isdisjoint(s.name for s in matched.samples) else None


def _where(comparison: Comparison, matched: MatchedSamples, terms: Terms) -> str:
    if matched is not comparison.by_size:
        return f"At equal sample coverage ({percent(matched.target)})"
    size = counted(int(matched.target), "sampling units" if comparison.incidence else terms.words.items)
    return f"At equal size ({size})"


def _extremes(matched: MatchedSamples) -> tuple[tuple[float, str], tuple[float, str]]:
    richness = [(sample.hill.q0.estimate, sample.name) for sample in figures.richest_first(matched) if sample.hill.q0]
    return richness[-1], richness[0]


def _tables(comparison: Comparison, matched: MatchedSamples, terms: Terms) -> Iterator[Block]:
    by_size, where = matched is comparison.by_size, _where(comparison, matched, terms)
    name = "equal-size" if by_size else "equal-coverage"
    yield figures.ranking(matched, f"richness-at-{name}", where, terms.words, terms.level)
    gaps = matched.differences if matched.reference else list(map(_richer_first, matched.differences))
    columns = [Column(order, label, _format(matched, order)) for order, label in ORDERS.items()]
    differences = Table(
        f"differences-at-{name}",
        f"Differences, in effective {terms.words.categories}",
        [Column("sample", "Sample", None), Column("reference", "Minus this one", None), *columns],
        [[each.sample, each.reference, each.q0, each.q1, each.q2] for each in gaps],
        f"{where}. Small print is the {terms.interval}; where it holds 0, there is no clear difference."
        + (" Among many pairs, some will differ by chance." if len(gaps) > 1 else ""),
        sortable=True,
    )
    yield differences if len(gaps) <= FEW_DIFFERENCES else Fold("The differences", [differences])
    values = Table(
        name,
        where,
        [Column("sample", "Sample", None), Column("size", "Size", about_count), *columns],
        [[each.name, each.size, each.hill.q0, each.hill.q1, each.hill.q2] for each in matched.samples],
        f"Small print is the {terms.interval}." + ("" if by_size else " Coverage is by Chao and Jost's estimator."),
        sortable=True,
    )
    yield Fold("Each sample's Hill numbers", [values])
    yield from left_out(matched.left_out, f"left-out-at-{name}")


def negative(value: Interval) -> Interval:
    return Interval(estimate=-value.estimate, lower=value.upper and -value.upper, upper=value.lower and -value.lower)


def _richer_first(gap: Difference) -> Difference:
    if gap.q0.estimate >= 0:
        return gap
    q0, q1, q2 = map(negative, (gap.q0, gap.q1, gap.q2))
    return Difference(sample=gap.reference, reference=gap.sample, q0=q0, q1=q1, q2=q2)


def _is_clear(gap: Interval) -> bool:
    return (gap.lower or 0) > 0 or (gap.upper or 0) < 0
