"""Whether groups of samples differ in diversity."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from unseen.analysis.groups.replicates import in_order
from unseen.analysis.groups.result import Group, GroupDifference, Groups, GroupTest
from unseen.analysis.results import Result
from unseen.analysis.rounding import about_counted, counted, percent, singular
from unseen.figures import groups as figures
from unseen.figures.diversity import ORDERS
from unseen.figures.figure import Figure, capital
from unseen.figures.samples import called, kept_by_depth
from unseen.report.page import Block, Fold, KeyFigure, Pair, Section, Statement, Terms, Wordings, messages
from unseen.report.sections import comparison
from unseen.report.sections.comparison import amount, fixed, limits, named, negative
from unseen.report.table import Column, Format, Table, Value, exact
from unseen.results import Interval

MOST_GROUPS_IN_OVERVIEW = 12
BY_CHANCE = ", which chance could account for"
FEW_PAIRS = 6
MEASURES = {"q0": "Richness", "q1": "Hill number 1", "q2": "Hill number 2"}
# From this ratio of the groups' mean sizes, the answer also gives richness as sampled.
UNEQUAL_SIZES = 2


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}" if round(p, 3) < 0.1 else f"{p:.2f}"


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
        f"With so few replicates, no permutation p-value can be below about {p_value(least_p_value)}, "
        "however much the groups differ."
    ),
}


def answers(result: Result, terms: Terms) -> Iterator[Statement]:
    if (groups := result.groups) is None:
        if doubts := _why_not(result, terms):
            yield Statement("The groups were not compared.", doubts=doubts)
        return
    two, doubts = len(_compared(groups)) == 2, _doubts(result)
    before, figure, after = _of_two(result, groups, terms) if two else _of_several(result, groups, terms)
    yield Statement(before, figure, after + _as_sampled(result, groups, terms), doubts)
    if "q1" in groups.tests:
        common, dominant = (_effect(groups, order, terms) for order in ("q1", "q2"))
        lead = "the difference was" if two else f"the explained share of {_variance(groups)} was"
        yield Statement(
            f"For the common {terms.words.categories} (Hill number 1) {lead} {common}, and for the dominant ones "
            f"(Hill number 2) it was {dominant}."
        )


def key_figures(result: Result, terms: Terms) -> Iterator[KeyFigure]:
    label, categories = f"Richness by {result.options.group_by}", terms.words.categories
    if (groups := result.groups) is None:
        if doubts := _why_not(result, terms):
            yield KeyFigure(label, "Not compared", doubts=doubts)
        return
    test, (low, high), where = groups.tests["q0"], _extremes(groups), _where(result, groups, terms)
    where, show = where[0].lower() + where[1:], _format(groups)
    if len(_compared(groups)) == 2:
        gap = _gap(groups, "q0")
        figure, span = f"{show(gap.estimate)} more {categories}", limits(gap, terms, show)
        meaning = f"In {_name(groups, gap.group)} than in {_name(groups, gap.reference)}, {where}."
    else:
        figure, span = f"{show(_mean(low))} to {show(_mean(high))} {categories}", ""
        meaning = f"Lowest in {_name(groups, low.name)} and highest in {_name(groups, high.name)}, {where}."
    meaning += f" {verdict(test.p_value, groups, terms)}"
    yield KeyFigure(label, figure, span, meaning, comparison.beside_the_pool(result, _doubts(result)))


def verdict(p: float, groups: Groups | None, terms: Terms) -> str:
    blocks = _within(groups) if groups else ""
    if groups and groups.scheme == "whole_blocks":
        blocks = f", with each {groups.within} as one replicate"
    return f"{'A' if is_clear(p, terms) else 'No'} clear difference{blocks} ({p_equals(p)})."


def main_figure(result: Result, groups: Groups, terms: Terms, order: str = "q0") -> Figure:
    measure = f"{MEASURES[order]} ({terms.words.categories})"
    return figures.by_group(groups, order, measure, _where(result, groups, terms), _replicates(result), terms.level)


def sections(result: Result, terms: Terms, beside: Figure | None) -> Iterator[Section]:
    """`beside` is the figure to set next to that of the groups on the first tab."""
    title = f"Does diversity differ by {result.options.group_by}?"
    if (groups := result.groups) is None:
        yield Section("groups", "Groups", title, list(answers(result, terms)))
        return
    figure, means = main_figure(result, groups, terms), _means(result, groups, terms)
    statements = list(answers(result, terms))
    blocks: list[Block] = [*statements, figure, means]
    if "q1" in groups.tests:
        blocks.append(Pair([main_figure(result, groups, terms, order) for order in ("q1", "q2")]))
    if groups.tests["q0"].differences:
        differences = _differences(groups, terms)
        blocks.append(differences if len(differences.values) <= FEW_PAIRS else Fold(differences.title, [differences]))
    blocks += [
        Fold("Each sample's values", [_values(groups)]),
        *comparison.left_out(groups.left_out, "left-out-of-groups"),
    ]
    # The key figure carries the cautions on the first tab.
    overview: list[Block] = [Statement(statements[0].before, statements[0].figure, statements[0].after)]
    overview.append(Pair([figure, beside]) if beside else figure)
    overview += [means] if len(groups.levels) <= MOST_GROUPS_IN_OVERVIEW else []
    yield Section("groups", "Groups", title, blocks, overview=overview)


def depth_section(result: Result, terms: Terms) -> Iterator[Section]:
    """What each depth would cost each group."""
    size = result.comparison and int(result.comparison.by_size.target)
    if (depth := (result.groups and result.groups.depth) or result.options.depth or size) and (sizes := _sizes(result)):
        kept = kept_by_depth(sizes, depth, comparison.noun(result, terms))
        yield Section("groups-depth", "Groups", "Choosing a depth", [kept])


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


def _format(groups: Groups, order: str = "q0") -> Format:
    return fixed(getattr(group, order).estimate for group in _compared(groups))


def _columns(groups: Groups) -> list[Column]:
    labels = ORDERS if "q1" in groups.tests else MEASURES
    return [Column(order, labels[order], _format(groups, order)) for order in groups.tests]


def _within(groups: Groups) -> str:
    return f" within {groups.within}" if groups.scheme == "within_blocks" else ""


def _variance(groups: Groups) -> str:
    """What the share explained is a share of."""
    if groups.scheme == "whole_blocks":
        return f"the variance between {groups.within} means"
    return f"the variance{_within(groups)}"


def _welch(test: GroupTest, groups: Groups) -> str:
    freedom = f"({len(_compared(groups)) - 1}, {test.freedom:.1f})" if test.freedom else ""
    return f"Welch's F{freedom} = {test.welch_f:,.2f}, permutation {p_equals(test.p_value)}"


def _why_not(result: Result, terms: Terms) -> list[str]:
    """Why no groups were compared, and where the depth was the cause, depths that would do."""
    doubts, depth = messages(result.notes, "groups"), result.options.depth
    sizes = [sorted(filter(None, own)) for own in _sizes(result).values()] if doubts and depth else []
    seconds = sorted(own[-2] for own in sizes if len(own) > 1)
    if depth and len(seconds) > 1 and seconds[-2] < depth:
        least = min(own[0] for own in sizes if own)
        most = f", and {seconds[0]:,} keeps two of each group" if seconds[0] > least else ""
        doubts[-1] += (
            f" Too few reach {counted(depth, comparison.noun(result, terms))}. A depth of {least:,} keeps every "
            f"sample{most}. Or leave the depth blank, and one is chosen."
        )
    elif doubts and result.options.at_coverage:
        doubts[-1] += " Try a lower coverage, or leave it blank to compare at a depth."
    return doubts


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


def _as_sampled(result: Result, groups: Groups, terms: Terms) -> str:
    """Where samples are plots, a gap in their sizes is a finding in itself, which equal depth takes away."""
    members = defaultdict(list)
    for sample in result.samples:
        members[result.metadata.get(sample.name, {}).get(groups.by)].append((sample.n, sample.k))
    means = {each.name: np.mean(members[each.name], axis=0) for each in _compared(groups) if members[each.name]}
    names = sorted(means, key=lambda name: means[name][0])
    if len(names) < 2 or means[names[-1]][0] < UNEQUAL_SIZES * means[names[0]][0]:
        return ""
    items, categories = terms.words

    def average(name: str) -> str:
        n, k = means[name]
        return f"{about_counted(k, categories)} among {about_counted(n, items)} in {_name(groups, name)}"

    small, large = average(names[0]), average(names[-1])
    return f" As sampled, the {_replicates(result)} differ much in size: on average {small}, against {large}."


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
        return f"{explained(test.r2)} ({_welch(test, groups)})"
    gap, show = _gap(groups, order), _format(groups, order)
    return f"{show(gap.estimate)} ({'; '.join(filter(None, [limits(gap, terms, show), _welch(test, groups)]))})"


def _of_two(result: Result, groups: Groups, terms: Terms) -> tuple[str, str, str]:
    gap, levels, show = _gap(groups, "q0"), {group.name: group for group in groups.levels}, _format(groups)
    first, second = levels[gap.group], levels[gap.reference]
    before = (
        f"{_where(result, groups, terms)}, mean richness by {groups.by} was "
        f"{show(_mean(first))} {terms.words.categories} for {_name(groups, first.name)} "
        f"({first.compared:,} {_replicates(result)}) and {show(_mean(second))} for {_name(groups, second.name)} "
        f"({second.compared:,} {_replicates(result)}): "
    )
    size, _, test = _effect(groups, "q0", terms).partition(" (")
    end = "." if is_clear(gap.p_value, terms) else f"{BY_CHANCE}."
    return before, f"a difference{_within(groups)} of {size}", f" ({test}{end}"


def _of_several(result: Result, groups: Groups, terms: Terms) -> tuple[str, str, str]:
    test, (low, high), show = groups.tests["q0"], _extremes(groups), _format(groups)
    figure = (
        f"{amount(show(_mean(low)), terms.words.categories)} for {_name(groups, low.name)} to "
        f"{show(_mean(high))} for {_name(groups, high.name)}"
    )
    pairs, after = len(test.differences), ""
    for pair in test.differences:
        if {pair.group, pair.reference} == {low.name, high.name}:
            gap = pair if pair.group == high.name else negative(pair)
            after = f": a difference{_within(groups)} of {show(gap.estimate)}"
            if span := limits(gap, terms, show):
                after += f" ({span}{f', adjusted for {pairs} pairs' if pairs > 1 else ''})"
    after += f". The {len(_compared(groups))} groups explained {explained(test.r2)} of {_variance(groups)}"
    after += f" ({_welch(test, groups)})"
    if not is_clear(test.p_value, terms):
        after += BY_CHANCE
    elif pairs > 1:
        clear = sum(is_clear(pair.p_value, terms) for pair in test.differences)
        some = "all" if clear == pairs else f"{clear or 'none'} of the"
        after += f", and {some} {pairs} pairs differed clearly"
    return f"{_where(result, groups, terms)}, mean richness by {groups.by} ran from ", figure, after + "."


def _replicates(result: Result) -> str:
    """The user's plural for samples. Where each sample has sampling units of its own, that noun is theirs."""
    return "samples" if len(result.samples) > 1 and result.samples[0].units else result.units


def _means(result: Result, groups: Groups, terms: Terms) -> Table:
    rows: list[list[Value]] = [
        [group.name, group.compared, *(getattr(group, order) for order in groups.tests)] for group in groups.levels
    ]
    tests = "; ".join(f"{p_equals(test.p_value)} for {MEASURES[order]}" for order, test in groups.tests.items())
    return Table(
        "groups-means",
        f"Mean {'diversity' if 'q1' in groups.tests else 'richness'} by {groups.by}, in {_unit(groups, terms)}",
        [Column("group", groups.by, None), Column("samples", capital(_replicates(result)), exact), *_columns(groups)],
        rows,
        f"{_where(result, groups, terms)}. Small print is the {terms.interval} of the mean"
        f"{f', which takes no account of {groups.within}' if _within(groups) else ''}. "
        f"Permutation tests{_within(groups)}: {tests.replace('Richness', 'richness')}.",
    )


def _unit(groups: Groups, terms: Terms) -> str:
    return f"effective {terms.words.categories}" if "q1" in groups.tests else terms.words.categories


def _differences(groups: Groups, terms: Terms) -> Table:
    """A row for each pair."""
    two = len(_compared(groups)) == 2
    by_order = [[_gap(groups, order)] if two else test.differences for order, test in groups.tests.items()]
    rows: list[list[Value]] = [
        [
            gaps[0].group,
            gaps[0].reference,
            *(value for gap in gaps for value in (Interval.of(gap.estimate, gap.lower, gap.upper), gap.p_value)),
        ]
        for gaps in zip(*by_order, strict=True)
    ]
    return Table(
        "groups-differences",
        f"Differences between groups{_within(groups)}, in {_unit(groups, terms)}",
        [
            Column("group", "Group", None),
            Column("reference", "Minus this one", None),
            *(each for column in _columns(groups) for each in (column, Column(f"{column.key}_p_value", "p", p_value))),
        ],
        rows,
        f"Small print is the {terms.interval}."
        + (f" Intervals and p-values are adjusted for the {len(rows)} pairs of each measure." if len(rows) > 1 else ""),
        sortable=True,
    )


def _sizes(result: Result) -> dict[str, list[int]]:
    """Of each group's samples, in the order that gives the groups their colours."""
    by, sizes = result.options.group_by or "", defaultdict(list)
    for sample in result.samples:
        sizes[result.metadata.get(sample.name, {}).get(by)].append(sample.units or sample.n)
    return {called(name, by): sizes[name] for name in in_order(sizes)}


def _values(groups: Groups) -> Table:
    return Table(
        "groups-samples",
        "The values that were compared",
        [Column("sample", "Sample", None), Column("group", groups.by, None), *_columns(groups)],
        [[each.name, each.group, *(getattr(each, order) for order in groups.tests)] for each in groups.samples],
        sortable=True,
    )
