"""The tidy tables of a study as a whole."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from unseen.analysis.comparison.result import MatchedSamples
from unseen.analysis.groups.result import Tested
from unseen.analysis.results import Result
from unseen.report.sections.libraries import cautions
from unseen.report.table import flat
from unseen.report.tidy.rows import ESTIMATE, Entry, Rows, all_ends, ends, group_name, limited, quantities, whole_study
from unseen.results import Interval

ORDERS = ("q0", "q1", "q2")
# Not '007', and not the digits of a long identifier, which a number would lose.
PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]\d\d?)?", re.ASCII)
# A column's name, and its value for each sample that has one.
Columns = Mapping[str, Mapping[str, Entry]]


def samples(result: Result) -> Rows:
    own: dict[str, dict[str, Entry]] = {}
    for sample in result.samples:
        headline, indices = sample.headline, sample.diversity and sample.diversity.observed
        row: dict[str, Entry] = {"n": sample.n, "k": sample.k}
        row |= {"singletons": sample.singletons, "doubletons": sample.doubletons}
        if sample.units is not None:
            row["units"] = sample.units
        numbers = all_ends(headline.coverage, headline.doubling, headline.richness)
        row |= zip(limited("coverage", "new_on_doubling", "chao"), numbers, strict=True)
        observed = (indices.shannon_entropy, indices.hill.q1, indices.hill.q2) if indices else (None,) * 3
        row |= zip(("shannon_entropy", "q1", "q2"), (ends(value)[0] for value in observed), strict=True)
        for column, value in row.items():
            own.setdefault(column, {})[sample.name] = value
    notes = {sample.name: cautions(sample) for sample in result.samples}
    return _joined(list(notes), result, {**own, **({} if are_units(result) else _compared(result)), "notes": notes})


def are_units(result: Result) -> bool:
    """Whether the rows of the study are the sampling units of one sample."""
    return len(result.samples) == 1 and result.samples[0].units is not None


def units(result: Result) -> Rows:
    columns = _compared(result)
    names = dict.fromkeys([*result.metadata, *(name for column in columns.values() for name in column)])
    return _joined(list(names), result, columns)


def comparison(result: Result) -> Rows:
    yield "sample", "matched_by", "size", *limited("chao_jost_coverage", *ORDERS), "left_out"
    for basis, matched in _matchings(result):
        for each in matched.samples:
            yield each.name, basis, each.size, *all_ends(each.coverage, each.hill.q0, each.hill.q1, each.hill.q2), ""
        yield from ((each.name, basis, *[None] * 13, each.reason) for each in matched.left_out)


def differences(result: Result) -> Rows:
    yield "sample", "reference", "matched_by", *limited(*ORDERS)
    for basis, matched in _matchings(result):
        for each in matched.differences:
            yield each.sample, each.reference, basis, *all_ends(each.q0, each.q1, each.q2)


def groups(result: Result) -> Rows:
    yield "sample", "group", "samples", "compared", "categories", *limited(*ORDERS, "coverage", "chao")
    for each in result.groups.levels if result.groups else ():
        numbers = all_ends(each.q0, each.q1, each.q2, each.coverage, each.richness)
        yield group_name(each.name), each.name, each.samples, each.compared, each.categories, *numbers


class TestRow(NamedTuple):
    sample: str
    test: str
    measure: str
    group: str = ""
    reference: str = ""
    f: float | None = None
    r2: float | None = None
    p_value: float | None = None
    # Of two groups, or for each unit of a gradient.
    difference: Interval | None = None
    term: str = ""
    df: int | None = None
    adjusted_r2: float | None = None
    robust_p_value: float | None = None
    verdict: str = ""


def tests(result: Result) -> Rows:
    def row(kind: str, measure: str, test: Tested, **more: Any) -> TestRow:
        more |= test.model_dump(include={*TestRow._fields} - {"measure"})
        return TestRow(whole_study(result), kind, measure, term=test.name, **more)

    rows = []
    for test in result.groups.terms if result.groups else ():
        rows.append(own := row("groups", test.measure, test, difference=test.slope))
        rows += [
            TestRow(*own[:3], gap.group, gap.reference, p_value=gap.p_value, difference=gap, term=test.name)
            for gap in test.differences
        ]
    if (part := result.turnover) and part.permanova:
        rows += [
            row("permanova", part.dissimilarity, each, f=each.pseudo_f) for each in (*part.terms, *part.permanova.pairs)
        ]
        if spread := part.dispersion:
            rows.append(TestRow(rows[-1].sample, "dispersion", part.dissimilarity, f=spread.f, p_value=spread.p_value))
    return flat(TestRow, rows)


def turnover(result: Result) -> Rows:
    yield "sample", "other", "quantity", *ESTIMATE
    if (part := result.turnover) is None:
        return
    whole = whole_study(result)
    yield whole, "", f"mean_{part.dissimilarity}", *ends(part.mean)
    for name, values in (("eigenvalue", part.ordination.eigenvalues), ("explained", part.ordination.explained)):
        yield from ((whole, "", f"pcoa_{axis}_{name}", *ends(value)) for axis, value in enumerate(values, 1))
    for group, distance in part.dispersion.spreads.items() if part.dispersion else ():
        yield group_name(group), "", "distance_to_centroid", *ends(distance)
    for pair in part.overlaps:
        first, second = map(group_name if part.overlap_of_groups else str, (pair.first, pair.second))
        yield from ((first, second, quantity, *value) for quantity, value in quantities(pair))


def dissimilarity(result: Result) -> Rows:
    if (part := result.turnover) is None:
        yield ("sample",)
        return
    names = set(part.samples)
    yield "sample", *(_unlike(name, {"sample"}, names, "sample_") for name in part.samples)
    for name, row in zip(part.samples, part.matrix.square(), strict=True):
        # The digits that 32 bits hold.
        yield name, *row.astype(float).round(7).tolist()


def hierarchy(result: Result) -> Rows:
    yield (
        *("sample", "kind", "name", "depth", "n", "k", "singletons", "coverage"),
        *(*limited("new_on_doubling"), "share_of_new", "unresolved_items", "unresolved_categories"),
    )
    if (part := result.hierarchy) is None:
        return
    whole = whole_study(result)
    for level in part.levels:
        totals = level.n, level.k, level.singletons, level.coverage, *ends(level.new_categories)
        unresolved = level.unresolved_items, level.unresolved_categories
        yield whole, "level", level.name, level.depth, *totals, None, *unresolved
    lists = {"branch": part.branches, "least_complete": part.least_complete, "likeliest_discoveries": part.discoveries}
    for kind, branches in lists.items():
        for branch in branches:
            totals = branch.n, branch.k, branch.singletons, branch.coverage, *ends(branch.new_categories)
            name = " / ".join(branch.path) or branch.label
            yield whole, kind, name, len(branch.path) or None, *totals, branch.share_of_new, None, None


def _matchings(result: Result) -> Iterator[tuple[str, MatchedSamples]]:
    if part := result.comparison:
        yield "size", part.by_size
        if part.by_coverage:
            yield "coverage", part.by_coverage


def _compared(result: Result) -> Columns:
    """Each sample's Hill numbers on the basis of the comparison, and its place in the ordination."""
    columns: dict[str, Mapping[str, Entry]] = {}
    if result.groups:
        basis = "_at_depth" if result.groups.depth else "_at_coverage" if result.groups.coverage else ""
        for order in result.groups.tests:
            columns[order + basis] = {each.name: getattr(each, order) for each in result.groups.samples}
    for basis, matched in _matchings(result):
        for order in ORDERS:
            values = {each.name: ends(getattr(each.hill, order))[0] for each in matched.samples}
            name = f"{order}_at_{'depth' if basis == 'size' else basis}"
            columns[name] = values | dict(columns.get(name, {}))
    if result.turnover:
        for axis, places in enumerate(result.turnover.ordination.axes, 1):
            columns[f"pcoa_{axis}"] = dict(zip(result.turnover.samples, places, strict=True))
    return columns


def _joined(names: Sequence[str], result: Result, own: Columns) -> Rows:
    """The metadata, then our columns."""
    given = {name: result.metadata.get(name, {}) for name in names}
    headings = dict.fromkeys(heading for row in given.values() for heading in row)
    ours, theirs = {"sample", *own}, set(headings)
    columns = {
        _unlike(heading, ours, theirs, "metadata_"): _typed(
            {name: row[heading] for name, row in given.items() if heading in row}
        )
        for heading in headings
    }
    columns |= own
    yield "sample", *columns
    for name in names:
        yield name, *(column.get(name) for column in columns.values())


def _unlike(name: str, ours: set[str], theirs: set[str], prefix: str) -> str:
    """The user's name for a column, with a prefix if it is one of ours."""
    if name in ours:
        while name in ours or name in theirs:
            name = prefix + name
    return name


def _typed(column: dict[str, str]) -> Mapping[str, Entry]:
    """As numbers, if all are written as numbers and none would then be taken for another."""
    texts = set(column.values())
    if not all(map(PLAIN_NUMBER.fullmatch, texts)) or len(set(map(float, texts))) < len(texts):
        return column
    return {name: int(text) if text.lstrip("-").isdigit() else float(text) for name, text in column.items()}
