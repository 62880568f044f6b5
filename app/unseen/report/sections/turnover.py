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
MOST_OTHER_COLOURINGS = 3
MOST_SAMPLES_IN_A_SHOWN_MATRIX = 8


def share(value: float) -> str:
    return f"{value:.2f}"


def metadata(result: Result) -> dict[str, list[str | None]]:
    """Each column's values."""
    names = dict.fromkeys(column for row in result.metadata.values() for column in row)
    return {name: [row.get(name) for row in result.metadata.values()] for name in names}


def ordinations(result: Result) -> Iterator[Figure]:
    """By the tested columns first, and then by others that could be groups."""
    if (turnover := result.turnover) is None or len(turnover.ordination.axes) < 2:
        return
    options, terms, measure = result.options, Terms.of(result), _measure(turnover, result)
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
        terms, measure = Terms.of(result), _measure(turnover, result)
        yield from (said := list(_answers(result, turnover, measure)))
        blocks += said
        if len(turnover.samples) > 2:
            blocks.append(f"The mean {measure} is {turnover.mean:.2f}, where 0 is alike and 1 unlike.")
        blocks += [*drawn[:1], *(Fold(figure.title, [figure]) for figure in drawn[1:])]
        if test := turnover.permanova:
            blocks += _tests(turnover, test, measure)
            meaning = f"The share of the variation between replicates that {test.name} explains. "
            meaning += tests.verdict(test, result)
            yield KeyFigure(
                "Composition", tests.explained(test.r2), "explained", "".join(tests.adjusted(test)), meaning
            )
        blocks += [_overlaps(turnover, terms)] if turnover.overlaps else []
        blocks += [_matrix(turnover, measure)] if len(turnover.samples) <= MOST_SAMPLES_IN_A_SHOWN_MATRIX else []
        blocks += left_out(turnover.left_out, "left-out-of-turnover")
    yield Section("turnover", "Turnover", "Do they hold the same?", blocks, messages(result.notes, "turnover"))


def methods(result: Result) -> Iterator[str]:
    if (turnover := result.turnover) is None:
        return
    index = "{} dissimilarity ({})".format(*INDICES.get(turnover.dissimilarity, BRAY_CURTIS))
    if basis := _basis(turnover, result):
        how = f"on {basis}"
    else:
        kind = "its exact mean over" if turnover.dissimilarity == "bray_curtis" else "a ratio of exact means over"
        how = f"as {kind} subsamples of {counted(turnover.depth or 0, result.items)}"
    drawn = ", and ordinated by principal coordinates (Gower 1966)" if len(turnover.ordination.axes) > 1 else ""
    yield f"{index} was computed {how}{drawn}."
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
        details = tests.adjusted(test) + [
            f"PERMANOVA {each}" for each in tests.statistics(test, "pseudo-F", test.pseudo_f)
        ]
        if test.verdict == "spread" and test.robust_p_value:
            details.append(f"allowing for spread, {p_equals(test.robust_p_value)}")
        lead = ", ".join([f"By {measure}", *tests.conditions(test, result), tests.subject(test, result)])
        whole = "total variation" if test.scheme == "within_blocks" else "variation"
        figure = f"{tests.explained(test.r2)} of the {whole} in composition"
        yield Statement(f"{lead} explained ", figure, tests.ending(test, details))
    if turnover.terms and tests.is_judged(turnover.terms[0]) and (spread := turnover.dispersion):
        differed = "differed" if spread.differs else "did not differ clearly"
        yield Statement(f"The groups of {turnover.terms[0].name} {differed} in spread ({p_equals(spread.p_value)}).")
    if not turnover.terms and len(turnover.overlaps) == 1:
        yield _shared(turnover.overlaps[0], [*result.options.factors, "sample"][0], result.categories)


def _matrix(turnover: Turnover, measure: str) -> Table:
    named = [Column(f"sample_{place}", name, share) for place, name in enumerate(turnover.samples, 1)]
    rows = [[name, *row] for name, row in zip(turnover.samples, turnover.matrix.square().tolist(), strict=True)]
    caption = f"{capital(measure)}, from 0 (alike) to 1."
    return Table("dissimilarity", "Dissimilarities", [Column("sample", "Sample", None), *named], rows, caption)


def _basis(turnover: Turnover, result: Result) -> str | None:
    """What the index was computed on, unless that is subsamples."""
    if turnover.dissimilarity == "bray_curtis_proportions":
        return "proportions"
    if turnover.depth and turnover.dissimilarity != "morisita":
        return None
    return "unrarefied counts" if turnover.dissimilarity != "jaccard" and not result.samples[0].units else "presences"


def _measure(turnover: Turnover, result: Result) -> str:
    index, basis = f"{INDICES.get(turnover.dissimilarity, BRAY_CURTIS)[0]} dissimilarity", _basis(turnover, result)
    return f"{index} of {basis}" if basis else f"{index} at {counted(turnover.depth or 0, result.items)}"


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
            Column("q0", "Sørensen", share),
            Column("q1", "Horn", share),
            Column("q2", "Morisita-Horn", share),
        ],
        rows,
        caption,
    )


def _count(value: float) -> str:
    """A number seen is given in full."""
    return f"{value:,.0f}" if value == round(value) else about_count(value)
