"""How samples and groups differ in what they hold."""

from collections.abc import Iterator, Sequence

from unseen.analysis.results import Result
from unseen.analysis.study import columns
from unseen.analysis.study.result import Overlap, Permanova, Turnover
from unseen.figures.figure import Figure
from unseen.figures.groups import ordination
from unseen.figures.terms import Terms, called, capital
from unseen.report.page import Block, Finding, Fold, KeyFigure, Section, Statement, messages
from unseen.report.sections import tests
from unseen.report.sections.comparison import left_out
from unseen.report.table import Column, Table, Value
from unseen.rounding import about_count, counted, p_equals

BRAY_CURTIS = "Bray-Curtis", "Bray and Curtis 1957"
INDICES = {"jaccard": ("Jaccard", "Jaccard 1912"), "morisita": ("Morisita", "Morisita 1959")}
# The indices that are taken at a depth.
MEANS = {"bray_curtis": "its exact mean", "jaccard": "a ratio of exact means"}
MOST_OTHER_COLOURINGS = 3
MOST_SAMPLES_IN_A_SHOWN_MATRIX = 8
SHARE = "{:.2f}".format


def metadata(result: Result) -> dict[str, list[str | None]]:
    """Each column's values."""
    names = dict.fromkeys(column for row in result.metadata.values() for column in row)
    return {name: [row.get(name) for row in result.metadata.values()] for name in names}


def ordinations(result: Result) -> Iterator[Figure]:
    """By the tested columns first, and then by others that could be groups."""
    if (turnover := result.turnover) is None or len(turnover.ordination.axes) < 2:
        return
    options, terms, measure = result.options, Terms.of(result), _index(turnover, result)[0]
    others = [[name] for name in columns.group_columns(metadata(result)) if name not in columns.tested(options)]
    colourings = [*filter(None, [options.factors, [options.along] if options.along else []]), *others] or [[]]
    for place, names in enumerate(colourings[: 1 + MOST_OTHER_COLOURINGS], 1):
        values = {name: [result.metadata.get(sample, {}).get(name) for sample in turnover.samples] for name in names}
        key = f"ordination-{place}".removesuffix("-1")
        yield ordination(key, turnover, values, measure, terms, graded=names == [options.along])


def findings(result: Result, drawn: Sequence[Figure]) -> Iterator[Finding]:
    """`drawn` are its `ordinations`."""
    blocks: list[Block] = []
    if turnover := result.turnover:
        terms, measure = Terms.of(result), _index(turnover, result)[0]
        yield from (said := list(_answers(result, turnover, measure)))
        blocks += said
        if len(turnover.samples) > 2:
            blocks.append(f"The mean {measure} is {turnover.mean:.2f}, where 0 is alike and 1 unlike.")
        blocks += [*drawn[:1], *(Fold(figure.title, [figure]) for figure in drawn[1:])]
        if test := turnover.permanova:
            blocks += _tests(turnover, test, measure)
            meaning = f"The share of the variation between replicates that {test.name} explains. "
            meaning += tests.verdict(test, result)
            yield KeyFigure("Composition", tests.explained(test.r2), "explained", tests.adjusted(test), meaning)
        blocks += [_overlaps(turnover, terms)] if turnover.overlaps else []
        blocks += [_matrix(turnover, measure)] if len(turnover.samples) <= MOST_SAMPLES_IN_A_SHOWN_MATRIX else []
        blocks += left_out(turnover.left_out, "left-out-of-turnover")
    yield Section("turnover", "Turnover", "Do they hold the same?", blocks, messages(result.notes, "turnover"))


def methods(result: Result) -> Iterator[str]:
    if (turnover := result.turnover) is None:
        return
    drawn = ", and ordinated by principal coordinates (Gower 1966)" if len(turnover.ordination.axes) > 1 else ""
    yield f"{_index(turnover, result)[1]}{drawn}."
    if (test := turnover.permanova) and tests.is_judged(test):
        within = f" within {result.groups.within}" if result.groups and test.scheme == "within_blocks" else ""
        several = len(turnover.terms) > 1
        yield (
            f"Composition was tested on {tests.model(turnover.terms, result)} by PERMANOVA "
            f"({'McArdle and Anderson 2001' if several else 'Anderson 2001'}), with {test.permutations:,} "
            f"permutations{within}{', each term after all that do not contain it' * several}."
        )
        if test.robust_p_value is not None:
            yield "An effect was claimed only if a pseudo-F modified for unequal spread (Anderson et al. 2017) agreed."
        if len(test.pairs) > 1:
            yield "The p-values of PERMANOVA between pairs of groups were adjusted for their number (Holm 1979)."
        if turnover.dispersion:
            yield "Spread was tested on distances to the groups' centroids, adjusted for their sizes (Anderson 2006)."
    if not turnover.terms and any(pair.estimated for pair in turnover.overlaps):
        yield f"Shared {result.categories} were estimated by the lower bound of Pan et al. 2009."


def _answers(result: Result, turnover: Turnover, measure: str) -> Iterator[Statement]:
    for test in (each for each in turnover.terms if each.is_tested):
        statistics = tests.statistics(test, "pseudo-F", test.pseudo_f)
        details = [tests.adjusted(test), statistics and f"PERMANOVA {statistics}"]
        if test.verdict == "spread" and test.robust_p_value:
            details.append(f"allowing for spread, {p_equals(test.robust_p_value)}")
        lead = ", ".join([f"By {measure}", *tests.conditions(test, result), tests.subject(test, result)])
        whole = "total variation" if test.scheme == "within_blocks" else "variation"
        figure = f"{tests.explained(test.r2)} of the {whole} in composition"
        yield Statement(f"{lead} explained ", figure, tests.ending(test, *details))
    if turnover.terms and tests.is_judged(turnover.terms[0]) and (spread := turnover.dispersion):
        differed = "differed" if spread.differs else "did not differ clearly"
        yield Statement(f"The groups of {turnover.terms[0].name} {differed} in spread ({p_equals(spread.p_value)}).")
    if not turnover.terms and len(turnover.overlaps) == 1:
        yield _shared(turnover.overlaps[0], [*result.options.factors, "sample"][0], result.categories)


def _matrix(turnover: Turnover, measure: str) -> Table:
    named = [Column(f"sample_{place}", name, SHARE) for place, name in enumerate(turnover.samples, 1)]
    rows = [[name, *row] for name, row in zip(turnover.samples, turnover.matrix.square().tolist(), strict=True)]
    caption = f"{capital(measure)}, from 0 (alike) to 1."
    return Table("dissimilarity", "Dissimilarities", [Column("sample", "Sample", None), *named], rows, caption)


def _index(turnover: Turnover, result: Result) -> tuple[str, str]:
    """The dissimilarity as a sentence names it, and as the methods describe it."""
    kind = turnover.dissimilarity
    name, source = INDICES.get(kind, BRAY_CURTIS)
    index, computed = f"{name} dissimilarity", f"{name} dissimilarity ({source}) was computed"
    if turnover.depth and kind in MEANS:
        size = counted(turnover.depth, result.items)
        return f"{index} at {size}", f"{computed} as {MEANS[kind]} over subsamples of {size}"
    basis = "presences" if kind == "jaccard" or result.samples[0].units else "unrarefied counts"
    basis = "proportions" if kind == "bray_curtis_proportions" else basis
    return f"{index} of {basis}", f"{computed} on {basis}"


def _shared(pair: Overlap, kind: str, categories: str) -> Statement:
    seen = pair.seen
    shared, either = round(seen.shared.estimate), round(seen.shared.estimate + seen.only_first + seen.only_second)
    after = "."
    if (whole := pair.estimated) and whole.shared.estimate >= shared + 0.5:
        after = f", and with the unseen ones they probably share at least {about_count(whole.shared.estimate)}."
    names = f"{called(pair.first, kind)} or {called(pair.second, kind)}"
    before = f"Of the {counted(either, categories)} seen in {names}, "
    return Statement(before, f"{shared:,} {'is' if shared == 1 else 'are'} in both", after)


def _tests(turnover: Turnover, first: Permanova, measure: str) -> Iterator[Block]:
    pairs = [pair.model_copy(update={"name": f"{pair.group} and {pair.reference}"}) for pair in first.pairs]
    shown = [Column("name", "Term", None), *tests.columns("pseudo_f", "Pseudo-F")]
    shown.insert(-1, tests.p_column("robust_p_value", "p, allowing for spread"))
    adjusted = f" The p-values of pairs allow for there being {len(pairs)}." if len(pairs) > 1 else ""
    caption = f"On {measure}, with {first.samples:,} samples and {first.permutations:,} permutations.{adjusted}"
    yield Table.of("permanova", "PERMANOVA", [*turnover.terms, *pairs], shown, caption)
    if spread := turnover.dispersion:
        yield Table(
            "dispersion",
            "Spread within each group",
            [Column("group", "Group", None), Column("spread", "Mean distance to the centroid", lambda x: f"{x:.3f}")],
            list(spread.spreads.items()),
            f"Test of spread: F = {spread.f:.3g}, {p_equals(spread.p_value)}." if tests.is_judged(first) else "",
        )


def _overlaps(turnover: Turnover, terms: Terms) -> Table:
    rows: list[list[Value]] = [
        [pair.first, pair.second, basis, of.shared, of.only_first, of.only_second, *dict(of.similarity).values()]
        for pair in turnover.overlaps
        for basis, of in (("seen", pair.seen), ("estimated", pair.estimated))
        if of
    ]
    caption = "From presences in each group's samples." if turnover.overlap_of_groups else "From all of the counts."
    caption += " The three similarities, of orders 0, 1 and 2, run from 0 (nothing shared) to 1."
    if any(pair.estimated for pair in turnover.overlaps):
        caption += f" Estimates allow for unseen {terms.categories}; small print is the {terms.interval}."
    return Table(
        "shared",
        f"{capital(terms.categories)} shared and unique",
        [
            Column("first", "First", None),
            Column("second", "Second", None),
            Column("basis", "As", None),
            Column("shared", "In both", _count),
            Column("only_first", "Only first", _count),
            Column("only_second", "Only second", _count),
            Column("q0", "Sørensen", SHARE),
            Column("q1", "Horn", SHARE),
            Column("q2", "Morisita-Horn", SHARE),
        ],
        rows,
        caption,
    )


def _count(value: float) -> str:
    """A number seen is given in full."""
    return f"{value:,.0f}" if value == round(value) else about_count(value)
