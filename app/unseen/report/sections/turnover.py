"""How samples and groups differ in what they hold."""

from collections.abc import Iterator

from unseen.analysis.groups import replicates
from unseen.analysis.results import Result
from unseen.analysis.rounding import about_count, counted
from unseen.analysis.turnover.result import Dispersion, Overlap, Permanova, Sharing, Turnover
from unseen.figures.figure import Figure, capital
from unseen.figures.groups import ordination
from unseen.figures.samples import called
from unseen.report.page import Block, Fold, KeyFigure, Section, Statement, Terms, messages
from unseen.report.sections.comparison import left_out
from unseen.report.sections.groups import BY_CHANCE, explained, is_clear, p_equals, p_value, verdict
from unseen.report.table import Column, Table, Value

INDICES = {"bray_curtis": "Bray-Curtis", "jaccard": "Jaccard", "morisita": "Morisita"}
CITATIONS = {"bray_curtis": "Bray and Curtis 1957", "jaccard": "Jaccard 1912", "morisita": "Morisita 1959"}
MOST_OTHER_COLOURINGS = 3
MOST_SAMPLES_IN_A_SHOWN_MATRIX = 8


def share(value: float) -> str:
    return f"{value:.2f}"


def group_columns(result: Result) -> list[str]:
    """The metadata columns that could be groups, best first."""
    columns = dict.fromkeys(column for row in result.metadata.values() for column in row)
    return replicates.group_columns({name: [row.get(name) for row in result.metadata.values()] for name in columns})


def answers(result: Result, terms: Terms) -> Iterator[Statement]:
    if (turnover := result.turnover) is None:
        return
    if (test := turnover.permanova) and turnover.dispersion:
        within = result.options.within
        restricted = f", with permutations restricted by {within}" if within else ""
        after = (
            f" (PERMANOVA on {_measure(turnover, terms)}{restricted}: "
            f"pseudo-F({test.groups - 1}, {test.samples - test.groups}) = {test.pseudo_f:,.2f}, "
            f"{p_equals(test.p_value)})"
            f"{'' if is_clear(test.p_value, terms) else BY_CHANCE}. {_spread(test, turnover.dispersion, terms)}"
        )
        figure = f"{explained(test.r2)} of the {'total ' if within else ''}variation in composition"
        yield Statement(f"{capital(result.options.group_by or '')} explained ", figure, after)
    elif len(turnover.overlaps) == 1:
        yield _shared(turnover.overlaps[0], result.options.group_by or "sample", terms)


def key_figures(result: Result, terms: Terms) -> Iterator[KeyFigure]:
    if result.turnover and (test := result.turnover.permanova) and (spread := result.turnover.dispersion):
        clear = is_clear(test.p_value, terms)
        meaning = (
            f"The share of all the variation between samples that {result.options.group_by} explains. "
            f"{verdict(test.p_value, result.groups, terms)}"
        )
        doubts = [_spread(test, spread, terms)] if clear and is_clear(spread.p_value, terms) else []
        yield KeyFigure("Composition", f"{explained(test.r2)} explained", "", meaning, doubts)


def main_figure(result: Result, terms: Terms) -> Figure | None:
    """Coloured by the groups, or by the first column that could be groups."""
    column = result.options.group_by or next(iter(group_columns(result)), None)
    return _ordination(result, column, terms)


def sections(result: Result, terms: Terms) -> Iterator[Section]:
    blocks: list[Block] = []
    if turnover := result.turnover:
        blocks += answers(result, terms)
        if len(turnover.samples) > 2:
            blocks.append(
                f"The mean {_measure(turnover, terms)} is {turnover.mean:.2f}, where 0 is alike and 1 unlike."
            )
        if figure := main_figure(result, terms):
            blocks.append(figure)
            others = [column for column in group_columns(result) if column != result.options.group_by]
            others = others[result.options.group_by is None :][:MOST_OTHER_COLOURINGS]
            for place, column in enumerate(others, 2):
                other = _ordination(result, column, terms, f"ordination-{place}")
                blocks += [Fold(f"Coloured by {column}", [other])] if other else []
        if turnover.permanova and turnover.dispersion:
            blocks += _tests(turnover.permanova, turnover.dispersion, _measure(turnover, terms), result.options.within)
        if turnover.overlaps:
            blocks += _overlaps(turnover, terms)
        blocks += [Fold("Each sample's coordinates", [_coordinates(turnover)])] if turnover.ordination.axes else []
        blocks += [_matrix(turnover, terms)] if len(turnover.samples) <= MOST_SAMPLES_IN_A_SHOWN_MATRIX else []
        blocks += left_out(turnover.left_out, "left-out-of-turnover")
    yield Section("turnover", "Turnover", "Do they hold the same?", blocks, messages(result.notes, "turnover"))


def methods(result: Result) -> Iterator[str]:
    if (turnover := result.turnover) is None:
        return
    index = f"{INDICES[turnover.dissimilarity]} dissimilarity ({CITATIONS[turnover.dissimilarity]})"
    if turnover.depth is None:
        how = "was computed on presences"
    elif turnover.dissimilarity == "morisita":
        how = f"was computed on all counts of the samples with at least {counted(turnover.depth, result.items)}"
    else:
        kind = "its exact mean over" if turnover.dissimilarity == "bray_curtis" else "a ratio of exact means over"
        how = f"was computed as {kind} subsamples of {counted(turnover.depth, result.items)}"
    drawn = ", and ordinated by principal coordinates (Gower 1966)" if len(turnover.ordination.axes) > 1 else ""
    yield f"{index} {how}{drawn}."
    if test := turnover.permanova:
        restricted = f", restricted by {result.options.within}" if result.options.within else ""
        yield (
            "Groups were compared by PERMANOVA (Anderson 2001), and their spread by distances to their centroids "
            f"(Anderson 2006), each with {test.permutations:,} permutations{restricted}."
        )
        if len(test.pairs) > 1:
            yield "The p-values of PERMANOVA between pairs of groups were adjusted for their number (Holm 1979)."
    if any(pair.estimated for pair in turnover.overlaps):
        yield f"Shared {result.categories} were estimated by the lower bound of Pan et al. 2009."


def _matrix(turnover: Turnover, terms: Terms) -> Table:
    columns = [Column(f"sample_{place}", name, share) for place, name in enumerate(turnover.samples, 1)]
    rows = [[name, *row] for name, row in zip(turnover.samples, turnover.matrix.square().tolist(), strict=True)]
    caption = f"{capital(_measure(turnover, terms))}, from 0 (alike) to 1."
    return Table("dissimilarity", "Dissimilarities", [Column("sample", "Sample", None), *columns], rows, caption)


def _measure(turnover: Turnover, terms: Terms) -> str:
    index = f"{INDICES[turnover.dissimilarity]} dissimilarity"
    if turnover.depth is None:
        return f"{index} of presences"
    return index if turnover.dissimilarity == "morisita" else f"{index} at {counted(turnover.depth, terms.words.items)}"


def _spread(test: Permanova, spread: Dispersion, terms: Terms) -> str:
    if not is_clear(spread.p_value, terms):
        return f"The groups did not differ clearly in spread ({p_equals(spread.p_value)})."
    part = ", which may be part of that difference" if is_clear(test.p_value, terms) else ""
    return f"The groups differed in spread ({p_equals(spread.p_value)}){part}."


def _shared(pair: Overlap, kind: str, terms: Terms) -> Statement:
    seen = pair.seen
    shared, either = round(seen.shared.estimate), round(seen.shared.estimate + seen.only_first + seen.only_second)
    after = "."
    if (whole := pair.estimated) and whole.shared.estimate >= shared + 0.5:
        after = f", and with the unseen ones they probably share at least {about_count(whole.shared.estimate)}."
    names = f"{called(pair.first, kind)} or {called(pair.second, kind)}"
    before = f"Of the {counted(either, terms.words.categories)} seen in {names}, "
    return Statement(before, f"{shared:,} {'is' if shared == 1 else 'are'} in both", after)


def _ordination(result: Result, column: str | None, terms: Terms, name: str = "ordination") -> Figure | None:
    if (turnover := result.turnover) is None or len(turnover.ordination.axes) < 2:
        return None
    values = {sample: row[column] for sample, row in result.metadata.items() if column and column in row}
    return ordination(name, turnover, column, values, _measure(turnover, terms))


def _tests(test: Permanova, spread: Dispersion, measure: str, within: str | None) -> Iterator[Block]:
    blocks = f" restricted by {within}. R² is of the total variation, with that due to {within}" if within else ""
    rows: list[list[Value]] = [["All groups", test.r2, test.pseudo_f, test.p_value]]
    rows += [[f"{pair.group} and {pair.reference}", pair.r2, pair.pseudo_f, pair.p_value] for pair in test.pairs]
    adjusted = f" The p-values of pairs allow for there being {len(test.pairs)}." if len(test.pairs) > 1 else ""
    yield Table(
        "permanova",
        "PERMANOVA",
        [
            Column("groups", "Between", None),
            Column("r2", "R²", lambda r2: f"{r2:.3f}"),
            Column("pseudo_f", "Pseudo-F", lambda f: f"{f:,.2f}"),
            Column("p_value", "p", p_value),
        ],
        rows,
        f"On {measure}, with {test.samples:,} samples in {test.groups} groups and {test.permutations:,} "
        f"permutations{blocks}.{adjusted}",
    )
    yield Table(
        "dispersion",
        "Spread within each group",
        [Column("group", "Group", None), Column("spread", "Mean distance to the centroid", lambda x: f"{x:.3f}")],
        list(spread.spreads.items()),
        f"PERMANOVA also responds to unequal spread. Test of spread: F = {spread.f:.3g}, {p_equals(spread.p_value)}.",
    )


def _overlaps(turnover: Turnover, terms: Terms) -> Iterator[Block]:
    def row(pair: Overlap, basis: str, of: Sharing) -> list[Value]:
        return [pair.first, pair.second, basis, of.shared, of.only_first, of.only_second, *dict(of.similarity).values()]

    rows = [
        row(pair, basis, sharing)
        for pair in turnover.overlaps
        for basis, sharing in (("seen", pair.seen), ("estimated", pair.estimated))
        if sharing
    ]
    caption = "From presences in each group's samples." if turnover.overlap_of_groups else "From all of the counts."
    caption += " The three similarities, of orders 0, 1 and 2, run from 0 (nothing shared) to 1."
    if any(pair.estimated for pair in turnover.overlaps):
        caption += f" Estimates allow for unseen {terms.words.categories}; small print is the {terms.interval}."
    yield Table(
        "shared",
        f"{capital(terms.words.categories)} shared and unique",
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


def _coordinates(turnover: Turnover) -> Table:
    axes = turnover.ordination.axes
    columns = [Column(f"pcoa_{axis}", f"PCoA {axis}", lambda x: f"{x:.3f}") for axis in range(1, len(axes) + 1)]
    rows = list(zip(turnover.samples, *axes, strict=True))
    return Table(
        "coordinates", "Principal coordinates", [Column("sample", "Sample", None), *columns], rows, sortable=True
    )
