"""The levels and branches of the user's own hierarchy."""

from collections.abc import Iterator, Sequence

from unseen.analysis.hierarchy.result import Branch, Hierarchy, Tally
from unseen.analysis.results import Result
from unseen.analysis.rounding import about_count, percent
from unseen.figures.figure import capital
from unseen.figures.hierarchy import treemap
from unseen.report.page import Block, Fold, Section, Statement, Voice, joined, messages
from unseen.report.table import Column, Table, Value, exact

NAMED_BRANCHES = 3
LEVELS_IN_SENTENCES = 2


def sections(result: Result, voice: Voice) -> Iterator[Section]:
    blocks: list[Block] = []
    if tree := result.hierarchy:
        blocks.append(treemap(tree, voice.words))
        if tree.discoveries:
            title = f"Where the next {voice.words.categories} are likeliest"
            blocks.append(_branches("discoveries", title, tree.discoveries, voice))
        levels = Table(
            "levels",
            "Each level",
            [Column("level", "Level", None), *_columns(voice, "Groups")],
            [[level.name, *_values(level)] for level in tree.levels],
            f"Every level holds all the {voice.words.items}. Small print is the {voice.interval}.",
        )
        blocks += [
            Fold("Level by level", [levels]),
            Fold("Branch by branch", [_branches("branches", "The main branches", tree.branches, voice)]),
        ]
    yield Section(
        "hierarchy", "Hierarchy", "Which branches are incomplete?", blocks, messages(result.notes, "hierarchy")
    )


def answers(tree: Hierarchy | None, voice: Voice) -> Iterator[Statement]:
    if tree and tree.discoveries:
        names = [
            _name(branch, LEVELS_IN_SENTENCES) + (f" ({percent(branch.share_of_new)})" if branch.share_of_new else "")
            for branch in tree.discoveries[:NAMED_BRANCHES]
        ]
        text = f"The largest shares of the new {voice.words.categories} are expected in {joined(names)}."
        covered = [(branch.coverage, _name(branch)) for branch in tree.branches if branch.path and branch.coverage]
        if len(covered) > 1:
            coverage, name = min(covered)
            yield Statement(
                f"{text} The least complete main branch is ", name, f", with a coverage of {percent(coverage)}."
            )
        else:
            yield Statement(text)


def _name(branch: Branch, levels: int = 0) -> str:
    """Its path, or only the last `levels` of it, unless it ends in a bare number, which needs the whole."""
    name = " › ".join(branch.path if branch.label.isdigit() else branch.path[-levels:]) or branch.label  # noqa: RUF001
    return f"'{name}'" if name.isdigit() else name


def _columns(voice: Voice, counted: str) -> list[Column]:
    return [
        Column("n", capital(voice.words.items), exact),
        Column("k", counted, exact),
        Column("singletons", "Seen once", exact),
        Column("coverage", "Coverage", percent),
        Column("new_categories", "New on doubling", about_count),
    ]


def _values(tally: Tally) -> list[Value]:
    return [tally.n, tally.k, tally.singletons, tally.coverage, tally.new_categories]


def _branches(name: str, title: str, branches: Sequence[Branch], voice: Voice) -> Table:
    return Table(
        name,
        title,
        [
            Column("branch", "Branch", None),
            *_columns(voice, capital(voice.words.categories)),
            Column("share_of_new", "Share of the new", percent),
        ],
        [[_name(branch), *_values(branch), branch.share_of_new] for branch in branches],
        f"Doubling is of the whole sample. Small print is the {voice.interval}.",
        sortable=True,
    )
