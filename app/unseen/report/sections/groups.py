"""Whether diversity differs between groups of samples, or along a gradient."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from operator import attrgetter

from unseen.analysis.results import Result
from unseen.analysis.study.result import Groups, GroupTest, Means, reached
from unseen.figures import groups as figures
from unseen.figures.figure import Figure
from unseen.figures.terms import Terms, called, capital
from unseen.report.page import Block, Finding, Fold, KeyFigure, Pair, Section, Statement, Wordings, joined, messages
from unseen.report.sections import comparison, tests
from unseen.report.sections.comparison import MINUS, fixed, higher_first, were
from unseen.report.sections.diversity import HILL_LABELS
from unseen.report.table import Column, Table, Value
from unseen.rounding import about, about_counted, amount, counted, exact, p_equals, p_value, singular

MOST_GROUPS_IN_OVERVIEW = 12
FEW_PAIRS = 6
MEASURES = {"q0": "richness", "q1": "Hill number 1", "q2": "Hill number 2"}
# From this ratio of the groups' mean sizes, the answer also gives richness as sampled.
UNEQUAL_SIZES = 2
NOT_TESTED = "Many samples fall short of this coverage. These plain means describe the groups, and are not tested."


def _loss(column: str, group: str | None, lost: int, size: int) -> str:
    whose = f"one third of the range of {column}" if group is None else called(group, column)
    return f"{lost:,} of the {size:,} samples of {whose} fall short, far more than of the rest"


def _repeats(terms: Terms, column: str, values: Sequence[str] = (), count: int = 0) -> str:
    """`values` are the first of `count` that lie in several groups."""
    named = [*values, *([counted(count - len(values), "others")] if count > len(values) else [])]
    return (
        f"Samples that share a value of {column} resemble each other, yet each is counted as a replicate, since "
        f"{'one value lies' if count == 1 else 'a few values lie'} in several groups"
        f"{': ' * bool(named)}{joined(named)}. "
        f"If {column} names subjects, correct {'that' if count == 1 else 'those'}, or choose it as `within`."
    )


NOTES: Wordings = {
    "left_out": lambda terms, count: f"{were(count)} set aside. The page and the table of notes say which, and why.",
    "unfair_cut": lambda terms, **loss: (
        f"There is no verdict at equal depth: {_loss(**loss)}. Those that remain are its fullest, which can make a "
        "difference by itself. If the samples had equal effort, compare them as they stand. Or try Morisita's index, "
        "a lower depth, pooling samples, or leaving those samples out."
    ),
    "uneven_loss": lambda terms, **loss: f"{_loss(**loss)}. Those that remain may not be typical of it.",
    "too_few_replicates": lambda terms, least_p_value: (
        f"With so few replicates, no permutation p-value can be below about {p_value(least_p_value)}, "
        "however much they differ."
    ),
    "subjects_found": lambda terms, column, count: (
        f"Samples that share a value of {column} resemble each other, so they count as one replicate, of {count:,}. "
        "If the samples are independent, set `within` to none."
    ),
    "metadata_repeats": _repeats,
    "metadata_paired": lambda terms, column: (
        f"Nearly every value of {column} has a sample in each group, and samples that share one resemble each other. "
        f"If {column} names subjects or blocks, choose it as `within`, so that like is compared with like."
    ),
    "no_interaction": lambda terms: "The interaction is left out: it has too few samples, or too many combinations.",
    "numbers_as_groups": lambda terms, column: (
        f"Each number in {column} is taken as a group. A trend is easier to find with {column} as `along`."
    ),
    "labels_as_number": lambda terms, column: (
        f"{column} is taken as a quantity. If its numbers are labels, choose it as `within`, or write them as words."
    ),
}


def findings(result: Result, beside: Figure | None) -> Iterator[Finding]:
    """`beside` is the figure to set next to that of the groups on the first tab."""
    options, doubts = result.options, messages(result.notes, "groups")
    ways = [f"{way} {name}" for way, name in (("by", joined(options.factors)), ("along", options.along)) if name]
    title = f"Does diversity differ {', or '.join(ways)}?"
    label = f"Richness by {options.factors[0]}" if options.factors else f"Richness along {options.along}"
    if (groups := result.groups) is None:
        said = [Statement("Nothing could be tested.", doubts=doubts)] if doubts else []
        if doubts:
            yield from said
            yield KeyFigure(label, "", "Not compared", doubts=doubts)
        yield Section("groups", "Groups", title, said)
        return
    # Filtering touches the groups as it does single samples.
    doubts += messages(result.notes, "comparison", only=["filtered_samples"])
    words, tested = GroupWords(result, groups), [test for test in groups.terms if test.is_tested]
    first, *others = (
        words.effect(test)[0]
        for test in tested
        if test.measure == "q0" or (test.name == groups.by and tests.is_judged(test))
    )
    said = [replace(first, after=first.after + words.as_sampled(), doubts=doubts), *others]
    yield from said
    yield replace(words.key_figure(), label=label, doubts=doubts)
    overview = [words.effect(test)[0] for test in tested if test.measure == "q0"]
    blocks, first_tab = words.exhibits(tested, beside)
    yield Section("groups", "Groups", title, [*said, *blocks], overview=[*overview, *first_tab])


def methods(result: Result) -> Iterator[str]:
    if (groups := result.groups) is None:
        return
    yield GroupWords(result, groups).method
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


class GroupWords:
    def __init__(self, result: Result, groups: Groups) -> None:
        self.result, self.groups, self.terms = result, groups, Terms.of(result)
        # The user's plural for samples, unless it may name their subjects, their parts or their sampling units.
        is_whole = (len(result.samples) > 1 and result.samples[0].units) or result.options.pool_by
        self.replicates = "samples" if is_whole or groups.scheme == "whole_blocks" else result.units
        self.formats = {order: fixed(getattr(group, order) for group in groups.levels) for order in groups.tests}
        # How the samples were brought to one footing: for a sentence, and for the methods.
        computed = "Hill numbers of orders 0, 1 and 2 (Chao et al. 2014) were computed"
        if groups.depth:
            size = counted(groups.depth, comparison.noun(result))
            self.where = f"at {size} a {singular(self.replicates)}"
            self.method = f"{computed} as exact means over subsamples of {size} (Hurlbert 1971)."
        elif groups.coverage:
            self.where = f"at a sample coverage of {reached(groups.coverage)}"
            self.method = f"{computed} {self.where} (Chao and Jost 2012)."
        elif result.options.rarefy:
            self.where = "by presence"
            self.method = f"Richness was the number of {result.categories} present in a sample."
        else:
            self.where = "without rarefying"
            self.method = f"{computed} {self.where}, so they also reflect how many {result.items} a sample held."
        if count := len(groups.left_out):
            total, was = count + len(groups.samples), "was" if count == 1 else "were"
            self.method += f" Of {total:,} samples, {count:,} {was} set aside."

    def effect(self, test: GroupTest) -> tuple[Statement, KeyFigure]:
        """Its size and direction, and then its test. The key figure has the size alone."""
        result, terms, name, means = self.result, self.terms, test.name, self._means(test)
        show, unit = self.formats[test.measure], self._unit(test.measure)
        kind = {"q1": "common", "q2": "dominant"}.get(test.measure)
        measure = f"{MEASURES[test.measure]} (the {kind} {terms.categories})" if kind else "richness"
        lead = "" if kind else ", ".join([self.where, *tests.conditions(test, result), ""])
        statistic, after, details = "F" if test.welch_f is None else "Welch's F", "", [tests.adjusted(test)]
        share = f"{tests.explained(test.r2)} of the {'remaining ' * (test.scheme == 'within_blocks')}variance"
        if test.slope:
            (way, _), (slope,) = higher_first("rose", "fell", [test.slope])
            meaning = f"{'More' if way == 'rose' else 'Fewer'} for each unit of {name}"
            key = KeyFigure(name, _small(slope.estimate), unit, terms.range(slope, _small), meaning)
            before, figure = f"{measure} {way} by ", f"{key.amount} {unit} for each unit of {name}"
            details.insert(0, f"R² {tests.explained(test.r2)}")
        elif len(tests.named(test, result)) > 1:
            key = KeyFigure(name, share)
            before, figure, after = f"{tests.subject(test, result)} explained ", share, f" in {measure}"
        elif len(means) == 2 and test.differences:
            names, (gap,) = higher_first(test.differences[0].group, test.differences[0].reference, test.differences)
            meaning = f"In {called(names[0], name)} than in {called(names[1], name)}"
            key = KeyFigure(name, show(gap.estimate), f"more {unit}", terms.range(gap, show), meaning)
            sizes = {each.name: f" ({counted(each.compared, self.replicates)})" for each in self.groups.means[name]}
            high, low = (f"{means[each]} in {called(each, name)}{'' if kind else sizes[each]}" for each in names)
            before, details = f"mean {measure} by {name} was {high} and {low}: ", []
            figure = f"{key.figure} in {called(names[0], name)}"
        else:
            (poorest, low), *_, (richest, high) = ((called(group, name), mean) for group, mean in means.items())
            key = KeyFigure(name, f"{low} to {high}", unit, "", f"Lowest in {poorest} and highest in {richest}")
            before, after = f"mean {measure} by {name} ran from ", f". The {len(means)} groups explained {share}"
            figure = f"{amount(low, unit)} in {poorest} to {high} in {richest}"
        statistics = tests.statistics(test, statistic, test.f, "permutation " * test.permuted)
        after += tests.ending(test, key.limits, *details, statistics)
        return Statement(capital(lead + before), figure, after), key

    def key_figure(self) -> KeyFigure:
        if (test := self.groups.terms[0]).verdict == "unfair":
            return KeyFigure("", "", "No verdict", "", f"{capital(self.where)}, the groups cannot be compared fairly.")
        key = self.effect(test)[1]
        return replace(key, meaning=f"{key.meaning}, {self.where}. {tests.verdict(test, self.result)}")

    def as_sampled(self) -> str:
        """Where samples are plots, a gap in their sizes is a finding in itself, which equal depth takes away."""
        groups, is_rarefied, (items, categories) = self.groups, self.result.options.rarefy, self.terms.words
        sized = sorted(
            (each.mean_n, each.mean_k or 0, each.name) for each in groups.levels if each.compared > 1 and each.mean_n
        )
        if not sized or sized[-1][0] < UNEQUAL_SIZES * sized[0][0]:
            return "" if is_rarefied else f" Richness as sampled also reflects how many {items} there were."
        small, large = (
            f"{about_counted(k, categories)} among " * is_rarefied
            + f"{about_counted(n, items)} in {called(name, groups.by)}"
            for n, k, name in (sized[0], sized[-1])
        )
        return f" As sampled, the {self.replicates} differed much in size: on average {small}, against {large}."

    def exhibits(self, tested: list[GroupTest], beside: Figure | None) -> tuple[list[Block], list[Block]]:
        """Those of the groups' own tab, and those of the first."""
        groups, blocks, overview = self.groups, list[Block](), list[Block]()
        for place, name in enumerate(dict.fromkeys(test.name for test in tested)):
            own, key = [test for test in tested if test.name == name], f"groups-{place + 1}" if place else "groups"
            figure, *rest = (self.figure(key, test) for test in own)
            means = [self.means(f"{key}-means", groups.means[name], own[0])] if name in groups.means else []
            blocks += [figure, *means, *([Pair(rest)] if rest else []), *self.differences(f"{key}-differences", own)]
            if not place:
                overview.append(Pair([figure, beside]) if beside else figure)
                overview += means if len(groups.levels) <= MOST_GROUPS_IN_OVERVIEW else []
        if groups.extrapolated:
            table = self.means("groups-extrapolated", groups.extrapolated, groups.terms[0])
            blocks.append(replace(table, title=comparison.EXTRAPOLATED, caption=NOT_TESTED))
        return [self.tests_table(), *blocks, *comparison.left_out(groups.left_out, "left-out-of-groups")], overview

    def figure(self, key: str, test: GroupTest) -> Figure:
        draw = figures.along if test.slope else figures.by_group
        name = key if test.measure == "q0" else f"{key}-hill-{test.measure[1]}"
        measure = f"{capital(MEASURES[test.measure])} ({self.terms.categories})"
        where, allowed = capital(self.where), ", ".join(tests.conditions(test, self.result))
        where += allowed and f". The {'line is' if test.slope else 'means are'} the model's, {allowed}"
        return draw(name, self.groups, test, measure, where, self.replicates, self.terms)

    def tests_table(self) -> Table:
        terms, within = self.groups.terms, self.groups.within
        measure = Column("measure", "Measure", None, lambda test: capital(MEASURES[test.measure]))
        columns = [Column("name", "Term", None), measure, Column("slope", "Slope", _small), *tests.columns("f", "F")]
        caption = "Each term is tested after the others." * (len(terms) > len(self.groups.tests))
        caption += f" Where one varies within {within}, R² is of what remains after that." if within else ""
        return Table.of("groups-tests", "Tests of diversity", terms, columns, caption)

    def means(self, name: str, means: list[Means], test: GroupTest) -> Table:
        result, orders = self.result, self.groups.tests
        by = joined(tests.named(test, result))
        judged = [each for each in self.groups.terms if each.name == test.name and tests.is_judged(each)]
        said = "; ".join(f"{p_equals(each.p_value or 0)} for {MEASURES[each.measure]}" for each in judged)
        counts = Column("samples", capital(self.replicates), exact, attrgetter("compared"))
        where = ", ".join([capital(self.where), *tests.conditions(test, result)])
        return Table.of(
            name,
            f"Mean {'diversity' if 'q1' in orders else 'richness'} by {by}, in {self._unit(max(orders))}",
            means,
            [Column("group", by, None, attrgetter("name")), counts, *map(self._column, orders)],
            f"{where}. Small print is the {self.terms.interval} of the mean.{said and f' Tests: {said}.'}",
        )

    def differences(self, name: str, own: list[GroupTest]) -> Iterator[Block]:
        """A row for each pair."""
        if not own[0].differences:
            return
        rows: list[list[Value]] = []
        for gaps in zip(*(test.differences for test in own), strict=True):
            # The richer group comes first, as in the sentence.
            names, turned = higher_first(gaps[0].group, gaps[0].reference, gaps)
            p_values = (None if gap.lower is None else gap.p_value for gap in gaps)
            rows.append([*names, *chain(*zip(turned, p_values, strict=True))])
        columns = [Column("group", "Group", None), MINUS]
        for order in self.groups.tests:
            columns += self._column(order), Column(f"{order}_p_value", "p", p_value)
        caption = f"Small print is the {self.terms.interval}."
        caption += f" Intervals and p-values allow for the {len(rows)} pairs of each measure." if len(rows) > 1 else ""
        title = f"Differences between those means, in {self._unit(own[-1].measure)}"
        table = Table(name, title, columns, rows, caption, sortable=True)
        yield table if len(rows) <= FEW_PAIRS else Fold(title, [table])

    def _column(self, order: str) -> Column:
        return Column(order, HILL_LABELS[order] if "q1" in self.groups.tests else "Richness", self.formats[order])

    def _unit(self, order: str) -> str:
        return self.terms.categories if order == "q0" else f"effective {self.terms.categories}"

    def _means(self, test: GroupTest) -> dict[str, str]:
        """Each group's, rounded, from the lowest up."""
        groups = self.groups.means.get(test.name, [])
        means = sorted((mean.estimate, each.name) for each in groups if (mean := getattr(each, test.measure)))
        return {name: self.formats[test.measure](mean) for mean, name in means}


def _small(value: float) -> str:
    return about(value).replace("-", "−")
