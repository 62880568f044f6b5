"""Whether groups of samples differ in diversity, and where further samples would find most."""

from collections import defaultdict
from collections.abc import Iterator

from unseen.analysis.groups.result import Group, GroupDifference, Groups
from unseen.analysis.results import Result
from unseen.analysis.rounding import about_count, about_counted, counted, percent, singular
from unseen.figures import groups as figures
from unseen.figures.diversity import ORDERS
from unseen.figures.figure import Figure, capital
from unseen.figures.samples import called, kept_by_depth
from unseen.report.page import Block, Fold, KeyFigure, Pair, Section, Statement, Terms, Wordings, messages
from unseen.report.sections import comparison
from unseen.report.sections.comparison import limits, named, negative, signed
from unseen.report.table import Column, Table, Value, exact
from unseen.results import Interval

MOST_GROUPS_IN_OVERVIEW = 12
MEASURES = {"q0": "Richness", "q1": "Hill number 1", "q2": "Hill number 2"}


def precise(value: float) -> str:
    """Means keep a decimal up to 100, so that their difference can be seen in them."""
    return f"{round(value, 1) + 0.0:.1f}".replace("-", "−") if abs(value) < 99.95 else signed(value)


MEAN_COLUMNS = [Column(order, label, precise) for order, label in ORDERS.items()]


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_equals(p: float) -> str:
    return f"p {p_value(p)}" if p < 0.001 else f"p = {p_value(p)}"


def explained(r2: float) -> str:
    return f"{max(r2, 0):.1%}" if r2 < 0.1 else percent(r2)


def is_clear(p: float, terms: Terms) -> bool:
    return p <= round(1 - terms.level, 9)


NOTES: Wordings = {
    "left_out": lambda terms, names, count, trimmed: (
        f"{counted(count, 'samples')} {'was' if count == 1 else 'were'} set aside: {named(names, count)}."
        + (
            f" The groups differ in depth, so {trimmed:,} of these went only to make each group lose the same share "
            "of its smallest samples. Choose a depth yourself to keep every sample that reaches it."
            if trimmed
            else ""
        )
    ),
    "uneven_loss": lambda terms: (
        "The groups lose very unequal shares of their samples here. Those that remain may not be typical, which can "
        "make a difference by itself. Check the result at a lower depth."
    ),
    "too_few_replicates": lambda terms, least_p_value: (
        f"With so few replicates, no p-value can be below about {least_p_value:.2g}, however much the groups differ."
    ),
}


def answers(result: Result, terms: Terms) -> Iterator[Statement]:
    if (groups := result.groups) is None:
        return
    two, doubts = len(_compared(groups)) == 2, _doubts(result)
    before, figure, after = _of_two(result, groups, terms) if two else _of_several(result, groups, terms)
    yield Statement(before, figure, after, doubts)
    if "q1" in groups.tests:
        common, dominant = (_effect(groups, order, terms) for order in ("q1", "q2"))
        lead = "the difference was" if two else "the share of the variance explained was"
        yield Statement(
            f"For the common {terms.words.categories} (Hill number 1) {lead} {common}, and for the dominant ones "
            f"(Hill number 2) it was {dominant}."
        )


def next_samples(result: Result, terms: Terms) -> Iterator[Statement]:
    if result.groups and len(gains := _gains(result.groups)) > 1:
        (best, most), (worst, least) = gains[0], gains[-1]
        more = counted(_further(result.groups), f"more {_replicates(result)}")
        yield Statement(
            f"{more} would add most to {_name(result.groups, best)}: ",
            f"about {about_counted(most.estimate, terms.words.categories)} new to that group",
            f"{terms.limits(most)}, against {about_count(least.estimate)} for {_name(result.groups, worst)}"
            f"{terms.limits(least)}.{_if_close(gains)}",
        )


def key_figures(result: Result, terms: Terms) -> Iterator[KeyFigure]:
    if (groups := result.groups) is None:
        return
    test, (low, high), where = groups.tests["q0"], _extremes(groups), _where(result, groups, terms)
    where = where[0].lower() + where[1:]
    verdict = f"{'A clear difference' if is_clear(test.p_value, terms) else 'No clear difference'}"
    verdict += f" ({p_equals(test.p_value)})."
    if len(_compared(groups)) == 2:
        gap = _gap(groups, "q0")
        figure, span = _counted(gap.estimate, f"more {terms.words.categories}"), limits(gap, terms, precise)
        meaning = f"In {_name(groups, gap.group)} than in {_name(groups, gap.reference)}, {where}. {verdict}"
    else:
        figure, span = f"{precise(_mean(low))} to {_counted(_mean(high), terms.words.categories)}", ""
        meaning = f"Lowest in {_name(groups, low.name)} and highest in {_name(groups, high.name)}, {where}. {verdict}"
    yield KeyFigure(f"Richness by {groups.by}", figure, span, meaning, _doubts(result))


def next_samples_figure(result: Result, terms: Terms) -> Iterator[KeyFigure]:
    if result.groups and len(gains := _gains(result.groups)) > 1:
        best, most = gains[0]
        yield KeyFigure(
            counted(_further(result.groups), f"more {_replicates(result)}"),
            about_counted(most.estimate, f"new {terms.words.categories}"),
            limits(most, terms),
            f"For {_name(result.groups, best)}, whose forecast is the highest.{_if_close(gains)}",
        )


def main_figure(result: Result, groups: Groups, terms: Terms, order: str = "q0") -> Figure:
    measure = f"{MEASURES[order]} ({terms.words.categories})"
    return figures.by_group(groups, order, measure, _where(result, groups, terms), terms.level)


def sections(result: Result, terms: Terms, beside: Figure | None) -> Iterator[Section]:
    """`beside` is the figure to set next to that of the groups on the first tab."""
    title = f"Does diversity differ by {result.options.group_by}?"
    if (groups := result.groups) is None:
        doubts = messages(result.notes, "groups")
        yield Section(
            "groups",
            "Groups",
            title,
            [],
            overview=[Statement("The groups were not compared.", doubts=doubts)] if doubts else [],
        )
        return
    figure, means = main_figure(result, groups, terms), _means(result, groups, terms)
    statements = list(answers(result, terms))
    blocks: list[Block] = [*statements, figure, means]
    if "q1" in groups.tests:
        blocks.append(Pair([main_figure(result, groups, terms, order) for order in ("q1", "q2")]))
    if groups.tests["q0"].differences:
        blocks.append(_differences(groups, terms))
    if any(group.curves for group in groups.levels):
        curves = figures.accumulation(groups, _further(groups), terms.words, terms.level)
        blocks += [*next_samples(result, terms), curves, _completeness(groups, terms)]
    if groups.depth:
        blocks.append(Fold("Samples kept at each depth", [_kept(result, groups, groups.depth, terms)]))
    blocks += [
        Fold("Each sample's values", [_values(groups)]),
        *comparison.left_out(groups.left_out, "left-out-of-groups"),
    ]
    # The key figure carries the cautions on the first tab.
    overview: list[Block] = [Statement(statements[0].before, statements[0].figure, statements[0].after)]
    overview.append(Pair([figure, beside]) if beside else figure)
    overview += [means] if len(groups.levels) <= MOST_GROUPS_IN_OVERVIEW else []
    yield Section("groups", "Groups", title, blocks, overview=overview)


def methods(result: Result) -> Iterator[str]:
    if (groups := result.groups) is None:
        return
    terms, pairs = Terms.of(result), len(groups.tests["q0"].differences)
    measures = "Hill numbers of orders 0, 1 and 2 (Chao et al. 2014) were computed as exact means over subsamples"
    if groups.depth:
        yield f"{measures} of {counted(groups.depth, comparison.noun(result, terms))} (Hurlbert 1971)."
    elif groups.coverage:
        yield f"{measures} at a sample coverage of {percent(groups.coverage)} (Chao and Jost 2012)."
    else:
        yield f"Richness was the number of {terms.words.categories} present in a sample."
    if count := len(groups.left_out):
        yield f"{count:,} of {count + len(groups.samples):,} samples {'was' if count == 1 else 'were'} set aside."
    if groups.kept_share < 1:
        yield (
            f"Since the groups differed in depth, each kept its largest {groups.kept_share:.0%} of samples, and "
            "standard errors were divided by that share."
        )
    replicate = f"the mean of each {groups.within}" if groups.scheme == "whole_blocks" else "the sample"
    within = f" within {groups.within}" if groups.scheme == "within_blocks" else ""
    yield (
        f"The groups, defined by {groups.by}, were compared by Welch's F (Welch 1951), with {replicate} as the "
        f"replicate and {groups.permutations:,} permutations{within}."
    )
    intervals = f"least-squares t intervals within {groups.within}" if within else "Welch's t intervals"
    if pairs > 1:
        yield f"The {pairs} pairs of groups have {intervals} and p-values, with Bonferroni's correction."
    elif pairs:
        yield f"Differences have {intervals}."


def _counted(value: float, plural: str) -> str:
    return f"{precise(value)} {plural}"


def _doubts(result: Result) -> list[str]:
    """Filtering touches the groups as it does single samples."""
    filtered = [note for note in result.notes if note.code == "filtered_samples"]
    return [*messages(result.notes, "groups"), *messages(filtered, "comparison")]


def _compared(groups: Groups) -> list[Group]:
    return [group for group in groups.levels if group.compared]


def _mean(group: Group) -> float:
    return group.q0.estimate if group.q0 else 0


def _extremes(groups: Groups) -> tuple[Group, Group]:
    ordered = sorted(_compared(groups), key=_mean)
    return ordered[0], ordered[-1]


def _name(groups: Groups, name: str) -> str:
    return called(name, groups.by)


def _where(result: Result, groups: Groups, terms: Terms) -> str:
    if groups.depth:
        return f"At {counted(groups.depth, comparison.noun(result, terms))} a {singular(_replicates(result))}"
    return f"At a sample coverage of {percent(groups.coverage)}" if groups.coverage else "By presence"


def _gap(groups: Groups, order: str) -> GroupDifference:
    """Of two groups, the richer less the poorer."""
    gap = groups.tests[order].differences[0]
    if groups.tests["q0"].differences[0].estimate >= 0:
        return gap
    return gap.model_copy(update={**dict(negative(gap)), "group": gap.reference, "reference": gap.group})


def _effect(groups: Groups, order: str, terms: Terms) -> str:
    """Its size first, and then the test."""
    test = groups.tests[order]
    if len(_compared(groups)) > 2:
        return f"{explained(test.r2)} ({p_equals(test.p_value)})"
    gap = _gap(groups, order)
    return f"{precise(gap.estimate)} ({'; '.join(filter(None, [limits(gap, terms, precise), p_equals(test.p_value)]))})"


def _of_two(result: Result, groups: Groups, terms: Terms) -> tuple[str, str, str]:
    gap, levels = _gap(groups, "q0"), {group.name: group for group in groups.levels}
    first, second = levels[gap.group], levels[gap.reference]
    within = f" within {groups.within}" if groups.scheme == "within_blocks" else ""
    before = (
        f"{_where(result, groups, terms)}, mean richness by {groups.by} was "
        f"{_counted(_mean(first), terms.words.categories)} for {_name(groups, first.name)} "
        f"({first.compared:,} {_replicates(result)}) and {precise(_mean(second))} for {_name(groups, second.name)} "
        f"({second.compared:,} {_replicates(result)}): "
    )
    size, _, test = _effect(groups, "q0", terms).partition(" (")
    verdict = "." if is_clear(gap.p_value, terms) else ", which chance could explain."
    return before, f"a difference{within} of {size}", f" ({test}{verdict}"


def _of_several(result: Result, groups: Groups, terms: Terms) -> tuple[str, str, str]:
    test, (low, high) = groups.tests["q0"], _extremes(groups)
    figure = (
        f"{_counted(_mean(low), terms.words.categories)} for {_name(groups, low.name)} to {precise(_mean(high))} "
        f"for {_name(groups, high.name)}"
    )
    within, after = f" within {groups.within}" if groups.scheme == "within_blocks" else "", ""
    for pair in test.differences:
        if {pair.group, pair.reference} == {low.name, high.name}:
            gap = pair if pair.group == high.name else negative(pair)
            after = f": a difference{within} of {precise(gap.estimate)}{terms.limits(gap, precise)}"
    after += f". The {len(_compared(groups))} groups explained {explained(test.r2)} of the variance"
    after += f" ({p_equals(test.p_value)})"
    if not is_clear(test.p_value, terms):
        after += ", as chance could"
    elif (pairs := len(test.differences)) > 1:
        clear = sum(is_clear(pair.p_value, terms) for pair in test.differences)
        some = "all" if clear == pairs else f"{clear or 'none'} of the"
        after += f", and {some} {pairs} pairs differed clearly"
    return f"{_where(result, groups, terms)}, mean richness by {groups.by} ran from ", figure, after + "."


def _replicates(result: Result) -> str:
    """The user's plural for samples. Where each sample has sampling units of its own, that noun is theirs."""
    return "samples" if len(result.samples) > 1 and result.samples[0].units else result.units


def _further(groups: Groups) -> int:
    return next((group.forecast.predictions[0].additional for group in groups.levels if group.forecast), 0)


def _gain(group: Group) -> Interval | None:
    return group.forecast.predictions[0].new_categories if group.forecast else None


def _gains(groups: Groups) -> list[tuple[str, Interval]]:
    """Largest first."""
    gains = [(group.name, gain) for group in groups.levels if (gain := _gain(group))]
    return sorted(gains, key=lambda each: -each[1].estimate)


def _if_close(gains: list[tuple[str, Interval]]) -> str:
    (_, best), (_, second) = gains[:2]
    return " Another group could well gain more." if second.estimate >= (best.lower or 0) else ""


def _means(result: Result, groups: Groups, terms: Terms) -> Table:
    rows: list[list[Value]] = [
        [group.name, group.compared, *(getattr(group, order) for order in groups.tests)] for group in groups.levels
    ]
    tests = "; ".join(f"{p_equals(test.p_value)} for {MEASURES[order]}" for order, test in groups.tests.items())
    return Table(
        "groups-means",
        f"Mean diversity by {groups.by}, in effective {terms.words.categories}",
        [Column("group", groups.by, None), Column("samples", "Samples", exact), *MEAN_COLUMNS[: len(groups.tests)]],
        rows,
        f"{_where(result, groups, terms)}. Small print is the {terms.interval} of the mean. "
        f"Permutation tests: {tests.replace('Richness', 'richness')}.",
    )


def _differences(groups: Groups, terms: Terms) -> Table:
    pairs = len(groups.tests["q0"].differences)
    return Table(
        "groups-differences",
        f"Differences between groups, in effective {terms.words.categories}",
        [
            Column("measure", "Measure", None),
            Column("group", "Group", None),
            Column("reference", "Minus this one", None),
            Column("difference", "Difference", precise),
            Column("p_value", "p", p_value),
        ],
        [
            [ORDERS[order], gap.group, gap.reference, Interval.of(gap.estimate, gap.lower, gap.upper), gap.p_value]
            for order, test in groups.tests.items()
            for gap in (test.differences if len(_compared(groups)) > 2 else [_gap(groups, order)])
        ],
        f"Small print is the {terms.interval}."
        + (f" Intervals and p-values allow for the {pairs} pairs of each measure." if pairs > 1 else ""),
        sortable=True,
    )


def _completeness(groups: Groups, terms: Terms) -> Table:
    further = [each.additional for group in groups.levels if group.forecast for each in group.forecast.predictions]
    further, categories = list(dict.fromkeys(further)), terms.words.categories

    def gains(group: Group) -> list[Value]:
        return [each.new_categories for each in group.forecast.predictions] if group.forecast else [None] * len(further)

    return Table(
        "groups-completeness",
        "How complete each group is, and what more samples would find",
        [
            Column("group", groups.by, None),
            Column("samples", "Samples", exact),
            Column("k", f"{capital(categories)} seen", exact),
            Column("coverage", "Sample coverage", percent),
            Column("chao2", "At least (Chao2)", exact),
            *(Column(f"new_in_{more}", f"New in {more:,} more", about_count) for more in further),
        ],
        [[g.name, g.samples, g.categories, g.coverage, g.richness, *gains(g)] for g in groups.levels],
        f"From presences in all of a group's samples. New {categories} are new to that group, and may be known from "
        f"another. Small print is the {terms.interval}.",
    )


def _kept(result: Result, groups: Groups, depth: int, terms: Terms) -> Figure:
    sizes: dict[str, list[int]] = defaultdict(list, {_name(groups, group.name): [] for group in groups.levels})
    for sample in result.samples:
        if (group := result.metadata.get(sample.name, {}).get(groups.by)) is not None:
            sizes[_name(groups, group)].append(sample.units or sample.n)
    return kept_by_depth(sizes, depth, comparison.noun(result, terms))


def _values(groups: Groups) -> Table:
    return Table(
        "groups-samples",
        "The values that were compared",
        [Column("sample", "Sample", None), Column("group", groups.by, None), *MEAN_COLUMNS[: len(groups.tests)]],
        [[each.name, each.group, *(getattr(each, order) for order in groups.tests)] for each in groups.samples],
        sortable=True,
    )
