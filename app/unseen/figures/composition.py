"""Stacked bars of the commonest categories."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from unseen.analysis.composition import Bar
from unseen.figures.figure import Axis, Figure, Series, plain, shortened

# Paul Tol's muted palette, which stays apart for colour-blind readers, and his grey for the rest.
COLOURS = ("#332288", "#88ccee", "#117733", "#ddcc77", "#cc6677", "#44aa99", "#882255", "#999933", "#aa4499")
REST, MOST_NAMES = "#dddddd", 40


def stacked(
    name: str, title: str, caption: str, names: list[str], bars: Sequence[Bar], across: str, items: str
) -> Figure:
    """Samples in groups stand together above their group's name, with a gap before the next."""
    places, ticks = list[int](), dict[float, str]()
    for gaps, (group, members) in enumerate(groupby(bars, lambda bar: bar.group)):
        own = [len(places) + gaps + at for at, _ in enumerate(members, 1)]
        places += own
        ticks[sum(own) / len(own)] = group or "(no group)"
    if not any(bar.group for bar in bars):
        ticks = dict(zip(places, (bar.name for bar in bars), strict=True))
    ticks = ticks if len(ticks) <= MOST_NAMES else {}
    axis = {"tickvals": list(ticks), "ticktext": [plain(text) for text in shortened(list(ticks.values()))]}
    rest = [round(max(0, 1 - sum(bar.shares)), 5) for bar in bars]
    others = Series("All others", places, rest, REST, "bars", labels=[bar.name for bar in bars], marker={"opacity": 1})
    series = [
        replace(others, name=label, y=[bar.shares[at] for bar in bars], colour=COLOURS[at])
        for at, label in enumerate(shortened(names, 36))
    ]
    x = Axis(across, more={**axis, "range": [0.4, places[-1] + 0.6], "showgrid": False})
    y = Axis(f"Share of the {items}", more={"tickformat": ".0%", "range": [0, 1]})
    return Figure(name, title, caption, x, y, series + [others] * (max(rest) > 1e-5), stacked=True)
