"""Which branches are least complete, and where new categories are expected."""

from collections.abc import Sequence

from unseen.analysis.hierarchy.result import Branch
from unseen.figures.figure import FORECAST, FROM_ZERO, GREY, PALETTE, Axis, Figure, Series
from unseen.figures.terms import Terms
from unseen.rounding import counted, percent, singular


def branch_name(branch: Branch, levels: int = 0) -> str:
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
        labels=[
            f"{branch_name(each)}: {counted(each.n, terms.items)}, {each.singletons:,} seen once" for each in branches
        ],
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


def discoveries(branches: Sequence[Branch], additional: int, terms: Terms) -> Figure:
    gains = [(row, branch_name(each), new) for row, each in enumerate(branches, 1) if (new := each.new_categories)]
    points = Series.of_intervals(f"New {terms.categories}", gains, FORECAST, marker={"size": 9}, horizontal=True)
    return Figure(
        "branch-forecasts",
        f"Where the next {terms.categories} are likeliest",
        f"New {terms.categories} in each branch if the whole sample were doubled, by "
        f"{counted(additional, f'more {terms.items}')}. Lines are {terms.percent} intervals.",
        Axis(f"New {terms.categories}", more=FROM_ZERO),
        _rows(branches),
        [points],
    )


def _rows(branches: Sequence[Branch]) -> Axis:
    """Last names alone where they tell the branches apart."""
    names = [branch_name(branch, 1) for branch in branches]
    clear = len(set(names)) == len(names) and "(unassigned)" not in names
    return Axis.listing(names if clear else [branch_name(branch) for branch in branches])
