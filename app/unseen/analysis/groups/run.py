"""Each sample's Hill numbers at one depth or coverage, their means by group, and tests of whether those differ."""

import difflib
from collections import Counter
from dataclasses import replace

import numpy as np

from unseen.analysis.comparison import matching
from unseen.analysis.context import Context
from unseen.analysis.diversity.run import curves
from unseen.analysis.forecast.run import more_samples
from unseen.analysis.groups.replicates import (
    MOST_GROUPS,
    MOST_GROUPS_FOR_PAIRS,
    Replicates,
    group_columns,
    in_order,
    listed,
    replicates,
    study_depth,
)
from unseen.analysis.groups.result import Group, GroupDifference, GroupedSample, Groups, GroupTest
from unseen.analysis.options import OptionError
from unseen.analysis.parts import can_match
from unseen.data import CountTable
from unseen.results import Interval
from unseen.stats.diversity import hill
from unseen.stats.diversity.richness import richness
from unseen.stats.diversity.standardise import size_for_coverage
from unseen.stats.diversity.survey import Survey
from unseen.stats.study import means
from unseen.stats.study.permutation import Design
from unseen.stats.table import Floats, FrequencyTable, Integers, NoEstimate

ORDERS = ("q0", "q1", "q2")
FURTHER_SAMPLES = 10
NAMES_IN_A_NOTE = 3


def check(table: CountTable, context: Context) -> None:
    by, within = context.options.group_by, context.options.within
    if within is not None and by is None:
        raise OptionError({"within": "Blocks are used to compare groups. Choose the column of groups too."})
    if by is not None and (fault := _unknown(by, table) or _no_groups(by, table)):
        raise OptionError({"group_by": fault})
    if within is not None and (
        fault := "It is the column of groups itself." if within == by else _unknown(within, table)
    ):
        raise OptionError({"within": fault})


def run(table: CountTable, context: Context) -> Groups:
    options, by = context.options, context.options.group_by or ""
    depth, unusable = _footing(table, context)
    chosen = replicates(table, unusable, context, trim=depth is not None and options.depth is None)
    values = _hill_numbers(table, chosen.rows, depth, options.at_coverage)
    replicate_values, design = means.replicates(values, chosen.design)

    levels = {name: _over_samples(name, table, context) for name in in_order(table.metadata[by])}
    for number, name in enumerate(chosen.names):
        levels[name].compared = int((chosen.design.groups == number).sum())
        limits = means.mean_interval(replicate_values[design.groups == number], options.level)
        for order, (mean, lower, upper) in zip(ORDERS, np.transpose(limits), strict=False):
            setattr(levels[name], order, Interval.of(mean, max(lower, 0), upper))

    _note_doubts(table, chosen, context)
    return Groups(
        by=by,
        within=options.within,
        scheme=chosen.design.scheme,
        depth=depth,
        coverage=options.at_coverage,
        permutations=design.permutations,
        kept_share=design.kept_share,
        levels=list(levels.values()),
        tests=_tests(replicate_values, design, chosen.names, context),
        samples=[
            GroupedSample(name=table.samples[row], group=chosen.names[group], **dict(zip(ORDERS, own, strict=False)))
            for row, group, own in zip(chosen.rows, chosen.design.groups, values.tolist(), strict=True)
        ],
        left_out=listed(table, chosen.left_out),
    )


def _unknown(column: str, table: CountTable) -> str | None:
    if column in table.metadata:
        return None
    if not table.metadata:
        return "There is no metadata. Add a table with a row for each sample and a column that names its group."
    near = difflib.get_close_matches(column, table.metadata, n=1) or group_columns(table.metadata) or table.metadata
    return f"The metadata has no column {column!r}. Try {', '.join(map(repr, list(near)[:5]))}."


def _no_groups(column: str, table: CountTable) -> str | None:
    sizes = Counter(value for value in table.metadata[column] if value is not None)
    if sum(size > 1 for size in sizes.values()) < 2:
        return f"{column!r} does not make two groups of two or more samples, and a test needs those."
    if len(sizes) > MOST_GROUPS:
        return f"{column!r} makes {len(sizes):,} groups, and at most {MOST_GROUPS} can be compared."
    return None


def _footing(table: CountTable, context: Context) -> tuple[int | None, dict[int, str]]:
    """The depth, if samples are compared at one, and the rows that cannot be compared."""
    if table.incidence:
        return None, {}
    if coverage := context.options.at_coverage:
        samples = table.each_sample()
        incomplete = matching.too_incomplete(samples, matching.coverages_of(samples, context), coverage, context)
        return None, incomplete | matching.too_small(table, matching.least_size(table), context)
    depth = study_depth(table, context)
    return depth, matching.too_small(table, depth, context)


def _hill_numbers(table: CountTable, rows: Integers, depth: int | None, coverage: float | None) -> Floats:
    """Samples by orders. Presences have one order: the categories present."""
    if table.incidence:
        return np.asarray(np.diff(table.counts.indptr)[rows, None], dtype=np.float64)
    samples, values = table.each_sample(), np.empty((rows.size, len(ORDERS)))
    for places, survey in Survey.batches([samples[row].table for row in rows], [samples[row].units for row in rows]):
        sizes = size_for_coverage(survey, coverage) if coverage else np.full_like(survey.effort, depth)
        values[places] = np.hstack([order.value for order in hill.expected(survey, sizes)[1:]])
    return values


def _tests(values: Floats, design: Design, names: list[str], context: Context) -> dict[str, GroupTest]:
    overall = means.mean_test(values, design, np.random.default_rng(context.options.seed))
    tests = {
        order: GroupTest(welch_f=f, r2=r2, p_value=p_value, freedom=freedom, differences=[])
        for order, f, r2, p_value, freedom in zip(ORDERS, *overall, strict=False)
    }
    pairs = [pair for pair in design.pairs() if pair.design.varies] if len(names) <= MOST_GROUPS_FOR_PAIRS else []
    for pair in pairs:
        # Bonferroni's correction, of both, keeps each interval in agreement with its p-value.
        level = 1 - (1 - context.options.level) / len(pairs)
        limits, p_values = means.mean_difference(values[pair.samples], pair.design, level)
        for test, gap, lower, upper, p_value in zip(tests.values(), *limits, p_values, strict=True):
            test.differences.append(
                GroupDifference(
                    estimate=gap,
                    lower=None if np.isnan(lower) else lower,
                    upper=None if np.isnan(upper) else upper,
                    group=names[pair.first],
                    reference=names[pair.second],
                    p_value=test.p_value if len(names) == 2 else min(p_value * len(pairs), 1),
                )
            )
    return tests


def _over_samples(name: str, table: CountTable, context: Context) -> Group:
    """The group as presences in all of its samples, however small."""
    options = context.options
    rows = [row for row, value in enumerate(table.metadata[options.group_by or ""]) if value == name]
    group = Group(name=name, samples=len(rows), compared=0)
    if not can_match(table):
        return group
    by_unit = table.counts[rows]
    presences = FrequencyTable.from_counts(np.bincount(by_unit.indices))
    group.categories = presences.k
    # The same number of further samples for every group, so that their gains can be compared.
    further = options.model_copy(update={"additional_samples": options.additional_samples or [FURTHER_SAMPLES]})
    try:
        survey = Survey([presences], [len(rows)])
        group.curves = curves(survey, options.level, [True])[0]
        group.forecast = more_samples(name, by_unit, replace(context, options=further, notes=[]))
    except NoEstimate:
        return group
    if not context.withheld:
        estimate, _, lower, upper = np.ravel(richness(survey, options.level)["chao2"])
        group.richness = Interval.of(estimate, lower, upper)
        group.coverage = group.forecast.coverage if group.forecast else None
    return group


def _note_doubts(table: CountTable, chosen: Replicates, context: Context) -> None:
    if chosen.left_out:
        names = [table.samples[row] for row in sorted(chosen.left_out)]
        context.note("left_out", names=names[:NAMES_IN_A_NOTE], count=len(names), trimmed=chosen.trimmed)
    if chosen.uneven:
        context.note("uneven_loss")
    if (least := chosen.design.least_p_value) > 1 - context.options.level:
        context.note("too_few_replicates", least_p_value=least)
