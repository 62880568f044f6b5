"""Which branches are least complete, and where new categories are expected."""

from collections.abc import Sequence

from unseen.analysis.hierarchy.result import Branch
from unseen.analysis.rounding import counted, percent, singular
from unseen.figures.figure import FORECAST, GREY, PALETTE, Axis, Figure, Series, Words


def branch_name(branch: Branch, levels: int = 0) -> str:
    """Its path, or only the last `levels` of it, unless it ends in a bare number, which needs the whole."""
    name = " › ".join(branch.path if branch.label.isdigit() else branch.path[-levels:]) or branch.label  # noqa: RUF001
    return f"branch {name}" if name.isdigit() else name


def least_complete(branches: Sequence[Branch], words: Words) -> Figure:
    missing = [1 - (branch.coverage or 0) for branch in branches]
    bars = Series(
        "Missing from coverage",
        missing,
        list(range(1, len(branches) + 1)),
        GREY,
        "bars",
        labels=[
            f"{branch_name(each)}: {counted(each.n, words.items)}, {each.singletons:,} seen once" for each in branches
        ],
        in_legend=False,
        marker={"color": [PALETTE[1], *[GREY] * (len(branches) - 1)], "opacity": 0.8},
        horizontal=True,
        text=[percent(share) for share in missing],
    )
    return Figure(
        "hierarchy",
        "The least complete main branches",
        f"A bar is the chance that the next {singular(words.items)} in that branch is new, which is 100% less its "
        f"coverage. These are estimates without intervals, and branches of under 20 {words.items} are left out.",
        Axis(
            f"Chance that the next {singular(words.items)} is new",
            more={"tickformat": ".2~p", "range": [0, 1.05 * missing[0]], "nticks": 3},
        ),
        _rows(branches),
        [bars],
    )


def discoveries(branches: Sequence[Branch], additional: int, words: Words, level: float) -> Figure:
    gains = [branch.new_categories for branch in branches if branch.new_categories]
    points = Series(
        f"New {words.categories}",
        [gain.estimate for gain in gains],
        list(range(1, len(gains) + 1)),
        FORECAST,
        "points",
        lower=[gain.lower for gain in gains],
        upper=[gain.upper for gain in gains],
        labels=[branch_name(branch) for branch in branches],
        in_legend=False,
        marker={"size": 9},
        horizontal=True,
    )
    return Figure(
        "branch-forecasts",
        f"Where the next {words.categories} are likeliest",
        f"New {words.categories} in each branch if the whole sample were doubled, by "
        f"{counted(additional, f'more {words.items}')}. Lines are {level * 100:g}% intervals.",
        Axis(f"New {words.categories}", more={"rangemode": "tozero"}),
        _rows(branches),
        [points],
    )


def _rows(branches: Sequence[Branch]) -> Axis:
    """Last names alone where they tell the branches apart."""
    names = [branch_name(branch, 1) for branch in branches]
    clear = len(set(names)) == len(names) and "(unassigned)" not in names
    return Axis.listing(names if clear else [branch_name(branch) for branch in branches])
