"""Whether diversity differs between groups of samples, or along a gradient."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter

from unseen.analysis.results import Result
from unseen.analysis.study.result import GroupDifference, Groups, GroupTest, Means, reached
from unseen.figures import groups as figures
from unseen.figures.diversity import HILL_LABELS
from unseen.figures.figure import Figure
from unseen.figures.samples import kept_by_depth
from unseen.figures.terms import Terms, called, capital
from unseen.readers.levels import in_order
from unseen.report.page import Block, Fold, KeyFigure, Pair, Section, Statement, Wordings, joined, messages
from unseen.report.sections import comparison, tests
from unseen.report.sections.comparison import amount, fixed, negative, were
from unseen.report.table import Column, Table, Value
from unseen.results import Interval
from unseen.rounding import Format, about, about_counted, counted, exact, singular

MOST_GROUPS_IN_OVERVIEW = 12
FEW_PAIRS = 6
MEASURES = {"q0": "richness", "q1": "Hill number 1", "q2": "Hill number 2"}
# From this ratio of the groups' mean sizes, the answer also gives richness as sampled.
UNEQUAL_SIZES = 2


def _loss(column: str, group: str | None, lost: int, size: int) -> str:
    whose = f"one third of the range of {column}" if group is None else called(group, column)
    return f"{lost:,} of the {size:,} samples of {whose} fall short, far more than of the rest"


NOTES: Wordings = {
    "left_out": lambda terms, count: f"{were(count)} set aside. The table “Set aside” says why.",
    "unfair_cut": lambda terms, **loss: (
        f"There is no verdict at equal depth: {_loss(**loss)}. Those that remain are its fullest, which can make a "
        "difference by itself. If the samples had equal effort, compare them as they stand. Or try Morisita's index, "
        "a lower depth, pooling samples, or leaving that group out."
    ),
    "uneven_loss": lambda terms, **loss: f"{_loss(**loss)}. Those that remain may not be typical of it.",
    "too_few_replicates": lambda terms, least_p_value: (
        f"With so few replicates, no permutation p-value can be below about {tests.p_value(least_p_value)}, "
        "however much they differ."
    ),
    "subjects_found": lambda terms, column, count: (
        f"Samples that share a value of {column} resemble each other, so its {count:,} values are the replicates. "
        "If the samples are independent, set `within` to none."
    ),
    "metadata_repeats": lambda terms, column: (
        f"Samples that share a value of {column} resemble each other, yet each is counted as a replicate, since a few "
        f"values lie in several groups. If {column} names subjects, correct those, or choose it as `within`."
    ),
    "no_interaction": lambda terms: "The interaction is left out: it has too few samples, or too many combinations.",
    "numbers_as_groups": lambda terms, column: (
        f"Each number in {column} is taken as a group. A trend is easier to find with {column} as `along`."
    ),
    "labels_as_number": lambda terms, column: (
        f"{column} is taken as a quantity. If its numbers are labels, choose it as `within`, or write them as words."
    ),
}


def answers(result: Result, terms: Terms) -> Iterator[Statement]:
    if (groups := result.groups) is None:
        if doubts := messages(result.notes, "groups"):
            yield Statement("Nothing could be tested.", doubts=doubts)
        return
    for test in groups.terms:
        if test.is_tested and (test.measure == "q0" or (test.name == groups.by and tests.is_judged(test))):
            said = _statement(result, groups, test, terms)
            if test is groups.terms[0]:
                said = replace(said, after=said.after + _as_sampled(result, groups, terms), doubts=_doubts(result))
            yield said


def key_figures(result: Result, terms: Terms) -> Iterator[KeyFigure]:
    options = result.options
    label = f"Richness by {options.factors[0]}" if options.factors else f"Richness along {options.along}"
    if (groups := result.groups) is None:
        if doubts := messages(result.notes, "groups"):
            yield KeyFigure(label, "Not compared", doubts=doubts)
        return
    test, categories, where = groups.terms[0], terms.categories, _where(result, groups, terms)
    where, show, span = where[0].lower() + where[1:], _format(groups, "q0"), ""
    if test.verdict == "unfair":
        figure, meaning = "No verdict", f"{capital(where)}, the groups cannot be compared fairly."
    elif test.slope:
        figure, span = f"{_small(abs(test.slope.estimate))} {categories}", terms.range(_upward(test.slope), _small)
        meaning = f"{'More' if test.slope.estimate > 0 else 'Fewer'} for each unit of {test.name}, {where}."
    elif gap := _only_gap(groups, test):
        figure, span = f"{show(gap.estimate)} more {categories}", terms.range(gap, show)
        meaning = f"In {called(gap.group, test.name)} than in {called(gap.reference, test.name)}, {where}."
    else:
        (low, poorest), (high, richest) = _extremes(groups, test)
        figure = f"{show(low)} to {show(high)} {categories}"
        meaning = f"Lowest in {called(poorest, test.name)} and highest in {called(richest, test.name)}, {where}."
    meaning += "" if test.verdict == "unfair" else f" {tests.verdict(test, result)}"
    yield KeyFigure(label, figure, span, meaning, _doubts(result))


def sections(result: Result, terms: Terms, beside: Figure | None) -> Iterator[Section]:
    """`beside` is the figure to set next to that of the groups on the first tab."""
    options, statements = result.options, list(answers(result, terms))
    by = [f"by {joined(options.factors)}"] * bool(options.factors) + [f"along {options.along}"] * bool(options.along)
    title = f"Does diversity differ {', or '.join(by)}?"
    if (groups := result.groups) is None:
        yield Section("groups", "Groups", title, statements)
        return
    blocks: list[Block] = [*statements, _tests(groups)]
    overview: list[Block] = [
        _statement(result, groups, test, terms) for test in groups.terms if test.is_tested and test.measure == "q0"
    ]
    for place, name in enumerate(dict.fromkeys(test.name for test in groups.terms if test.is_tested)):
        own, key = [test for test in groups.terms if test.name == name], f"groups-{place + 1}" if place else "groups"
        figure, *others = (_figure(key, result, groups, test, terms) for test in own)
        means = [_means(f"{key}-means", groups.means[name], result, own[0], terms)] if name in groups.means else []
        blocks += [figure, *means, *([Pair(others)] if others else [])]
        if own[0].differences:
            table = _differences(f"{key}-differences", groups, own, terms)
            blocks.append(table if len(table.values) <= FEW_PAIRS else Fold(table.title, [table]))
        if not place:
            overview.append(Pair([figure, beside]) if beside else figure)
            overview += means if len(groups.levels) <= MOST_GROUPS_IN_OVERVIEW else []
    if groups.extrapolated:
        table = _means("groups-extrapolated", groups.extrapolated, result, groups.terms[0], terms)
        caption = "Many samples fall short of this coverage. These plain means describe the groups, and are not tested."
        blocks.append(replace(table, title=comparison.EXTRAPOLATED, caption=caption))
    blocks += comparison.left_out(groups.left_out, "left-out-of-groups")
    yield Section("groups", "Groups", title, blocks, overview=overview)


def depth_section(result: Result, terms: Terms) -> Iterator[Section]:
    """What each depth would cost each group."""
    size = result.comparison and int(result.comparison.by_size.target)
    by, sizes = [*result.options.factors, ""][0], defaultdict(list)
    for sample in result.samples:
        sizes[result.metadata.get(sample.name, {}).get(by) if by else "Samples"].append(sample.units or sample.n)
    if depth := (result.groups and result.groups.depth) or result.options.depth or size:
        named = {called(name, by): sizes[name] for name in in_order(sizes)}
        figure = kept_by_depth(named, depth, comparison.noun(result, terms))
        yield Section("groups-depth", "Groups", "Choosing a depth", [figure])


def methods(result: Result) -> Iterator[str]:
    if (groups := result.groups) is None:
        return
    terms, measures = Terms.of(result), "Hill numbers of orders 0, 1 and 2 (Chao et al. 2014)"
    if groups.depth:
        size = counted(groups.depth, comparison.noun(result, terms))
        yield f"{measures} were computed as exact means over subsamples of {size} (Hurlbert 1971)."
    elif groups.coverage:
        yield f"{measures} were computed at a sample coverage of {reached(groups.coverage)} (Chao and Jost 2012)."
    elif result.options.rarefy:
        yield f"Richness was the number of {terms.categories} present in a sample."
    else:
        yield f"{measures} were computed without rarefying, so they also reflect how many {result.items} a sample held."
    if count := len(groups.left_out):
        yield f"Of {count + len(groups.samples):,} samples, {count:,} {'was' if count == 1 else 'were'} set aside."
    own = [test for test in groups.terms if test.measure == "q0"]
    if whole := [test for test in own if test.scheme == "whole_blocks"]:
        yield f"For {tests.model(whole, result)}, the replicate was the mean of each {groups.within}."
    judged = list(filter(tests.is_judged, own))
    if lone := [test for test in judged if test.welch_f is not None]:
        yield f"The groups of {tests.model(lone, result)} were compared by Welch's test (Welch 1951)."
    if lone != judged:
        blocks = f", with {groups.within} as a block" * any(test.scheme == "within_blocks" for test in own)
        after = ", each term being tested after all that do not contain it" if len(own) > 1 else ""
        yield f"Diversity was fitted by least squares on {tests.model(own, result)}{blocks}{after}."
    if permuted := [test for test in judged if test.permuted]:
        how = " of the reduced model's residuals (Freedman and Lane 1983)" if len(own) > 1 else ""
        yield f"For {tests.model(permuted, result)}, p-values came from {groups.permutations:,} permutations{how}."
    if any(len(test.differences) > 1 for test in judged):
        yield "Pairs of groups were compared by t tests, with Bonferroni's correction."


def _statement(result: Result, groups: Groups, test: GroupTest, terms: Terms) -> Statement:
    """The size and direction of the effect first, and then its test."""
    show, unit, name = _format(groups, test.measure), _unit(test.measure, terms), test.name
    kind = {"q1": "common", "q2": "dominant"}.get(test.measure)
    measure = f"{MEASURES[test.measure]} (the {kind} {terms.categories})" if kind else "richness"
    lead = ", ".join([*([] if kind else [_where(result, groups, terms), *tests.conditions(test, result)]), ""])
    statistic, after = "F" if test.welch_f is None else "Welch's F", ""
    statistics = tests.statistics(test, statistic, test.f, "permutation " * test.permuted)
    share = f"{tests.explained(test.r2)} of the {'remaining ' * (test.scheme == 'within_blocks')}variance"
    if test.slope:
        before = f"{measure} {'rose' if test.slope.estimate > 0 else 'fell'} by "
        figure = f"{_small(abs(test.slope.estimate))} {unit} for each unit of {name}"
        details = [terms.range(_upward(test.slope), _small), f"R² {tests.explained(test.r2)}", *tests.adjusted(test)]
    elif tests.is_interaction(test, result):
        before, figure, after = f"{tests.subject(test, result)} explained ", share, f" in {measure}"
        details = tests.adjusted(test)
    elif gap := _only_gap(groups, test):
        means = {each.name: each for each in groups.means[name]}
        high, low = (
            f"{show(_mean(means[each], test))} in {called(each, name)}"
            + ("" if kind else f" ({counted(means[each].compared, _replicates(result))})")
            for each in (gap.group, gap.reference)
        )
        before = f"mean {measure} by {name} was {high} and {low}: "
        figure = f"{amount(show(gap.estimate), f'more {unit}')} in {called(gap.group, name)}"
        details = [terms.range(gap, show)]
    else:
        (least, poorest), (most, richest) = _extremes(groups, test)
        before = f"mean {measure} by {name} ran from "
        figure = f"{amount(show(least), unit)} in {called(poorest, name)} to {show(most)} in {called(richest, name)}"
        after, details = f". The {len(groups.means[name])} groups explained {share}", tests.adjusted(test)
    return Statement(capital(lead + before), figure, after + tests.ending(test, [*details, *statistics]))


def _as_sampled(result: Result, groups: Groups, terms: Terms) -> str:
    """Where samples are plots, a gap in their sizes is a finding in itself, which equal depth takes away."""
    sized = sorted(
        (each.mean_n, each.mean_k or 0, each.name) for each in groups.levels if each.compared > 1 and each.mean_n
    )
    items, categories = terms.words
    if not sized or sized[-1][0] < UNEQUAL_SIZES * sized[0][0]:
        return "" if result.options.rarefy else f" Richness as sampled also reflects how many {items} there were."
    small, large = (
        f"{about_counted(k, categories)} among " * result.options.rarefy
        + f"{about_counted(n, items)} in {called(name, groups.by)}"
        for n, k, name in (sized[0], sized[-1])
    )
    return f" As sampled, the {_replicates(result)} differed much in size: on average {small}, against {large}."


def _doubts(result: Result) -> list[str]:
    """Filtering touches the groups as it does single samples."""
    return [*messages(result.notes, "groups"), *messages(result.notes, "comparison", only=["filtered_samples"])]


def _where(result: Result, groups: Groups, terms: Terms) -> str:
    if groups.depth:
        return f"At {counted(groups.depth, comparison.noun(result, terms))} a {singular(_replicates(result))}"
    if groups.coverage:
        return f"At a sample coverage of {reached(groups.coverage)}"
    return "By presence" if result.options.rarefy else "Without rarefying"


def _replicates(result: Result) -> str:
    """The user's plural for samples, unless it may name their subjects, their parts or their sampling units."""
    is_whole = (len(result.samples) > 1 and result.samples[0].units) or result.options.pool_by
    return "samples" if is_whole or (result.groups and result.groups.scheme == "whole_blocks") else result.units


def _unit(order: str, terms: Terms) -> str:
    return terms.categories if order == "q0" else f"effective {terms.categories}"


def _format(groups: Groups, order: str) -> Format:
    return fixed(mean.estimate for group in groups.levels if (mean := getattr(group, order)))


def _small(value: float) -> str:
    return about(value).replace("-", "−")


def _mean(group: Means, test: GroupTest) -> float:
    mean: Interval | None = getattr(group, test.measure)
    return mean.estimate if mean else 0


def _extremes(groups: Groups, test: GroupTest) -> tuple[tuple[float, str], tuple[float, str]]:
    means = [(_mean(group, test), group.name) for group in groups.means[test.name] if group.q0]
    return min(means), max(means)


def _upward(value: Interval) -> Interval:
    return negative(value) if value.estimate < 0 else value


def _only_gap(groups: Groups, test: GroupTest) -> GroupDifference | None:
    """Of two groups, the higher less the lower."""
    if len(groups.means[test.name]) != 2 or not test.differences:
        return None
    gap = test.differences[0]
    turned = {**dict(negative(gap)), "group": gap.reference, "reference": gap.group}
    return gap if gap.estimate >= 0 else gap.model_copy(update=turned)


def _figure(key: str, result: Result, groups: Groups, test: GroupTest, terms: Terms) -> Figure:
    draw = figures.along if test.slope else figures.by_group
    name = key if test.measure == "q0" else f"{key}-hill-{test.measure[1]}"
    measure = f"{capital(MEASURES[test.measure])} ({terms.categories})"
    where, allowed = _where(result, groups, terms), ", ".join(tests.conditions(test, result))
    where += allowed and f". The {'line is' if test.slope else 'means are'} the model's, {allowed}"
    return draw(name, groups, test, measure, where, _replicates(result), terms)


def _columns(groups: Groups) -> list[Column]:
    return [
        Column(order, HILL_LABELS[order] if "q1" in groups.tests else "Richness", _format(groups, order))
        for order in groups.tests
    ]


def _tests(groups: Groups) -> Table:
    measure = Column("measure", "Measure", None, lambda test: capital(MEASURES[test.measure]))
    columns = [Column("name", "Term", None), measure, Column("slope", "Slope", _small)]
    caption = "Each term is tested after the others." * (len(groups.terms) > len(groups.tests))
    caption += f" Where one varies within {groups.within}, R² is of what remains after that." if groups.within else ""
    return Table.of("groups-tests", "Tests of diversity", groups.terms, columns + tests.columns("f", "F"), caption)


def _means(name: str, means: list[Means], result: Result, test: GroupTest, terms: Terms) -> Table:
    groups, by = result.groups, joined(result.options.factors) if tests.is_interaction(test, result) else test.name
    assert groups
    judged = [each for each in groups.terms if each.name == test.name and tests.is_judged(each)]
    said = "; ".join(f"{tests.p_equals(each.p_value or 0)} for {MEASURES[each.measure]}" for each in judged)
    counts = Column("samples", capital(_replicates(result)), exact, attrgetter("compared"))
    where = ", ".join([_where(result, groups, terms), *tests.conditions(test, result)])
    return Table.of(
        name,
        f"Mean {'diversity' if 'q1' in groups.tests else 'richness'} by {by}, in {_unit(max(groups.tests), terms)}",
        means,
        [Column("group", by, None, attrgetter("name")), counts, *_columns(groups)],
        f"{where}. Small print is the {terms.interval} of the mean.{said and f' Tests: {said}.'}",
    )


def _differences(name: str, groups: Groups, own: list[GroupTest], terms: Terms) -> Table:
    """A row for each pair."""
    rows: list[list[Value]] = []
    for gaps in zip(*(test.differences for test in own), strict=True):
        # The richer group comes first, as in the sentence.
        turn = gaps[0].estimate < 0
        rows.append([gaps[0].reference, gaps[0].group] if turn else [gaps[0].group, gaps[0].reference])
        for gap in gaps:
            rows[-1] += negative(gap) if turn else gap, None if gap.lower is None else gap.p_value
    columns = [Column("group", "Group", None), Column("reference", "Minus this one", None)]
    for column in _columns(groups):
        columns += column, Column(f"{column.key}_p_value", "p", tests.p_value)
    caption = f"Small print is the {terms.interval}."
    caption += f" Intervals and p-values allow for the {len(rows)} pairs of each measure." if len(rows) > 1 else ""
    title = f"Differences between those means, in {_unit(own[-1].measure, terms)}"
    return Table(name, title, columns, rows, caption, sortable=True)
