"""Each sample's Hill numbers at one depth or coverage, and how they go with the groups and gradients of the design."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.diversity import ORDERS, curves
from unseen.analysis.forecast import run as forecast
from unseen.analysis.needs import can_match
from unseen.analysis.options import OptionError
from unseen.analysis.study import columns
from unseen.analysis.study.design import INTERACTION, MOST_GROUPS_FOR_PAIRS, Study, design_of, known
from unseen.analysis.study.matching import Matching
from unseen.analysis.study.result import Group, GroupDifference, GroupedSample, Groups, GroupTest, Line, Means
from unseen.data import CountTable, Sample
from unseen.results import Band, Interval
from unseen.stats.diversity import hill
from unseen.stats.diversity.richness import richness
from unseen.stats.diversity.standardise import size_for_coverage
from unseen.stats.diversity.survey import Survey
from unseen.stats.intervals import Estimates
from unseen.stats.study.design import Design, firsts
from unseen.stats.study.means import Fit
from unseen.stats.table import Floats, Integers, NoEstimate

FURTHER_SAMPLES = 10
POINTS_OF_A_LINE = 25


def check(table: CountTable, context: Context) -> None:
    """Refuses a design that could not be estimated even with every sample."""
    options = context.options
    columns.check(table, options)
    if columns.tested(options):
        try:
            design_of(table, options, Matching(table, context).labelled, columns.blocks(options))
        except NoEstimate as reason:
            raise OptionError({"group_by" if options.factors else "along": str(reason)}) from None


def run(table: CountTable, context: Context) -> Groups:
    options, study = context.options, Study(Matching(table, context))
    study.note_subjects(context)
    study.take_back_empty()
    values = _hill_numbers(study.matching, study.rows)
    rng, terms, means = np.random.default_rng(options.seed), list[GroupTest](), dict[str, list[Means]]()
    for own in study.design.terms:
        if (fit := Fit(values, study.design.term(own))).term.df:
            terms += _tests(fit, own, study, rng)
            if terms[-1].is_tested and fit.term.is_factor:
                means[terms[-1].name] = _means(values, study.design, own, study.groups(own), options.level)

    by, first = terms[0].name, study.design.term((0,))
    compared = {each.name: each for each in means.get(by, [])}
    members = columns.rows_by_group(table, by) if options.factors else {}
    _note_doubts(study, terms, context)
    return Groups(
        by=by,
        within=study.within,
        scheme=first.scheme,
        depth=None if options.at_coverage else study.depth,
        coverage=options.at_coverage,
        permutations=first.permutations,
        levels=[
            _over_samples(compared.get(name, Means(name=name, compared=0)), rows, table, context)
            for name, rows in members.items()
        ],
        means=means,
        extrapolated=_extrapolated(study.matching) if options.factors and options.at_coverage else [],
        tests={test.measure: test for test in terms if test.name == by},
        terms=terms,
        samples=_samples(study, values),
        left_out=study.matching.listed(study.left_out),
    )


def _hill_numbers(matching: Matching, rows: Integers) -> Floats:
    """Samples by orders. Presences have one order: the categories present."""
    table, samples, depth, coverage = matching.table, matching.samples, matching.depth, matching.options.at_coverage
    if table.incidence:
        return np.asarray(np.diff(table.counts.indptr)[rows, None], dtype=np.float64)
    tables, values = [samples[row].table for row in rows], np.empty((rows.size, len(ORDERS)))
    if depth is None:
        shares = ((each.j / each.n, each.f) for each in tables)
        hills = [(f.sum(), np.exp(-f @ (p * np.log(p))), 1 / (f @ p**2)) if f.size else (0, 0, 0) for p, f in shares]
        return np.array(hills, dtype=np.float64)
    for places, survey in Survey.batches(tables, [samples[row].units for row in rows]):
        sizes = size_for_coverage(survey, coverage) if coverage else np.full_like(survey.effort, depth)
        values[places] = np.hstack([order.value for order in hill.expected(survey, sizes)[1:]])
    return values


def _tests(fit: Fit, own: tuple[int, ...], study: Study, rng: np.random.Generator) -> list[GroupTest]:
    """For each Hill number. One difference, or one slope, is tested by the t test of its interval."""
    has_too_few, level = study.has_too_few(fit.term), study.options.level
    permuted, is_judged = fit.term.df > 1 or has_too_few, not (has_too_few or study.unfair)
    tests = [
        GroupTest(
            **study.judged(own, fit.term, test),
            measure=order,
            f=known(test.f),
            welch_f=known(test.f) if fit.is_welch else None,
            permuted=permuted,
        )
        for order, test in zip(ORDERS, fit.tests(rng, permute=permuted), strict=False)
    ]
    if not fit.term.is_factor:
        along = study.design.variables[own[0]].values
        x = np.linspace(along.min(), along.max(), POINTS_OF_A_LINE)
        slopes = _intervals(fit.estimates(np.array([[0, 1 / along.std()]]), level)[0], is_judged)[0]
        lines = np.array(fit.estimates(np.column_stack([np.ones_like(x), (x - along.mean()) / along.std()]), level)[0])
        for test, slope, line in zip(tests, slopes, lines.transpose(2, 0, 1), strict=True):
            test.slope = slope
            if test.is_tested and not np.isnan(line).any():
                test.line = Line(x=x.tolist(), **dict(Band.rounded(*line)))
    elif tests[0].is_tested and fit.term.labels.max() < MOST_GROUPS_FOR_PAIRS:
        _add_differences(tests, fit, own, study, is_judged)
    return tests


def _add_differences(tests: list[GroupTest], fit: Fit, own: tuple[int, ...], study: Study, is_judged: bool) -> None:
    """Of each two groups. Within an interaction, of the combinations that differ in one column alone."""
    names, first = study.groups(own), firsts(study.design.labels(own))
    values, each = np.array([study.design.variables[place].values[first] for place in own]).T, np.eye(len(names))
    pairs = np.array([(a, b) for a, b in combinations(range(len(names)), 2) if sum(values[a] != values[b]) == 1])
    pairs = pairs[~np.isnan(fit.estimates(each[pairs[:, 0]] - each[pairs[:, 1]], 0.5)[0].estimate[:, 0])]
    if not len(pairs):
        return
    # Bonferroni's correction, of both, keeps each interval in agreement with its p-value.
    limits, p_values = fit.estimates(each[pairs[:, 0]] - each[pairs[:, 1]], 1 - study.alpha / len(pairs))
    for (a, b), gaps, own_p_values in zip(pairs, _intervals(limits, is_judged), p_values * len(pairs), strict=True):
        for test, gap, p_value in zip(tests, filter(None, gaps), own_p_values, strict=True):
            p_value = test.p_value if len(names) == 2 else known(min(p_value, 1)) if is_judged else None
            test.differences.append(GroupDifference(**dict(gap), group=names[a], reference=names[b], p_value=p_value))


def _means(values: Floats, design: Design, own: tuple[int, ...], names: list[str], level: float) -> list[Means]:
    limits = Fit(values, design.term(own)).estimates(np.eye(len(names)), level)[0]
    if np.isnan(limits.estimate).any():
        # Fitting the blocks also takes out whatever differs only between them.
        limits = Fit(values, replace(design.term(own), blocks=None)).estimates(np.eye(len(names)), level)[0]
    means = _intervals(
        limits._replace(lower=np.minimum(limits.lower.clip(1 if values.all() else 0), limits.estimate)), True
    )
    return [
        Means(name=name, compared=size, **dict(zip(ORDERS, own_means, strict=False)))
        for name, size, own_means in zip(names, np.bincount(design.labels(own)).tolist(), means, strict=True)
    ]


def _intervals(limits: Estimates, with_limits: bool) -> list[list[Interval | None]]:
    def interval(estimate: float, lower: float, upper: float) -> Interval | None:
        ends = (known(lower), known(upper)) if with_limits else (None, None)
        return None if np.isnan(estimate) else Interval.of(estimate, *ends)

    return [[interval(*each) for each in row] for row in np.stack(limits, axis=-1).tolist()]


def _extrapolated(matching: Matching) -> list[Means]:
    """Plain means, for description: a test of extrapolated values gives too many false alarms."""
    if (reaching := matching.by_extrapolation()) is None:
        return []
    means = []
    for name, members in columns.rows_by_group(matching.table, matching.options.factors[0]).items():
        if (rows := np.intersect1d(members, reaching)).size:
            values = _hill_numbers(matching, rows).mean(axis=0)
            orders = {order: Interval.of(mean, None, None) for order, mean in zip(ORDERS, values, strict=True)}
            means.append(Means(name=name, compared=rows.size, **orders))
    return means


def _samples(study: Study, values: Floats) -> list[GroupedSample]:
    table, factors, blank = study.table, study.options.factors, [None] * len(study.table.samples)
    group, crossed = (table.metadata[factors[place]] if place < len(factors) else blank for place in (0, 1))
    along = study.design.variables[len(factors)].values.tolist() if study.options.along else blank
    orders = (dict(zip(ORDERS, own, strict=False)) for own in values.tolist())
    return [
        GroupedSample(name=table.samples[row], group=group[row], crossed=crossed[row], along=x, **own)
        for row, x, own in zip(study.rows.tolist(), along, orders, strict=False)
    ]


def _over_samples(means: Means, rows: list[int], table: CountTable, context: Context) -> Group:
    """The group as presences in all of its samples, however small."""
    options, group = context.options, Group(**dict(means), samples=len(rows))
    if not can_match(table):
        return group
    by_unit = table.counts[rows]
    presences = Sample.of_units(group.name, by_unit)
    group.categories, group.mean_k = presences.table.k, presences.table.n / len(rows)
    group.mean_n = None if table.incidence else float(by_unit.data.sum()) / len(rows)
    # The same number of further samples for every group, so that their gains can be compared.
    further = options.model_copy(update={"additional": options.additional_samples or [FURTHER_SAMPLES]})
    try:
        survey = Survey([presences.table], [len(rows)])
        survey.allow_for(by_unit)
        group.curves = curves(survey, options.level, [True])[0]
        group.forecast = forecast.run(presences, replace(context, options=further, notes=[]))
    except NoEstimate:
        return group
    if not context.withheld:
        estimate, _, lower, upper = np.ravel(richness(survey, options.level)["chao2"])
        group.richness = Interval.of(estimate, lower, upper)
        group.coverage = group.forecast.coverage if group.forecast else None
    return group


def _note_doubts(study: Study, terms: list[GroupTest], context: Context) -> None:
    options, design = study.options, study.design
    for column, rows in list((study.unfair or study.uneven).items())[:1]:
        group = study.table.metadata[column][rows[0]] if column in options.factors else None
        lost, code = len(study.left_out.keys() & rows.tolist()), "unfair_cut" if study.unfair else "uneven_loss"
        context.note(code, column=column, group=group, lost=lost, size=rows.size)
    if study.left_out and not study.unfair:
        context.note("left_out", count=len(study.left_out))
    if terms[0].verdict == "too_few":
        context.note("too_few_replicates", least_p_value=design.term((0,)).least_p_value)
    if len(options.factors) == 2 and INTERACTION not in design.terms:
        context.note("no_interaction")
    for place, name in enumerate(columns.modelled(options)):
        (values, is_factor), kinds = design.variables[place], int(design.labels([place]).max()) + 1
        if is_factor and kinds > 3 and columns.gradient_columns({name: study.table.metadata[name]}):
            context.note("numbers_as_groups", column=name)
        elif name in options.adjust_for and not is_factor and 2 < kinds <= values.size / 3 and not any(values % 1):
            context.note("labels_as_number", column=name)
