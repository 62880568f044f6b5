"""Samples by group: their diversity, their accumulation, and their places in an ordination."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from unseen.analysis.groups.replicates import in_order
from unseen.analysis.groups.result import Groups
from unseen.analysis.rounding import counted, singular
from unseen.analysis.turnover.result import Turnover
from unseen.figures.diversity import FROM_ZERO, forecast_line, rarefaction
from unseen.figures.figure import GREY, INK, PALETTE, Axis, Figure, Series, Words, capital, shortened
from unseen.figures.samples import MOST_POINTS, called, spaced
from unseen.results import plotted

# So that groups can be told apart without colour, and past the end of the palette.
SYMBOLS = ("circle", "triangle-up", "square", "diamond", "triangle-down", "cross", "star")
# More bands than this merge into grey.
MOST_BANDS = 2
# Multiples of this, less their whole parts, spread evenly and never repeat.
GOLDEN_RATIO = 0.618034


def by_group(groups: Groups, order: str, measure: str, where: str, units: str, level: float) -> Figure:
    """Every sample as a point, beside its group's mean."""
    levels, drawn = [each for each in groups.levels if each.compared], _drawn(len(groups.samples))
    colours, members = _colours([each.name for each in groups.levels]), defaultdict(list)
    for sample in groups.samples:
        members[sample.group].append(sample)
    series = []
    for place, group in enumerate(levels, 1):
        own = spaced(members[group.name], max(2, round(group.compared * drawn / len(groups.samples))))
        x = plotted(place - 0.27 + 0.36 * ((0.5 + GOLDEN_RATIO * index) % 1) for index in range(len(own)))
        y, marker = plotted(getattr(sample, order) for sample in own), {"size": _dot(drawn), "opacity": 0.7}
        names = [called(sample.name) for sample in own]
        series.append(
            Series(group.name, x, y, colours[group.name], "points", labels=names, in_legend=False, marker=marker)
        )
    means = [getattr(group, order) for group in levels]
    series.append(
        Series(
            "Mean",
            [place + 0.22 for place in range(1, len(levels) + 1)],
            [mean.estimate for mean in means],
            INK,
            "points",
            lower=[mean.lower for mean in means],
            upper=[mean.upper for mean in means],
            labels=[group.name for group in levels],
            in_legend=False,
            marker={"size": 9, "symbol": "square"},
        )
    )
    return Figure(
        "groups" if order == "q0" else f"groups-hill-{order[1]}",
        f"{measure} by {groups.by}",
        f"{where}. Each dot is one {singular(units)}{_of_all(len(groups.samples))}. "
        f"Black squares are means, with their {level * 100:g}% intervals.",
        Axis.named(groups.by, [group.name for group in levels]),
        Axis(measure),
        series,
    )


def accumulation(groups: Groups, further: int, words: Words, units: str, level: float) -> Figure:
    series: list[Series] = []
    banded = len(groups.levels) <= MOST_BANDS
    colours = _colours([group.name for group in groups.levels])
    names = shortened([called(group.name, groups.by) for group in groups.levels])
    for group, name in zip(groups.levels, names, strict=True):
        if group.curves:
            colour, size = colours[group.name], group.samples
            lines = [*rarefaction(name, group.curves, group.curves.q0, size, colour, by_coverage=False)]
            if group.forecast:
                lines.append(
                    forecast_line(name, group.forecast, size, group.categories or 0, size + max(size, further), colour)
                )
            series += lines if banded else [replace(line, lower=None, upper=None) for line in lines]
    return Figure(
        "groups-by-samples",
        f"{capital(words.categories)} found in each group, by its number of {units}",
        f"Dots are the groups with all their {units}, solid lines the mean over fewer, and dashed lines the forecast. "
        + (f"Bands are {level * 100:g}% intervals." if banded else "The table of groups has the forecasts' intervals."),
        Axis(capital(units)),
        Axis(f"{capital(words.categories)} found", more=FROM_ZERO),
        series,
        direct_labels="right" if len(groups.levels) <= len(PALETTE) else None,
    )


def ordination(name: str, turnover: Turnover, column: str | None, values: Mapping[str, str], measure: str) -> Figure:
    """The first two principal coordinates. `values` are those of `column`, by sample."""
    names, members = in_order(values.values()), defaultdict(list)
    for place in spaced(range(len(turnover.samples)), MOST_POINTS):
        members[values.get(turnover.samples[place])].append(place)
    colours, legend = _colours(names), shortened([called(value, column or "") for value in names])
    series = []
    for index, (value, label) in enumerate([*zip(names, legend, strict=True), (None, f"No {column}")]):
        if own := members[value]:
            x, y = (plotted(axis[place] for place in own) for axis in turnover.ordination.axes[:2])
            series.append(
                Series(
                    label if column else "Samples",
                    x,
                    y,
                    colours[value] if value is not None else GREY if column else PALETTE[0],
                    "points",
                    labels=[called(turnover.samples[place]) for place in own],
                    in_legend=column is not None,
                    marker={
                        "size": _dot(len(turnover.samples)),
                        "opacity": 0.8,
                        "symbol": SYMBOLS[index % len(SYMBOLS)],
                    },
                )
            )
    first, second = (f"PCoA {axis} ({share:.1%})" for axis, share in enumerate(turnover.ordination.explained[:2], 1))
    return Figure(
        name,
        "Composition" + (f" by {column}" if column else " of the samples"),
        f"Principal coordinates of {measure}. Each point is a sample{_of_all(len(turnover.samples))}, and near points "
        "hold much the same. Percentages are of the total sum of squares."
        + (f" It leaves out {counted(len(turnover.left_out), 'samples')}." if turnover.left_out else ""),
        Axis(first, more={"constrain": "domain"}),
        Axis(second, more={"scaleanchor": "x", "constrain": "domain"}),
        series,
    )


def _colours(names: list[str]) -> dict[str, str]:
    return {name: PALETTE[place % len(PALETTE)] for place, name in enumerate(names)}


def _drawn(samples: int) -> int:
    return min(samples, MOST_POINTS)


def _of_all(samples: int) -> str:
    return f" (about {MOST_POINTS:,} of the {samples:,} are drawn)" if samples > MOST_POINTS else ""


def _dot(samples: int) -> int:
    return 8 if samples <= 200 else 4
