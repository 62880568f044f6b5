"""Samples as dots: their diversity by group and along a gradient, and their places in an ordination."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from unseen.analysis.study.result import GroupedSample, Groups, GroupTest, Turnover
from unseen.figures.figure import GREY, INK, MOST_POINTS, PALETTE, Axis, Figure, Series, plain, shortened, spaced
from unseen.figures.terms import Terms, called, capital
from unseen.readers.levels import in_order, numbers_in
from unseen.results import plotted
from unseen.rounding import counted, singular
from unseen.stats.study.ordination import ellipse

# So that groups can be told apart without colour, and past the end of the palette.
SHAPES = ("circle", "triangle-up", "square", "diamond", "triangle-down", "cross", "star")
SYMBOLS = (*SHAPES, *(f"{shape}-open" for shape in SHAPES))
# Multiples of this, less their whole parts, spread evenly and never repeat.
GOLDEN_RATIO = 0.618034
# Plotly hides a slanted name that would pass the figure's edge, unless it may overflow. The margin then grows for it.
SLANTS = {"autotickangles": [0, -40, -90], "ticklabeloverflow": "allow"}
LEAST_FOR_AN_ELLIPSE = 4


def by_group(name: str, groups: Groups, test: GroupTest, measure: str, where: str, units: str, terms: Terms) -> Figure:
    """Every sample as a point, beside the mean of its group or, for an interaction, of its two groups."""
    levels, colours = groups.means[test.name], _colours([each.name for each in groups.levels])
    # 0 for the first column of groups, 1 for the second, and 2 for their interaction.
    term, members = list(groups.means).index(test.name), defaultdict(list)
    for sample in spaced(groups.samples, MOST_POINTS):
        members[(sample.group, sample.crossed, f"{sample.group}, {sample.crossed}")[term]].append(sample)
    series, marker = [], _dot(groups.samples)
    for place, group in enumerate(levels, 1):
        own = members[group.name]
        x = plotted(place - 0.27 + 0.36 * ((0.5 + GOLDEN_RATIO * index) % 1) for index in range(len(own)))
        colour = colours[own[0].group or ""] if own and term != 1 else GREY
        series.append(replace(_dots(group.name, own, x, test.measure, colour), marker=marker))
    means = [(at + 0.22, each.name, mean) for at, each in enumerate(levels, 1) if (mean := getattr(each, test.measure))]
    series.append(Series.of_intervals("Mean", means, INK, marker={"size": 9, "symbol": "square"}))
    title = " and ".join(list(groups.means)[:2]) if term == 2 else test.name
    axis = Axis.named(title, [group.name for group in levels])
    caption = f"{where}. {_each(groups.samples, units)} Black squares are means, with their {terms.interval}s."
    return Figure(name, f"{measure} by {title}", caption, replace(axis, more=axis.more | SLANTS), Axis(measure), series)


def along(name: str, groups: Groups, test: GroupTest, measure: str, where: str, units: str, terms: Terms) -> Figure:
    """Every sample as a point, in its group's colour, and the fitted line."""
    members: dict[str | None, list[GroupedSample]] = {each.name: [] for each in groups.levels} or {None: []}
    for sample in spaced(groups.samples, MOST_POINTS):
        members[sample.group].append(sample)
    series = []
    for place, (group, own) in enumerate(members.items()):
        label, colour = capital(units) if group is None else called(group, groups.by), PALETTE[place % len(PALETTE)]
        dots = _dots(label, own, [sample.along for sample in own], test.measure, colour)
        series += [replace(dots, in_legend=group is not None, marker=_dot(groups.samples, place))] if own else []
    caption = f"{where}. {_each(groups.samples, units)}"
    if test.line:
        series.append(Series.of_band("Fitted line", test.line.x, test.line, INK, in_legend=False))
        caption += f" The line is by least squares, with its {terms.percent} band."
    return Figure(name, f"{measure} along {test.name}", caption, Axis(test.name), Axis(measure), series)


def ordination(
    name: str,
    turnover: Turnover,
    columns: Mapping[str, Sequence[str | None]],
    measure: str,
    terms: Terms,
    *,
    graded: bool,
) -> Figure:
    """The first two axes. Of `columns`, each sample's values, the first gives the colours and any second the shapes."""
    points, drawn = np.array(turnover.ordination.axes[:2]), spaced(range(len(turnover.samples)), MOST_POINTS)

    def dots(label: str, places: list[int], colour: str, marker: dict[str, Any], *, in_legend: bool = True) -> Series:
        x, y = map(plotted, points[:, places])
        names = [called(turnover.samples[place]) for place in places]
        return Series(label, x, y, colour, "points", labels=names, in_legend=in_legend, marker=marker)

    def by_value(column: str, values: Sequence[str | None], shapes: Sequence[str | None]) -> Iterator[Series]:
        colours, symbols, members = _colours(in_order(values)), in_order(shapes), defaultdict(list)
        for place in drawn:
            members[values[place], shapes[place]].append(place)
        marks = {shape: _dot(turnover.samples, place) for place, shape in enumerate(symbols)}
        for value, label in zip(colours, shortened([called(value, column) for value in colours]), strict=True):
            if len(columns) == 1:
                yield dots(label, members[value, value], colours[value], marks[value])
                continue
            # Colours and shapes each get a key, since one for every combination would not fit.
            yield Series(label, [None], [None], colours[value], "points", marker={"size": 8})
            for shape in (shape for shape in symbols if (value, shape) in members):
                yield dots(f"{value}, {shape}", members[value, shape], colours[value], marks[shape], in_legend=False)
        for shape in symbols if len(columns) > 1 else ():
            yield Series(
                called(shape, list(columns)[1]), [None], [None], GREY, "points", marker=marks[shape] | {"size": 8}
            )
        if unknown := members[None, None]:
            yield dots(f"No {column}", unknown, GREY, _dot(turnover.samples))
        for value, colour in colours.items() if len(colours) <= len(PALETTE) else ():
            if (own := points[:, np.array(values) == value]).shape[1] >= LEAST_FOR_AN_ELLIPSE:
                x, y = map(plotted, ellipse(own, terms.level))
                yield Series(f"Ellipse of {value}", x, y, colour, "thin", in_legend=False, hover=False)

    caption = f"Principal coordinates of {measure}. {_each(turnover.samples, 'samples')} Near dots hold much the same."
    marker, (column, values) = _dot(turnover.samples), next(iter(columns.items()), ("", ()))
    if graded and (numbers := numbers_in(values)):
        bar = {"title": {"text": plain(column), "side": "right"}, "thickness": 12}
        marker |= {"color": [numbers[place] for place in drawn], "colorscale": "Viridis", "colorbar": bar}
    if graded or not columns:
        series = [dots("Samples", drawn, PALETTE[0], marker, in_legend=False)]
    else:
        series = list(by_value(column, values, list(columns.values())[-1]))
    if any(each.style == "thin" for each in series):
        caption += f" Each ellipse holds {terms.percent} of a normal law fitted to one group of {column}."
    caption += (
        f" Percentages are of the sum of {'the positive' if turnover.ordination.of_positive else 'all'} eigenvalues."
    )
    first, second = (f"PCoA {axis} ({share:.1%})" for axis, share in enumerate(turnover.ordination.explained[:2], 1))
    return Figure(
        name,
        "Composition" + (f" by {' and '.join(columns)}" if columns else " of the samples"),
        caption + (f" It leaves out {counted(len(turnover.left_out), 'samples')}." if turnover.left_out else ""),
        Axis(first, more={"constrain": "domain"}),
        Axis(second, more={"scaleanchor": "x", "constrain": "domain"}),
        series,
    )


def _dots(label: str, samples: list[GroupedSample], x: Sequence[float | None], order: str, colour: str) -> Series:
    y, names = plotted(getattr(sample, order) for sample in samples), [called(sample.name) for sample in samples]
    return Series(label, x, y, colour, "points", labels=names, in_legend=False)


def _colours(names: list[str]) -> dict[str, str]:
    return {name: PALETTE[place % len(PALETTE)] for place, name in enumerate(names)}


def _each(samples: Sequence[object], units: str) -> str:
    of_all = f" ({MOST_POINTS:,} of the {len(samples):,} are drawn)" if len(samples) > MOST_POINTS else ""
    return f"Each dot is one {singular(units)}{of_all}."


def _dot(samples: Sequence[object], shape: int = 0) -> dict[str, Any]:
    return {
        "size": 8 if len(samples) <= 200 else 6 if len(samples) <= 1000 else 4,
        "opacity": 0.75,
        "symbol": SYMBOLS[shape % len(SYMBOLS)],
    }
