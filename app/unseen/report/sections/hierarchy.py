"""The levels and branches of the user's own hierarchy."""

from collections.abc import Iterator, Sequence

from unseen.analysis.hierarchy.result import Branch, Hierarchy
from unseen.analysis.results import Result
from unseen.figures import hierarchy as figures
from unseen.figures.hierarchy import branch_name
from unseen.figures.terms import Terms, capital
from unseen.report.page import Block, Fold, Section, Statement, Wordings, joined, messages
from unseen.report.table import Column, Table
from unseen.rounding import about_count, counted, exact, percent

NAMED_BRANCHES = 3
LEVELS_IN_SENTENCES = 2

NOTES: Wordings = {
    "no_branch_forecast": lambda terms, reason: f"The levels and branches have counts but no forecast. {reason}",
}


def sections(result: Result, terms: Terms) -> Iterator[Section]:
    blocks: list[Block] = []
    if tree := result.hierarchy:
        blocks += [statement.text for statement in answers(tree, terms)]
        if not blocks and tree.levels[-1].new_categories:
            blocks.append(f"No single branch is likely to gain new {terms.categories} if the sample is doubled.")
        if len(tree.least_complete) > 1:
            blocks.append(figures.least_complete(tree.least_complete, terms))
        if len(tree.discoveries) > 1:
            blocks.append(figures.discoveries(tree.discoveries, tree.additional, terms))
        columns = [Column("level", "Level", None, lambda level: level.name), *_columns(terms, "Groups")]
        caption = f"Every level holds all the {terms.items}. Small print is the {terms.interval}."
        levels = Table.of("levels", "Each level", tree.levels, columns, caption)
        lists = [
            ("branches", "The largest main branches", tree.branches),
            ("least-complete", "The least complete main branches", tree.least_complete),
            ("discoveries", f"Where the next {terms.categories} are likeliest", tree.discoveries),
        ]
        tables = [_branches(name, title, branches, terms) for name, title, branches in lists if branches]
        blocks += [levels, Fold("Branch by branch", tables)]
    yield Section(
        "hierarchy", "Hierarchy", "Which branches are incomplete?", blocks, messages(result.notes, "hierarchy")
    )


def answers(tree: Hierarchy | None, terms: Terms) -> Iterator[Statement]:
    if tree is None:
        return
    shares = ""
    if tree.discoveries:
        names = [
            branch_name(branch, LEVELS_IN_SENTENCES) + f" ({percent(branch.share_of_new or 0)})"
            for branch in tree.discoveries[:NAMED_BRANCHES]
        ]
        noun, verb = ("shares", "are") if len(names) > 1 else ("share", "is")
        shares = f"The largest {noun} of the new {terms.categories} {verb} expected in {joined(names)}."
    if len(tree.least_complete) > 1:
        least = tree.least_complete[0]
        after = f", with {counted(least.n, terms.items)} and a coverage of {percent(least.coverage or 0)}."
        yield Statement(f"{shares} The least complete main branch is ".lstrip(), branch_name(least), after)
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


def _branches(name: str, title: str, branches: Sequence[Branch], terms: Terms) -> Table:
    columns = [
        Column("branch", "Branch", None, branch_name),
        *_columns(terms, capital(terms.categories)),
        Column("share_of_new", "Share of the new", percent),
    ]
    caption = f"Doubling is of the whole sample. Small print is the {terms.interval}."
    return Table.of(name, title, branches, columns, caption, sortable=True)
