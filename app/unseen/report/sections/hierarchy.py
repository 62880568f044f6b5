"""The levels and branches of the user's own hierarchy."""

from collections.abc import Iterator, Sequence

from unseen.analysis.hierarchy.result import Branch, Hierarchy
from unseen.analysis.results import Result
from unseen.figures.figure import FORECAST, FROM_ZERO, GREY, PALETTE, Axis, Figure, Series
from unseen.figures.terms import Terms, capital
from unseen.report.page import Block, Fold, Section, Statement, Wordings, joined, messages
from unseen.report.table import Column, Table
from unseen.rounding import about_count, counted, exact, percent, singular

NAMED_BRANCHES = 3
LEVELS_IN_SENTENCES = 2

NOTES: Wordings = {
    "no_branch_forecast": lambda terms, reason: f"The levels and branches have counts but no forecast. {reason}",
}


def sections(result: Result) -> Iterator[Section]:
    terms = Terms.of(result)
    blocks: list[Block] = []
    if tree := result.hierarchy:
        blocks += [statement.text for statement in answers(tree, terms)]
        if not blocks and tree.levels[-1].new_categories:
            blocks.append(f"No single branch is likely to gain new {terms.categories} if the sample is doubled.")
        if len(tree.least_complete) > 1:
            blocks.append(least_complete(tree.least_complete, terms))
        if len(tree.discoveries) > 1:
            blocks.append(_discoveries(tree.discoveries, tree.additional, terms))
        columns = [Column("level", "Level", None, lambda level: level.name), *_columns(terms, "Groups")]
        caption = f"Every level holds all the {terms.items}. Small print is the {terms.interval}."
        levels = Table.of("levels", "Each level", tree.levels, columns, caption)
        blocks += [levels, Fold("Branch by branch", _branches(tree, terms))]
    yield Section(
        "hierarchy", "Hierarchy", "Which branches are incomplete?", blocks, messages(result.notes, "hierarchy")
    )


def answers(tree: Hierarchy | None, terms: Terms) -> Iterator[Statement]:
    if tree is None:
        return
    shares = ""
    if tree.discoveries:
        names = [
            _name(branch, LEVELS_IN_SENTENCES) + f" ({percent(branch.share_of_new or 0)})"
            for branch in tree.discoveries[:NAMED_BRANCHES]
        ]
        noun, verb = ("shares", "are") if len(names) > 1 else ("share", "is")
        shares = f"The largest {noun} of the new {terms.categories} {verb} expected in {joined(names)}."
    if len(tree.least_complete) > 1:
        least = tree.least_complete[0]
        after = f", with {counted(least.n, terms.items)} and a coverage of {percent(least.coverage or 0)}."
        yield Statement(f"{shares} The least complete main branch is ".lstrip(), _name(least), after)
    elif shares:
        yield Statement(shares)


def methods(tree: Hierarchy | None, terms: Terms) -> Iterator[str]:
    if tree and tree.levels[-1].new_categories:
        yield (
            "Each level of the hierarchy was forecast in the same way, and the whole sample's forecast was shared "
            f"among branches according to their rare {terms.categories}."
        )


def _columns(terms: Terms, heading: str) -> list[Column]:
    return [
        Column("n", capital(terms.items), exact),
        Column("k", heading, exact),
        Column("singletons", "Seen once", exact),
        Column("coverage", "Coverage", percent),
        Column("new_categories", "New on doubling", about_count),
    ]


def _branches(tree: Hierarchy, terms: Terms) -> list[Table]:
    lists = [
        ("branches", "The largest main branches", tree.branches),
        ("least-complete", "The least complete main branches", tree.least_complete),
        ("discoveries", f"Where the next {terms.categories} are likeliest", tree.discoveries),
    ]
    columns = [
        Column("branch", "Branch", None, _name),
        *_columns(terms, capital(terms.categories)),
        Column("share_of_new", "Share of the new", percent),
    ]
    caption = f"Doubling is of the whole sample. Small print is the {terms.interval}."
    return [Table.of(name, title, rows, columns, caption, sortable=True) for name, title, rows in lists if rows]


def _name(branch: Branch, levels: int = 0) -> str:
    """Its path, or only the last `levels` of it, unless it ends in a bare number, which needs the whole."""
    name = " › ".join(branch.path if branch.label.isdigit() else branch.path[-levels:]) or branch.label  # noqa: RUF001
    return f"branch {name}" if name.isdigit() else name


def least_complete(branches: Sequence[Branch], terms: Terms) -> Figure:
    missing = [1 - (branch.coverage or 0) for branch in branches]
    bars = Series(
        "Missing from coverage",
        missing,
        list(range(1, len(branches) + 1)),
        GREY,
        "bars",
        labels=[f"{_name(each)}: {counted(each.n, terms.items)}, {each.singletons:,} seen once" for each in branches],
        in_legend=False,
        marker={"color": [PALETTE[1], *[GREY] * (len(branches) - 1)], "opacity": 0.8},
        horizontal=True,
        text=[percent(share) for share in missing],
    )
    return Figure(
        "hierarchy",
        "The least complete main branches",
        f"A bar is the chance that the next {singular(terms.items)} in that branch is new, which is 100% less its "
        f"coverage. These are estimates without intervals, and branches of under 20 {terms.items} are left out.",
        Axis(
            f"Chance that the next {singular(terms.items)} is new",
            more={"tickformat": ".2~p", "range": [0, 1.05 * missing[0]], "nticks": 3},
        ),
        _rows(branches),
        [bars],
    )


def _discoveries(branches: Sequence[Branch], additional: int, terms: Terms) -> Figure:
    gains = [(row, _name(each), new) for row, each in enumerate(branches, 1) if (new := each.new_categories)]
    points = Series.of_intervals(f"New {terms.categories}", gains, FORECAST, marker={"size": 9}, horizontal=True)
    return Figure(
        "branch-forecasts",
        f"Where the next {terms.categories} are likeliest",
        f"New {terms.categories} in each branch if the whole sample were doubled, by "
        f"{counted(additional, f'more {terms.items}')}. Lines are {terms.interval}s.",
        Axis(f"New {terms.categories}", more=FROM_ZERO),
        _rows(branches),
        [points],
    )


def _rows(branches: Sequence[Branch]) -> Axis:
    """Last names alone where they tell the branches apart."""
    names = [_name(branch, 1) for branch in branches]
    clear = len(set(names)) == len(names) and "(unassigned)" not in names
    return Axis.listing(names if clear else [_name(branch) for branch in branches])
