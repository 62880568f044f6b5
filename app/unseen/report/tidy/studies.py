"""The tidy tables of a study as a whole."""

import re
from collections.abc import Iterator, Mapping, Sequence

from unseen.analysis.diversity import ORDERS
from unseen.analysis.results import Result
from unseen.analysis.study.result import MatchedSamples
from unseen.report.sections.samples import sample_rows
from unseen.report.table import Declared, Value, limited
from unseen.report.tidy.samples import ESTIMATE, group_name, quantities, whole_study

# Not '007', and not the digits of a long identifier, which a number would lose.
PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]\d\d?)?", re.ASCII)
# A column's name, and its value for each sample that has one.
Columns = Mapping[str, Mapping[str, Value]]


def samples(result: Result) -> Declared:
    (_, *names), *columns = zip(*sample_rows(result.samples), strict=True)
    own = {key: dict(zip(names, values, strict=True)) for key, *values in columns}
    if result.samples[0].units is None:
        del own["units"]
    notes = own.pop("notes")
    return _joined(names, result, {**own, **({} if are_units(result) else _compared(result)), "notes": notes})


def are_units(result: Result) -> bool:
    """Whether the rows of the study are the sampling units of one sample."""
    return len(result.samples) == 1 and result.samples[0].units is not None


def units(result: Result) -> Declared:
    columns = _compared(result)
    names = dict.fromkeys([*result.metadata, *(name for column in columns.values() for name in column)])
    return _joined(list(names), result, columns)


def comparison(result: Result) -> Declared:
    yield "sample", "matched_by", "size", *limited("chao_jost_coverage", *ORDERS), "left_out"
    for basis, matched in _matchings(result):
        for each in matched.samples:
            yield each.name, basis, each.size, each.coverage, each.hill.q0, each.hill.q1, each.hill.q2, ""
        yield from ((each.name, basis, *[None] * 5, each.reason) for each in matched.left_out)


def differences(result: Result) -> Declared:
    yield "sample", "reference", "matched_by", *limited(*ORDERS)
    for basis, matched in _matchings(result):
        for each in matched.differences:
            yield each.sample, each.reference, basis, each.q0, each.q1, each.q2


def groups(result: Result) -> Declared:
    yield "sample", "group", "samples", "compared", "categories", *limited(*ORDERS, "coverage", "chao")
    for each in result.groups.levels if result.groups else ():
        numbers = each.q0, each.q1, each.q2, each.coverage, each.richness
        yield group_name(each.name), each.name, each.samples, each.compared, each.categories, *numbers


def tests(result: Result) -> Declared:
    """`difference` is of two groups, or for each unit of a gradient."""
    keys = ["group", "reference", "f", "r2", "p_value", *limited("difference")]
    keys += ["term", "df", "adjusted_r2", "robust_p_value", "verdict"]
    yield "sample", "test", "measure", *keys

    def row(kind: str, measure: str, test: object, **more: Value) -> list[Value]:
        values = dict.fromkeys(("group", "reference", "term", "verdict"), "") | vars(test) | more
        return [whole_study(result), kind, measure, *map(values.get, keys)]

    for test in result.groups.terms if result.groups else ():
        yield row("groups", test.measure, test, difference=test.slope, term=test.name)
        yield from (row("groups", test.measure, gap, difference=gap, term=test.name) for gap in test.differences)
    if (part := result.turnover) and part.permanova:
        for each in (*part.terms, *part.permanova.pairs):
            yield row("permanova", part.dissimilarity, each, f=each.pseudo_f, term=each.name)
        if spread := part.dispersion:
            yield row("dispersion", part.dissimilarity, spread)


def turnover(result: Result) -> Declared:
    yield "sample", "other", "quantity", ESTIMATE
    if (part := result.turnover) is None:
        return
    whole = whole_study(result)
    yield whole, "", f"mean_{part.dissimilarity}", part.mean
    for name, values in (("eigenvalue", part.ordination.eigenvalues), ("explained", part.ordination.explained)):
        yield from ((whole, "", f"pcoa_{axis}_{name}", value) for axis, value in enumerate(values, 1))
    for group, distance in part.dispersion.spreads.items() if part.dispersion else ():
        yield group_name(group), "", "distance_to_centroid", distance
    for pair in part.overlaps:
        first, second = map(group_name if part.overlap_of_groups else str, (pair.first, pair.second))
        yield from ((first, second, quantity, value) for quantity, value in quantities(pair))


def dissimilarity(result: Result) -> Declared:
    if (part := result.turnover) is None:
        yield ("sample",)
        return
    names = set(part.samples)
    yield "sample", *(_unlike(name, {"sample"}, names, "sample_") for name in part.samples)
    for name, row in zip(part.samples, part.matrix.square(), strict=True):
        # The digits that 32 bits hold.
        yield name, *row.astype(float).round(7).tolist()


def hierarchy(result: Result) -> Declared:
    totals = "n", "k", "singletons", "coverage"
    rest = "share_of_new", "unresolved_items", "unresolved_categories"
    yield "sample", "kind", "name", "depth", *totals, *limited("new_on_doubling"), *rest
    if (part := result.hierarchy) is None:
        return
    whole, keys = whole_study(result), (*totals, "new_categories", *rest)
    for level in part.levels:
        yield whole, "level", level.name, level.depth, *(getattr(level, key, None) for key in keys)
    lists = {"branch": part.branches, "least_complete": part.least_complete, "likeliest_discoveries": part.discoveries}
    for kind, branches in lists.items():
        for branch in branches:
            name = " / ".join(branch.path) or branch.label
            yield whole, kind, name, len(branch.path) or None, *(getattr(branch, key, None) for key in keys)


def _matchings(result: Result) -> Iterator[tuple[str, MatchedSamples]]:
    if part := result.comparison:
        yield "size", part.by_size
        if part.by_coverage:
            yield "coverage", part.by_coverage


def _compared(result: Result) -> Columns:
    """Each sample's Hill numbers on the basis of the comparison, and its place in the ordination."""
    columns: dict[str, Mapping[str, Value]] = {}
    if result.groups:
        basis = "_at_depth" if result.groups.depth else "_at_coverage" if result.groups.coverage else ""
        for order in result.groups.tests:
            columns[order + basis] = {each.name: getattr(each, order) for each in result.groups.samples}
    for basis, matched in _matchings(result):
        for order in ORDERS:
            values = {each.name: (hill := getattr(each.hill, order)) and hill.estimate for each in matched.samples}
            name = f"{order}_at_{'depth' if basis == 'size' else basis}"
            columns[name] = values | dict(columns.get(name, {}))
    if result.turnover:
        for axis, places in enumerate(result.turnover.ordination.axes, 1):
            columns[f"pcoa_{axis}"] = dict(zip(result.turnover.samples, places, strict=True))
    return columns


def _joined(names: Sequence[str], result: Result, own: Columns) -> Declared:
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


def _typed(column: dict[str, str]) -> Mapping[str, Value]:
    """As numbers, if all are written as numbers and none would then be taken for another."""
    texts = set(column.values())
    if not all(map(PLAIN_NUMBER.fullmatch, texts)) or len(set(map(float, texts))) < len(texts):
        return column
    return {name: int(text) if text.lstrip("-").isdigit() else float(text) for name, text in column.items()}
